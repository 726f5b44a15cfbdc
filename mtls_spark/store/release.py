"""Which release of the package is running, so that no cache outlives the code that filled it."""

import functools
import hashlib
from importlib import metadata
from pathlib import Path

from mtls_spark.text.digest import digest

_DATA = (".toml", ".txt", ".json")


@functools.cache
def package_version() -> str:
    try:
        return metadata.version("mtls-spark")
    except metadata.PackageNotFoundError:
        return "unknown"  # a checkout or a zip that was never installed


def cache_version(*settings: object) -> str:
    """The version of whatever this release computes under some settings."""
    return digest(_code_digest(), *settings)


@functools.cache
def _code_digest() -> str:
    """Digest the package's source, which changes in a checkout while the version stands still."""
    code = hashlib.sha256(package_version().encode())
    package = Path(__file__).parents[1]
    # The tables and weights that the method reads count too.
    data = [file for area in ("text", "method") for file in (package / area).rglob("*") if file.suffix in _DATA]
    for file in sorted([*package.rglob("*.py"), *data]):
        code.update(file.read_bytes())
    return code.hexdigest()
