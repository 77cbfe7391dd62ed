from contextlib import ExitStack

import pytest

from tests.support.teacher import LoopbackTeacher


@pytest.fixture
def serve(monkeypatch):
    """Starts a loopback teacher. The client's own pauses are a hundredth of their length."""
    from classificoogle.teaching import client

    for name in ("_PAUSES_AFTER_ERRORS", "_PAUSES_WHEN_BUSY"):
        monkeypatch.setattr(client, name, [pause / 100 for pause in getattr(client, name)])
    with ExitStack() as servers:
        yield lambda *arguments: servers.enter_context(LoopbackTeacher(*arguments))
