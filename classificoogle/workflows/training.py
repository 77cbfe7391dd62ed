"""From a corpus in the engine to a model that serves."""

import logging
import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.util import find_spec

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import METHODS, check_name, some_of
from classificoogle.domain.progress import Progress, silent
from classificoogle.domain.result import ModelVersion
from classificoogle.engine.connection.client import Engine, connect
from classificoogle.engine.corpus.predictions import predict_pages, update_predictions
from classificoogle.engine.corpus.store import Corpus, Labelled, list_corpora
from classificoogle.engine.jobs import Job, JobStore
from classificoogle.engine.models import ModelStore
from classificoogle.evaluation.metrics import Metrics
from classificoogle.methods.contract import Fit, Recipe
from classificoogle.methods.fitting import fit_pages
from classificoogle.methods.model import Model
from classificoogle.runtime import clock


def installed_methods() -> list[str]:
    extra = all(map(find_spec, ("onnxruntime", "tokenizers")))
    return [method for method in METHODS if extra or method != "semantic"]


def train(corpus: Corpus, recipe: Recipe, name: str, progress: Progress = silent) -> Model:
    """Train a new version of the model `name` in this process, and make it the active one."""
    job = JobStore(corpus.engine).open(corpus.name, check_name(name, "model"), asdict(recipe))
    return _run(corpus.engine, job, progress)


def start_training(engine: Engine, corpus: str, recipe: Recipe, name: str) -> Job:
    """Like `train`, in a process of its own that outlives the caller."""
    Corpus.open(engine, corpus)
    job = JobStore(engine).open(corpus, check_name(name, "model"), asdict(recipe))
    process = subprocess.Popen(
        # -P: a file in the working folder, such as secrets.py, must not pass for a module.
        [sys.executable, "-P", "-m", __name__, job.id],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    threading.Thread(target=_watch, args=(engine, job, process), daemon=True).start()
    return job


def as_before(engine: Engine, name: str, recipe: Recipe) -> Recipe:
    """`recipe`, with its open choices as in the active version, if that has the same method."""
    store = ModelStore(engine)
    before = store.recipe(name) if name in store.active() else {}
    if before.get("method") != recipe.method:
        return recipe
    return replace(
        Recipe(**before),
        index=recipe.index,
        encoder=recipe.encoder or before["encoder"],
        descriptions=recipe.descriptions or before["descriptions"],
    )


def activate(engine: Engine, reference: str, progress: Progress = silent) -> ModelVersion:
    """Switch a name to one of its versions, and classify its corpora again with that."""
    active = ModelStore(engine).activate(reference)
    with _already_serving(active, "activate it"):
        for corpus in _corpora_of(engine, active.name):
            update_predictions(corpus, progress)
    return active


def _run(engine: Engine, job: Job, progress: Progress) -> Model:
    jobs, store = JobStore(engine), ModelStore(engine)
    with jobs.running(job, progress) as run:
        corpus = Corpus.open(engine, job.corpus)
        labelled = [page for page in corpus.labelled() if page.trains]
        fit = fit_pages(corpus, Recipe(**job.recipe), labelled, run)
        model = _with_provenance(fit, job, labelled)
        model.info.notes.extend(_notes_on_losses(store, model))
        run("Storing the model")
        jobs.check_lock(job)
        store.save(model, job.recipe)
        run.version = store.activate(str(model.info.reference)).version
        with _already_serving(model.info.reference, "train"):
            _classify_corpora(corpus, fit, run)
    return model


@contextmanager
def _already_serving(active: ModelVersion, action: str) -> Iterator[None]:
    """What goes wrong once a version serves is a warning: the `action` has not failed."""
    try:
        yield
    except ClassificoogleError as error:
        logging.getLogger(__name__).warning(
            "%s is stored and active, but search and review lack its answers until you %s "
            "again. %s",
            active,
            action,
            error.message,
        )


def _classify_corpora(corpus: Corpus, fit: Fit, progress: Progress) -> None:
    """Classify ahead of time the corpora that the new model serves, perhaps with its own."""
    engine, name = corpus.engine, fit.model.info.name
    if corpus.model != name and (
        name == corpus.name or corpus.model not in ModelStore(engine).active()
    ):
        corpus.configure(model=name)
    for served in _corpora_of(engine, name):
        held_out = fit.held_out if served.name == corpus.name else None
        predict_pages(served, fit.model, progress, held_out)


def _with_provenance(fit: Fit, job: Job, labelled: Sequence[Labelled]) -> Model:
    model, guesses = fit
    scored = [page for page in labelled if page.key in guesses]
    truth, guessed = [p.label for p in scored], [guesses[p.key].category for p in scored]
    model.info = replace(
        model.info,
        name=job.name,
        # Random at its end, so that two models never share a version, even in different clusters.
        version=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        corpus=job.corpus,
        created=clock.now(),
        release=version("classificoogle"),
        evaluation=Metrics.of(truth, guessed).to_dict() if len(set(truth)) > 1 else None,
    )
    return model


def _notes_on_losses(store: ModelStore, model: Model) -> Iterator[str]:
    """Say which categories of the active version the new one lacks."""
    name = model.info.name
    before = store.info(name).categories if name in store.active() else []
    if lost := set(before).difference(model.info.categories):
        yield f"The version before had categories that this one lacks: {some_of(lost)}."


def _corpora_of(engine: Engine, name: str) -> list[Corpus]:
    corpora = (Corpus.open(engine, corpus) for corpus in list_corpora(engine))
    return [corpus for corpus in corpora if corpus.model == name]


def _watch(engine: Engine, job: Job, process: subprocess.Popen[bytes]) -> None:
    """Record the end of a training process that died before it could take the job over."""
    process.wait()
    jobs = JobStore(engine)
    with suppress(ClassificoogleError):
        if jobs.get(job.id).state == "running":
            jobs.put(job.lost())


if __name__ == "__main__":
    os.nice(5)  # Requests come first.
    with suppress(ClassificoogleError):  # The job's record has it.
        connected = connect()
        _run(connected, JobStore(connected).get(sys.argv[1]), silent)
