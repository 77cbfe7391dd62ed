"""People's answers in a corpus, found by the documents that they are for."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from classificoogle.domain.labels import Label
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.store import Corpus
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

    def given_for(self, page: Page) -> Answer | None:
        """The same URL or text will do for a page from feedback, or for a rebuilt index."""
        for answer in self.by_id.get(page.id or "", ()):
            url = answer.url and context_url(page.url)
            is_same = url == answer.url if url else page.source == answer.source
            if is_same or answer.digest == content_digest(page):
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
