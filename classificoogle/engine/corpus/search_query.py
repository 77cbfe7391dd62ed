"""From the words that a user types to a query, with the paper's tag weights as boosts."""

import re
from collections.abc import Iterator, Mapping

from classificoogle.engine.connection.client import Json
from classificoogle.reading.folding import (
    PAIRED,
    UNSPACED,
    fold,
    parts_of,
    spaced_letters,
    words_of,
)

_RUNS = re.compile(rf"([{UNSPACED}]+)|([{PAIRED}]+)|([^{UNSPACED}{PAIRED}]+)")


def every_word(query: str, weights: Mapping[str, int]) -> Json:
    """The pages that hold each word of the query, in any of its spellings."""
    if not query.strip():
        return {"match_all": {}}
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
    clauses = [clause for word in words_of(query) for clause in _clauses(word, fields)]
    # Without a word it may still hold an emoji.
    return {"bool": {"must": clauses}} if clauses else _match(query, fields)


def sought(query: str) -> list[str]:
    """What a passage that matches has in it, once it is folded."""
    return [part for word in words_of(query) for part in _telling_parts(word)]


def _clauses(word: str, fields: list[str]) -> Iterator[Json]:
    runs = _RUNS.findall(fold(word))
    if len(runs) == 1 and runs[0][2]:
        # A page that has not been folded yet is still found by its own spelling.
        spellings = dict.fromkeys([word.lower(), " ".join(_telling_parts(word))])
        yield {"dis_max": {"queries": [_match(each, fields) for each in spellings]}}
        return
    for unspaced, paired, other in runs:
        if unspaced:
            letters = {"match_phrase": {"letters": spaced_letters(unspaced)}}
            yield {"dis_max": {"queries": [letters, _match(unspaced, fields)]}}
        elif paired:
            yield from _by_pairs(paired, fields)
        elif parts := words_of(" ".join(_telling_parts(other))):
            yield _match(" ".join(parts), fields)


def _telling_parts(word: str) -> list[str]:
    """Without the "s" of "DeepMind's", or the "l" of "l'huile"."""
    parts = parts_of(word)
    has_apostrophe = any(mark in word for mark in "'’‘")
    return [part for part in parts if len(part) > 1 or not has_apostrophe] or parts


def _by_pairs(run: str, fields: list[str]) -> Iterator[Json]:
    """Each character must stand beside one of its neighbours. Where words part, none is known."""
    pairs = [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    for at in sorted({0, *range(2, len(run) - 2), len(run) - 1}):
        around = pairs[max(at - 1, 0) : at + 1]
        yield {
            "dis_max": {"queries": [_match(each, fields, analyzer="keyword") for each in around]}
        }


def _match(text: str, fields: list[str], **options: str) -> Json:
    every = {"type": "cross_fields", "operator": "and", "tie_breaker": 0.3}
    return {"multi_match": {"query": text, "fields": fields, **every, **options}}
