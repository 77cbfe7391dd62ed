"""The user's own index as a source of pages."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels, label_of
from classificoogle.domain.page import Page, Skip
from classificoogle.engine.connection.client import Json
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import ExternalDocument, ExternalIndex, narrowed
from classificoogle.indexer.sources import last_read
from classificoogle.indexer.sources.summary import SourceSummary


def read_index(
    index: ExternalIndex, query: Json, fields: Fields, summary: SourceSummary
) -> Iterator[Page | Skip]:
    """A page for each document that matches. Its id is the document's.

    Indices behind one alias may each have a document "1". They are read in the order of their
    names, so that it is always the same one that keeps the id, and the others are "INDEX/1".
    """
    index.check_query(query)
    if not index.count(query):
        raise ClassificoogleError(
            "no_pages", f"No document of {index.name} matches. Check the index and the query."
        )
    fields.check(index, query)
    fields.refuse_unnamed_scores(index, query)
    taken: set[str] = set()
    uuids = readable_uuids(index)
    for name in index.mappings:
        for document in index.scan(narrowed(query, {"term": {"_index": name}}), fields.paths):
            at = document.address
            page_id = at.id
            if page_id in taken:
                page_id = "/".join(filter(None, (at.index, at.routing, at.id)))
            taken.add(page_id)
            summary.add_document(index.name, fields.used_in(document.source))
            yield _page(document, page_id, fields, uuids.get(name))


def read_documents(
    index: ExternalIndex, documents: Iterable[ExternalDocument], fields: Fields
) -> Iterator[Page | Skip]:
    """Each under its own id, which may not be unique."""
    uuids = readable_uuids(index)
    return (_page(d, d.address.id, fields, uuids.get(d.address.index)) for d in documents)


def readable_uuids(index: ExternalIndex) -> dict[str, str]:
    """Without the right to read them, an index is recognised by its texts, as a file is."""
    try:
        return index.uuids
    except ClassificoogleError as error:
        if error.code != "engine_forbidden":
            raise
    return {}


def _page(
    document: ExternalDocument, page_id: str, fields: Fields, uuid: str | None
) -> Page | Skip:
    origin, source = str(document.address), document.source
    try:
        html, text = fields.content(source)
        score = fields.score_of(source)
    except ClassificoogleError as error:
        return Skip(origin, error.code, error.message, page_id)
    url = fields.url_of(source)
    labels = Labels(label_of(fields.categories_of(source)), score=score)
    own_id = document.address.id
    source_id = None if own_id == page_id else own_id
    page = Page(html, text, url, page_id, labels, origin, source=uuid, source_id=source_id)
    return replace(page, last_read=last_read.written(page, fields))
