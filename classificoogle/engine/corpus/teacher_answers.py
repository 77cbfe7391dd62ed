"""Storing and dropping a language model's answers.

They have fields of their own, so no write here can touch a person's label.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.connection.client import Json, if_unchanged
from classificoogle.engine.corpus.documents import teacher_fields
from classificoogle.engine.corpus.queries import ASKED
from classificoogle.engine.corpus.relabelling import apply_late_relabellings
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import Change, update_as_read, update_pages


def store_answers(corpus: Corpus, pages: Sequence[Page]) -> None:
    """Each page has its `labels.teacher`, and the fingerprint of the text that was sent."""
    update_pages(corpus, ((p.key, teacher_fields(p.labels.teacher, p.fingerprint)) for p in pages))
    apply_late_relabellings(corpus, ((p.key, Labels(teacher=p.labels.teacher)) for p in pages))
    guessed = [{"term": {"grouped": True}}, {"exists": {"field": "teacher_category"}}]

    def without_group_names() -> Iterator[Change]:
        """A group's name is a guess, which a teacher outranks."""
        query = {"bool": {"filter": guessed}}
        for hit in corpus.engine.scan(corpus.index, query, False, seq_no_primary_term=True):
            yield Change(hit["_id"], {"category": None, "grouped": False}, if_unchanged(hit))

    update_as_read(corpus, without_group_names)


def other_than(model: str, question: str) -> Json:
    """The pages with an answer of another model, or to a question with another key."""
    same = [{"term": {"teacher_model": model}}, {"term": {"teacher_question": question}}]
    return {"bool": {"filter": ASKED, "must_not": {"bool": {"filter": same}}}}


def drop_answers(corpus: Corpus, query: Json = ASKED) -> Counter[str]:
    """Returns how many there were, by model."""
    corpus.engine.refresh(corpus.index)
    found = dict(corpus.engine.scan_values(corpus.index, ["teacher_model"], query))
    update_pages(corpus, ((key, teacher_fields(None)) for key in found))
    return Counter(fields["teacher_model"] for fields in found.values())


def drop_outdated_answers(corpus: Corpus) -> None:
    """Those whose page has got another text, or has become a test page with no other label."""

    def is_outdated(page: Page) -> bool:
        return page.labels.teacher is None or (page.is_test and not page.is_labelled)

    outdated = list(filter(is_outdated, corpus.metadata((), ASKED)))
    update_pages(corpus, ((page.key, teacher_fields(None)) for page in outdated))
