"""Comparing methods: models are trained on one side of a split and tested on the other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.domain.progress import Progress, counting, silent
from classificoogle.evaluation.agreement import with_none_as_category
from classificoogle.evaluation.grading import Evaluation, GradedPage, graded, name_of
from classificoogle.evaluation.leakage import with_copies_and_sites
from classificoogle.evaluation.paper import PAPER_METHODS, paper_dict
from classificoogle.evaluation.split import Split, choose_split
from classificoogle.methods.categories import learnable
from classificoogle.methods.contract import Recipe
from classificoogle.methods.model import DEFAULT_STRICTNESS, Model, Options, read_or_error
from classificoogle.methods.registry import methods
from classificoogle.runtime.parallel import batched


@dataclass(frozen=True, slots=True)
class Experiment:
    """What `evaluate` reports: an evaluation of each method, all on one split."""

    corpus: str
    split: Split
    strictness: float
    evaluations: list[Evaluation]
    # Why a method could not be trained, by the name that its evaluation would have had.
    skipped: dict[str, str]
    paper: bool = False

    @property
    def headline(self) -> Evaluation:
        """The default method's evaluation. The best on this split would flatter the figures."""
        wanted = next(iter(PAPER_METHODS)) if self.paper else Recipe().method, Recipe().index
        return max(self.evaluations, key=lambda t: (t.recipe.method, t.recipe.index) == wanted)

    @property
    def notes(self) -> list[str]:
        """What a reader must know to judge the figures. Methods that share a note give it once."""
        sources: dict[str, list[str]] = {}
        for name, reason in self.skipped.items():
            sources.setdefault(f"Not evaluated. {reason}", []).append(name)
        for evaluation in self.evaluations:
            for note in (*evaluation.info.notes, *_failure_notes(evaluation)):
                sources.setdefault(note, []).append(evaluation.name)
        everyone = len(self.evaluations) + len(self.skipped)
        return self.split.notes + [
            note if len(names) == everyone else f"{'; '.join(names)}: {note}"
            for note, names in sources.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """The headline's figures stand at the top level, and every evaluation's under `results`."""
        return {
            "corpus": self.corpus,
            **self.headline.to_dict(),
            "strictness": self.strictness,
            "split": self.split.to_dict(),
            "notes": self.notes,
            "results": [evaluation.to_dict() for evaluation in self.evaluations],
            **({"paper": paper_dict(self.evaluations)} if self.paper else {}),
        }


def run_experiment(
    dataset: Dataset,
    recipes: Sequence[Recipe],
    *,
    paper: bool = False,
    seed: int = 0,
    strictness: float = DEFAULT_STRICTNESS,
    progress: Progress = silent,
) -> Experiment:
    """Evaluate each recipe on the same split. With `paper`, a drawn split ignores sites.

    A recipe that cannot be trained is noted and left out, unless that leaves none.
    """
    options = Options(top=1, strictness=strictness)
    keep_structure = any(methods()[recipe.method].uses_structure for recipe in recipes)
    dataset = with_copies_and_sites(
        with_none_as_category(dataset),
        progress,
        keep_structure=keep_structure,
        sketch_test_pages=True,
    )
    others, notes = learnable(dataset.pages, recipes[0])
    marked = [page for page in dataset.pages if page.is_test]
    split = choose_split(others + marked, seed, by_site=not paper)
    split.notes.extend([*notes, *dataset.caveats])

    training = dataset.only(split.train)
    models: dict[str, Model] = {}
    errors: dict[str, ClassificoogleError] = {}
    # Recipes on one index variant follow each other, so that its term vectors are read once.
    for recipe in sorted(recipes, key=lambda recipe: recipe.index):
        try:
            method = methods()[recipe.method]
            method.check_labels(training.pages)
            models[name_of(recipe)] = method.fit_for_testing(training, recipe, progress)
        except StoreError:
            raise
        except ClassificoogleError as error:
            errors[name_of(recipe)] = error
    if not models:
        raise next(iter(errors.values()))
    by_page = _answers(dataset.only(split.test), list(models.values()), options, progress)
    answers = dict(zip(models, zip(*by_page, strict=True), strict=True))
    evaluations = [
        Evaluation.of(recipe, models[name].info, answers[name])
        for recipe in recipes
        if (name := name_of(recipe)) in models
    ]
    skipped = {name: error.message for name, error in errors.items()}
    return Experiment(dataset.name, split, strictness, evaluations, skipped, paper)


def _answers(
    test: Dataset, models: list[Model], options: Options, progress: Progress
) -> Iterator[list[GradedPage]]:
    """For each test page, an answer of each model."""
    waiting = {page.key: page for page in test.pages}
    for batch in batched(counting(test.read(), progress, "Testing", len(waiting)), 64):
        documents = list(map(read_or_error, batch))
        results = [model.classify_documents(documents, options) for model in models]
        for page, *its_results in zip(batch, *results, strict=True):
            del waiting[page.key]
            yield [graded(page, result) for result in its_results]
    for page in waiting.values():
        deleted = GradedPage(page.id or "", None, None, page.label, error="page_not_found")
        yield [deleted] * len(models)


def _failure_notes(evaluation: Evaluation) -> list[str]:
    reasons = ", ".join(f"{count:,} {code}" for code, count in evaluation.failures.items())
    return [f"Test pages without an answer, counted as wrong: {reasons}."] if reasons else []
