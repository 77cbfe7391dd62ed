"""Training throwaway models on one side of a split, and trying them on the other."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import PAPER_METHODS, VARIANTS
from classificoogle.domain.progress import Progress, silent
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.corpus.documents import UNREADABLE, StoredPage
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import term_vectors
from classificoogle.evaluation.findings import Findings
from classificoogle.evaluation.grading import Assessment, GradedPage, name_of
from classificoogle.evaluation.split import Split, choose_split
from classificoogle.methods.centroid.fitting import category_centres, centroid_model
from classificoogle.methods.centroid.kmeans import kmeans_centres
from classificoogle.methods.centroid.tfidf import term_matrix
from classificoogle.methods.contract import Recipe
from classificoogle.methods.fitting import fit_pages, learnable
from classificoogle.methods.model import DEFAULT_STRICTNESS, Model

_CENTRES = {"centroid": category_centres, "kmeans": kmeans_centres}


def paper_recipes(similarity: str | None = None) -> list[Recipe]:
    return [
        Recipe.choose(method, index, similarity) for method in PAPER_METHODS for index in VARIANTS
    ]


def evaluate(
    corpus: Corpus,
    recipes: Sequence[Recipe],
    *,
    paper: bool = False,
    seed: int = 0,
    strictness: float = DEFAULT_STRICTNESS,
    progress: Progress = silent,
) -> Findings:
    """Try each recipe on the same split. With `paper`, a drawn split ignores sites.

    A recipe that cannot be trained is noted and left out, unless that leaves none.
    """
    if not 0 <= strictness <= 1:  # Or each page's refusal would count as a wrong answer.
        raise ClassificoogleError(
            "bad_request", f"strictness must be from 0 to 1, not {strictness}."
        )
    labelled = corpus.labelled()
    marked = [page for page in labelled if page.split == "test"]
    others, notes = learnable([page for page in labelled if page.trains], recipes[0])
    split = choose_split(others + marked, seed, by_site=not paper)
    split.notes.extend(notes)

    assessments: dict[str, Assessment] = {}
    errors: dict[str, ClassificoogleError] = {}
    for group in _groups(recipes):
        try:
            models = _fit(corpus, group, split, progress)
        except EngineError:
            raise
        except ClassificoogleError as error:
            errors |= dict.fromkeys(map(name_of, group), error)
            continue
        stage = partial(progress, f"Testing {' and '.join(map(name_of, group))}")
        answers = zip(*_answers(corpus, models, split, strictness, stage), strict=True)
        for recipe, model, its_answers in zip(group, models, answers, strict=True):
            assessments[name_of(recipe)] = Assessment.of(recipe, model.info, its_answers)
    if not assessments:
        raise next(iter(errors.values()))
    in_order = [assessments[name] for name in map(name_of, recipes) if name in assessments]
    skipped = {name: error.message for name, error in errors.items()}
    return Findings(corpus.name, split, strictness, in_order, skipped, paper)


def _groups(recipes: Sequence[Recipe]) -> list[list[Recipe]]:
    """The paper's methods on one variant go together, so that its term vectors are read once."""
    groups: dict[str, list[Recipe]] = {}
    for recipe in recipes:
        source = recipe.index if recipe.method in PAPER_METHODS else recipe.method
        groups.setdefault(source, []).append(recipe)
    return list(groups.values())


def _fit(corpus: Corpus, group: list[Recipe], split: Split, progress: Progress) -> list[Model]:
    if group[0].method not in PAPER_METHODS:
        return [fit_pages(corpus, recipe, split.train, progress).model for recipe in group]
    # The same models as `fit_pages` makes, without the folds and the word table that only a
    # stored model needs.
    matrix = term_matrix(term_vectors(corpus, group[0].index, split.train, progress))
    return [
        centroid_model(
            matrix,
            _CENTRES[recipe.method](matrix.vectors, matrix.labels, matrix.categories),
            recipe,
            corpus.weights,
            texts=(),
        )
        for recipe in group
    ]


def _answers(
    corpus: Corpus,
    models: list[Model],
    split: Split,
    strictness: float,
    stage: Callable[[int, int], None],
) -> Iterator[list[GradedPage]]:
    """For each test page, an answer of each model."""
    waiting = {page.key: page for page in split.test}
    for done, page in enumerate(corpus.pages(list(waiting))):
        stage(done, len(split.test))
        label = waiting.pop(page.key).label
        yield [_answer(model, page, label, strictness) for model in models]
    for deleted in waiting.values():
        yield [GradedPage(deleted.id, None, None, deleted.label, error="page_not_found")] * len(
            models
        )


def _answer(model: Model, page: StoredPage, label: str, strictness: float) -> GradedPage:
    answer = partial(GradedPage, page.id, page.url, page.title, label)
    if page.set_aside in UNREADABLE:  # Its content may not have been kept.
        return answer(error=page.set_aside)
    try:
        result = model.classify(page.html, page.url, text=page.text, top=1, strictness=strictness)
    except ClassificoogleError as error:
        return answer(error=error.code)
    return answer(result.category, result.confidence, result.uncertain)
