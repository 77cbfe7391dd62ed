"""People's answers in a corpus, found by the documents that they are for."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from classificoogle.domain.labels import Label
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import ExternalDocument
from classificoogle.reading.cleaning import content_digest, context_url

_GIVEN = {"bool": {"should": [{"exists": {"field": f}} for f in ("correction", "withdrawn")]}}


class Answer(NamedTuple):
    # None if it has been taken back.
    label: Label | None
    source: str | None
    url: str | None
    digest: str


@dataclass(frozen=True, slots=True)
class Answers:
    # By a document's id, the latest first. Several indices may use one id.
    by_id: dict[str, list[Answer]] = field(default_factory=dict)

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        by_id = defaultdict(list)
        fields = ("id", "source", "source_id", "url", "digest", "corrected_at")
        pages = corpus.metadata(fields, _GIVEN)
        for page in sorted(pages, key=lambda p: (str(p.corrected_at), p.key), reverse=True):
            answer = Answer(page.labels.correction, page.source, page.url, page.digest)
            by_id[page.id_in_source or ""].append(answer)
        return cls(dict(by_id))

    def given_for(self, document: ExternalDocument, fields: Fields, uuid: str) -> Answer | None:
        """The same URL or text will do for a page from feedback, or for a rebuilt index.

        Feedback has no place for a title, so the text may lack that.
        """
        at, source = document
        for answer in self.by_id.get(at.id, ()):
            url = answer.url and context_url(fields.url_of(source))
            is_same = url == answer.url if url else uuid == answer.source
            contents = fields.content(source), fields.html_or_text(source)
            if is_same or any(answer.digest == content_digest(Page(*it)) for it in contents):
                return answer
        return None

    def changed_since(self, earlier: "Answers | None") -> list[str]:
        if earlier is self:
            return []
        known = earlier.by_id if earlier else {}
        return [name for name, each in self.by_id.items() if each != known.get(name)]


def revision_of_answers(corpus: Corpus) -> object:
    """Changes with every answer, and is much quicker to read than they are."""
    aggs = {"writes": {"stats": {"field": "_seq_no"}}}
    return corpus.engine.search(corpus.index, query=_GIVEN, size=0, aggs=aggs).get("aggregations")
