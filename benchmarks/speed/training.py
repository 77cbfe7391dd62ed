"""From a file of labelled pages to a model file, start-up included, on two cores.

`fit-2` is a script that calls `fit`. `train-2` is the command, on a corpus that was loaded before.
Ours includes cross-validation, and has no cached embeddings but those of the encoder's own words,
which a machine makes once. The peer trains once, for 50 epochs.
"""

import os
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed.inputs import OURS, PEER, SMALL, Corpus, answers_of, written
from benchmarks.speed.race import Lap, Race, accuracy, against_peer
from benchmarks.support.engine import scratch_engine
from benchmarks.support.processes import measure, measure_command
from tests.support.cli import COMMAND


def fit_lap(corpus: Corpus, folder: Path, side: str) -> Lap:
    model = folder / f"model.{side}"
    return _lap(corpus, side, corpus.training_command(side, folder, model), model)


def train_lap(corpus: Corpus, folder: Path) -> Lap:
    model, flags = folder / "model", [f"--{name}={value}" for name, value in corpus.choices.items()]
    with scratch_engine():
        source = written(folder / "train.jsonl", corpus.train, is_labelled=True)
        measure_command("load", "c", source, "--variants", "none")
        return _lap(corpus, OURS, [*COMMAND, "train", "c", "--output", model, *flags], model)


def _lap(corpus: Corpus, side: str, command: list[object], model: Path) -> Lap:
    model.unlink(missing_ok=True)
    with patch.dict(os.environ, CLASSIFICOOGLE_EMBEDDINGS_MB="0"):
        took = measure(command, cores=2)
    return Lap(took, len(corpus.train), accuracy(corpus.test, answers_of(side, model, corpus.test)))


RACES = [
    against_peer("fit-2", ["10000x10"], fit_lap),
    Race("train-2", [SMALL], train_lap, partial(fit_lap, side=PEER)),
]
