"""Where the linear model's time goes: `python -m benchmarks.speed --profile`.

A clock is put around the function of each stage, in the real call of `classify`. That adds about a
microsecond to each, where a profiler would add as much to every small call inside them.
"""

from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from types import SimpleNamespace
from typing import Any

from classificoogle import ClassificoogleError, Model
from classificoogle.methods.linear import model as linear
from classificoogle.reading import reader

_REST = "Calibration, checks and the result"


def stage_times(model: Model, pages: list[tuple[bytes, str | None]]) -> dict[str, float]:
    """Seconds by stage. The clocks stay in place, so give this a process of its own."""
    model._scorer = SimpleNamespace(score=model._scorer.score)
    stages = {
        "Sniffing and decoding": (reader, "to_utf8"),
        "Scanning the HTML": (reader, "scan"),
        "Joining the lines, with the URL's": (linear, "structure_of"),
        "Cutting, hashing and counting words": (model, "_extract"),
        "Looking up and scoring": (model._scorer, "score"),
    }
    seconds = dict.fromkeys(stages, 0.0)

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = perf_counter()
            result = function(*arguments)
            seconds[stage] += perf_counter() - start
            return result

        return call

    for stage, (owner, name) in stages.items():
        setattr(owner, name, timed(stage, getattr(owner, name)))
    start = perf_counter()
    for html, url in pages:
        with suppress(ClassificoogleError):
            model.classify(html, url)
    return {**seconds, _REST: perf_counter() - start - sum(seconds.values())}
