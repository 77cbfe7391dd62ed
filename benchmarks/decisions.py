"""Whether warnings, thresholds and comparisons hold: python -m benchmarks.decisions [PART...]

All parts use webkb4.

`unbalanced`: 400 student pages with 40, then 5, faculty pages. It gives what training says, and
what happens on the test pages.

`threshold`: a model of the training pages. A sample is all test pages of other categories, and as
many of one category as make 5%. A threshold for precision 0.95 is found on a random half, and tried
on the other. It holds if the precision there is not below the interval that came with it.

`retraining`: each model is compared with those that served before, as `train` does it. The corpus
grows from 300 training pages twenty times by 30, and from 40 twenty times by 10. Then the labels of
900 pages are scrambled, at once or by 2% at a time.
"""

import argparse
import random
from collections import Counter
from dataclasses import replace
from statistics import fmean

from benchmarks.support.console import argument_parser
from benchmarks.support.corpora import page_of
from classificoogle import Model
from classificoogle.context import Context
from classificoogle.domain.page import Page
from classificoogle.evaluation.comparison import compare_trainings, log_spaced
from classificoogle.evaluation.precision import find_threshold
from classificoogle.methods.registry import Choices
from classificoogle.workflows.fitting import fit_records
from tests.support.corpora import records

TINY = ["--additions 1 --scramblings 1"]
DRAWS = 200


def pages_of(split: str) -> list[Page]:
    pages = list(map(page_of, records("webkb4", split)))
    return random.Random(0).sample(pages, len(pages))


def fit(pages: list[Page]) -> Model:
    return fit_records(Context(), pages, Choices("linear"), "webkb4")[0]


def unbalanced(train: list[Page], test: list[Page], options: argparse.Namespace) -> None:
    students, faculty = ([p for p in train if p.label == name] for name in ("student", "faculty"))
    for few in (40, 5):
        model = fit(students[:400] + faculty[:few])
        print(
            f"400 to {few}: accuracy {model.info.evaluation['accuracy']:.3f}", *model.info.warnings
        )
        for name in model.categories:
            results = [model.classify(page.html, page.url) for page in test if page.label == name]
            recall = fmean(each.category == name for each in results)
            flagged = fmean(each.uncertain for each in results)
            print(
                f"  {len(results)} new {name} pages: recall {recall:.3f}, {flagged:.1%} uncertain"
            )


def threshold(train: list[Page], test: list[Page], options: argparse.Namespace) -> None:
    model, rng = fit(train), random.Random(0)
    results = [(model.classify(page.html, page.url), page.label) for page in test]
    for name in model.categories:
        scored = [(model.score_of(result, name), label == name) for result, label in results]
        others, own = ([page for page in scored if page[1] == belongs] for belongs in (False, True))
        outcomes, precisions = Counter(), []
        for _ in range(DRAWS):
            sample = others + rng.sample(own, len(others) // 19)
            rng.shuffle(sample)
            point = find_threshold(sample[::2], 0.95)
            if point.threshold is None:
                outcomes["unreachable"] += 1
            elif kept := [belongs for score, belongs in sample[1::2] if score >= point.threshold]:
                precisions.append(fmean(kept))
                outcomes[
                    "holds" if fmean(kept) >= point.to_dict()["precision_interval"][0] else "fails"
                ] += 1
        mean = f"{fmean(precisions):.3f}" if precisions else "none"
        print(f"{name}: {dict(outcomes)}; mean precision on the other half {mean}")


def is_held_back(served: list[Model], new: Model) -> bool:
    return any(
        each.is_clear_loss
        for old in (served[-1], *log_spaced(served[:-1]))
        for each in compare_trainings(old, new)
    )


def scrambled(pages: list[Page], share: float) -> list[Page]:
    """A larger share has the same wrong labels as a smaller one, and more."""
    rng = random.Random(0)
    draws = [(rng.random(), rng.choice(pages).label) for _ in pages]
    return [
        replace(page, labels=page.labels._replace(category=label)) if draw < share else page
        for page, (draw, label) in zip(pages, draws, strict=True)
    ]


def retraining(train: list[Page], test: list[Page], options: argparse.Namespace) -> None:
    for start, step in ((40, 10), (300, 30)):
        served = [fit(train[:start])]
        for addition in range(1, options.additions + 1):
            if not is_held_back(served, newer := fit(train[: start + addition * step])):
                served.append(newer)
        held = options.additions + 1 - len(served)
        print(f"Honest additions to {start} pages held back: {held} of {options.additions}")
    for share in (0.1, 0.3, 1.0):
        held = is_held_back(served, fit(scrambled(train[:900], share)))
        print(f"With {share:.0%} of labels scrambled, held back: {held}")
    last, caught = served[-1], {}
    for step in range(1, options.scramblings + 1):
        newer = fit(scrambled(train[:900], 0.02 * step))
        for basis, models in (("the last version", [last]), ("earlier ones too", served)):
            if is_held_back(models, newer):
                caught.setdefault(basis, step)
        served.append(last := newer)
    for basis in ("the last version", "earlier ones too"):
        outcome = f"step {caught[basis]} is held back" if basis in caught else "all steps pass"
        print(f"With 2% more scrambled at each step, against {basis}: {outcome}")


def main() -> None:
    parser = argument_parser(__doc__, unbalanced, threshold, retraining)
    parser.add_argument("--additions", type=int, default=20, help="times that a corpus grows")
    parser.add_argument("--scramblings", type=int, default=10, help="steps of 2%%")
    options = parser.parse_args()
    train, test = pages_of("train"), pages_of("test")
    for part in options.parts:
        part(train, test, options)


if __name__ == "__main__":
    main()
