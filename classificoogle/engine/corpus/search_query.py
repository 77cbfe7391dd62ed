"""From the words that a user types to a query, with the paper's tag weights as boosts."""

import re
from collections.abc import Iterator, Mapping

from classificoogle.engine.connection.client import Json
from classificoogle.reading.folding import (
    PAIRED,
    UNSPACED,
    arabic_words,
    fold,
    parts_of,
    spaced_letters,
    words_of,
)

_RUNS = re.compile(rf"([{UNSPACED}]+)|([{PAIRED}]+)|([^{UNSPACED}{PAIRED}]+)")
_WITHOUT_SPACES = re.compile(f"[{UNSPACED}{PAIRED}]")
_PAIR = re.compile(f"[{PAIRED}]{{2}}")

Weights = Mapping[str, int]


def every_word(query: str, weights: Weights) -> Json:
    """The pages that hold each word of the query, in any of its spellings."""
    if not query.strip():
        return {"match_all": {}}
    if not search_terms(query):  # It may still hold an emoji.
        return _match(query, weights)
    return {"bool": {"must": [_any_spelling(typed, weights) for typed in query.split()]}}


def as_typed(query: str, weights: Weights) -> Json:
    """With far fewer clauses, for a query so long that the engine refuses `every_word`."""
    fields = [f"title^{weights['title']}", "description", "body"]
    return {"multi_match": _match(query, weights)["multi_match"] | {"fields": fields}}


def search_terms(query: str) -> list[str]:
    """What a passage that matches has in it, once it is folded."""
    return [part for word in words_of(query) for part in _significant_parts(word)]


def _any_spelling(typed: str, weights: Weights) -> Json:
    """As typed, it also finds a page that has not been folded yet."""
    if not (parts := search_terms(typed)):  # An emoji, or a dash between words.
        return _match(typed, weights, zero_terms_query="all")
    is_plain = not (_WITHOUT_SPACES.search(typed) or arabic_words(typed))
    if is_plain and parts == words_of(typed.lower()):
        return _match(typed, weights)
    folded = {"bool": {"must": [clause for part in parts for clause in _clauses(part, weights)]}}
    if _PAIR.search(fold(typed)):  # As typed, its characters would match in any order.
        return folded
    return {"dis_max": {"queries": [_match(typed, weights), folded]}}


def _clauses(part: str, weights: Weights) -> Iterator[Json]:
    for unspaced, paired, other in _RUNS.findall(part):
        if unspaced:
            fields = [f"title_letters^{weights['title']}", "letters"]
            phrase = {"query": spaced_letters(unspaced), "type": "phrase", "fields": fields}
            yield {"multi_match": phrase}
        elif paired:
            yield from _by_pairs(paired, weights)
        elif other in (forms := arabic_words(other)).split():
            fields = [f"arabic_title^{weights['title']}", "arabic"]
            stem = {"multi_match": {"query": forms, "fields": fields}}
            yield {"bool": {"should": [_match(other, weights), stem]}}
        elif other == part or words_of(other):  # Not the dot between two runs.
            yield _match(other, weights)


def _significant_parts(word: str) -> list[str]:
    """Without the "s" of "DeepMind's", or the "l" of "l'huile"."""
    parts = parts_of(word)
    if "'" not in fold(word):
        return parts
    return [part for part in parts if len(part) > 1 or _WITHOUT_SPACES.match(part)] or parts


def _by_pairs(run: str, weights: Weights) -> Iterator[Json]:
    """Each character must stand beside one of its neighbours. Where words part, none is known."""
    pairs = [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    places = sorted({0, *range(2, len(run) - 2), len(run) - 1})
    for around in dict.fromkeys(tuple(pairs[max(at - 1, 0) : at + 1]) for at in places):
        yield {
            "dis_max": {"queries": [_match(each, weights, analyzer="keyword") for each in around]}
        }


def _match(text: str, weights: Weights, **options: str) -> Json:
    boosts = {
        **{tag: weights[tag] for tag in ("title", "h1", "h2", "h3")},
        "links": weights["a"],
        "emphasis": weights["b"],
        "description": 1,
        "body": 1,
        "folded_title": weights["title"],
        "folded": 1,
    }
    fields = [f"{field}^{boost}" for field, boost in boosts.items()]
    every = {"type": "cross_fields", "operator": "and", "tie_breaker": 0.3}
    return {"multi_match": {"query": text, "fields": fields, **every, **options}}
