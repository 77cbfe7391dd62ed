"""Bringing a corpus up to date for search and review, in a job that its first reader starts."""

import time

from classificoogle.context import Context
from classificoogle.engine.corpus.predictions import count_outdated, update_predictions
from classificoogle.engine.corpus.refolding import count_unfolded, refold
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.models import ModelStore
from classificoogle.jobs.control import ensure_job
from classificoogle.jobs.store import JobStore

_SECONDS_BETWEEN_TRIES = 60
_SEARCH_WAIT_SECONDS = 10
# With more pages to classify, waiting would only hold up every search.
_MOST_PAGES_TO_WAIT_FOR = 1000
# By index. A large corpus, or an engine that takes no writes, must not hold up every search.
_next_refolding: dict[str, float] = {}


def make_searchable(context: Context, corpus: Corpus) -> bool:
    """Whether every page can be found by all its words, after a short wait if need be."""
    if not count_unfolded(corpus):
        return True
    if time.monotonic() < _next_refolding.get(corpus.index, 0):
        return False
    ensure_job(context, "refold_pages", corpus.name, _SEARCH_WAIT_SECONDS)
    if left := count_unfolded(corpus):
        _next_refolding[corpus.index] = time.monotonic() + _SECONDS_BETWEEN_TRIES
    return not left


def current_version(context: Context, corpus: Corpus) -> str | None:
    """The NAME@VERSION that classifies the corpus. Answers of any other are being replaced."""
    name = corpus.model or ""
    if not (version := ModelStore(context.engine).active().get(name)):
        return None
    if outdated := count_outdated(corpus, f"{name}@{version}"):
        last = JobStore(context.engine).holder(name)
        if not (last and last.kind == "train" and last.is_working):  # That will see to it.
            reclassify(
                context, corpus, _SEARCH_WAIT_SECONDS * (outdated <= _MOST_PAGES_TO_WAIT_FOR)
            )
    return f"{name}@{version}"


def reclassify(context: Context, corpus: Corpus, seconds: float = 0) -> None:
    ensure_job(context, "classify_pages", corpus.name, seconds)


def classify_pages(context: Context, name: str) -> None:
    """Once more if a version is activated meanwhile, as that starts no second job."""
    store, served = ModelStore(context.engine), None
    while (active := store.active()) != served:
        update_predictions(context.corpus(name), context.progress)
        served = active


def refold_pages(context: Context, name: str) -> None:
    refold(context.corpus(name), context.progress)
