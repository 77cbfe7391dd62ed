"""Training throwaway models on one side of a split, and trying them on the other."""

from collections.abc import Iterator, Sequence

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.domain.progress import Progress, counting, silent
from classificoogle.evaluation.findings import Experiment
from classificoogle.evaluation.grading import Evaluation, GradedPage, graded, name_of
from classificoogle.evaluation.leakage import with_copies_and_sites
from classificoogle.evaluation.split import choose_split
from classificoogle.methods.categories import learnable
from classificoogle.methods.contract import Recipe
from classificoogle.methods.model import DEFAULT_STRICTNESS, Model, Options, read_or_error
from classificoogle.methods.registry import methods
from classificoogle.runtime.parallel import batched


def run_experiment(
    dataset: Dataset,
    recipes: Sequence[Recipe],
    *,
    paper: bool = False,
    seed: int = 0,
    strictness: float = DEFAULT_STRICTNESS,
    progress: Progress = silent,
) -> Experiment:
    """Try each recipe on the same split. With `paper`, a drawn split ignores sites.

    A recipe that cannot be trained is noted and left out, unless that leaves none.
    """
    options = Options(top=1, strictness=strictness)
    keep_structure = any(methods()[recipe.method].uses_structure for recipe in recipes)
    dataset = with_copies_and_sites(
        dataset, progress, keep_structure=keep_structure, sketch_test_pages=True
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
