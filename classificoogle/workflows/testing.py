"""Scoring stored models or model files on labelled pages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.domain.relabelling import Relabelling
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.store import list_corpora
from classificoogle.evaluation.estimate import how_picked
from classificoogle.evaluation.holdout import HoldoutReport, score_models
from classificoogle.evaluation.precision import PrecisionTarget
from classificoogle.evaluation.renaming import Renaming
from classificoogle.evaluation.score_holdout import ScoreReport, measure_scores
from classificoogle.evaluation.split import only_taught
from classificoogle.indexer.sources.summary import SourceSummary
from classificoogle.methods.model import Model
from classificoogle.workflows.sources import Files, read_source


def run_holdout_test(
    context: Context,
    models: Sequence[Model],
    source: Files | list[Page] | str,
    target: PrecisionTarget | None = None,
    strictness: float | None = None,
    workers: int | None = None,
    summary: SourceSummary | None = None,
    has_engine: bool = False,
    cut: float | None = None,
) -> HoldoutReport | ScoreReport:
    """A `source` that is a string names a corpus. Any other starts no engine.

    If it `has_engine`, relabellings that were made after the models' training count too.
    A `target` is for models of categories, and a `cut` for those of scores.
    """
    if len(models) not in (1, 2):
        raise ClassificoogleError("bad_request", "Name one model, or two to compare.")
    _check_kinds(models, target, cut)
    measure: Callable[..., HoldoutReport | ScoreReport] = partial(measure_scores, cut=cut)
    if not models[0].info.gives_scores:
        renaming = _renaming(context, models, source, has_engine)
        measure = partial(score_models, target=target, renaming=renaming)
    score = partial(measure, progress=context.progress, strictness=strictness, workers=workers)
    if isinstance(source, Files):
        records = read_source(source, context.progress, may_start_engine=False, summary=summary)
        return score(models, records)
    if isinstance(source, list):
        return score(models, source)
    dataset = CorpusDataset(context.corpus(source))
    pages, notes = _pages_to_test(dataset)
    report = score(models, pages)
    return replace(report, notes=[*notes, *report.notes, *dataset.caveats])


def _check_kinds(
    models: Sequence[Model], target: PrecisionTarget | None, cut: float | None
) -> None:
    scoring = [model.info.reference for model in models if model.info.gives_scores]
    if 0 < len(scoring) < len(models):
        problem = (
            f"{scoring[0]} gives a score and the other categories, so they cannot be compared."
        )
    elif scoring and target:
        problem = f"{scoring[0]} gives a score, so it has no category to find a precision for."
    elif cut is not None and not scoring:
        problem = f"{models[0].info.reference} gives categories, so it has no score to cut at."
    else:
        return
    raise ClassificoogleError("bad_request", problem)


def _renaming(
    context: Context, models: Sequence[Model], source: Files | list[Page] | str, has_engine: bool
) -> Renaming:
    """The relabellings of the latest model's corpus, or else of the corpus that is tested on."""
    latest = max((model.info for model in models), key=lambda info: info.created or "")
    tested = source if isinstance(source, str) else None
    existing = list_corpora(context.engine) if tested or (has_engine and latest.corpus) else []
    relabellings = [Relabelling(*each) for each in latest.relabellings]
    for name in (latest.corpus, tested):
        if name in existing and (corpus := context.corpus(name or "")).relabellings:
            known = sorted({*relabellings, *corpus.relabellings}, key=lambda each: each.at)
            return Renaming(known, list(corpus.summary().categories), name == tested)
        if relabellings:
            break
    return Renaming(relabellings, latest.categories)


def _pages_to_test(dataset: CorpusDataset) -> tuple[Iterator[Page], list[str]]:
    if marked := [page for page in dataset.pages if page.is_test and page.is_labelled]:
        return dataset.only(marked).read(), []
    usable = [page for page in dataset.pages if page.usable and not page.is_model_labelled]
    taught = sum(page.is_model_labelled for page in dataset.pages)
    if taught and not usable:
        raise only_taught()
    fair = [page for page in usable if page.is_representative]
    notes = [f"Left out: {taught:,} pages that a teacher labelled."] if taught else []
    if usable and not fair:
        notes.append(f"All these pages {how_picked(usable)}.")
    elif picked := len(usable) - len(fair):
        notes.append(f"Left out: {picked:,} pages that {how_picked(usable)}.")
    return dataset.only(fair or usable).read(), notes
