"""Finding Java, and saying why it did not start."""

import contextlib
import os
import re
import shutil
import subprocess

from mtls_spark.errors import MtlsError

VERBOSE = "MTLS_VERBOSE"  # set in the environment, it lets the JVM write to stderr
_GET_JAVA = (
    "Install Java 17 or 21 (`apt install openjdk-17-jre-headless`, `brew install openjdk@17` or"
    " `conda install -c conda-forge openjdk=17`), or point JAVA_HOME at one."
    " On local files, `--engine duckdb` needs no Java."
)


def find_java() -> str:
    """Return the program that Spark would start."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(os.path.join(home, "bin", "java") if home else "java")
    if java is None:
        cause = f"JAVA_HOME is {home}, which has no bin/java" if home else "there is no `java` on the PATH"
        raise MtlsError(f"Spark needs Java, and {cause}. {_GET_JAVA}")
    return java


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
