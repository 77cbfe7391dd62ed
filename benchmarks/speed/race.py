"""The one way to race, and a race's row in the table."""

import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.inputs import OURS, PEER, Answer, Corpus, Page
from benchmarks.support.processes import Measured

COLUMNS = (
    *("Pages", "Seconds", "Pages/s", "Peer's"),
    *("Times as fast", "Range", "By CPU time", "Accuracy", "Peer's", "Peak MB", "Peer's"),
)


class Lap(NamedTuple):
    """One side's part of a turn."""

    took: Measured
    pages: int
    accuracy: float | None = None


Turn = tuple[Lap, Lap]  # Ours, and the peer's.
# The folder lasts for all turns of both sides, and keeps their input.
Runner = Callable[[Corpus, Path], Lap]


class Race(NamedTuple):
    name: str
    corpora: Sequence[str]
    ours: Runner
    peer: Runner


def against_peer(name: str, corpora: Sequence[str], lap: Callable[..., Lap], **how: object) -> Race:
    return Race(name, corpora, partial(lap, side=OURS, **how), partial(lap, side=PEER, **how))


def checked(
    took: Measured, corpus: Corpus, side: str, pages: Sequence[Page], answers: Sequence[Answer]
) -> Lap:
    if len(answers) != len(pages):
        sys.exit(f"{side} gave {len(answers):,} answers for {len(pages):,} pages.")
    pairs = zip(answers, corpus.expected(side, pages), strict=True)
    if (same := sum(answer == expected for answer, expected in pairs)) < 0.99 * len(pages):
        sys.exit(f"{side} answered only {same:,} of {len(pages):,} pages as its model does.")
    return Lap(took, len(pages), accuracy(pages, answers))


def accuracy(pages: Sequence[Page], answers: Sequence[Answer]) -> float:
    pairs = zip(pages, answers, strict=True)
    right = {page.id: answer == page.category for page, answer in pairs if page.is_test}
    return sum(right.values()) / len(right)


def run(race: Race, corpus: Corpus, most_turns: int, enough_seconds: float) -> list[Turn]:
    with tempfile.TemporaryDirectory() as name:

        def turn() -> Turn:
            return race.ours(corpus, Path(name)), race.peer(corpus, Path(name))

        turns = [turn()]  # It also trains the models and writes the input, which do not count.
        deadline = time.monotonic() + enough_seconds - sum(lap.took.seconds for lap in turns[0])
        while len(turns) < most_turns and time.monotonic() < deadline:
            turns.append(turn())
    return turns


def cells(turns: list[Turn]) -> list[str]:
    sides = list(zip(*turns, strict=True))
    seconds = [median(lap.took.seconds for lap in laps) for laps in sides]
    peaks = [max(lap.took.peak_bytes for lap in laps) for laps in sides]
    by_clock = [peer.took.seconds / ours.took.seconds for ours, peer in turns]
    by_cpu = [peer.took.cpu_seconds / ours.took.cpu_seconds for ours, peer in turns]
    pages = turns[0][0].pages
    return [
        *(f"{pages:,}", f"{seconds[0]:.2f}"),
        *(f"{pages / each:,.0f}" if pages > 1 else "" for each in seconds),
        f"{median(by_clock):.2f}",
        f"{min(by_clock):.2f}–{max(by_clock):.2f}" if len(turns) > 1 else "",
        f"{median(by_cpu):.2f}",
        *("" if lap.accuracy is None else f"{lap.accuracy:.3f}" for lap in turns[0]),
        *(f"{peak / 1e6:,.0f}" if peak else "" for peak in peaks),
    ]
