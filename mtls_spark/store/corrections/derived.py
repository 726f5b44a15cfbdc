"""The folders that were made from another's records, such as a replay's or a query's. A takedown must reach them."""

import contextlib

from mtls_spark.store.folder import Folder
from mtls_spark.text.digest import digest


def record_derived(source: Folder, derived: Folder) -> None:
    """Leave a note in both, so that another folder at the same path is not taken for the derived one."""
    name = digest(source.root, derived.root)
    for folder, path, note in (
        (derived, f"{name}.from", {}),
        (source, f"{name}.to", {"root": derived.root, "source": source.root}),
    ):
        if not folder.exists(f"derived/{path}.json"):
            with contextlib.suppress(FileExistsError):
                folder.write_sealed(f"derived/{path}.json", note)
            folder.make_spares()


def derived_roots(source: Folder) -> dict[str, str]:
    """List where each derived folder was made, with the path of the note that it holds.

    A folder that was moved keeps those made from it. A copy leaves them to the original.
    """
    roots = {}
    for path in (f"derived/{name}" for name in source.complete_names("derived") if name.endswith(".to.json")):
        note = source.read_sealed(path)
        if note["source"] == source.root or not Folder.at(note["source"]).exists(path):
            roots[note["root"]] = path.replace(".to.", ".from.")
    return roots
