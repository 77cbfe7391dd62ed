from contextlib import ExitStack

import pytest

from tests.support.teacher import LoopbackTeacher


@pytest.fixture
def serve(monkeypatch):
    """Starts a loopback teacher. The client's own pauses are a hundredth of their length."""
    from classificoogle.teaching import client

    for name in ("_FIRST_PAUSE", "_PATIENCE"):
        monkeypatch.setattr(client, name, getattr(client, name) / 100)
    with ExitStack() as servers:
        yield lambda *arguments: servers.enter_context(LoopbackTeacher(*arguments))
