"""A real S3 server, SeaweedFS, on loopback ports. `make s3` installs it."""

import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from unittest.mock import patch

PROGRAM = Path(sys.prefix, "seaweedfs/bin/weed")
SECRET = "a-secret-for-tests"
USERS = {"admin": ["Admin"], "writer": ["Read", "List", "Write"], "reader": ["Read", "List"]}

_PARTS = ("master", "volume", "filer", "s3")
_SECONDS_TO_START = 180


def settings(endpoint, user="nobody", secret=SECRET):
    """All that the client needs, so that it looks nowhere else."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": user,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "1",
        "FSSPEC_CONFIG_DIR": str(Path(os.devnull, "none")),
    }


def dead_end():
    """A port that this process holds, and where nothing listens."""
    return f"http://127.0.0.1:{_held_socket().getsockname()[1]}"


@cache
def _held_socket():
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


@contextmanager
def using(environment):
    """For this process and those that it starts."""
    from s3fs import S3FileSystem

    S3FileSystem.clear_instance_cache()  # A client reads its settings once.
    with patch.dict(os.environ, environment):
        yield
    S3FileSystem.clear_instance_cache()


class S3Server:
    def __enter__(self):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            ports = _free_ports(2 * len(_PARTS))
            flags = [f"{part}.port{kind}" for part in _PARTS for kind in ("", ".grpc")]
            self.url = f"http://127.0.0.1:{ports[flags.index('s3.port')]}"
            identities = [
                {"name": n, "credentials": [{"accessKey": n, "secretKey": SECRET}], "actions": may}
                for n, may in USERS.items()
            ]
            (folder / "users.json").write_text(json.dumps({"identities": identities}))
            command = [
                *(PROGRAM, "-logtostderr", "server", "-s3", "-dir=.", "-s3.config=users.json"),
                *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
                *("-master.peers=none", "-master.volumeSizeLimitMB=256", "-volume.max=1000"),
                *("-volume.minFreeSpace=0", "-s3.port.iceberg=0"),
                *(f"-{part}.localSocket={folder}/{part}.sock" for part in ("filer", "s3")),
                *(f"-{flag}={port}" for flag, port in zip(flags, ports, strict=True)),
            ]
            log = stack.enter_context((folder / "log").open("w"))
            # With none of our settings, of which it would take the keys for a user's.
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env={})
            stack.enter_context(process)
            stack.callback(process.kill)
            self._wait_for(process, folder / "log")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @cached_property
    def admin(self):
        """A client of its own, for a test to put files there and to see what is there."""
        from s3fs import S3FileSystem

        with patch.dict(os.environ, settings(self.url, "admin")):
            client = S3FileSystem(use_listings_cache=False, skip_instance_cache=True)
            client.connect()
        return client

    def used_as(self, user, secret=SECRET):
        return using(settings(self.url, user, secret))

    def bucket(self, files=None):
        """The URL of a new bucket. `files` has their bytes, by key."""
        self.admin.mkdir(name := f"b{uuid.uuid4().hex[:12]}")
        for key, content in (files or {}).items():
            self.admin.call_s3("put_object", Bucket=name, Key=key, Body=content)
        return f"s3://{name}"

    def keys(self, url):
        top = url.removeprefix("s3://")
        return [name.removeprefix(f"{top}/") for name in self.admin.find(top)]

    def _wait_for(self, process, log):
        deadline = time.monotonic() + _SECONDS_TO_START
        while process.poll() is None and time.monotonic() < deadline:
            if "Start Seaweed S3 API Server" in log.read_text():
                with suppress(Exception):
                    self.bucket({"first": b"."})
                    return
            time.sleep(0.1)
        raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-3000:]}")


def _free_ports(count):
    """Below those that the system hands out, which another test could get in the meantime."""
    ports = []
    for port in random.SystemRandom().sample(range(20_000, 32_000), 1000):
        with suppress(OSError), socket.socket() as trial:
            trial.bind(("127.0.0.1", port))
            ports.append(port)
        if len(ports) == count:
            break
    return ports
