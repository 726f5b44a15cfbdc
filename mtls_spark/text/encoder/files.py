"""Where a model's files are: in a folder, in a shipped archive, in the Hugging Face cache, or still on the hub."""

import hashlib
import json
import os
import re
import shutil
import socket
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from mtls_spark.errors import MtlsError, UsageError

ARCHIVE = "model"  # the folder that `--archives model.tgz#model` unpacks into
NAME_FILE = "mtls-model-name.txt"  # in an archive: the value of encoder.model that it was packed for
GRAPH = "onnx/model_quantized.onnx"
INT8 = ":int8"  # after a sentence-transformers model's name or folder: run it as an int8 ONNX graph
STATIC = ":static"  # after an ONNX model's name or folder: use its table of word pieces alone

# A download takes these commits, so that a change on the hub cannot change anyone's vectors.
_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_EXPORT_VERSION = 1  # names the converted models; raise it with any change to what export.py writes
_ONNX_FILES = ("config.json", "tokenizer.json", GRAPH)
_TORCH_FILE = re.compile(
    r"(\d+_\w+/)?((\w*_)?config(_sentence_transformers)?\.json|modules\.json|tokenizer\.json|added_tokens\.json"
    r"|special_tokens_map\.json|vocab\.(txt|json)|merges\.txt|[\w.]+\.model"
    r"|(model|pytorch_model)[-\w]*\.(safetensors|bin)(\.index\.json)?)"
)
_WEIGHTS = (".onnx", ".safetensors", ".bin")
_HUB_NAME = re.compile(r"\w[-\w.]*(/\w[-\w.]*)?", re.ASCII)


@dataclass(frozen=True)
class Model:
    """A model as the driver found it. `digest` is of the content of `files`, so any copy of them will do."""

    name: str
    folder: Path
    files: tuple[str, ...]
    digest: str
    multilingual: bool

    @property
    def onnx(self) -> bool:
        return GRAPH in self.files


def find_model(name: str, shipped: Path | None = None) -> Model:
    """Find a model by its folder or its name on the hub. One that is already on this machine needs no network."""
    folder = next(_folders(name, shipped), None) or _fetch(name, shipped)
    files = _needed(_listing(folder))
    if not files:
        raise UsageError(
            f"The folder {folder} holds no model. encoder.model needs one that sentence-transformers saved,"
            f" or these files: {', '.join(_ONNX_FILES)}."
        )
    try:
        return Model(name, folder, files, _digest(folder, files), _is_multilingual(folder))
    except (OSError, ValueError) as error:
        raise UsageError(f"The model in {folder} cannot be read ({error}). Fetch it again.") from error


def find_again(model: Model) -> Path:
    """Find the driver's model on this machine, which may be another."""

    def candidates() -> Iterator[Path]:
        yield Path(ARCHIVE).absolute()
        yield model.folder
        yield from _folders(model.name, None)
        yield _fetch(model.name, None)

    with suppress(MtlsError):
        for folder in candidates():
            with suppress(OSError):
                if _digest(folder, model.files) == model.digest:
                    return folder
    raise MtlsError(
        f"The executor on {socket.gethostname()} has no copy of the driver's model {model.name}, and cannot download"
        f" one. Run `mtls pack`, and submit with --archives model.tgz#{ARCHIVE}."
    )


def read_config(folder: Path) -> dict[str, Any]:
    """Read the transformer's own settings, where the model has any."""
    path = folder / "config.json"
    config = json.loads(path.read_bytes()) if path.exists() else {}
    if not isinstance(config, dict):
        raise ValueError("config.json is not an object")
    return config


def _folders(name: str, shipped: Path | None) -> Iterator[Path]:
    for root in filter(None, (Path.cwd(), shipped)):
        if name and os.path.isdir(folder := root / os.path.expanduser(name)):
            yield folder
        with suppress(OSError, ValueError):
            if (root / ARCHIVE / NAME_FILE).read_text(encoding="utf-8") == name:
                yield root / ARCHIVE
    if _HUB_NAME.fullmatch(name):
        from huggingface_hub import constants, try_to_load_from_cache

        for repository in _repositories(name):
            # A copy of another commit serves too: output folders hold its vectors, and the hub may be out of reach.
            for revision, file in product((_REVISIONS.get(repository), "main"), ("config.json", "modules.json")):
                with suppress(OSError, ValueError):
                    found = try_to_load_from_cache(repository, file, constants.HF_HUB_CACHE, revision)
                    if isinstance(found, str) and _needed(_listing(Path(found).parent)):
                        yield Path(found).parent


def _repositories(name: str) -> list[str]:
    """Read a bare name such as all-mpnet-base-v2 as sentence-transformers does."""
    return [name] if "/" in name else [f"sentence-transformers/{name}", name]


def _fetch(name: str, shipped: Path | None) -> Path:
    return _convert(find_model(name.removesuffix(INT8), shipped)) if name.endswith(INT8) else _download(name)


def _convert(source: Model) -> Path:
    """Return the folder of a model's int8 form, which is made once and kept beside the hub's cache."""
    from huggingface_hub import constants

    if source.onnx:
        return source.folder
    folder = Path(constants.HF_ASSETS_CACHE) / "mtls-spark" / f"int8-{_EXPORT_VERSION}-{source.digest[:32]}"
    if folder.is_dir():
        return folder
    from mtls_spark.text.encoder.export import export_graph

    try:
        graph = export_graph(source.folder, read_config(source.folder))
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
            draft = Path(temporary) / "model"
            (draft / GRAPH).parent.mkdir(parents=True)
            (draft / GRAPH).write_bytes(graph.SerializeToString())
            for file in ("config.json", "tokenizer.json"):
                shutil.copyfile(source.folder / file, draft / file)
            draft.rename(folder)
    except ValueError as error:
        raise UsageError(
            f"The model {source.name} cannot be converted to int8, as {error}. Take {INT8} off encoder.model to run it"
            " on sentence-transformers."
        ) from error
    except OSError as error:
        if not folder.is_dir():  # else another process has just made it
            raise MtlsError(
                f"The int8 form of {source.name} cannot be written ({error}). Set HF_HOME to a writable folder."
            ) from error
    return folder


def _download(name: str) -> Path:
    if not _HUB_NAME.fullmatch(name):
        raise UsageError(f"There is no folder {name!r}. Set encoder.model to a model's folder or its name on the hub.")
    from huggingface_hub import hf_hub_download, model_info

    for repository in _repositories(name):
        revision = _REVISIONS.get(repository)
        try:
            # Unlike the client's other listings, this one does not retry for half a minute where there is no network.
            listing = [file.rfilename for file in model_info(repository, revision=revision, timeout=20).siblings or ()]
            # The weights come last, so that a download that was cut short is not taken for a model.
            files = sorted(_needed(listing), key=lambda f: (f.endswith(_WEIGHTS), "/" not in f))
            if paths := [Path(hf_hub_download(repository, file, revision=revision)) for file in files]:
                return paths[0].parents[files[0].count("/")]
        except Exception as error:  # the client's HTTP library, and with it these classes, changes between versions
            status = _status(error)
            if revision or status not in (401, 403, 404):
                raise MtlsError(
                    f"The model {name} is not on this machine, and cannot be downloaded"
                    f" ({f'the hub answered {status}' if status else type(error).__name__}). {_advice(status)},"
                    " or set encoder.model to a folder."
                ) from error
    raise UsageError(
        f"{name} is neither a folder nor a sentence encoder that huggingface.co offers you."
        " Check encoder.model; a private model needs HF_TOKEN."
    )


def _status(error: BaseException) -> int | None:
    """The HTTP status behind an error, which the client sometimes wraps in one of its own."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return status or (_status(error.__cause__) if error.__cause__ else None)


def _advice(status: int | None) -> str:
    if status == 429:
        return "The hub limits anonymous downloads: set HF_TOKEN, try again later"
    if status and status >= 500:
        return "Try again later"
    return "Connect to huggingface.co once, with a writable HF_HOME"


def _listing(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for pattern in ("*", "*/*") for path in folder.glob(pattern)]


def _needed(listing: Iterable[str]) -> tuple[str, ...]:
    """Choose the files that make the model, or none if they are not all there."""
    names = set(listing)
    has_onnx = names.issuperset(_ONNX_FILES)
    files = {name for name in names if _TORCH_FILE.fullmatch(name)}
    if any(name.endswith(".safetensors") for name in files):
        files = {name for name in files if "pytorch_model" not in name or "/" in name}
    # A model that lists modules says how its vectors are pooled, and only sentence-transformers reads that.
    if any(name.endswith(_WEIGHTS) for name in files) and ("modules.json" in names or not has_onnx):
        return tuple(sorted(files))
    return _ONNX_FILES if has_onnx else ()


def _digest(folder: Path, files: Iterable[str]) -> str:
    total = hashlib.sha256()
    for name in files:
        with (folder / name).open("rb") as file:
            total.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def _is_multilingual(folder: Path) -> bool:
    """Judge by the vocabulary: English encoders have 30,000 to 50,000 pieces (DeBERTa aside), the others 105,000 up."""
    config = read_config(folder)
    return config.get("vocab_size", 0) >= 100_000 and "deberta" not in config.get("model_type", "")
