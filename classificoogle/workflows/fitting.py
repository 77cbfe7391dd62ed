"""From any dataset to a model. This needs no engine."""

import re
import secrets
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import MAX_NAME_LENGTH, check_name
from classificoogle.domain.page import DUPLICATES, Page, Skip, Skips, by_reason
from classificoogle.evaluation.metrics import Metrics
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.methods.categories import learnable
from classificoogle.methods.contract import Fit, Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices, methods
from classificoogle.reading.junk.detection import DESCRIPTIONS
from classificoogle.runtime import clock
from classificoogle.runtime.files import check_writable
from classificoogle.workflows.context import Context

if TYPE_CHECKING:
    from classificoogle.workflows.sources import Files, Index


class FitReport(NamedTuple):
    info: ModelInfo
    skipped: Skips


def fit_source(
    context: Context, source: "Files | Index", choices: Choices, output: Path
) -> FitReport:
    """Write a model file, whose stem names the model."""
    from classificoogle.workflows.sources import Index, read_source

    check_writable(output)
    if not isinstance(source, Index) and output.resolve() in map(Path.resolve, source.paths):
        raise ClassificoogleError("cannot_write", f"{output} is a source. Name another file.")
    records = read_source(source, context.progress, may_start_engine=False)
    name = re.sub(r"[^a-z0-9_-]+", "-", output.stem.lower()).strip("-_")[:MAX_NAME_LENGTH]
    model, skipped = fit_records(context, records, choices, name or "model")
    model.save(output)
    return FitReport(model.info, skipped)


def fit_records(
    context: Context, records: Iterable[Page | Skip], choices: Choices, name: str
) -> tuple[Model, Skips]:
    """Clean pages as a corpus would, and learn from them. The notes count what is left out."""
    dataset = MemoryDataset(check_name(name, "model"), records, context.progress)
    for page in dataset.pages:
        if page.set_aside not in (None, *DUPLICATES) and not page.usable and not page.is_test:
            what = DESCRIPTIONS.get(page.set_aside or "", "a page without text")
            dataset.skipped.add(Skip(page.origin, page.set_aside or "", f"It is {what}."))
    left_out = dataset.skipped.counts + Counter(unlabelled=dataset.unlabelled)
    left_out.update("test" for page in dataset.pages if page.is_test)
    left_out.update(
        p.set_aside or "" for p in dataset.pages if p.set_aside in DUPLICATES and not p.usable
    )
    notes = [f"Pages left out: {by_reason(left_out)}."] if left_out else []
    try:
        model, _ = fit_dataset(context, dataset, choices.recipe(), name)
    except ClassificoogleError as error:
        if error.code not in ("too_few_categories", "too_few_pages"):
            raise
        first = [f"The first is {s.origin}: {s.message}" for s in dataset.skipped.examples[:1]]
        raise ClassificoogleError(error.code, " ".join([*notes, *first, error.message])) from None
    model.info.notes[:0] = notes
    return model, dataset.skipped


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
