"""Every test that needs an engine gets a real one, under an index prefix of its own."""

import compileall
import fcntl
import inspect
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import uuid
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from classificoogle import ClassificoogleError, fit
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.connection.failures import EngineError
from classificoogle.methods.encoders.download import fetch_encoder
from tests.support import buckets, providers
from tests.support.builds import FOLDERS
from tests.support.cli import run_cli
from tests.support.corpora import ROOT, shared_path
from tests.support.engine_proxy import EngineProxy
from tests.support.engines import QuickEngine
from tests.support.sites import Sites

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# The developer's own settings must never point a test at their cluster or their data.
for variable in list(os.environ):
    if variable.startswith("CLASSIFICOOGLE_") and not variable.startswith("CLASSIFICOOGLE_TEST_"):
        del os.environ[variable]

# Nor at their buckets: the S3 client gets no way to any server but those that tests start.
for variable in list(os.environ):
    if variable.startswith(("AWS_", "FSSPEC_")):
        del os.environ[variable]
os.environ |= buckets.settings(buckets.dead_end())

# Trainings are quick and need no network, but for those of tests that take `with_encoder`.
os.environ["CLASSIFICOOGLE_ENCODER"] = "none"

# For the workers and all that they start. They already keep the cores busy, and on small matrices
# the further threads of BLAS only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# For tests/docker-compose.yml.
os.environ.setdefault("CLASSIFICOOGLE_TEST_DOCKER_PASSWORD", secrets.token_hex(16))

# The fixtures and helpers of tests that run a command, a service, a job or a training.
LONG_ON_THE_ENGINE = {"cli", "run_cli", "COMMAND", "started", "service", "ended", "kill", "trained"}

_LOCAL_ENGINE = pytest.StashKey[QuickEngine]()


def pytest_configure(config):
    """Under pytest-xdist, the first worker that needs the engine starts it for all of them."""
    # A shell starts a background job with Ctrl-C ignored, which the tests' processes would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if given := getattr(config, "workerinput", None):
        config.stash[_LOCAL_ENGINE] = QuickEngine(Path(given["engine"]))
        return
    # Under PYTHONDONTWRITEBYTECODE, each of the many processes would compile the source anew.
    for folder in FOLDERS:
        compileall.compile_dir(ROOT / folder, quiet=2)
    root = Path(tempfile.gettempdir(), f"engine-{uuid.uuid4().hex}")
    config.stash[_LOCAL_ENGINE] = QuickEngine(root)


def pytest_unconfigure(config):
    local = config.stash.get(_LOCAL_ENGINE, None)
    if local and local.root.exists() and not hasattr(config, "workerinput"):
        local.stop()
        shutil.rmtree(local.root)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["engine"] = str(node.config.stash[_LOCAL_ENGINE].root)


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(config, items):
    for item in items:
        if _is_slow(item):
            item.add_marker("slow")
    # Workers take the files with most such tests first, so that none is left with one at the end.
    if hasattr(config, "workerinput"):
        marker = "long" if config.option.markexpr == "long" else "slow"
        counts = Counter(item.path for item in items if item.get_closest_marker(marker))
        items.sort(key=lambda item: -counts[item.path])


def _is_slow(test):
    """Whether it starts a service of its own, or does something long on the engine."""
    # Its fixtures, even those used through others, and the global names in its body.
    needs = {*test.fixturenames, *inspect.unwrap(test.function).__code__.co_names}
    return "running_service" in needs or ("cluster" in needs and needs & LONG_ON_THE_ENGINE)


@pytest.fixture(scope="session", autouse=True)
def _scratch_folders(request, tmp_path_factory):
    """Each worker has a home. All share a cache, since an encoder's first use takes long."""
    base = tmp_path_factory.getbasetemp()
    of_the_run = base.parent if hasattr(request.config, "workerinput") else base
    cache = os.environ.get("CLASSIFICOOGLE_TEST_CACHE") or of_the_run / "cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLASSIFICOOGLE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("CLASSIFICOOGLE_CACHE", str(cache))
        yield


@pytest.fixture(scope="session")
def cluster(request):
    """The cluster in CLASSIFICOOGLE_TEST_ES_URL, else Elasticsearch in Docker, else a local one."""
    if named := Cluster.from_settings("TEST_ES"):
        return named
    if not _docker_runs():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CLASSIFICOOGLE_ENGINE_HEAP_MB", "2048")  # All workers load it at once.
            return Cluster(request.config.stash[_LOCAL_ENGINE].start())
    services = request.getfixturevalue("docker_services")
    port = services.port_for("elasticsearch", 9200)
    found = Cluster(
        f"http://{request.getfixturevalue('docker_ip')}:{port}",
        username="elastic",
        password=os.environ["CLASSIFICOOGLE_TEST_DOCKER_PASSWORD"],
    )
    services.wait_until_responsive(lambda: _answers(found), timeout=240, pause=1)
    return found


@pytest.fixture
def engine(cluster):
    with _engine_under_own_prefix(cluster) as engine:
        yield engine


@pytest.fixture(scope="module")
def module_engine(cluster):
    with _engine_under_own_prefix(cluster) as engine:
        yield engine


@pytest.fixture
def proxy(cluster):
    """In front of the engine. A test sets its `answer` to make the engine misbehave."""
    with EngineProxy(cluster) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def encoder_files(_scratch_folders):
    """Those of the standard encoder, whose words and examples are then in the cache."""
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    try:
        files = fetch_encoder(None)
    except ClassificoogleError as error:
        pytest.skip(f"needs the default encoder: {error}")
    cache = Path(os.environ["CLASSIFICOOGLE_CACHE"])
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "filling").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Or two workers would both fill it.
        fit([], [], method="linear", categories=["Baking", "Sailing"])
    return files


@pytest.fixture
def with_encoder(encoder_files, monkeypatch):
    """Trainings use the standard encoder, as they do by default."""
    monkeypatch.delenv("CLASSIFICOOGLE_ENCODER")


@pytest.fixture(scope="session")
def s3_server():
    pytest.importorskip("s3fs", reason="needs the s3 extra")
    if not buckets.PROGRAM.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs SeaweedFS: make s3")
    with buckets.S3Server() as server:
        yield server


@pytest.fixture
def s3(s3_server):
    """The server, which the product then reaches as a user who may read and write."""
    with s3_server.used_as("writer"):
        yield s3_server


@pytest.fixture
def sites():
    with Sites() as sites:
        yield sites


@pytest.fixture(scope="module")
def web_results():
    """What the search provider finds, by query. Each test adds its own."""
    return {}


@pytest.fixture(scope="module")
def searxng(web_results):
    """The settings for a service with that provider, and no deadline that would help a test."""
    with Sites() as sites:
        url = providers.searxng(sites, web_results).url("")
        yield {"CLASSIFICOOGLE_SEARXNG_URL": url, "CLASSIFICOOGLE_SEARCH_TIMEOUT": "600"}


@pytest.fixture(scope="session")
def cli():
    return run_cli


@pytest.fixture(scope="session")
def shared():
    return shared_path()


@contextmanager
def _engine_under_own_prefix(cluster):
    engine = Engine(cluster, f"test{uuid.uuid4().hex[:10]}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLASSIFICOOGLE_PREFIX", engine.prefix)
        for field in ("url", "api_key", "username", "password", "ca_file"):
            patch.setenv(f"CLASSIFICOOGLE_ES_{field.upper()}", getattr(cluster, field) or "")
        yield engine
    # By name, since Elasticsearch refuses to delete by wildcard.
    if names := list(engine.client.indices.get_alias(index=f"{engine.prefix}-*")):
        for start in range(0, len(names), 20):
            engine.client.indices.delete(index=names[start : start + 20])


def _answers(cluster):
    try:
        return bool(Engine(cluster).client.info())
    except EngineError:
        return False


def _docker_runs():
    if not shutil.which("docker"):
        return False
    return subprocess.run(["docker", "info"], capture_output=True, timeout=60).returncode == 0
