"""Fitting a method on pages of a corpus. Nothing is stored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import PAPER_METHODS, some_of
from classificoogle.domain.progress import Progress, silent
from classificoogle.engine.corpus.store import Corpus, Labelled
from classificoogle.engine.corpus.variants import term_vectors
from classificoogle.methods.contract import Example, Fit, Recipe

# The paper's models bring the words of this many pages along, so that few need stemming later.
_WORD_SAMPLE = 10_000


def fit_pages(
    corpus: Corpus, recipe: Recipe, labelled: Sequence[Labelled], progress: Progress = silent
) -> Fit:
    """Fit a model on these pages, and store nothing."""
    labelled, notes = learnable(labelled, recipe)
    fit = _fit(corpus, recipe, labelled, progress)
    pages = dict(sorted(Counter(page.label for page in labelled).items()))
    fit.model.info = replace(fit.model.info, pages=pages, notes=[*notes, *fit.model.info.notes])
    return fit


def learnable(labelled: Sequence[Labelled], recipe: Recipe) -> tuple[list[Labelled], list[str]]:
    """The pages of categories that can be learned, and notes on labels that need a look."""
    counts = Counter(page.label for page in labelled)
    single = {name for name, count in counts.items() if count == 1}.difference(recipe.descriptions)
    categories = sorted({*counts, *recipe.descriptions} - single)
    names = some_of(single)
    advice = f"only one usable page: {names}. Add at least one more page to each; ten work well."
    if len(categories) < 2 and single:
        raise ClassificoogleError("too_few_pages", f"These categories have {advice}")
    if len(categories) < 2:
        found = f"only the category {categories[0]!r}" if categories else "no usable labelled page"
        raise ClassificoogleError(
            "too_few_categories",
            f"There is {found} to train on. Add pages of at least two categories: in a folder, one "
            "subfolder for each; in a file, a `category` field. Or name them with --categories.",
        )
    notes = [f"These categories are left out, as they have {advice}"] if single else []
    spellings = Counter(name.strip().casefold() for name in categories)
    if alike := [name for name in categories if spellings[name.strip().casefold()] > 1]:
        notes.append(f"These count as different categories: {some_of(alike)}.")
    return [page for page in labelled if page.label not in single], notes


def _fit(corpus: Corpus, recipe: Recipe, labelled: Sequence[Labelled], progress: Progress) -> Fit:
    if recipe.method in PAPER_METHODS:
        from classificoogle.methods.centroid.kmeans import fit_kmeans
        from classificoogle.methods.centroid.model import fit_centroid

        vectors = term_vectors(corpus, recipe.index, labelled, progress)
        texts = corpus.texts(page.key for page in labelled[:_WORD_SAMPLE])
        fit = fit_centroid if recipe.method == "centroid" else fit_kmeans
        return fit(vectors, recipe, corpus.weights, texts)
    examples = _examples(corpus, labelled, progress)
    if recipe.method == "linear":
        from classificoogle.methods.linear import fit_linear

        return fit_linear(examples, recipe, progress)
    from classificoogle.methods.semantic.download import fetch_encoder
    from classificoogle.methods.semantic.model import fit_semantic

    return fit_semantic(examples, recipe, progress, fetch_encoder(recipe.encoder, progress))


def _examples(
    corpus: Corpus, labelled: Sequence[Labelled], progress: Progress
) -> Iterator[Example]:
    by_key = {page.key: page for page in labelled}
    for done, page in enumerate(corpus.pages(by_key)):
        progress("Reading pages", done, len(by_key))
        given = by_key[page.key]
        yield Example(page.key, given.label, given.site, page.url, page.html, page.text)
