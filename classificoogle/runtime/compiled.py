"""Whether the hot path was compiled at install, and telling the user if it was not."""

import time
import warnings
from collections.abc import Callable
from functools import cache
from importlib.machinery import ExtensionFileLoader
from importlib.util import find_spec

from classificoogle.domain.progress import Progress

ADVICE = (
    "Classificoogle is running uncompiled, which is many times slower: install a C compiler and "
    "Python's headers (on Debian, `apt install build-essential python3-dev`), then install "
    "Classificoogle again with pip's `--force-reinstall --no-cache-dir`."
)
LONG_RUN_SECONDS = 3

# A build keeps all compiled modules or none, so one stands for all.
_SAMPLE = "classificoogle.reading.scanning.scanner"

Tell = Callable[[str], None]


@cache
def is_compiled() -> bool:
    """Found without importing the module, which would load numpy."""
    spec = find_spec(_SAMPLE)
    return spec is not None and isinstance(spec.loader, ExtensionFileLoader)


def warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=1)


def with_compile_advice(progress: Progress, tell: Tell) -> Progress:
    """`progress`, which also gives the advice once an uncompiled run has reported for long."""
    if is_compiled():
        return progress
    first_report = cache(time.monotonic)

    def report(stage: str, done: int = 0, total: int | None = None) -> None:
        progress(stage, done, total)
        if first_report() + LONG_RUN_SECONDS <= time.monotonic():
            _advise_once(tell)

    return report


@cache
def _advise_once(tell: Tell) -> None:
    tell(ADVICE)
