"""Loading files, or the user's own index, into a corpus."""

import json
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import check_name
from classificoogle.domain.page import Skip
from classificoogle.engine.corpus.store import CorpusSummary
from classificoogle.engine.corpus.variants import create_corpus
from classificoogle.indexer.live.origins import Origin, remember, source_cluster
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.loader import LoadSummary
from classificoogle.indexer.sources.summary import SourceSummary
from classificoogle.runtime.files import atomic_write
from classificoogle.workflows.sources import Files, Index, check_output, read_source


class LoadReport(NamedTuple):
    pages: LoadSummary
    corpus: CorpusSummary
    # Why the load counts as failed, though it ran to its end.
    error: ClassificoogleError | None
    # What was read from each source, and what was passed over.
    source_summary: list[str]


def load(
    context: Context,
    name: str,
    source: Files | Index,
    variants: Sequence[str] | None = None,
    skipped: Path | Callable[[Skip], None] | None = None,
) -> LoadReport:
    """Add and update pages. `skipped`, a file or a function, gets each record that gives none."""
    check_name(name, "corpus")
    if isinstance(skipped, Path):
        check_output(skipped, source)
    failures: list[ClassificoogleError] = []
    source_summary = SourceSummary()
    pages = read_source(
        source,
        context.progress,
        may_start_engine=True,
        on_failure=failures.append,
        summary=source_summary,
        with_neighbours=True,
    )
    nothing = ClassificoogleError(
        "no_pages", "No page was loaded. A source needs records with HTML or text."
    )
    # Read before anything is created, so that a wrong file leaves no empty corpus behind.
    if (first := next(pages, None)) is None:
        raise failures[0] if failures else nothing
    with atomic_write(skipped) if isinstance(skipped, Path) else nullcontext() as log:

        def on_skip(skip: Skip) -> None:
            if log:
                log.write(json.dumps(asdict(skip)).encode() + b"\n")
            elif callable(skipped):
                skipped(skip)

        corpus = create_corpus(context.engine, name, variants)
        loaded = load_pages(corpus, chain([first], pages), context.progress, on_skip)
    if isinstance(source, Index) and (loaded.added or loaded.updated):
        remember(corpus, Origin(source.name, source.fields, source.query, source_cluster()))
    error = None if loaded.added or loaded.updated else nothing
    failures += filter(None, [source_summary.failure])
    if failures:
        error = ClassificoogleError(failures[0].code, "\n".join(map(str, failures)))
    return LoadReport(
        loaded, corpus.summary(), error, source_summary.lines + loaded.surprises.lines
    )
