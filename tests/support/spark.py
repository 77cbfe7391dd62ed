"""A real Spark cluster on loopback: a master, two workers, and an executor process for each.

Its driver serves Spark Connect too.
"""

import os
import shutil
import sys
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
from aiohttp.test_utils import unused_port

EXECUTORS = 2
LOOPBACK = "127.0.0.1"
_OWN_JAVA = Path(sys.prefix, "java/lib/jvm")
# Spark Connect refuses a larger message. Its default is 128 MB.
MESSAGE_BYTES = 100_000
# The tests are over before a second compiler would pay.
_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
_SETTINGS = {
    "spark.master": f"local-cluster[{EXECUTORS},1,1024]",
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.master.rest.enabled": "false",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": _JVM,
    "spark.executor.extraJavaOptions": _JVM,
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    "spark.cores.max": str(EXECUTORS),
    "spark.sql.shuffle.partitions": str(EXECUTORS),
    "spark.locality.wait": "0",
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": LOOPBACK,
    "spark.connect.grpc.maxInboundMessageSize": str(MESSAGE_BYTES),
}
_LOGGING = """
rootLogger.level = error
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
"""


def need_spark():
    has_java = _OWN_JAVA.exists() or os.environ.get("JAVA_HOME") or shutil.which("java")
    if not (find_spec("pyspark") and has_java):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("The Spark tests need pyspark and Java, which `make spark` installs.")


@contextmanager
def spark_cluster(folder):
    need_spark()
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    variables = {
        "SPARK_HOME": _home_in(folder),
        "SPARK_CONF_DIR": folder / "conf",
        "SPARK_LOCAL_DIRS": folder / "scratch",
        # The master and the workers have status pages that no setting turns off. This binds them.
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_HOSTNAME": LOOPBACK,
        "PYSPARK_PYTHON": sys.executable,
    }
    if _OWN_JAVA.exists():
        variables["JAVA_HOME"] = _OWN_JAVA
    settings = _SETTINGS | {"spark.sql.warehouse.dir": str(folder / "warehouse")}
    settings["spark.connect.grpc.binding.port"] = str(unused_port())
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, str(value))
        session = SparkSession.builder.config(map=settings).getOrCreate()
    try:
        yield session
    finally:
        started, gateway = processes(), SparkContext._gateway
        session.stop()
        gateway.shutdown()
        SparkContext._gateway = SparkContext._jvm = None
        kill(started)
        gateway.proc.wait()


def connect_url(session):
    return f"sc://{LOOPBACK}:{session.conf.get('spark.connect.grpc.binding.port')}"


def kill(own_processes):
    for process in own_processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def processes():
    """The driver's JVM, which this process started, and all below it."""
    from pyspark import SparkContext

    driver = psutil.Process(SparkContext._gateway.proc.pid)
    return [driver, *driver.children(recursive=True)]


def executors():
    return list(filter(_is_executor, processes()[0].children()))


def _is_executor(process):
    with suppress(psutil.NoSuchProcess):  # Spark's launch script leaves a zombie.
        return "ExecutorBackend" in " ".join(process.cmdline())
    return False


def _home_in(folder):
    """Workers write into Spark's home, so it is not the installed package."""
    installed = Path(find_spec("pyspark").origin).parent
    for name in ("bin", "jars", "python"):
        (folder / name).symlink_to(installed / name)
    (folder / "conf").mkdir()
    (folder / "conf/log4j2.properties").write_text(_LOGGING)
    return folder
