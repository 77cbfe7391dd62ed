"""Where answers wait until all pages are scored, and it is known which are the best.

Format 1 is a zip archive. For each record of the input, in its order, `scores` has a little-endian
double and `answers` a line of JSON. A record that cannot be kept has NaN and an empty line.
`about.json` has the `format`, and whatever its writer adds.
"""

import math
import shutil
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader, BufferedWriter
from itertools import zip_longest
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.records import Record, Unread
from classificoogle.workflows.classifying.page import Answer, identity
from classificoogle.workflows.classifying.ranking import Quota, Scores

FORMAT = 1

_SCORE = struct.Struct("<d")
_PIECE_BYTES = 2**20


class ScoredWriter:
    def __init__(self, scores: IO[bytes], answers: IO[bytes]) -> None:
        self._scores = scores
        self._answers = answers
        self.about: dict[str, Any] = {"format": FORMAT}

    def add(self, record: Record, answer: Answer) -> None:
        may_be_kept = answer.pop("kept", False)
        self._scores.write(_SCORE.pack(answer["score"] if may_be_kept else math.nan))
        self._answers.write(orjson.dumps(answer) + b"\n" if may_be_kept else b"\n")


@contextmanager
def writing_scored(stream: IO[bytes]) -> Iterator[ScoredWriter]:
    # An archive takes one member at a time.
    with (
        ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        SpooledTemporaryFile(_PIECE_BYTES) as scores,
    ):
        member: Any = archive.open("answers", "w", force_zip64=True)
        with BufferedWriter(member, _PIECE_BYTES) as answers:
            yield (writer := ScoredWriter(scores, answers))
        scores.seek(0)
        with archive.open(ZipInfo("scores"), "w", force_zip64=True) as member:
            shutil.copyfileobj(scores, member)
        archive.writestr("about.json", orjson.dumps(writer.about))


class Scored:
    """Raises `BadZipFile` wherever it finds the file damaged."""

    def __init__(self, file: IO[bytes]) -> None:
        self._archive = ZipFile(file)

    def about(self) -> dict[str, Any]:
        """Empty if it is of a later format."""
        about: dict[str, Any] = orjson.loads(self._archive.read("about.json"))
        return about if about["format"] == FORMAT else {}

    def scores(self) -> Iterator[Scores]:
        with self._archive.open("scores") as member:
            while piece := member.read(_PIECE_BYTES):
                yield np.frombuffer(piece, _SCORE.format)

    def best(self, records: Iterable[Record], quota: Quota) -> Iterator[tuple[Record, Answer]]:
        """Those that the quota keeps, of the records that were scored, with their answers."""
        pages = (record for record in records if not isinstance(record.entry, Unread))
        scores = (score for piece in self.scores() for score in piece.tolist())
        ties = quota.ties
        member: Any = self._archive.open("answers")
        with BufferedReader(member, _PIECE_BYTES) as lines:
            for record, score, line in zip_longest(pages, scores, lines):
                if record is None or line is None:
                    raise changed_meanwhile()
                if score > quota.cut or (score == quota.cut and ties):
                    ties -= score == quota.cut
                    if (answer := orjson.loads(line))["id"] != identity(record.entry):
                        raise changed_meanwhile()
                    yield record, answer


def changed_meanwhile() -> ClassificoogleError:
    return ClassificoogleError(
        "source_changed", "The input changed after its pages were scored. Run the command again."
    )
