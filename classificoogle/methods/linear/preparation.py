"""From a dataset and a recipe to the pages to learn from, with what an encoder knows of them."""

from functools import partial

import numpy as np

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import some_of
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.vocabulary import Vocabulary
from classificoogle.methods.categories import category_sizes
from classificoogle.methods.contract import Recipe
from classificoogle.methods.encoders.download import MULTILINGUAL
from classificoogle.methods.encoders.pretrained import Pretrained
from classificoogle.methods.linear.names import Examples, Names, says_something
from classificoogle.methods.linear.one_category import guessed_labels
from classificoogle.methods.linear.ridge import Floats
from classificoogle.methods.linear.self_training import unlabelled_pool
from classificoogle.methods.linear.training_set import TrainingSet
from classificoogle.methods.scores import check_scores
from classificoogle.reading.reader import read_page

# With so many labelled pages a category, a label's own wording adds nothing.
_NAMES_UP_TO = 200
# Words times categories. It keeps the model of a large taxonomy to the commonest words.
_MOST_WORD_WEIGHTS = 6_000_000
_WORDS_ALONE = "It learned from the words of its pages alone"


def prepare(
    dataset: Dataset, recipe: Recipe, progress: Progress, keeps_encoder: bool = False
) -> tuple[TrainingSet, list[Page]]:
    """The training set, and unlabelled pages. A model that `keeps_encoder` cannot do without."""
    pages = TrainingSet(dataset, progress, recipe.descriptions)
    pool = unlabelled_pool(dataset, pages, progress)
    if len(pages.categories) < 2 and not (pool and pages.labelled > 1):
        raise ClassificoogleError(
            "too_few_categories",
            "Training needs readable pages of at least two categories. Add another category.",
        )
    pretrained = _add_encoder(pages, pages.sample_text(pool), recipe, keeps_encoder, progress)
    if len(pages.categories) < 2:
        return _with_other(dataset, pages, pool, progress), []
    is_few = pages.labelled < _NAMES_UP_TO * len(pages.categories)
    has_names = pages.given_names or (
        is_few and any(map(says_something, *zip(*pages.described.items(), strict=True)))
    )
    if pretrained and has_names and (keeps_encoder or pages.word_vectors):
        pages.names = _names(pages, pretrained)
    elif pages.needs_names:
        raise ClassificoogleError(
            "bad_encoder", "The encoder has no words in this script. Name another, or label pages."
        )
    if not (keeps_encoder or pool):
        pages.pretrained = None
    return pages, pool


def prepare_scores(
    dataset: Dataset, recipe: Recipe, progress: Progress, keeps_encoder: bool = False
) -> TrainingSet:
    pages = TrainingSet(dataset, progress)
    check_scores(pages.entries)  # Some may have turned out to have no text.
    _add_encoder(pages, pages.sample_text([]), recipe, keeps_encoder, progress)
    if not keeps_encoder:
        pages.pretrained = None
    return pages


def _add_encoder(
    pages: TrainingSet, text: str, recipe: Recipe, is_kept: bool, progress: Progress
) -> Pretrained | None:
    """Give the pages an encoder, if there is one, and its word vectors for the sample `text`."""
    pages.pretrained = pretrained = _pretrained(pages, text, recipe.encoder, is_kept, progress)
    pages.encoder_name = pretrained.files.name if pretrained else None
    # Such a model tells another language by its unknown words, and word vectors would hide those.
    if pretrained and not (is_kept and pretrained.rate.is_multilingual):
        most = _MOST_WORD_WEIGHTS // pages.targets.width
        pages.word_vectors = pretrained.word_vectors(text, most, pages.extract)
    return pretrained


def _pretrained(
    pages: TrainingSet, text: str, name: str | None, is_kept: bool, progress: Progress
) -> Pretrained | None:
    """The encoder, or a note on why the model goes without."""
    is_needed = is_kept or pages.needs_names
    if name == NO_ENCODER:
        if is_needed:
            raise ClassificoogleError(
                "bad_request",
                "Learning a category from its name needs an encoder. Name one, or label at least "
                "two pages of each category.",
            )
        pages.notes.append(f"{_WORDS_ALONE}, with no encoder.")
        return None
    try:
        pretrained = Pretrained(name, progress)
    except ClassificoogleError as error:
        if name or is_needed:
            raise
        pages.notes.append(f"{_WORDS_ALONE}, as the encoder could not be had. {error.message}")
        return None
    if pretrained.knows_language_of(text):
        return pretrained
    other = "one that does" if pretrained.files.name == MULTILINGUAL else f"`{MULTILINGUAL}`"
    is_used = name or is_needed
    pages.notes.append(
        f"The encoder {pretrained.files.name} seems not to know this language"
        f"{'' if is_used else ', and was not used'}. Name {other} with the option `encoder`."
    )
    return pretrained if is_used else None


def _names(pages: TrainingSet, pretrained: Pretrained) -> Names:
    def embed(stage: str, texts: list[str]) -> Floats:
        return pretrained.embed(texts, len(texts), stage)

    # It knows no key, so all words are equally rare.
    blank = Vocabulary(np.zeros(1, np.uint32), np.ones(1, np.float32), True, pages.word_vectors)

    def word_vector(text: str) -> Floats:
        features = pages.extract(structure_of(read_page(None, text, None))).features()
        return blank.vector(features).values[len(features.keys) :]

    examples = Examples.of(
        partial(embed, "Embedding the general topics"), word_vector if pages.word_vectors else None
    )
    # What looks like a code may be a name, as F1 or C++. Without a page, it is all there is.
    sizes = category_sizes(pages.entries[: pages.labelled])
    codes = [
        name
        for name, text in pages.described.items()
        if not (sizes[name] or says_something(name, text))
    ]
    if codes:
        pages.notes.append(
            f"These names may say too little to go by: {some_of(codes)}. Give each a description, "
            "or label pages of it."
        )
    described = pages.described | {name: name for name in codes}
    return Names(described, partial(embed, "Embedding names"), examples)


def _with_other(
    dataset: Dataset, pages: TrainingSet, pool: list[Page], progress: Progress
) -> TrainingSet:
    """The training set of one category, with the unlabelled pages as that or another."""
    guessed = guessed_labels(pages, pool, progress)
    both = TrainingSet(dataset.only(pages.entries + guessed), progress)
    both.pretrained, both.word_vectors = pages.pretrained, pages.word_vectors
    both.encoder_name = pages.encoder_name
    both.guessed_keys = {page.key for page in guessed}
    [category] = pages.categories
    [other] = set(both.categories) - {category}
    alike = sum(page.label == category for page in guessed)
    both.notes = [
        *pages.notes,
        f"There is one category, so it learned to tell {category!r} from {other!r} among "
        f"{len(pool):,} unlabelled pages, and took {alike:,} of them for {category!r}. Its "
        f"confidence rests on that guess: label some pages as {other!r} to measure it.",
    ]
    return both
