"""Looking up the stored pages that records may be of, where no URL tells."""

from collections.abc import Callable

from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.documents import known_page
from classificoogle.engine.corpus.store import Corpus
from classificoogle.reading.cleaning import page_key
from classificoogle.reading.duplicates.reloads import ByPlace, Matcher, share_of_edits
from classificoogle.runtime.parallel import batched

_COMPARED = ("id", "source", "source_id", "url", "digest", "category")
_TEXT = ("title", "body")
_TEMPLATE_PAGES, _COMPARED_CHARACTERS = 10, 50_000


def find_stored(
    corpus: Corpus, records: ByPlace, document_of: Callable[[int], Json]
) -> tuple[ByPlace, dict[str | None, str]]:
    """What a `Matcher` finds. `document_of` gives a record's `content_fields`, by its place."""
    engine, stored = corpus.engine, {}
    engine.refresh(corpus.index)
    for batch in batched(records.values(), 2000):
        names, texts = [each.name for each in batch], [each.digest for each in batch]
        wanted = {"id": names, "source_id": names, "digest": texts}
        query = {"bool": {"should": [{"terms": {field: it}} for field, it in wanted.items()]}}
        for key, fields in engine.scan_values(corpus.index, _COMPARED, query):
            stored[key] = known_page(fields)

    def share_edited(pairs: ByPlace) -> float:
        keys = [page_key(page.id) for page in pairs.values()]
        old = {hit["_id"]: hit["_source"] for hit in engine.get_many(corpus.index, keys, _TEXT)}
        # Those of the same source come first, since they share any template.
        same = {"term": {"source": next(iter(pairs.values())).source or ""}}
        paired = {"ids": {"values": keys}}
        rest = {"bool": {"should": [same, {"match_all": {}}], "must_not": paired}}
        others = engine.search(corpus.index, query=rest, size=_TEMPLATE_PAGES, _source=list(_TEXT))
        texts = [
            (_text(old[key]), _text(document_of(place)))
            for place, key in zip(pairs, keys, strict=True)
        ]
        return share_of_edits(texts, (_text(hit["_source"]) for hit in others["hits"]["hits"]))

    matcher = Matcher((stored[key] for key in sorted(stored)), share_edited)
    matcher.match(records)
    return matcher.found, matcher.earlier


def _text(document: Json) -> str:
    return " ".join(document.get(field) or "" for field in _TEXT)[:_COMPARED_CHARACTERS]
