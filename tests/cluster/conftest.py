import os
import shutil
import subprocess
import sys

import pytest

from mtls_spark import sample
from mtls_spark.cli.main import main
from tests.cluster.servers import HDFS, JARS, S3_REGION, S3A, SPARK_HOME, Hadoop, require_isolation, s3_server


@pytest.fixture(scope="session", autouse=True)
def confined(tmp_path_factory):
    """Give every JVM that the tests start on this machine the jars and the settings for S3A."""
    require_isolation()
    folder = tmp_path_factory.mktemp("spark-conf")
    # One jar comes as with --jars, and the others as if they were installed. A worker has to find both kinds.
    (connector,) = JARS.glob("s3a/hadoop-aws-*.jar")
    settings = {f"spark.hadoop.{name}": value for name, value in S3A.items()} | {
        "spark.jars": connector,
        "spark.driver.extraClassPath": os.pathsep.join(str(jar) for jar in JARS.glob("s3a/*") if jar != connector),
        "spark.sql.warehouse.dir": folder / "warehouse",
        "spark.hadoop.javax.jdo.option.ConnectionURL": f"jdbc:derby:{folder}/metastore;create=true",
    }
    (folder / "spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "HADOOP_", "YARN_"))]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_REGION", S3_REGION)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("SPARK_CONF_DIR", str(folder))
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_HOME", str(SPARK_HOME))
        yield


@pytest.fixture(scope="session")
def hadoop(tmp_path_factory):
    with Hadoop(tmp_path_factory.mktemp("hadoop")) as servers:
        servers.start_hdfs()
        yield servers
    shutil.rmtree(servers.folder, ignore_errors=True)


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    with s3_server(folder) as root:
        yield root
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def packed(tmp_path_factory):
    """The two archives, and the environment unpacked once more, as if it were installed on every node."""
    folder = tmp_path_factory.mktemp("packed")
    assert main(["pack", "--output", str(folder)]) == 0
    subprocess.run(["tar", "xzf", "env.tgz"], cwd=folder, check=True)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def local_run(tmp_path_factory):
    """The folder that one machine makes of the sample."""
    folder = tmp_path_factory.mktemp("local")
    assert main(["run", str(sample.articles_path()), "--output", str(folder), "--engine", "duckdb"]) == 0
    return folder


@pytest.fixture(scope="session", params=["hdfs", "s3a"])
def store(request):
    """The root of a file system."""
    if request.param == "s3a":
        return request.getfixturevalue("s3")
    request.getfixturevalue("hadoop")
    return HDFS
