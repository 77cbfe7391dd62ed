"""Tracing a category's score back to the words on the page."""

import string

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.result import Evidence
from classificoogle.features.blocks.tokens import Tokens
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
_PUNCTUATION = string.punctuation + string.whitespace + "’“”"
_FUNCTION_WORDS = frozenset(
    "a about an and are as at be but by can for from had has have he i if in into is it its no not "
    "of on or our s she so such than that the their then there these they this to was we were "
    "what which will with you your".split()
)


def word_shares(tokens: Tokens, shares: NDArray[np.float32]) -> NDArray[np.float64]:
    """What each word adds, given what each of the page's features adds."""
    each = (shares / tokens.features.counts)[tokens.occurrences]
    return np.bincount(tokens.sources, each, len(tokens.zones)).astype(np.float64)


def list_evidence(
    tokens: Tokens, shares: NDArray[np.float64], most: int | None = None
) -> list[Evidence]:
    """The words that speak for the category, heaviest first, each once for a place."""
    places = (tokens.zones & _PLACE_ZONES != 0).argmax(axis=0)
    _, firsts, groups = np.unique(
        tokens.hashes + (places << 32), return_index=True, return_inverse=True
    )
    totals = np.bincount(groups, shares)
    starts, ends, places = tokens.starts[firsts], tokens.ends[firsts], places[firsts]
    shown = np.flatnonzero(
        (totals > 0) & (places < len(_PLACES)) & (ends - starts <= _LONGEST_TERM)
    )
    shown = shown[np.argsort(-totals[shown], kind="stable")[:most]]
    rows = zip(*(each[shown].tolist() for each in (starts, ends, places, totals)), strict=True)
    return [
        Evidence(tokens.span(start, end, end), _PLACES[place][1], total)
        for start, end, place, total in rows
    ]


def is_function_word(text: str) -> bool:
    """Whether `text`, without punctuation, is one of the commonest words of English."""
    return text.strip(_PUNCTUATION).lower() in _FUNCTION_WORDS
