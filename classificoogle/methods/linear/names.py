"""What the categories' names say before any page is labelled.

Names give weights for a page's embedding and word vector. Those are the prior of the ridge
problem, which learns only what the labels add. The examples of the general topics stand for the web
at large: they centre all scores, widen each name by the subtopics that it covers, and show how high
an unrelated page scores.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from classificoogle.methods.general_topics import topics
from classificoogle.methods.linear.levels import Levels
from classificoogle.methods.linear.ridge import Floats
from classificoogle.methods.typicality import STRICTNESSES, reach_of

# From the scores of names to log odds.
SHARPNESS = 12.0

# Every category gets the same phrases, and what they add alone is taken off.
_PHRASES = (
    "{}",
    "An introduction to {}, with examples and links.",
    "The latest on {}, and what it means.",
)
_BREAKS = re.compile(r"[_/>]+|(?<=[a-z]{2})(?=[A-Z][a-z])")
# A word of two letters, or one East Asian letter. Without that, a name is a code such as 1 or C7.
_WORD = re.compile(r"(?<!\w)[^\W\d]{2,}(?!\w)|[^\W\d\0-\u2e7f]")

# How closely a name is widened towards the nearest subtopics.
_NEARNESS = 10
# A subtopic's examples are learned as the name's that is clearly best for them, if they score so
# many median deviations for it.
_CLEARLY, _COVERS = 40, 2.2
_PENALTY = 2.0
# What a name counts for, and the examples that it covers. A general topic has only its own.
_NAME, _COVERED, _OWN = 0.8, 0.32, 0.75
# By word vectors, a narrow topic such as Drugs would lose its own words to a broad one. So it
# counts for more, by this power of how many times fewer examples it has than usual.
_LIFT = 0.3
# What the word vector counts for, beside an embedding and alone.
_WORDS_BESIDE, _WORDS_ALONE = 0.55, 0.8
# At the default strictness, a page fits a name from so many median deviations of the examples'
# scores on.
_FITS = 4.35
# In nats: how far names are believed that the user gave as such, and that are only labels.
_GIVEN, _INFERRED = 3.0, -2.0
# Names that deserve less, as those of kinds of page do, add more noise than evidence.
_LEAST_TRUST = 0.35


class Prior(NamedTuple):
    """Raw scores are `dense @ weights + intercepts`, for a page's word vector and embedding."""

    weights: Floats  # shape (n_dimensions, n_categories)
    intercepts: Floats

    def scores(self, dense: Floats) -> Floats:
        return dense[:, : len(self.weights)] @ self.weights + self.intercepts

    def times(self, factors: float | NDArray[np.float64]) -> "Prior":
        return Prior(*(np.asarray(each * factors, np.float32) for each in self))

    def plus(self, rows: Floats, targets: Floats) -> "Prior":
        """With what ridge regression learns from these rows, around the targets' means."""
        centred = rows - rows.mean(axis=0)
        system = centred.T @ centred + _PENALTY * np.eye(rows.shape[1], dtype=np.float32)
        weights = linalg.solve(system, centred.T @ targets)
        return Prior(self.weights + weights, self.intercepts - rows.mean(axis=0) @ weights)


class Examples(NamedTuple):
    """Those of the general topics, with a row for each."""

    embeddings: Floats
    # None if the model has no word vectors.
    word_vectors: Floats | None
    topics: NDArray[np.intp]
    subtopics: NDArray[np.intp]

    @classmethod
    def of(
        cls, embed: Callable[[list[str]], Floats], word_vector: Callable[[str], Floats] | None
    ) -> Self:
        groups = [(at, texts) for at, t in enumerate(topics()) for texts in t.subtopics.values()]
        texts, sizes = [text for _, some in groups for text in some], [len(t) for _, t in groups]
        return cls(
            embed(texts),
            np.array(list(map(word_vector, texts))) if word_vector else None,
            np.repeat([topic for topic, _ in groups], sizes),
            np.repeat(np.arange(len(groups)), sizes),
        )

    def by_subtopic(self, rows: Floats) -> Floats:
        """The mean of each subtopic's rows."""
        _, firsts, sizes = np.unique(self.subtopics, return_index=True, return_counts=True)
        return np.asarray(np.add.reduceat(rows, firsts) / sizes[:, None], np.float32)


class Names:
    def __init__(
        self, described: Mapping[str, str], embed: Callable[[list[str]], Floats], examples: Examples
    ) -> None:
        """`described` has a description, or "", for each category in the model's order."""
        self._examples = examples
        centre, categories = examples.embeddings.mean(axis=0), list(described)
        subtopics = _unit(examples.by_subtopic(_unit(examples.embeddings - centre)))
        directions = _directions(described, embed, subtopics).T
        # First by the names alone, which is what `_covered` goes by.
        self._by_embedding = Prior(directions, -centre @ directions)
        self._by_words = Prior(directions, np.zeros(len(categories), np.float32))
        self._offsets = np.zeros(len(categories), np.float32)
        targets = _COVERED * self._covered(categories)[examples.subtopics]
        factors, cautions = np.full(len(categories), _NAME), np.zeros(len(categories))
        sizes, lifts = np.bincount(examples.topics), np.ones(len(categories), np.float32)
        # By its description, which a topic keeps when it is renamed.
        general = {topic.description: at for at, topic in enumerate(topics())}
        for place, description in enumerate(described.values()):
            if (number := general.get(description)) is not None:
                targets[:, place] = _OWN * (examples.topics == number)
                factors[place], cautions[place] = 0, topics()[number].caution
                lifts[place] = max(np.median(sizes) / sizes[number], 1) ** _LIFT
        # Then with the examples that each covers.
        self._offsets += targets.mean(axis=0) - cautions
        self._by_embedding = self._by_embedding.times(factors).plus(examples.embeddings, targets)
        if examples.word_vectors is not None:
            targets *= lifts
            self._by_words = self._by_words.times(factors).plus(examples.word_vectors, targets)

    def prior(self, with_embedding: bool) -> Prior:
        """For the word vector, if there is one, and then the embedding."""
        parts = [self._by_embedding] if with_embedding else []
        if self._examples.word_vectors is not None:
            parts.insert(0, self._by_words.times(_WORDS_BESIDE if with_embedding else _WORDS_ALONE))
        weights = np.concatenate([part.weights for part in parts])
        return Prior(weights, sum((part.intercepts for part in parts), self._offsets))

    def least_scores(self, with_embedding: bool) -> list[float]:
        """For each step of strictness, the best score under which a page fits no name.

        The more of the web the names cover, the less likely that is.
        """
        scores = self._scores(with_embedding)
        fits = _FITS * _deviation(scores)
        covered = np.mean(scores.max(axis=1) > fits)
        return [float(fits * (1 - covered**2) * reach_of(each)) for each in STRICTNESSES]

    def _scores(self, with_embedding: bool) -> Floats:
        """Those of the examples."""
        parts = self._examples.word_vectors, self._examples.embeddings if with_embedding else None
        return self.prior(with_embedding).scores(np.hstack([p for p in parts if p is not None]))

    def _covered(self, categories: list[str]) -> Floats:
        """How far each subtopic belongs to each category or, in a tree, to its first tier."""
        scores = self._scores(with_embedding=True)
        tiers, branches = Levels(SHARPNESS, categories).first_tiers(
            self._examples.by_subtopic(scores)
        )
        is_covered = tiers.max(axis=1, keepdims=True) > _COVERS * _deviation(scores)
        shares = special.softmax(_CLEARLY * tiers, axis=1) * is_covered
        return np.asarray(shares[:, branches], np.float32)


def phrases(category: str, description: str) -> list[str]:
    name = " ".join(_BREAKS.sub(" ", category).split())
    if not description:
        return [phrase.format(name) for phrase in _PHRASES]
    both = f"{name}: {description}"
    subjects = (both, name, description) if _WORD.search(name) else [description] * len(_PHRASES)
    return list(map(str.format, _PHRASES, subjects))


def says_something(category: str, description: str) -> bool:
    return bool(description or _WORD.search(_BREAKS.sub(" ", category)))


def trust(scores: Floats, targets: Floats, are_given: bool) -> float:
    """How far the names' `scores` count, from 0 to 1: the labels' regression slope on them."""
    scores = scores - scores.mean(axis=0)
    scores -= scores.mean(axis=1, keepdims=True)
    agreement = np.vdot(scores, targets) + (_GIVEN if are_given else _INFERRED) * targets.var()
    slope = float(agreement / max(np.vdot(scores, scores), 1e-9))
    return min(slope, 1.0) if slope >= _LEAST_TRUST else 0.0


def _directions(
    described: Mapping[str, str], embed: Callable[[list[str]], Floats], subtopics: Floats
) -> Floats:
    """A unit vector for each category, or zeros for a code."""

    def means(pairs: list[tuple[str, str]]) -> Floats:
        embeddings = embed([text for pair in pairs for text in phrases(*pair)])
        return np.asarray(embeddings.reshape(len(pairs), len(_PHRASES), -1).mean(axis=1))

    usual = means([(topic.name, "") for topic in topics()]).mean(axis=0)
    own = _unit(means(list(described.items())) - usual)
    near = _unit(special.softmax(_NEARNESS * own @ subtopics.T, axis=1) @ subtopics)
    is_word = np.array([says_something(*pair) for pair in described.items()])
    return np.asarray(_unit(own + near) * is_word[:, None], np.float32)


def _deviation(scores: Floats) -> float:
    return float(np.median(np.abs(scores - np.median(scores, axis=0))))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6), np.float32)
