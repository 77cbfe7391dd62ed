"""Giving pages that an earlier release stored the fields that search goes by now."""

from classificoogle.domain.progress import Progress, counting
from classificoogle.engine.connection.bulk import write_all
from classificoogle.engine.connection.client import Json, if_unchanged
from classificoogle.engine.corpus.documents import FOLDED_FROM, FOLDING, folded_fields
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import Change, updates

_OUTDATED: Json = {"bool": {"must_not": {"range": {"folding": {"gte": FOLDING}}}}}


def count_unfolded(corpus: Corpus) -> int:
    return corpus.count(_OUTDATED)


def refold(corpus: Corpus, progress: Progress) -> None:
    """A page that is written meanwhile is left to the next run."""
    engine, total = corpus.engine, count_unfolded(corpus)
    hits = engine.scan(corpus.index, _OUTDATED, FOLDED_FROM, size=100, seq_no_primary_term=True)
    changes = (
        Change(hit["_id"], folded_fields(hit["_source"]), if_unchanged(hit))
        for hit in counting(hits, progress, "Preparing pages for search", total)
    )
    write_all(engine, updates(corpus, changes), lambda outcome: None)
    engine.refresh(corpus.index)
