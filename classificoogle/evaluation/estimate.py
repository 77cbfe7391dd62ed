"""What cross-validation says of a model's accuracy, and what must be said beside it."""

from collections import Counter
from collections.abc import Mapping, Sequence

from classificoogle.domain.labels import some_of
from classificoogle.domain.page import Page
from classificoogle.evaluation.metrics import Metrics
from classificoogle.methods.contract import Guess

# Where labels come from review, an estimate needs so many pages that were not picked there.
FEWEST_TO_ESTIMATE = 20
_LOW_RECALL = 0.5
# Too few to trust a category's recall, beside another with ten times as many.
_FEW_PAGES, _DWARFED = 10, 10
_MOST_NAMED = 10


def estimate(pages: Sequence[Page], guesses: Mapping[str, Guess]) -> tuple[Metrics | None, str]:
    """From the held-out guesses for representative pages. The note says what limits it."""
    guessed = [page for page in pages if page.key in guesses]
    scored = [page for page in guessed if page.is_representative]
    notes = []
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
    if len({page.site for page in pages}) == 1:
        notes.append(f"All pages are from {pages[0].site}, so accuracy holds for that site alone.")
    answers = (guesses[page.key] for page in scored)
    metrics = Metrics.of(truth, [(guess.category, *guess.others) for guess in answers])
    return metrics, " ".join(notes)


def how_picked(pages: Sequence[Page]) -> str:
    """Why those that are not representative say nothing about accuracy."""
    if any(page.grouped for page in pages):
        return "were labelled as a group or picked for review, and may be easy or hard"
    return "were picked for review or sent as feedback, and may be hard"


def recall_warnings(metrics: Metrics | None, sizes: Counter[str]) -> list[str]:
    """Of the categories that accuracy hides."""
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
