"""Giving pages that an earlier release stored the fields that search goes by now."""

from classificoogle.domain.progress import Progress, counting
from classificoogle.engine.connection.bulk import Action, write_all
from classificoogle.engine.connection.client import Json, if_unchanged
from classificoogle.engine.corpus.documents import FOLDED_FROM, FOLDING, folded_fields
from classificoogle.engine.corpus.store import Corpus
from classificoogle.runtime.parallel import batched

# The engine holds the whole of each page that a request updates.
_AT_ONCE = 100
_OUTDATED: Json = {"bool": {"must_not": {"range": {"folding": {"gte": FOLDING}}}}}


def count_unfolded(corpus: Corpus) -> int:
    return corpus.count(_OUTDATED)


def refold(corpus: Corpus, progress: Progress) -> None:
    """A page that is written meanwhile is left to the next run."""
    engine, total = corpus.engine, count_unfolded(corpus)
    hits = engine.scan(
        corpus.index, _OUTDATED, FOLDED_FROM, size=_AT_ONCE, seq_no_primary_term=True
    )
    for batch in batched(counting(hits, progress, "Preparing pages for search", total), _AT_ONCE):
        write_all(engine, (_refolding(corpus, hit) for hit in batch), lambda outcome: None)
    engine.refresh(corpus.index)


def _refolding(corpus: Corpus, hit: Json) -> Action:
    changes = {"doc": folded_fields(hit["_source"])}
    return Action("update", corpus.index, hit["_id"], changes, if_unchanged(hit))
