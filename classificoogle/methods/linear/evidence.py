"""Tracing a score back to the words on the page."""

import string
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.result import Evidence
from classificoogle.features.blocks.definitions import LETTERS
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.features.blocks.vocabulary import Vocabulary
from classificoogle.reading import zones as zone

# A word's place is the first of these that it stands in. Tag names and the like have none.
_PLACES = (
    (zone.TITLE, "title"),
    (zone.DESCRIPTION | zone.KEYWORDS, "description"),
    (zone.HEADLINE | zone.HEADING, "heading"),
    (zone.FRAME, "menu"),
    (zone.IMAGE, "image"),
    (zone.TABLE, "table"),
    (zone.LINK, "link"),
    (zone.BODY, "text"),
    (zone.HOST | zone.PATH, "url"),
    (zone.SCHEMA | zone.CLASS | zone.TARGET, "markup"),
)
_PLACE_ZONES = np.array([*([zones] for zones, _ in _PLACES), [-1]])
_LONGEST_TERM = 64
# No more words are listed than this, and none that weighs under this part of the heaviest.
_MOST_LISTED, _LEAST_PART = 12, 0.1
_PUNCTUATION = string.punctuation + string.whitespace + "’“”"
_FUNCTION_WORDS = frozenset(
    "a about an and are as at be but by can for from had has have he i if in into is it its no not "
    "of on or our s she so such than that the their then there these they this to was we were "
    "what which will with you your".split()
)


def word_shares(
    tokens: Tokens,
    vocabulary: Vocabulary,
    weights: NDArray[np.float32],
    by_embedding: NDArray[np.float64] | float = 0.0,
) -> NDArray[np.float64]:
    """What each word adds to a category's score. An unknown word adds nothing."""
    columns, values, blocks = vocabulary.vector(tokens.features)
    each = (values * weights[columns] / tokens.features.counts)[tokens.occurrences]
    # Any word has some run of letters in common with a known one.
    is_word = ((columns > 0) & (blocks != LETTERS))[tokens.occurrences]
    known = np.bincount(tokens.sources, is_word, len(tokens.zones)) > 0
    shares = np.bincount(tokens.sources, each, len(tokens.zones)) + by_embedding
    return np.where(known | (by_embedding != 0), shares, 0.0)


def list_evidence(tokens: Tokens, shares: NDArray[np.float64]) -> list[Evidence]:
    """The few words that carry a category's score, heaviest first."""
    few = list(islice(supporting_words(tokens, shares), _MOST_LISTED))
    return [item for item in few if item.weight >= _LEAST_PART * few[0].weight]


def evidence_both_ways(
    tokens: Tokens, shares: NDArray[np.float64], others: Iterable[Evidence]
) -> list[Evidence]:
    """The few words and `others` that move a score most. What lowers it has a negative weight."""
    raising = islice(supporting_words(tokens, shares), _MOST_LISTED // 2)
    lowering = islice(supporting_words(tokens, -shares), _MOST_LISTED // 2)
    both = [
        *raising,
        *(Evidence(item.term, item.where, -item.weight) for item in lowering),
        *others,
    ]
    both.sort(key=lambda item: -abs(item.weight))
    return [item for item in both if abs(item.weight) > _LEAST_PART * abs(both[0].weight)]


def supporting_words(tokens: Tokens, shares: NDArray[np.float64]) -> Iterator[Evidence]:
    """The words that raise the score, heaviest first, each once for a place on the page."""
    places = (tokens.zones & _PLACE_ZONES != 0).argmax(axis=0)
    _, firsts, groups = np.unique(
        tokens.hashes + (places << 32), return_index=True, return_inverse=True
    )
    totals = np.bincount(groups, shares)
    starts, ends, places = tokens.starts[firsts], tokens.ends[firsts], places[firsts]
    shown = np.flatnonzero(
        (totals > 0) & (places < len(_PLACES)) & (ends - starts <= _LONGEST_TERM)
    )
    for at in shown[np.argsort(-totals[shown], kind="stable")].tolist():
        term = tokens.span(starts[at], ends[at], ends[at])
        if not is_function_word(term):
            yield Evidence(term, _PLACES[places[at]][1], float(totals[at]))


def is_function_word(text: str) -> bool:
    """Whether `text`, without punctuation, is one of the commonest words of English."""
    return text.strip(_PUNCTUATION).lower() in _FUNCTION_WORDS
