"""Preparing a deployment or the demo: the starter corpus, its models, a token, the dashboard."""

import os
import secrets
import time
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.kibana import import_objects
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources import read_pages
from classificoogle.methods.registry import Choices
from classificoogle.runtime.files import atomic_write
from classificoogle.workflows.training import plan_training, train

T = TypeVar("T")

CORPUS = "starter"
MODELS = {"starter": "linear", "starter-centroid": "centroid"}
_CAVEAT = (
    "The starter pages are model-written and model-labelled, and far easier than real ones. A "
    "figure measured on them says nothing about accuracy on the web."
)


def set_up_starter(context: Context, wait: int = 0) -> None:
    """Load and train what is missing. What the user has corrected or retrained since stays."""

    def set_up() -> None:
        corpus = Corpus.create(context.engine, CORPUS)
        corpus.configure(caveats=[_CAVEAT])
        missing = [name for name in MODELS if name not in ModelStore(context.engine).active()]
        if missing or not corpus.summary().pages:
            folder = Path(str(files("classificoogle") / "starter/pages"))
            load_pages(corpus, read_pages(folder), context.progress)
        for name in missing:
            train(context, plan_training(context, CORPUS, Choices(MODELS[name]), name))

    _when_up(set_up, wait)


def set_up_dashboard(context: Context, kibana: str, wait: int = 0) -> str:
    # With no crawl index, the dashboard's crawl panel shows an error, not an empty chart.
    context.engine.ensure_index("crawl", CORPUS)
    return _when_up(lambda: import_objects(kibana), wait)


def write_token(file: Path) -> bool:
    """Whether a new token was written, which it is unless the file holds one."""
    if file.exists() and file.stat().st_size:
        return False
    with atomic_write(file) as stream:
        os.fchmod(stream.fileno(), 0o600)
        stream.write(secrets.token_urlsafe(32).encode() + b"\n")
    return True


def _when_up(step: Callable[[], T], seconds: int) -> T:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return step()
        except ClassificoogleError as error:
            if not error.code.endswith("_unavailable") or time.monotonic() >= deadline:
                raise
        time.sleep(2)
