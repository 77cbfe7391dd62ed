"""Looking after stored corpora."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.names import check_name
from classificoogle.domain.weights import check_weights
from classificoogle.engine.corpus import set_aside, store
from classificoogle.engine.corpus.predictions import update_predictions
from classificoogle.engine.corpus.store import CorpusSummary
from classificoogle.engine.corpus.variants import keep_variants, repair
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.live.origins import origins_of
from classificoogle.indexer.outputs.corpus import check_corpus_file, write_corpus
from classificoogle.jobs.control import end_jobs_on


class CorpusSettings(NamedTuple):
    weights: dict[str, int]
    variants: list[str]
    model: str | None
    indices: list[str]


def list_corpora(context: Context) -> list[CorpusSummary]:
    return [context.corpus(name).summary() for name in store.list_corpora(context.engine)]


def configure(
    context: Context,
    name: str,
    weights: Mapping[str, int],
    variants: Sequence[str] | None = None,
    model: str | None = None,
    forget_indices: bool = False,
) -> CorpusSettings:
    """Change the settings that are given, and bring the corpus in line with them."""
    corpus = context.corpus(name)
    new_weights = check_weights({**corpus.weights, **weights})
    if model:
        corpus.configure(model=ModelStore(corpus.engine).info(check_name(model, "model")).name)
        update_predictions(corpus, context.progress)
    if forget_indices:
        corpus.configure(origins=None)
    if variants is not None:
        keep_variants(corpus, variants)
    if weights:
        corpus.configure(weights=new_weights)
    if weights or variants:
        for variant in corpus.variants:
            repair(corpus, variant, context.progress)
    indices = list(map(str, origins_of(corpus)))
    return CorpusSettings(corpus.weights, corpus.variants, corpus.model, indices)


def list_set_aside(
    context: Context, name: str, reason: str | None = None, most: int | None = None
) -> list[set_aside.SetAsidePage]:
    return list(islice(set_aside.set_aside_pages(context.corpus(name), reason), most))


def restore(context: Context, name: str, ids: Iterable[str], reason: str | None, undo: bool) -> int:
    return set_aside.restore(context.corpus(name), ids, reason, restored=not undo)


def export_corpus(context: Context, name: str, file: Path) -> int:
    check_corpus_file(file)
    return write_corpus(context.corpus(name), file, context.progress)


def delete_corpus(context: Context, name: str) -> None:
    if name in store.list_corpora(context.engine):
        end_jobs_on(context, name)
    store.delete_corpus(context.engine, name)
