"""`annotate` and `load`, start-up included, against scripts with urllib3, scroll and bulk requests.

`annotate` gets a new index of a third of a long input. `load` stores the training pages with the
paper's six variants, where the peer stores each page with one field of text. The engine may use
every core. It is the one that the settings name, or the local one, and must ask for no password.
"""

import sys
from pathlib import Path

from benchmarks.speed import peers
from benchmarks.speed.inputs import LARGE, OURS, PEER_SCRIPT, SMALL, Corpus, categories_in, written
from benchmarks.speed.race import Lap, against_peer, checked
from benchmarks.support.engine import scratch_engine
from benchmarks.support.processes import measure, measure_command
from classificoogle.engine.connection.client import Engine
from tests.support.cli import COMMAND


def annotate_lap(corpus: Corpus, folder: Path, side: str) -> Lap:
    pages, model = corpus.long_input(share=1 / 3), corpus.model(side)
    with scratch_engine() as engine:
        index, url = _index(engine)
        peers.load_index(url, str(written(folder / "in.jsonl", pages)))
        ours = [*COMMAND, "annotate", model, index, "--result-field=result", "--workers=1"]
        peer = [*PEER_SCRIPT, "annotate", model, corpus.kind, url]
        took = measure(ours if side == OURS else peer, cores=1)
        engine.refresh(index)
        results = _values(url, "result")
    return checked(took, corpus, side, pages, [(each or {}).get("category") for each in results])


def load_lap(corpus: Corpus, folder: Path, side: str) -> Lap:
    source = written(folder / "in.jsonl", corpus.train, is_labelled=True)
    with scratch_engine() as engine:
        if side == OURS:
            took = measure([*COMMAND, "load", "c", source], cores=1)
            (export := folder / "out.jsonl").unlink(missing_ok=True)
            measure_command("export", "corpus", "c", export)
            stored = categories_in(export)
        else:
            _, url = _index(engine)
            took = measure([*PEER_SCRIPT, "load_index", url, source], cores=1)
            stored = _values(url, "category")
    # We leave out junk and copies.
    if (count := sum(map(bool, stored))) < 0.95 * len(corpus.train):
        sys.exit(f"{side} stored only {count:,} of {len(corpus.train):,} labelled pages.")
    return Lap(took, len(corpus.train))


def _index(engine: Engine) -> tuple[str, str]:
    """A name and its URL."""
    name = engine.index_name("documents")
    return name, f"{engine.client.transport.node_pool.get().base_url}/{name}"


def _values(index_url: str, field: str) -> list:
    hits = (hit for each in peers.scroll(index_url, field) for hit in each)
    return [hit["_source"].get(field) for hit in sorted(hits, key=lambda hit: int(hit["_id"]))]


RACES = [
    against_peer("annotate", [SMALL], annotate_lap),
    against_peer("load", [SMALL, LARGE], load_lap),
]
