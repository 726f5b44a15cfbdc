"""The documented command for YARN, in cluster mode, with nothing but the archives of `mtls pack`."""

import os
import re
import shlex

from tests.cluster.crawls import save_large, upload
from tests.cluster.servers import HDFS, SPARK_HOME, started
from tests.cluster.standalone import CHECKOUT, QUICK_JVM
from tests.nightly import APRIL, MARCH, save, tables

# They follow the documented options, and scale the job down to one small machine.
SMALL = [
    *("--num-executors", "1", "--executor-cores", "2", "--executor-memory", "1g", "--driver-memory", "1g"),
    *("--driver-java-options", QUICK_JVM, "--conf", f"spark.executor.extraJavaOptions={QUICK_JVM}"),
    *("--conf", f"spark.yarn.jars=local:{SPARK_HOME}/jars/*", "--conf", "spark.yarn.maxAppAttempts=1"),
    *("--conf", "spark.ui.enabled=false"),
]


def documented_command():
    pages = "".join((CHECKOUT / name).read_text() for name in ("README.md", "docs/cluster.md"))
    return shlex.split(re.search(r"spark-submit --master yarn(.*\\\n)+.*", pages)[0].replace("\\\n", " "))


def test_the_documented_command_gives_the_local_tables(spark, hadoop, packed, local_run, tmp_path):
    for name in ("env.tgz", "model.tgz"):
        upload(packed / name, f"{HDFS}/apps/mtls")
    for file in (save(tmp_path / "march.jsonl", MARCH), save_large(tmp_path / "april.jsonl", APRIL)):
        upload(file, f"{HDFS}/crawl")
    words = documented_command()
    script = words.index("jobs/build_timelines.py")
    command = [SPARK_HOME / "bin" / "spark-submit", *words[1:script], *SMALL, *words[script:]]
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYSPARK_", "SPARK_CONF"))}
    env["HADOOP_CONF_DIR"] = str(hadoop.start_yarn())
    with started(command, tmp_path / "submit.log", env=env, cwd=CHECKOUT) as job:
        assert job.wait(900) == 0, (tmp_path / "submit.log").read_text()[-3000:] + hadoop.container_logs()
    assert tables(f"{HDFS}/timelines") == tables(local_run)
