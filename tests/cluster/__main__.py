"""`python -m tests.cluster [PYTEST ARGUMENT]...`: fetch the servers, and then run the tests with no network.

A cloud client looks for credentials at a metadata address unless all is set up right. So the tests, and every server
and client that they start, live in a network namespace that has nothing but loopback.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.text.encoder import load_encoder
from tests.cluster.servers import FETCHED, HADOOP_VERSION, JARS, find_weed

_HERE = Path(__file__).parent
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_CONFINED = ["unshare", "--user", "--map-root-user", "--net", "--uts", "sh", "-c"]
_LOOPBACK = 'ip link set lo up && hostname localhost && exec "$@"'


def need(program, remedy):
    return shutil.which(program) or sys.exit(f"The cluster tests need `{program}`. {remedy}")


def fetch():
    for profile in ("servers", "s3a"):
        if not (JARS / profile).is_dir():
            draft = JARS / f"{profile}.draft"
            options = [f"-P{profile}", f"-Dhadoop.version={HADOOP_VERSION}", f"-DoutputDirectory={draft}"]
            maven = need("mvn", "Install Maven.")
            subprocess.run([maven, "-q", "-B", "-f", _HERE / "pom.xml", *options, _COPY_JARS], check=True)
            draft.rename(JARS / profile)
    if not find_weed():
        mamba = need("micromamba", "Install it, or put SeaweedFS's `weed` on the PATH.")
        subprocess.run(
            [mamba, "create", "-qy", "-p", FETCHED / "seaweedfs", "-c", "conda-forge", "seaweedfs"], check=True
        )
    load_encoder(EncoderConfig())


def main():
    need("unshare", "They run on Linux only.")
    if subprocess.run([*_CONFINED, _LOOPBACK, "sh", "true"], check=False).returncode:
        sys.exit("The cluster tests need `ip` (iproute2), and a system that allows user and network namespaces.")
    fetch()
    command = [*_CONFINED, _LOOPBACK, "sh", sys.executable, "-m", "pytest", *(sys.argv[1:] or [str(_HERE)])]
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
