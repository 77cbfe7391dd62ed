"""What an encoder costs a model: python -m benchmarks.encoders [ENCODER...]

A `semantic` model is made from three names, so it embeds every page. A new process on one core
opens its file, and classifies the first test pages of two corpora. Memory is that process's peak.
`taxonomies encoders` gives the accuracy of the larger English encoder.
"""

import os
import tempfile
import time
from pathlib import Path

import classificoogle
from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.processes import in_new_process, on_cores
from tests.support.corpora import records
from tests.support.peaks import peak_megabytes

TINY = ["tests/released/1.0.0/tiny-encoder --pages 4"]
ENCODERS = ["default", "multilingual", "sentence-transformers/all-mpnet-base-v2"]
CORPORA = ("webkb4", "wcxb")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("encoders", nargs="*", default=ENCODERS, metavar="ENCODER")
    parser.add_argument("--pages", type=int, default=100)
    options = parser.parse_args()
    pages = [[each["html"] for each in records(name, "test")[: options.pages]] for name in CORPORA]
    header("Encoder", *(f"Pages/s, {name}" for name in CORPORA), "File MB", "Peak MB")
    for encoder in options.encoders:
        chosen = None if encoder == "default" else encoder
        model = classificoogle.fit(
            [], None, categories=["Baking", "Robotics", "Sport"], encoder=chosen
        )
        with tempfile.TemporaryDirectory() as folder, on_cores(1):
            model.save(path := Path(folder, "model"))
            *rates, peak = in_new_process(_costs, path, pages)
            costs = *rates, path.stat().st_size / 1e6, peak
        row(encoder, *(f"{cost:,.0f}" for cost in costs))


def _costs(path: Path, corpora: list[list[str]]) -> list[float]:
    model, rates = classificoogle.load_model(path), []
    model.classify(text="The encoder opens with the first page.")
    for pages in corpora:
        started = time.perf_counter()
        model.classify_many(pages, workers=1, progress=False)
        rates.append(len(pages) / (time.perf_counter() - started))
    return [*rates, peak_megabytes(os.getpid())]


if __name__ == "__main__":
    main()
