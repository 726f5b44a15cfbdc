"""The edits of an output folder: a numbered file for each, and another if it was undone."""

import contextlib
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace

from mtls_spark.errors import Damaged
from mtls_spark.method.edits import Anchor, Edit
from mtls_spark.store import ballots
from mtls_spark.store.corrections.takedowns import read_ledger, title_key
from mtls_spark.store.folder import SPARES, Commit, Folder


@dataclass(frozen=True)
class Undoing:
    who: str
    when: str


@dataclass(frozen=True)
class EditLog:
    """All the edits of a folder, by number."""

    edits: dict[int, Edit]
    undone: dict[int, Undoing]

    @property
    def in_force(self) -> list[Edit]:
        return [edit for number, edit in self.edits.items() if number not in self.undone and self.is_whole(edit)]

    def is_whole(self, edit: Edit) -> bool:
        """Whether all the edits of its file were stored."""
        return not edit.batch or sum(one.batch == edit.batch for one in self.edits.values()) >= edit.batch_size

    def is_shown_by(self, commit: Commit) -> bool:
        return [edit.number for edit in self.in_force] == [effect.number for effect in commit.edits]


def read_edits(folder: Folder) -> EditLog:
    log = EditLog({}, {})
    for name in sorted(folder.complete_names("edits")):
        record = folder.read_sealed(f"edits/{name}")
        try:
            number = int(name.partition(".")[0])
            if name.endswith(".undone.json"):
                log.undone[number] = Undoing(**record)
            else:
                record["anchors"] = [Anchor(**({"is_story": None} | one)) for one in record["anchors"]]
                log.edits[number] = Edit(**record)
        except (KeyError, TypeError, ValueError):
            raise Damaged(folder.root, f"edits/{name}", "is damaged") from None
    return log


def record_edit(folder: Folder, edit: Edit) -> Edit:
    """Store an edit under a number that no other has had, even a lost one, and return it with that."""
    while True:
        newest = folder.newest()
        paths = [*folder.corrections(), *(newest.corrections if newest else ())]
        taken = (int(match[1]) for path in paths if (match := re.match(r"edits/(\d+)", path)))
        edit = replace(edit, number=max(taken, default=0) + 1)
        with contextlib.suppress(FileExistsError):  # another editor was quicker
            ballots.create(folder, _path(edit.number), asdict(edit))
            break
    folder.make_spares()
    return edit


def record_undoing(folder: Folder, number: int, undoing: Undoing) -> None:
    with contextlib.suppress(FileExistsError):
        folder.write_sealed(f"edits/{number:06d}.undone.json", asdict(undoing))
    folder.make_spares()


def forget_words(folder: Folder, gone: Collection[str]) -> None:
    """Erase the text of each rename, undone or not, that is a forgotten title or comes only from `gone` articles."""
    keys = {key for takedown in read_ledger(folder).in_force for key in takedown.keys}
    for edit in read_edits(folder).edits.values():
        if edit.text is not None and (title_key(edit.text) in keys or all(one in gone for one in edit.text_from)):
            folder.delete(f"{SPARES}/{_path(edit.number)}")  # first, or a repair could bring the words back
            folder.write_sealed(_path(edit.number), asdict(replace(edit, text=None)), exclusive=False)
    folder.make_spares()


def _path(number: int) -> str:
    return f"edits/{number:06d}.json"
