"""Real servers on loopback: HDFS and YARN from Hadoop's miniclusters, and SeaweedFS for S3."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pyspark
from py4j.java_gateway import GatewayParameters, JavaGateway
from pyarrow import fs

from mtls_spark.store.jvm import find_java
from tests.cluster.standalone import CHECKOUT, QUICK_JVM, kill

SPARK_HOME = Path(pyspark.__file__).parent
HADOOP_VERSION = next(SPARK_HOME.glob("jars/hadoop-client-api-*.jar")).stem.rpartition("-")[2]
FETCHED = Path(os.environ.get("MTLS_SERVERS") or CHECKOUT / ".servers")
JARS = FETCHED / f"hadoop-{HADOOP_VERSION}"

S3_PORT, S3_KEY, S3_SECRET, S3_REGION, BUCKET = 8333, "test-key", "test-secret", "us-east-1", "news"
# No variable or file of AWS's holds these keys: a client that does not take them from Hadoop is refused.
S3A = {
    "fs.s3a.endpoint": f"http://127.0.0.1:{S3_PORT}",
    "fs.s3a.endpoint.region": S3_REGION,
    "fs.s3a.path.style.access": "true",
    "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    "fs.s3a.access.key": S3_KEY,
    "fs.s3a.secret.key": S3_SECRET,
}
HDFS = "hdfs://127.0.0.1:8020"
_HADOOP = {
    "dfs.replication": "1",
    "dfs.blocksize": str(32 << 20),  # so that a large input spans several
    "yarn.resourcemanager.hostname": "127.0.0.1",
    "yarn.nodemanager.hostname": "127.0.0.1",
    "yarn.minicluster.fixed.ports": "true",
    "yarn.minicluster.yarn.nodemanager.resource.memory-mb": "16384",
    "yarn.nodemanager.disk-health-checker.enable": "false",
    # Even so, a node refuses a disk that is 90% full when it starts, however many gigabytes are free.
    "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
    "yarn.nodemanager.env-whitelist": "JAVA_HOME,LANG,PATH,SPARK_LOCAL_IP",
    "yarn.nodemanager.delete.debug-delay-sec": "3600",
    "yarn.nodemanager.vmem-check-enabled": "false",
    "yarn.scheduler.capacity.root.queues": "default",
    "yarn.scheduler.capacity.root.default.capacity": "100",
    "yarn.scheduler.capacity.maximum-am-resource-percent": "1",
}


def find_weed():
    return shutil.which("weed") or shutil.which("weed", path=FETCHED / "seaweedfs" / "bin")


def require_isolation():
    if [name for _, name in socket.if_nameindex() if name != "lo" and _is_routed(name)]:
        raise RuntimeError("These tests run only where there is no network but loopback. Use `make test-cluster`.")


def _is_routed(interface):
    """A new namespace may hold a kernel's tunnel devices, which are down and lead nowhere."""
    return bool(subprocess.check_output(["ip", "link", "show", "up", "dev", interface]))


def wait_until(ready, process, log):
    deadline = time.monotonic() + 900
    while not ready():
        assert process.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")[-3000:]
        time.sleep(0.1)


@contextlib.contextmanager
def started(command, log, **options):
    """Run a process with its output in a file, and end it and its children afterwards."""
    with log.open("wb") as output:
        options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, "cwd": log.parent} | options
        process = subprocess.Popen(list(map(str, command)), **options)
    try:
        yield process
    finally:
        kill(process)


@contextlib.contextmanager
def s3_server(folder):
    """Serve one empty bucket, to those who have its keys."""
    keys = {"accessKey": S3_KEY, "secretKey": S3_SECRET}
    user = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    command = [
        *(find_weed(), "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
        *("-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0"),
        *("-s3", f"-s3.port={S3_PORT}", f"-s3.config={folder / 'users.json'}"),
    ]
    client = fs.S3FileSystem(
        access_key=S3_KEY,
        secret_key=S3_SECRET,
        region=S3_REGION,
        endpoint_override=S3A["fs.s3a.endpoint"],
        allow_bucket_creation=True,
    )

    def has_bucket():
        with contextlib.suppress(OSError):
            client.create_dir(BUCKET)
            return True
        return False

    with started(command, folder / "server.log") as server:
        wait_until(has_bucket, server, folder / "server.log")
        yield f"s3a://{BUCKET}"


class Hadoop(contextlib.ExitStack):
    """One JVM that holds HDFS and, once asked, YARN. It is driven through py4j, so no Java has to be compiled."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def start_hdfs(self):
        jars = [JARS / "servers" / "*", *SPARK_HOME.glob("jars/py4j-*.jar")]
        command = [find_java(), *QUICK_JVM.split(), "-Xmx1g", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
        command += ["-cp", os.pathsep.join(map(str, jars)), "py4j.GatewayServer", "--die-on-broken-pipe", "25333"]
        log = self.folder / "server.log"
        # Containers inherit these, and an empty home: they find the model in the archives or nowhere.
        env = {"PATH": os.defpath, "JAVA_HOME": str(Path(find_java()).resolve().parents[1]), "LANG": "C.UTF-8"}
        env["SPARK_LOCAL_IP"] = "127.0.0.1"
        server = self.enter_context(started(command, log, stdin=subprocess.PIPE, env=env))
        wait_until(lambda: "25333" in log.read_text(), server, log)
        gateway = JavaGateway(gateway_parameters=GatewayParameters(port=25333))
        self.callback(gateway.shutdown)
        self._jvm = gateway.jvm
        self._jvm.org.apache.log4j.BasicConfigurator.configure()
        self._jvm.org.apache.log4j.Logger.getRootLogger().setLevel(self._jvm.org.apache.log4j.Level.WARN)
        self._hadoop = self._jvm.org.apache.hadoop
        self._conf = self._hadoop.yarn.conf.YarnConfiguration()
        (self.folder / "home").mkdir()
        places = {"hdfs.minidfs.basedir": "hdfs", "yarn.nodemanager.user-home-dir": "home", "hadoop.tmp.dir": "tmp"}
        for name, value in (_HADOOP | {name: str(self.folder / place) for name, place in places.items()}).items():
            self._conf.set(name, value)
        builder = self._hadoop.hdfs.MiniDFSCluster.Builder(self._conf)
        builder.nameNodePort(int(HDFS.rpartition(":")[2])).numDataNodes(1).build().waitActive()
        return HDFS

    def start_yarn(self):
        """Return a folder for HADOOP_CONF_DIR, in which HDFS is the default file system."""
        cluster = self._hadoop.yarn.server.MiniYARNCluster("yarn", 1, 1, 1)
        cluster.init(self._conf)
        cluster.start()
        assert cluster.waitForNodeManagersToConnect(120_000)
        conf = self.folder / "conf"
        conf.mkdir()
        for file, name, value in (
            ("core-site.xml", "fs.defaultFS", HDFS),
            ("hdfs-site.xml", "dfs.replication", "1"),
            ("yarn-site.xml", "yarn.resourcemanager.hostname", "127.0.0.1"),
        ):
            setting = f"<property><name>{name}</name><value>{value}</value></property>"
            (conf / file).write_text(f"<configuration>{setting}</configuration>")
        return conf

    def container_logs(self):
        logs = (path for path in self.folder.rglob("container_*/std*") if path.is_file())
        return "\n".join(path.read_text(errors="replace")[-3000:] for path in sorted(logs))
