"""Quick loading of Spark's classes, which would otherwise take a third of a small run."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

from mtls_spark.text.digest import digest
from mtls_spark.text.scratch import scratch_folder

# Java asks each of some 270 jars in turn for a class. Most are found in these, the busiest first.
_BUSY_JARS = (
    "spark-catalyst_",
    "spark-core_",
    "scala-library-",
    "spark-sql",
    "spark-config_",
    "spark-common-utils",
    "scala-reflect-",
    "log4j-core-",
    "jackson-databind-",
    "arrow-vector-",
    "hadoop-client-",
    "parquet-",
)
_STALE_SECONDS = 30 * 86400


def loading_conf(jars: Path) -> dict[str, str]:
    """Choose the options of spark-submit that shorten the search for classes."""
    busy = (str(jar) for start in _BUSY_JARS for jar in sorted(jars.glob(f"{start}*.jar")))
    return {
        "spark.driver.extraClassPath": os.pathsep.join(busy),
        # The one extension that these jars declare is MLlib's, which takes a second to register its functions.
        "spark.sql.extensions.test.loadFromCp": "false",
    }


def class_archive(java: str, jars: Path) -> Path | None:
    """Name the file in the user's cache from which this Java can map the classes of these jars: some 150 MB."""
    folder = scratch_folder()
    if folder is None or any(char in str(folder) for char in " \"'\\:"):  # Spark or Java would split the option
        return None
    sources = [Path(java).resolve(), *sorted(jars.glob("*.jar"))]
    return folder / f"classes-{digest(_BUSY_JARS, *((path, path.stat().st_mtime_ns) for path in sources))}.jsa"


def sharing_flags(java: str, archive: Path, heap: str, may_write: bool) -> list[str]:
    """Have the JVM use the archive, or else write it as it exits. That takes some ten seconds, and nobody waits."""
    if _is_finished(archive):
        return [f"-XX:SharedArchiveFile={archive}", "-XX:+VerifySharedSpaces"]
    if not may_write or not _can_write(java, heap):
        return []
    for other in archive.parent.glob("classes-*.jsa"):
        with contextlib.suppress(FileNotFoundError):
            if other.stat().st_mtime < time.time() - _STALE_SECONDS:
                other.unlink()
    return [f"-XX:ArchiveClassesAtExit={archive}"]


def _is_finished(archive: Path) -> bool:
    """The JVM writes the header last."""
    with contextlib.suppress(FileNotFoundError), archive.open("rb") as file:
        return any(file.read(4))
    return False


def _can_write(java: str, heap: str) -> bool:
    """A Java before 13, or one without an archive of its own classes, would refuse to start."""
    command = [java, f"-Xmx{heap}", "-Xshare:on", "-XX:ArchiveClassesAtExit=", "-version"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0
