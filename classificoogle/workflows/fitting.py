"""From any dataset to a model. This needs no engine."""

import re
import secrets
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from classificoogle.context import Context
from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import MAX_NAME_LENGTH, check_name
from classificoogle.domain.page import Page, Skip, Skips, by_reason
from classificoogle.domain.spellings import Spellings
from classificoogle.evaluation.agreement import teacher_record, with_none_as_category
from classificoogle.evaluation.estimate import estimate_in_model
from classificoogle.evaluation.leakage import with_copies_and_sites
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.methods.categories import category_sizes, learnable
from classificoogle.methods.contract import Fit, Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices, methods
from classificoogle.methods.training_pages import TrainingPages, TrainingScores
from classificoogle.reading.duplicates.fingerprint import conflicts_among, find_duplicates
from classificoogle.reading.junk.detection import DESCRIPTIONS
from classificoogle.runtime import clock
from classificoogle.workflows.default_method import with_defaults

if TYPE_CHECKING:
    from classificoogle.workflows.sources import Files, Index

_TOO_FEW = ("too_few_categories", "too_few_pages")


class FitReport(NamedTuple):
    info: ModelInfo
    skipped: Skips
    # What was read from each source, and what was passed over.
    source_summary: list[str]
    # Why the model may lack pages that it was meant to have.
    error: ClassificoogleError | None


FitRecords = Callable[[Context, Iterable[Page | Skip], Choices, str], tuple[Model, Skips]]


def fit_source(
    context: Context,
    source: "Files | Index",
    choices: Choices,
    output: Path,
    fit: FitRecords | None = None,
) -> FitReport:
    """Write a model file, whose stem names the model."""
    from classificoogle.indexer.sources.summary import SourceSummary
    from classificoogle.workflows.sources import check_output, read_source

    check_output(output, source)
    summary = SourceSummary()
    records = read_source(source, context.progress, may_start_engine=False, summary=summary)
    name = re.sub(r"[^a-z0-9_-]+", "-", output.stem.lower()).strip("-_")[:MAX_NAME_LENGTH]
    try:
        model, skipped = (fit or fit_records)(context, records, choices, name or "model")
    except ClassificoogleError as error:
        if error.code not in _TOO_FEW:
            raise
        raise ClassificoogleError(error.code, "\n".join([error.message, *summary.lines])) from None
    model.save(output)
    return FitReport(model.info, skipped, summary.lines, summary.failure)


def fit_records(
    context: Context, records: Iterable[Page | Skip], choices: Choices, name: str
) -> tuple[Model, Skips]:
    """Clean pages as a corpus would, and learn from them. The notes count what is left out."""
    dataset = MemoryDataset(check_name(name, "model"), records, context.progress)
    try:
        model, _ = fit_dataset(context, dataset, choices.recipe(), name)
    except ClassificoogleError as error:
        if error.code not in _TOO_FEW:
            raise
        first = [f"The first is {s.origin}: {s.message}" for s in dataset.skipped.examples[:1]]
        notes = left_out_notes(dataset.left_out)
        raise ClassificoogleError(error.code, " ".join([*notes, *first, error.message])) from None
    if takes_unlabelled(choices, model.info):
        del dataset.left_out["unlabelled"]
    model.info.notes[:0] = left_out_notes(dataset.left_out)
    return model, dataset.skipped


def takes_unlabelled(choices: Choices, info: ModelInfo) -> bool:
    """Whether pages without a label were welcome, however many of them the method learned from."""
    return bool(choices.descriptions) or "unlabelled_pages" in info.settings


def left_out_notes(counts: Counter[str]) -> list[str]:
    return [f"Pages left out: {by_reason(counts)}."] if counts else []


def fit_dataset(
    context: Context, dataset: Dataset, recipe: Recipe, name: str, read_at: str | None = None
) -> Fit:
    """Learn from every usable page that is not a test page, and record how that went.

    `read_at` is when the labels were read. The model knows no later correction or relabelling.
    """
    created = read_at or clock.now()
    dataset = with_none_as_category(dataset)
    labels, asked_for = category_sizes(dataset.pages), recipe.unrecorded()
    recipe = recipe.renamed(Spellings(labels))
    recipe, why_this_method = with_defaults(recipe, dataset, context.progress)
    method = methods()[recipe.method]
    dataset = with_copies_and_sites(
        dataset, context.progress, keep_structure=method.uses_structure, sketch_test_pages=False
    )
    pages, notes = learnable(
        dataset.pages, recipe, dataset.unlabelled if method.uses_unlabelled else list
    )
    method.check_labels(pages)
    model, guesses = fit = method.fit(dataset.only(pages), recipe, context.progress)
    sizes = category_sizes(pages)
    # Matching a teacher's label is not accuracy, here or when versions are compared.
    guesses = {p.key: guesses[p.key] for p in pages if p.key in guesses and not p.is_model_labelled}
    evaluation, warnings = estimate_in_model(pages, guesses)
    model.info = replace(
        model.info,
        name=name,
        # Random at its end, so that two models never share a version, even in different clusters.
        version=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=created,
        release=version("classificoogle"),
        ids=recipe.ids,
        asked_for=asked_for,
        pages=dict(sorted(sizes.items())),
        distinct_pages=len(pages) if model.info.multi_label or dataset.has_scores else None,
        sites=len({page.site for page in pages}),
        learned_junk=_learned_junk(pages, sizes),
        notes=[
            *notes,
            *_conflicts(dataset),
            *_unused_corrections(dataset, pages),
            *why_this_method,
            *model.info.notes,
        ],
        evaluation=evaluation,
        teacher=teacher_record(dataset, pages, fit),
        warnings=[*dataset.caveats, *warnings],
    )
    given = [page for page in dataset.pages if not page.is_test]
    model.parts.arrays.update(TrainingPages.of(given, guesses, model.info.categories).as_arrays())
    if dataset.has_scores:
        model.parts.arrays.update(TrainingScores.of(given, guesses).as_arrays())
    return fit


def _learned_junk(pages: list[Page], sizes: Counter[str]) -> list[str]:
    """The kinds of junk that make up half of a category, such as one for parked domains."""
    counts = Counter((page.set_aside or "", name) for page in pages for name in page.categories)
    kinds = {kind for (kind, label), count in counts.items() if 2 * count >= sizes[label]}
    return sorted(kinds.intersection(DESCRIPTIONS))


def _unused_corrections(dataset: Dataset, learned: list[Page]) -> list[str]:
    """A person's corrections must not be passed over in silence."""
    keys = {page.key for page in learned}
    unused = [page for page in dataset.pages if page.labels.correction and page.key not in keys]
    reasons = Counter(
        "test page"
        if page.is_test
        else "alone in its category"
        if page.usable
        else page.set_aside or ""
        for page in unused
    )
    return [
        f"Answers that were left out: {by_reason(reasons)}. The first is for {first.id!r}."
        for first in unused[:1]
    ]


def _conflicts(dataset: Dataset) -> list[str]:
    conflicts = conflicts_among(find_duplicates(dataset.pages))
    return [
        f"Pages left out for a conflict of labels: {len(conflicts):,}. The first is "
        f"{first.origin}. {first.message}"
        for first in conflicts[:1]
    ]
