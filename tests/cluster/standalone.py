"""A Spark master and two workers, as processes on loopback.

Where the system allows user namespaces, they all live in a network namespace that has nothing but loopback, and the
workers see a read-only home, and neither the checkout nor the folder `driver-only`. Elsewhere `isolated` is false:
the hub's client is merely told that it is offline, and the home is a file, in which nothing can be made.
"""

import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyspark

CHECKOUT = Path(__file__).parents[2]
_SPARK_HOME = Path(pyspark.__file__).parent
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
_NAMESPACE = ["unshare", "--user", "--map-root-user", "--net", "--mount", "sh", "-c"]
_CONFINE = 'mount --bind "$HOME" "$HOME" && mount -o remount,ro,bind "$HOME" && ! touch "$HOME/probe" 2> /dev/null'


class Cluster(contextlib.ExitStack):
    """Leaving it ends every process that it started."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.driver_only = folder / "driver-only"
        self.workers = []
        self._enter = []
        self._env = {name: os.environ[name] for name in ("PATH", "JAVA_HOME", "LANG") if name in os.environ} | {
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "SPARK_LOCAL_DIRS": str(folder / "tmp"),
            "SPARK_HOME": str(_SPARK_HOME),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_JVM} -Dspark.master.rest.enabled=false",
        }
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"spark://127.0.0.1:{self._port}"

    def start(self):
        for name in ("home", "tmp", "driver-only"):
            (self.folder / name).mkdir()
        trial = [*_NAMESPACE, f"ip link set lo up && {_CONFINE} && nsenter --version"]
        try:
            self.isolated = subprocess.run(trial, env=self._env, capture_output=True).returncode == 0
        except FileNotFoundError:
            self.isolated = False
        if self.isolated:
            holder = self._spawn("namespace", [*_NAMESPACE, "ip link set lo up && echo ready && exec sleep 3600"])
            self.wait_for("namespace", "ready", holder)
            self._enter = ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]
        else:
            self._env |= {"HF_HUB_OFFLINE": "1", "HOME": os.devnull}
        master = self._spawn("master", self._daemon("master.Master", "--port", self._port))
        self.wait_for("master", "ALIVE", master)
        names = ("worker0", "worker1")
        for name in names:
            command = self._daemon("worker.Worker", "-c", 1, "-m", "1g", "-d", self.folder / name, self.url)
            if self.isolated:
                hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
                hidden = [self.driver_only, CHECKOUT / "mtls_spark"]
                command = ["unshare", "--mount", "sh", "-c", f"{_CONFINE} && {hide}", "sh", *hidden, *command]
            self.workers.append(self._spawn(name, command))
        for name, worker in zip(names, self.workers, strict=True):
            self.wait_for(name, "Successfully registered", worker)

    def submit(self, name, archives, python, script, *arguments):
        """Start spark-submit, with the shipped settings scaled down to these workers. Its output is `log(name)`."""
        alive = sum(worker.poll() is None for worker in self.workers)
        options = [
            *("--master", self.url, "--properties-file", CHECKOUT / "conf" / "spark-defaults.conf"),
            *("--executor-cores", 1, "--total-executor-cores", alive, "--executor-memory", "1g"),
            *("--driver-java-options", QUICK_JVM, "--conf", f"spark.executor.extraJavaOptions={QUICK_JVM}"),
            *("--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host=127.0.0.1"),
            *(("--archives", ",".join(archives)) if archives else ()),
        ]
        command = [_SPARK_HOME / "bin" / "spark-submit", *options, CHECKOUT / "jobs" / script, *arguments]
        return self._spawn(name, command, PYSPARK_DRIVER_PYTHON=sys.executable, PYSPARK_PYTHON=str(python))

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def wait_for(self, name, text, process):
        deadline = time.monotonic() + 600
        while text not in self.log(name):
            assert process.poll() is None and time.monotonic() < deadline, self.log(name)[-3000:]
            time.sleep(0.1)

    def _daemon(self, role, *arguments):
        launcher = _SPARK_HOME / "bin" / "spark-class"
        return [launcher, f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1", "--webui-port", 0, *arguments]

    def _spawn(self, name, command, **variables):
        with (self.folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen(
                [*self._enter, *map(str, command)],
                env=self._env | variables,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.callback(kill, process)
        return process


def kill(process):
    """End a process and all that it started, as a power cut would."""
    if process.poll() is None:
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
    process.wait()
