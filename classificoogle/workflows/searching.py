"""Work that a corpus needs before it can be read well, done as a job when someone first asks."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.corpus.predictions import count_outdated, update_predictions
from classificoogle.engine.corpus.refolding import count_unfolded, refold
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.models import ModelStore
from classificoogle.jobs.running import start_job
from classificoogle.jobs.store import Job, JobStore
from classificoogle.runtime import clock

_SECONDS_AFTER_FAILURE = 60
_SECONDS_BETWEEN_LOOKS = 0.1
_SEARCH_WAIT_SECONDS = 10
# With more pages to classify, waiting would only hold up every search.
_MOST_PAGES_TO_WAIT_FOR = 1000
# By index. A large corpus, or an engine that takes no writes, must not hold up every search.
_next_refolding: dict[str, float] = {}


def keep_up(context: Context, corpus: str, work: "partial[Any]", seconds: float) -> Job | None:
    """Start the work unless it runs already, and wait so long. Returns its job if that runs on.

    It never fails: the corpus is then read as it is, as in an engine that takes no writes.
    """
    store, workflow = JobStore(context.engine), work.func.__name__
    name, deadline = f"{workflow}:{corpus}", time.monotonic() + seconds
    with suppress(ClassificoogleError):
        last = store.last_named(name)
        if last and last.error and clock.seconds_since(last.updated) < _SECONDS_AFTER_FAILURE:
            return None
        if not (last and last.state == "running"):
            start_job(context, work, Job(workflow, corpus, name))
            if last:
                store.delete(last.id)
    with suppress(ClassificoogleError):
        while (job := store.last_named(name)) and job.state == "running":
            if time.monotonic() >= deadline:
                return job
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    return None


def make_searchable(context: Context, corpus: Corpus) -> bool:
    """Whether every page can be found by all its words, after a short wait if need be."""
    if not count_unfolded(corpus):
        return True
    if time.monotonic() < _next_refolding.get(corpus.index, 0):
        return False
    keep_up(context, corpus.name, partial(refold_pages, name=corpus.name), _SEARCH_WAIT_SECONDS)
    if left := count_unfolded(corpus):
        _next_refolding[corpus.index] = time.monotonic() + _SECONDS_AFTER_FAILURE
    return not left


def current_version(context: Context, corpus: Corpus) -> str | None:
    """The NAME@VERSION that classifies the corpus. Answers of any other are being replaced."""
    name = corpus.model or ""
    if not (version := ModelStore(context.engine).active().get(name)):
        return None
    if outdated := count_outdated(corpus, f"{name}@{version}"):
        last = JobStore(context.engine).last_named(name)
        if not (last and last.is_training and last.state == "running"):  # That will see to it.
            reclassify(
                context, corpus, _SEARCH_WAIT_SECONDS * (outdated <= _MOST_PAGES_TO_WAIT_FOR)
            )
    return f"{name}@{version}"


def reclassify(context: Context, corpus: Corpus, seconds: float = 0) -> None:
    keep_up(context, corpus.name, partial(classify_pages, name=corpus.name), seconds)


def classify_pages(context: Context, name: str) -> None:
    """Once more if a version is activated meanwhile, as that starts no second job."""
    store, served = ModelStore(context.engine), None
    while (active := store.active()) != served:
        update_predictions(context.corpus(name), context.progress)
        served = active


def refold_pages(context: Context, name: str) -> None:
    refold(context.corpus(name), context.progress)
