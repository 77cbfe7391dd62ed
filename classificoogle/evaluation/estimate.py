"""What cross-validation says of a model's accuracy, and what must be said beside it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from classificoogle.domain.labels import some_of
from classificoogle.domain.page import Page
from classificoogle.evaluation.metrics import Metrics
from classificoogle.evaluation.score_metrics import ScoreMetrics
from classificoogle.methods.categories import category_sizes
from classificoogle.methods.contract import Guess
from classificoogle.methods.folds import FOLDS
from classificoogle.methods.scores import scores_of

# Where labels come from review, an estimate needs so many pages that were not picked there.
FEWEST_TO_ESTIMATE = 20
_LOW_RECALL = 0.5
# Too few to trust a category's recall, beside another with ten times as many.
_FEW_PAGES, _DWARFED = 10, 10
_MOST_NAMED = 10


def estimate_in_model(
    pages: Sequence[Page], guesses: Mapping[str, Guess]
) -> tuple[dict[str, Any] | None, list[str]]:
    """The `evaluation` of a model of either kind, and its `warnings`."""
    metrics: Metrics | ScoreMetrics | None
    if scores_of(pages):
        metrics, warnings = estimate_scores(pages, guesses)
    else:
        metrics, basis = estimate(pages, guesses)
        warnings = [*filter(None, [basis]), *recall_warnings(metrics, category_sizes(pages))]
    return metrics.to_dict() if metrics else None, warnings


def estimate_scores(
    pages: Sequence[Page], guesses: Mapping[str, Guess]
) -> tuple[ScoreMetrics | None, list[str]]:
    """As `estimate`. On fewer pages, a correlation of held-out scores is mostly chance."""
    tested = [page for page in pages if page.key in guesses and page.is_representative]
    labels = scores_of(tested)
    if len(labels) < FEWEST_TO_ESTIMATE or min(labels) == max(labels):
        return None, []
    metrics = ScoreMetrics.of(labels, [guesses[page.key].score for page in tested])
    warnings = list(filter(None, [_scope(pages, "the correlation")]))
    if any(page.is_model_labelled for page in pages):
        warnings.append(f"The correlation is measured on {len(tested):,} pages that people scored.")
    if metrics.interval[0] <= 0:
        warnings.append(
            "It ranks held-out pages no better than chance might. Add pages, or check that their "
            "scores follow from what the pages say."
        )
    return metrics, warnings


def estimate(pages: Sequence[Page], guesses: Mapping[str, Guess]) -> tuple[Metrics | None, str]:
    """The metrics of cross-validation on representative pages, and a note on their limits."""
    notes = []
    # No fold has learned such a category, so its guesses say nothing of the model.
    texts = Counter(name for _, name in {(p.original, n) for p in pages for n in p.categories})
    if copied := {name for name, size in category_sizes(pages).items() if size > 1 == texts[name]}:
        notes.append(
            f"Accuracy is not measured for {some_of(copied)}: the pages of each are near copies of "
            "one text. Add different ones."
        )
    guessed = [page for page in pages if page.key in guesses and not copied >= {*page.categories}]
    if guessed:  # So that the note says how many pages a teacher labelled.
        guessed += [page for page in pages if page.is_model_labelled]
    scored = [page for page in guessed if page.is_representative]
    if picked := len(guessed) - len(scored):
        why = f"{picked:,} pages {how_picked(guessed)}"
        if len(scored) < FEWEST_TO_ESTIMATE:
            return None, (
                f"There is no estimate of accuracy yet: {why}. It needs {FEWEST_TO_ESTIMATE} pages "
                "that were loaded with a label or drawn at random in review, and has "
                f"{len(scored)}."
            )
        notes.append(f"Accuracy is measured on {len(scored):,} of the pages. The other {why}.")
    truth = [page.label for page in scored]
    if len(set(truth)) < 2:
        return None, " ".join(notes)
    notes += filter(None, [_scope(pages)])
    answers = (guesses[page.key] for page in scored)
    metrics = Metrics.of(truth, [(guess.category, *guess.others) for guess in answers])
    return metrics, " ".join(notes)


def _scope(pages: Sequence[Page], figure: str = "accuracy") -> str | None:
    """A caveat, if the estimate may not hold for pages of new sites."""
    sites = {page.site for page in pages}
    if len(sites) == 1:
        return f"All pages are from {pages[0].site}, so {figure} holds for that site alone."
    if 2 * (unknown := sum(not page.labels.site for page in pages)) > len(pages):
        return f"The site of {unknown:,} pages is not known, so {figure} may be lower on new sites."
    if len(sites) < FOLDS:
        return (
            f"The pages are from {len(sites)} sites, so {figure} is only a rough guide to that on "
            "a new one."
        )
    return None


def how_picked(pages: Sequence[Page]) -> str:
    """Completes "These pages ...", for pages that are not representative."""
    if any(page.is_model_labelled for page in pages):
        are_all = all(page.is_model_labelled or page.is_representative for page in pages)
        return "are model-labelled" + ("" if are_all else ", or were not labelled at random")
    if any(page.grouped for page in pages):
        return "were labelled as a group or picked for review, and may be easy or hard"
    return "were picked for review or sent as feedback, and may be hard"


def recall_warnings(metrics: Metrics | None, sizes: Counter[str]) -> list[str]:
    """Warnings about small or poorly recognised categories, which accuracy hides."""
    recalls = {name: each.accuracy for name, each in metrics.categories.items()} if metrics else {}
    missed = sorted(
        (name for name in recalls if recalls[name] < _LOW_RECALL), key=recalls.__getitem__
    )
    warnings = []
    if missed:
        listed = ", ".join(f"{name!r} {recalls[name]:.0%}" for name in missed[:_MOST_NAMED])
        more = f" and {len(missed) - _MOST_NAMED} more" if missed[_MOST_NAMED:] else ""
        warnings.append(
            f"Most pages of some categories are not found. Recall: {listed}{more}. Add pages of "
            "these, or check their labels."
        )
    if metrics and (unmeasured := sizes.keys() - recalls.keys()):
        warnings.append(f"No page measures the recall of {some_of(unmeasured)}.")
    largest = max(sizes.values(), default=0)
    dwarfed = {name for name, size in sizes.items() if size < min(_FEW_PAGES, largest / _DWARFED)}
    if dwarfed := dwarfed.difference(missed):
        warnings.append(
            f"These categories are so small that accuracy says little about them, and their recall "
            f"may be low: {some_of(dwarfed)}. Add pages of these."
        )
    return warnings
