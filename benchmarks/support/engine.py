"""An engine for a benchmark, which leaves it as it was found."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from classificoogle.engine.connection.client import Engine, connect


@contextmanager
def scratch_engine() -> Iterator[Engine]:
    """The engine that the settings name, or the local one. Commands inherit its index prefix."""
    os.environ["CLASSIFICOOGLE_PREFIX"] = f"benchmark-{os.getpid()}"
    engine = connect()
    try:
        yield engine
    finally:
        for name in engine.client.indices.get_alias(index=f"{engine.prefix}-*"):
            engine.client.indices.delete(index=name)
