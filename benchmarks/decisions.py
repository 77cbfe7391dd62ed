"""Whether what users act on holds, on webkb4: python -m benchmarks.decisions [PART...]

`unbalanced`: 400 student pages with 40, then 5, faculty pages. It gives what training says, and
what happens on the test pages.

`threshold`: a model of the training pages. A sample is all test pages of other categories, and as
many of one category as make 5%. A threshold for precision 0.95 is found on a random half, and tried
on the other. It holds if the precision there is not below the interval that came with it.

`retraining`: 300 training pages, then twenty times 30 more; then the labels are scrambled. Each
model is compared with the one before, as `retrain` does it.
"""

import argparse
import random
from collections import Counter
from dataclasses import replace
from statistics import fmean

from classificoogle import Model
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.evaluation.comparison import compare_trainings
from classificoogle.evaluation.precision import find_cutoff
from classificoogle.methods.registry import Choices
from classificoogle.workflows.context import Context
from classificoogle.workflows.fitting import fit_records
from tests.support.corpora import records

DRAWS = 200


def pages_of(split: str) -> list[Page]:
    pages = [
        Page(r["html"], None, r.get("url"), r["id"], Labels(r["category"], r.get("site")))
        for r in records("webkb4", split)
    ]
    return random.Random(0).sample(pages, len(pages))


def fit(pages: list[Page]) -> Model:
    return fit_records(Context(), pages, Choices(), "webkb4")[0]


def unbalanced(train: list[Page], test: list[Page]) -> None:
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


def threshold(train: list[Page], test: list[Page]) -> None:
    model, rng = fit(train), random.Random(0)
    results = [(model.classify(page.html, page.url), page.label) for page in test]
    for name in model.categories:
        scored = [(model.score_of(result, name), label == name) for result, label in results]
        others, own = ([page for page in scored if page[1] == belongs] for belongs in (False, True))
        outcomes, precisions = Counter(), []
        for _ in range(DRAWS):
            sample = others + rng.sample(own, len(others) // 19)
            rng.shuffle(sample)
            cutoff = find_cutoff(sample[::2], 0.95)
            if cutoff.threshold is None:
                outcomes["unreachable"] += 1
            elif kept := [belongs for score, belongs in sample[1::2] if score >= cutoff.threshold]:
                precisions.append(fmean(kept))
                outcomes[
                    "holds" if fmean(kept) >= cutoff.to_dict()["precision_interval"][0] else "fails"
                ] += 1
        mean = f"{fmean(precisions):.3f}" if precisions else "none"
        print(f"{name}: {dict(outcomes)}; mean precision on the other half {mean}")


def retraining(train: list[Page], test: list[Page]) -> None:
    def is_held_back(old: Model, new: Model) -> bool:
        return any(each.difference.is_clear_loss for each in compare_trainings(old, new))

    active, held = fit(train[:300]), 0
    for size in range(330, 901, 30):
        newer = fit(train[:size])
        held, active = held + is_held_back(active, newer), newer
    print(f"Honest additions held back: {held} of 20")
    for share in (0.1, 0.3, 1.0):
        rng, pages = random.Random(0), train[:900]
        spoilt = [
            replace(page, labels=page.labels._replace(category=rng.choice(pages).label))
            if rng.random() < share
            else page
            for page in pages
        ]
        print(
            f"With {share:.0%} of labels scrambled, held back: {is_held_back(active, fit(spoilt))}"
        )


PARTS = {part.__name__: part for part in (unbalanced, threshold, retraining)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART")
    train, test = pages_of("train"), pages_of("test")
    for name in parser.parse_args().parts:
        PARTS[name](train, test)


if __name__ == "__main__":
    main()
