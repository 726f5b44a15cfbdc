"""The two archives that let executors run the job with nothing installed but Spark and Python."""

import contextlib
import io
import os
import shlex
import sys
import tarfile
import tomllib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from mtls_spark.config import conf_folder
from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.text.encoder.files import NAME_FILE, Model

_PACKAGE = Path(__file__).parents[1]
# Spark gives its workers its own copy, which matches its JVM.
_FROM_SPARK = {"pyspark", "py4j"}

# A virtual environment points at one interpreter by its path. This finds one of the right version wherever it is,
# and -S keeps out whatever that interpreter has installed.
_LAUNCHER = """\
#!/bin/sh
here=$(cd "$(dirname "$0")/.." && pwd)
for python in {interpreter} python{version}; do
    if command -v "$python" > /dev/null; then
        PYTHONPATH="$here/lib${{PYTHONPATH:+:$PYTHONPATH}}" exec "$python" -S "$@"
    fi
done
echo "This environment needs python{version} on the PATH of every node." >&2
exit 1
"""


def pack_model(model: Model, path: Path) -> None:
    """Write the model's files, and the name by which the job will ask for them."""
    with _archive(path) as archive:
        _add_text(archive, NAME_FILE, model.name, 0o644)
        for name in model.files:
            archive.add(model.folder / name, name)


def pack_environment(packages: Iterable[metadata.Distribution], path: Path) -> None:
    """Write this package, these others as they are installed, and a `bin/python` that imports from them."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    interpreter = shlex.quote(os.path.join(sys.base_prefix, "bin", f"python{version}"))
    files = {name: file for package in packages for name, file in _installed_files(package)}
    # These come from where they are imported, so that an editable install or a bare checkout packs as a wheel does.
    for folder, prefix in ((_PACKAGE, "mtls_spark"), (conf_folder(), "mtls_spark/conf")):
        files |= {f"{prefix}/{file.relative_to(folder)}": file for file in sorted(folder.rglob("*"))}
    with contextlib.suppress(metadata.PackageNotFoundError):
        own = _installed_files(metadata.distribution("mtls-spark"))
        files |= {name: file for name, file in own if name.endswith(".dist-info/METADATA")}
    with _archive(path) as archive:
        _add_text(archive, "bin/python", _LAUNCHER.format(interpreter=interpreter, version=version), 0o755)
        for name, file in files.items():
            if file.is_file():
                archive.add(file, f"lib/{name}")


def required_packages(model: Model, others: Iterable[str] = ()) -> list[metadata.Distribution]:
    """List the installed packages that the job needs with this model, and `others` with all that they need."""
    try:
        pending = [Requirement(name) for name in others]
    except InvalidRequirement as error:
        raise UsageError(f"--with takes a package's name: {str(error).splitlines()[0]}.") from None
    pending += _applicable(_own_requirements(), set())
    pending += [] if model.onnx else [Requirement("sentence-transformers")]
    found: dict[str, metadata.Distribution] = {}
    seen = set()
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        if name in _FROM_SPARK or (key := (name, frozenset(requirement.extras))) in seen:
            continue
        seen.add(key)
        try:
            found[name] = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            raise UsageError(f"{name} is not installed here, so it cannot be packed. Install it first.") from None
        pending += _applicable(found[name].requires or [], requirement.extras)
    return [found[name] for name in sorted(found)]


def _own_requirements() -> list[str]:
    project = _PACKAGE.parent / "pyproject.toml"
    if not (_PACKAGE / "conf").is_dir() and project.is_file():
        return tomllib.loads(project.read_text(encoding="utf-8"))["project"]["dependencies"]
    return metadata.requires("mtls-spark") or []


def _applicable(lines: Iterable[str], extras: set[str]) -> list[Requirement]:
    return [
        requirement
        for requirement in map(Requirement, lines)
        if requirement.marker is None or any(requirement.marker.evaluate({"extra": extra}) for extra in {"", *extras})
    ]


def _installed_files(package: metadata.Distribution) -> Iterator[tuple[str, Path]]:
    files = package.files
    if files is None:
        raise MtlsError(f"{package.name} does not list its files. Pack from a virtual environment that pip filled.")
    for file in files:
        if not file.is_absolute() and ".." not in file.parts:  # the rest are scripts and manual pages
            yield file.as_posix(), Path(file.locate())


@contextlib.contextmanager
def _archive(path: Path) -> Iterator[tarfile.TarFile]:
    """Write an archive that appears whole or not at all: tonight's job may be reading the last one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with tarfile.open(draft, "w:gz", compresslevel=1, dereference=True) as archive:
            yield archive
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _add_text(archive: tarfile.TarFile, name: str, text: str, mode: int) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(text.encode()), mode
    archive.addfile(entry, io.BytesIO(text.encode()))
