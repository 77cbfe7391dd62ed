"""A corpus's pages as a list to classify."""

from dataclasses import replace
from typing import TYPE_CHECKING

from classificoogle.context import Context
from classificoogle.domain.labels import NONE_OF_THESE, TeacherAnswer, label_text
from classificoogle.domain.page import Page
from classificoogle.indexer.sources.records import Record
from classificoogle.workflows.classifying.task import Records

if TYPE_CHECKING:
    from classificoogle.engine.corpus.store import Corpus


_ABOUT_A_PAGE = ("title", "loaded_as", "group", "correction", "set_aside")


def corpus_columns(corpus: "Corpus") -> tuple[str, ...]:
    from classificoogle.engine.corpus.queries import ASKED

    file = ("file",) * bool(corpus.count({"exists": {"field": "file"}}))
    taught = ("teacher", "teacher_label") * bool(corpus.count(ASKED))
    return ("id", "url", *file, *_ABOUT_A_PAGE, *taught)


def _taught(answer: TeacherAnswer | None) -> tuple[object, object]:
    if answer is None:
        return None, None
    text = label_text(answer.category or NONE_OF_THESE)
    return answer.model, text if answer.score is None else answer.score


def corpus_records(context: Context, name: str) -> Records:
    """Every page, with what is known about it as its columns."""
    corpus = context.corpus(name)
    columns = corpus_columns(corpus)

    def record(page: Page) -> Record:
        labels = page.labels
        given, correction = map(label_text, (labels.category, labels.correction))
        aside = None if page.usable else page.set_aside
        given, group = ("", given) if page.grouped else (given, "")
        loaded = (given or labels.score, group or None, correction or None)
        file = (page.file,) * ("file" in columns)
        cells = (page.id, page.url, *file, page.title, *loaded, aside, *_taught(labels.teacher))
        content = ("text", page.text) if page.html is None else ("html", page.html)
        # A test page that could not be read has no content, and is no link for that.
        entry = page if page.has_content else replace(page, text="")
        return Record(entry, columns, cells[: len(columns)], content)

    return Records(map(record, corpus.scan()), corpus.summary().pages, is_corpus=True)
