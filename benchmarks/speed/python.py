"""`Model.classify` on each test page once, and `classify_many` on a long input.

HTML goes in as bytes. The clock starts after the model is open and has classified one training
page. `python-uncompiled` runs our source without its compiled modules, and `python-soup` has
BeautifulSoup with scikit-learn as the peer.
"""

import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import classificoogle
from benchmarks.speed import peers
from benchmarks.speed.inputs import (
    EVERY_KIND,
    LARGE,
    OURS,
    PEER,
    SMALL,
    SOUP,
    Answer,
    Corpus,
    our_answer,
)
from benchmarks.speed.race import Lap, Race, against_peer, checked
from benchmarks.support.corpora import Record
from benchmarks.support.processes import Measured, in_new_process, on_cores

Classify = Callable[[list[Record]], list[Answer]]


def lap(corpus: Corpus, _: Path, side: str, at_once: bool = False) -> Lap:
    pages, model = corpus.long_input() if at_once else corpus.test, corpus.model(side)
    first, *rows = (page.fields() for page in (corpus.train[0], *pages))
    if corpus.kind == "html":
        for row in (first, *rows):
            row["html"] = row["html"].encode()
    opener = partial(_ours if side == OURS else _peer, model, corpus.kind, at_once)
    with on_cores(1):
        took, answers = in_new_process(_timed, opener, first, rows)
    return checked(took, corpus, side, pages, answers)


def uncompiled_lap(corpus: Corpus, folder: Path) -> Lap:
    source, compiled = Path(classificoogle.__file__).parent, shutil.ignore_patterns("*.so")
    shutil.copytree(source, folder / source.name, ignore=compiled, dirs_exist_ok=True)
    with patch.object(sys, "path", [str(folder), *sys.path]):
        return lap(corpus, folder, OURS)


def _timed(
    opener: Callable[[], Classify], first: Record, rows: list[Record]
) -> tuple[Measured, list[Answer]]:
    classify = opener()
    classify([first])
    clock, cpu = time.perf_counter(), time.process_time()
    answers = classify(rows)
    return Measured(time.perf_counter() - clock, time.process_time() - cpu), answers


def _ours(path: Path, kind: str, at_once: bool) -> Classify:
    model = classificoogle.load_model(path)

    def many(rows: list[Record]) -> list[Answer]:
        pages, urls = [row[kind] for row in rows], [row.get("url") for row in rows]
        results = model.classify_many(pages, urls, workers=1, progress=False)
        return [getattr(result, "category", None) for result in results]

    return many if at_once else lambda rows: [our_answer(model, row) for row in rows]


def _peer(path: Path, kind: str, at_once: bool) -> Classify:
    classify = peers.load(path, kind)
    if at_once:
        return lambda rows: [category for category, _ in classify([row[kind] for row in rows])]
    return lambda rows: [classify([row[kind]])[0][0] for row in rows]


RACES = [
    against_peer("python-one", (*EVERY_KIND, "news"), lap),
    against_peer("python-many", EVERY_KIND, lap, at_once=True),
    Race("python-uncompiled", [SMALL], uncompiled_lap, partial(lap, side=PEER)),
    Race("python-soup", [SMALL, LARGE], partial(lap, side=OURS), partial(lap, side=SOUP)),
]
