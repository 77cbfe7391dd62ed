"""Pages as points that lie close together if they are on one subject.

What a site repeats is left out, but a site's mean is not: it may be the site's one subject.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress
from classificoogle.exploration.passages import Passage, read_passages
from classificoogle.methods.encoders.download import MULTILINGUAL
from classificoogle.methods.encoders.pretrained import Pretrained, language_sample
from classificoogle.methods.linear.ridge import Floats
from classificoogle.methods.semantic import Semantic
from classificoogle.runtime.settings import setting

_MOST_TERMS, _DIMENSIONS = 50_000, 100
_WORDS_BESIDE_MEANING = 0.5
# To which the weights of two pages are compared.
_DECIMALS = 4


class Subjects(NamedTuple):
    """Pages as vectors, for clustering and for choosing varied ones."""

    # Without their content.
    pages: list[Page]
    # Shape (n_pages, n_dimensions), of unit length.
    vectors: Floats
    # For each page, the row of the first that reads the same. Rounding may set their vectors apart.
    originals: list[int]
    # tf.idf, shape (n_pages, n_terms).
    weights: Any
    terms: list[str]
    encoder: str | None
    notes: list[str]


def read_subjects(
    pages: Iterable[Page], progress: Progress, encoder: str | None = None
) -> Subjects:
    """Represent pages by their words and, if one is available, a sentence encoder.

    An encoder that is named, here or in the settings, must work. `NO_ENCODER` does without.
    """
    encoder = encoder or setting("ENCODER")
    if not (passages := read_passages(pages)):
        raise ClassificoogleError("no_pages", "None of the pages has any text.")
    weights, terms = _weigh(passages)
    vectors, name, notes = _centred(_main_directions(weights)), None, []
    try:
        if encoder != NO_ENCODER:
            name, meanings = _embed(passages, encoder, progress)
            vectors = _unit(np.hstack([_centred(meanings), _WORDS_BESIDE_MEANING * vectors]))
    except ClassificoogleError as error:
        if encoder:
            raise
        notes.append(f"Pages were compared by their words alone. {error.message}")
    outlines = [passage.page for passage in passages]
    originals = _originals(weights, [each.excerpt if name else "" for each in passages])
    return Subjects(outlines, vectors, originals, weights, terms, name, notes)


def _originals(weights: Any, embedded: list[str]) -> list[int]:
    """Pages read the same if all that their vectors are made from is the same."""
    readings = (
        (terms.indices.tobytes(), terms.data.round(_DECIMALS).tobytes(), text)
        for terms, text in zip(weights.sorted_indices(), embedded, strict=True)
    )
    first: dict[tuple[bytes, bytes, str], int] = {}
    return [first.setdefault(reading, row) for row, reading in enumerate(readings)]


def _weigh(passages: list[Passage]) -> tuple[Any, list[str]]:
    vectoriser = TfidfVectorizer(
        analyzer=str.split, min_df=2, max_features=_MOST_TERMS, sublinear_tf=True, dtype=np.float32
    )
    try:
        weights = vectoriser.fit_transform(passage.words for passage in passages)
    except ValueError:  # No two pages share a word.
        return sparse.csr_matrix((len(passages), 1), dtype=np.float32), [""]
    return weights, vectoriser.get_feature_names_out().tolist()


def _main_directions(weights: Any) -> Floats:
    left, sizes, _ = randomized_svd(weights, min(_DIMENSIONS, *weights.shape), random_state=0)
    return _unit(left * sizes)


def _embed(passages: list[Passage], name: str | None, progress: Progress) -> tuple[str, Floats]:
    if not Semantic().is_installed:
        raise ClassificoogleError(
            "extra_missing", "An encoder does better: pip install 'classificoogle[semantic]'"
        )
    pretrained, texts = Pretrained(name, progress), [passage.excerpt for passage in passages]
    sample = " ".join(language_sample(texts))
    if name is None and not pretrained.knows_language_of(sample):
        raise ClassificoogleError(
            "bad_encoder", f"The usual encoder does not know their language; `{MULTILINGUAL}` may."
        )
    return pretrained.files.name, pretrained.embed(texts, len(texts), "Embedding pages")


def _centred(vectors: Floats) -> Floats:
    return _unit(vectors - vectors.mean(axis=0))


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / lengths.clip(1e-4), np.float32)
