"""An engine for a benchmark, which leaves it as it was found."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from classificoogle import Model
from classificoogle.context import Context
from classificoogle.domain.page import Page, Skip
from classificoogle.engine.connection.client import Engine, connect
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.store import Corpus
from classificoogle.indexer.load import load_pages
from classificoogle.methods.contract import Recipe
from classificoogle.workflows.fitting import fit_dataset


@contextmanager
def scratch_engine() -> Iterator[Engine]:
    """The engine that the settings name, or the local one. Commands inherit its index prefix."""
    os.environ["CLASSIFICOOGLE_PREFIX"] = f"benchmark-{os.getpid()}"
    engine = connect()
    try:
        yield engine
    finally:
        for name in engine.client.indices.get_alias(index=f"{engine.prefix}-*"):
            engine.client.indices.delete(index=name)


def new_corpus(engine: Engine, name: str, pages: Iterable[Page | Skip]) -> Corpus:
    """It has none of the paper's variants until a training needs one."""
    corpus = Corpus.create(engine, name)
    corpus.configure(variants=[])
    load_pages(corpus, pages)
    return corpus


def fit(corpus: Corpus, recipe: Recipe) -> Model:
    """The model that `train` would store."""
    return fit_dataset(Context(), CorpusDataset(corpus), recipe, corpus.name).model
