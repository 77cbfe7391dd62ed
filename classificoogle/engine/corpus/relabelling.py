"""Bringing a corpus's stored pages in line with a relabelling."""

from collections.abc import Iterable, Iterator, Sequence

from classificoogle.domain.labels import LABEL_FIELDS, STORED_LABELS, Label, Labels, stored_label
from classificoogle.domain.page import Page
from classificoogle.domain.relabelling import (
    Relabeller,
    Relabelling,
    relabelled,
    relabelled_answer,
    relabelled_labels,
)
from classificoogle.engine.connection.client import Json, if_unchanged
from classificoogle.engine.corpus.queries import within
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import Change, update_as_read
from classificoogle.reading.cleaning import context_url
from classificoogle.runtime.parallel import batched

_NAMING = (*LABEL_FIELDS, "held_out.category", "predicted.category", "predicted.categories")
_FIELDS = (*LABEL_FIELDS, "held_out", "predicted")
_KNOWN_BY = ("digest", "url")


def relabeller_of(corpus: Corpus) -> Relabeller:
    relabellings = corpus.relabellings
    return Relabeller(relabellings, corpus.summary().categories if relabellings else ())


def labels_on_loading(corpus: Corpus, pages: Sequence[Page]) -> list[Label | None]:
    """What these records of one source would be labelled, by their URLs and digests alone."""
    relabeller, found = relabeller_of(corpus), []
    for batch in batched(pages, 2000):
        keys = [(page.digest, context_url(page.url) or "") for page in batch]
        digests, urls = zip(*keys, strict=True)
        same = [{"terms": {"digest": digests}}, {"terms": {"url": urls}}]
        query = {"bool": {"should": same}}
        labels = {
            fields[field]: Labels.of(fields).category
            for _, fields in corpus.engine.scan_values(
                corpus.index, [*_KNOWN_BY, "category"], query
            )
            for field in fields.keys() & _KNOWN_BY
        }
        for page, (digest, url) in zip(batch, keys, strict=True):
            stored = labels.get(url) or labels.get(digest)
            relabeller.note("", page.labels.label, stored)
            found.append((page.labels.label, stored, page.relabelled_at))
    return [relabeller.label("", *each) for each in found]


def count_labelled(corpus: Corpus, category: str) -> int:
    """The pages whose label, correction or teacher's answer is that category, or one below it."""
    return corpus.count({"bool": {"should": [within(field, category) for field in LABEL_FIELDS]}})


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

    update_as_read(corpus, renamings)
    return len(changed)


def apply_late_relabellings(corpus: Corpus, written: Iterable[tuple[str, Labels]]) -> bool:
    """Apply the relabellings made since `corpus` was opened, which may have missed these pages.

    Called after `written`, the labels by key, are stored. Returns whether there were any.
    """
    now = Corpus.open(corpus.engine, corpus.name).relabellings
    if not (later := [each for each in now if each not in corpus.relabellings]):
        return False
    stale = {key: old for key, old in written if relabelled_labels(old, later) != old}

    def renamings() -> Iterator[Change]:
        for keys in batched(stale, 200):
            for hit in corpus.engine.get_many(corpus.index, keys, STORED_LABELS):
                stored, old = Labels.of(hit["_source"]), stale[hit["_id"]]
                changes = {
                    field: relabelled(label, later)
                    for field in LABEL_FIELDS
                    if (label := getattr(old, field)) and label == getattr(stored, field)
                }
                if changes:
                    yield Change(hit["_id"], changes, if_unchanged(hit))

    update_as_read(corpus, renamings)
    return True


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
