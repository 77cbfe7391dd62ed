"""The starter corpus and its two models, which the demo and a new deployment serve."""

from importlib.resources import files
from pathlib import Path

from classificoogle.domain.progress import Progress
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources import read_pages
from classificoogle.methods.contract import Recipe
from classificoogle.workflows.training import train

CORPUS = "starter"
MODELS = {"starter": Recipe("linear"), "starter-centroid": Recipe("centroid")}


def set_up_starter(engine: Engine, progress: Progress) -> None:
    """Load and train what is missing. What the user has corrected or retrained since stays."""
    corpus = Corpus.create(engine, CORPUS)
    missing = [name for name in MODELS if name not in ModelStore(engine).active()]
    if missing or not corpus.summary().pages:
        folder = Path(str(files("classificoogle") / "starter/pages"))
        load_pages(corpus, read_pages(folder), progress)
    for name in missing:
        train(corpus, MODELS[name], name, progress)
