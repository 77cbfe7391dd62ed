"""Where the centroid model's time goes: `python -m benchmarks.speed --profile`.

A clock is put around the function of each stage, in the real call of `classify`. That adds about a
microsecond to each, where a profiler would add as much to every small call inside them.
"""

from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import Any

from classificoogle import ClassificoogleError, Model
from classificoogle.methods.centroid.model import CentroidModel
from classificoogle.reading import page, tree

_STAGES = {
    "Sniffing and decoding": (tree, "to_utf8"),
    "Parsing within limits": (tree, "parse_within_limits"),
    "Marking tags and gathering text": (page, "mark"),
    "Sorting words by tag": (page.PageText, "letters_by_place"),
    "Looking up, stemming and counting words": (CentroidModel, "_count"),
}
_REST = "Scoring, the result, and freeing the tree"


def stage_times(model: Model, pages: list[bytes]) -> dict[str, float]:
    """Seconds by stage. The clocks stay in place, so give this a process of its own."""
    seconds = dict.fromkeys(_STAGES, 0.0)

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = perf_counter()
            result = function(*arguments)
            seconds[stage] += perf_counter() - start
            return result

        return call

    for stage, (owner, name) in _STAGES.items():
        setattr(owner, name, timed(stage, getattr(owner, name)))
    start = perf_counter()
    for html in pages:
        with suppress(ClassificoogleError):
            model.classify(html)
    return {**seconds, _REST: perf_counter() - start - sum(seconds.values())}
