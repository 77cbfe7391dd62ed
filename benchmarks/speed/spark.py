"""`classificoogle.spark.classify` from Parquet to Parquet, against an Arrow UDF.

Both sides share one local session on one core, and each runs the job once to warm it up. The clock
leaves out the start of the session. The memory is that of both sides, so it is not given.
"""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from benchmarks.speed import peers
from benchmarks.speed.inputs import OURS, SMALL, Corpus, categories_in, written
from benchmarks.speed.race import Lap, against_peer, checked
from benchmarks.support.processes import measure_running, on_cores
from tests.support.corpora import ROOT

_OWN_JAVA = Path(sys.prefix, "java/lib/jvm")
_SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.executorEnv.PYTHONPATH": str(ROOT),
    "spark.sql.execution.arrow.maxRecordsPerBatch": "500",
    "spark.sql.parquet.columnarReaderBatchSize": "500",
}


def lap(corpus: Corpus, folder: Path, side: str) -> Lap:
    from classificoogle.spark import classify

    pages, model, output = corpus.long_input(), str(corpus.model(side)), folder / "out"
    source = written(folder / "in.parquet", pages)

    def job() -> None:
        frame = _session().read.parquet(str(source))
        if side == OURS:
            frame = classify(frame, model)
        else:
            frame = peers.classify_frame(frame, model, corpus.kind)
        frame.drop(corpus.kind).write.parquet(str(output), mode="overwrite")

    if not (warm := folder / side).exists():
        job()
        warm.touch()
    took, _ = measure_running(psutil.Process(), job)
    return checked(took._replace(peak_bytes=0), corpus, side, pages, categories_in(output))


@cache
def _session() -> Any:
    from pyspark.sql import SparkSession

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    if _OWN_JAVA.exists():
        os.environ["JAVA_HOME"] = str(_OWN_JAVA)
    with on_cores(1):
        return SparkSession.builder.config(map=_SETTINGS).getOrCreate()


RACES = [against_peer("spark", [SMALL], lap)]
