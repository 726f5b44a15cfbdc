"""Finding Java, fitting its options to the machine, and saying why it did not start."""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from mtls_spark.errors import MtlsError

VERBOSE = "MTLS_VERBOSE"  # set in the environment, it lets the JVM write to stderr
# With fewer bytes the JVM mostly plans queries, and its optimizing compiler takes more time than it gives back.
WORTH_COMPILING = 64 << 20
_OPTIONS = ("PYSPARK_SUBMIT_ARGS", "SPARK_SUBMIT_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
_PLACES = ("SPARK_HOME", "SPARK_CONF_DIR", "SPARK_DIST_CLASSPATH", "HADOOP_CONF_DIR", "YARN_CONF_DIR")
_GET_JAVA = (
    "Install Java 17 or 21 (`apt install openjdk-17-jre-headless`, `brew install openjdk@17` or"
    " `conda install -c conda-forge openjdk=17`), or point JAVA_HOME at one."
    " Or add `--engine duckdb`, which needs no Java."
)


def find_java() -> str:
    """Return the program that Spark would start."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(os.path.join(home, "bin", "java") if home else "java")
    if java is None:
        cause = f"JAVA_HOME is {home}, which has no bin/java" if home else "there is no `java` on the PATH"
        raise MtlsError(f"Spark needs Java, and {cause}. {_GET_JAVA}")
    return java


@contextlib.contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for a while."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_memory_mb() -> int:
    """Choose the memory for an engine's queries on this machine: the JVM's heap, or DuckDB's limit."""
    return max(1024, min(768 + 256 * count_cores(), (psutil.virtual_memory().total >> 20) // 3))


def launch_options(data_bytes: int = 0) -> dict[str, str]:
    """Choose the JVM's options for so much compressed data. spark-defaults.conf overrides the flags and the heap."""
    flags = ["-XX:-UsePerfData"]
    if data_bytes < WORTH_COMPILING:
        flags.append("-XX:TieredStopAtLevel=1")
    # Spark loads 27,000 classes. With the default room, they cause full collections and crowd out compiled code.
    flags += ["-XX:MetaspaceSize=256m", "-XX:ReservedCodeCacheSize=192m"]
    if not re.search(r"\+Use\w+GC", _users_options()):  # a second collector would stop the JVM from starting
        flags.append("-XX:+UseSerialGC" if count_cores() <= 4 else "-XX:+UseParallelGC")
    return {
        "SPARK_SUBMIT_OPTS": " ".join([*flags, os.environ.get("SPARK_SUBMIT_OPTS", "")]).strip(),
        "SPARK_DRIVER_MEMORY": os.environ.get("SPARK_DRIVER_MEMORY", f"{default_memory_mb()}m"),
        # glibc would keep the freed buffers of Arrow and zstd in up to eight pools for each core.
        "MALLOC_ARENA_MAX": os.environ.get("MALLOC_ARENA_MAX", "2"),
    }


def is_untouched(spark_home: Path) -> bool:
    """Say whether this is the Spark that pip installed, and the user has given it no options or class path."""
    given = any(os.environ.get(name) for name in (*_OPTIONS, *_PLACES))
    return not given and not (spark_home / "conf").exists()


def _users_options() -> str:
    options = [os.environ.get(name, "") for name in _OPTIONS]
    folder = os.environ.get("SPARK_CONF_DIR") or os.path.join(os.environ.get("SPARK_HOME", ""), "conf")
    if os.environ.get("SPARK_CONF_DIR") or os.environ.get("SPARK_HOME"):
        with contextlib.suppress(OSError):
            options.append(Path(folder, "spark-defaults.conf").read_text(errors="replace"))
    return " ".join(options)


def oldest_java() -> int:
    from importlib import metadata

    with contextlib.suppress(metadata.PackageNotFoundError):
        if metadata.version("pyspark").startswith("3."):
            return 8
    return 17


def why_not_started(java: str, log: str) -> str:
    answer = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace", check=False)
    version = re.search(r'version "(?:1\.)?(\d+)', answer.stderr)
    if version is None:
        return f"Spark needs Java, and {java} does not run. {_GET_JAVA}"
    if int(version[1]) < oldest_java():
        return f"Spark needs Java {oldest_java()} or newer, and {java} is Java {version[1]}. {_GET_JAVA}"
    lines = [line for line in log.splitlines() if line.strip() and not line.startswith(("\t", "WARNING"))]
    return f"Spark's JVM did not start: {' '.join(lines[:2]) or 'it gave no reason'}. --verbose shows its log."
