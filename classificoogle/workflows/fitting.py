"""From any dataset to a model. This needs no engine."""

import secrets
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from classificoogle.domain.dataset import Dataset
from classificoogle.evaluation.metrics import Metrics
from classificoogle.methods.categories import learnable
from classificoogle.methods.contract import Fit, Recipe
from classificoogle.methods.registry import methods
from classificoogle.runtime import clock
from classificoogle.workflows.context import Context


def fit_dataset(context: Context, dataset: Dataset, recipe: Recipe, name: str) -> Fit:
    """Learn from every usable page that is not a test page, and record how that went."""
    pages, notes = learnable(dataset.pages, recipe)
    model, guesses = fit = methods()[recipe.method].fit(
        dataset.only(pages), recipe, context.progress
    )
    scored = [page for page in pages if page.key in guesses]
    truth, guessed = [p.label for p in scored], [guesses[p.key].category for p in scored]
    model.info = replace(
        model.info,
        name=name,
        # Random at its end, so that two models never share a version, even in different clusters.
        version=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=clock.now(),
        release=version("classificoogle"),
        pages=dict(sorted(Counter(page.label for page in pages).items())),
        notes=[*notes, *model.info.notes],
        evaluation=Metrics.of(truth, guessed).to_dict() if len(set(truth)) > 1 else None,
    )
    return fit
