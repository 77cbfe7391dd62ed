"""Bringing a corpus's stored pages in line with a relabelling."""

from collections.abc import Iterator

from classificoogle.domain.labels import LABEL_FIELDS, stored_label
from classificoogle.domain.relabelling import Relabelling, relabelled, relabelled_answer
from classificoogle.engine.connection.bulk import write_all
from classificoogle.engine.connection.client import Json, if_unchanged
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.corpus.queries import within
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import Change, updates

_NAMING = (*LABEL_FIELDS, "held_out.category", "predicted.category", "predicted.categories")
_FIELDS = (*LABEL_FIELDS, "held_out", "predicted")
_TRIES = 5


def relabel_pages(corpus: Corpus, relabelling: Relabelling) -> int:
    """Change labels, corrections and models' answers. Returns how many labels changed."""
    query = {"bool": {"should": [within(field, relabelling.old) for field in _NAMING]}}
    changed: set[str] = set()

    def renamings() -> Iterator[Change]:
        for hit in corpus.engine.scan(corpus.index, query, _FIELDS, seq_no_primary_term=True):
            if changes := _changes(hit["_source"], relabelling):
                changed.update([hit["_id"]] if changes.keys() & LABEL_FIELDS else [])
                # A correction that is made meanwhile must not be overwritten.
                yield Change(hit["_id"], changes, if_unchanged(hit))

    for tries_left in reversed(range(_TRIES)):
        corpus.engine.refresh(corpus.index)
        try:
            write_all(corpus.engine, updates(corpus, renamings()))
            break
        except EngineError as error:
            if error.status != 409 or not tries_left:
                raise
    corpus.engine.refresh(corpus.index)
    return len(changed)


def _changes(page: Json, relabelling: Relabelling) -> Json:
    changes: Json = {}
    for field in LABEL_FIELDS:
        label = stored_label(page.get(field))
        if (new := relabelled(label, [relabelling])) != label:
            changes[field] = new
    guess = (page.get("held_out") or {}).get("category")
    if guess and relabelling.apply(guess) != guess:
        changes["held_out"] = {"category": relabelling.apply(guess)}
    if (answer := page.get("predicted")) and (
        now := relabelled_answer(answer, [relabelling])
    ) != answer:
        changes["predicted"] = now
    return changes
