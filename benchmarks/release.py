"""This checkout beside an installed release: python -m benchmarks.release PROGRAM [CORPUS...]

PROGRAM is that release's `classificoogle`. Each loads a corpus of its own, trains the default
model, and annotates an index of all the pages, in turns and by the wall clock. Then both classify
every page with the model files that the release made.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.scratch import scratch_engine
from classificoogle.engine.connection.client import Engine
from tests.support.cli import COMMAND
from tests.support.corpora import records, shared_path
from tests.support.indices import make_index


def run(program: list[str], folder: str, *arguments: object) -> tuple[float, str]:
    started = time.perf_counter()
    command = [*program, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return time.perf_counter() - started, done.stdout


def compare(engine: Engine, programs: dict[str, list[str]], corpus: str, folder: str) -> None:
    source, pages = shared_path(f"corpora/{corpus}.jsonl.xz"), records(corpus)
    documents = {page["id"]: {"html": page["html"]} for page in pages}
    unindexed = {"properties": {"html": {"type": "text", "index": False}}}
    index = make_index(engine, f"own-{corpus}", documents, unindexed)
    steps = {
        "load": ["load", "{name}", source],
        "train": ["train", "{name}", "--output", "{name}.model"],
        "annotate": ["annotate", "{name}.model", index],
    }
    for step, arguments in steps.items():
        before, now = (
            run(program, folder, *(str(each).format(name=f"{corpus}-{who}") for each in arguments))[
                0
            ]
            for who, program in programs.items()
        )
        print(
            f"| `{step} {corpus}` | {before:.0f} s | {now:.0f} s | {now / before:.2f} |", flush=True
        )

    model = Path(folder, f"{corpus}-release.model")
    before, now = (
        [json.loads(line).get("category") for line in lines.split("\n")[:-1]]
        for _, lines in (
            run(each, folder, "classify", model, source, "--json") for each in programs.values()
        )
    )
    same = sum(old == new for old, new in zip(before, now, strict=True))
    print(f"| The release's model of `{corpus}`: same category | | | {same / len(pages):.4f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("corpora", nargs="*", default=["webkb4", "wcxb"])
    options = parser.parse_args()
    programs = {"release": [str(options.program.absolute())], "now": COMMAND}
    print("| | The release | This checkout | Ratio |\n|---|--:|--:|--:|")
    with scratch_engine() as engine, tempfile.TemporaryDirectory() as folder:
        for corpus in options.corpora:
            compare(engine, programs, corpus, folder)


if __name__ == "__main__":
    main()
