"""What the readers make of a file, in a form that is short to compare."""

import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources import Columns, read_links, read_pages, read_records
from classificoogle.indexer.sources.summary import SourceSummary
from tests.support.sources import brief


def pages(path, *fields, **columns):
    return brief(read_pages(path, Columns(**columns)), *(fields or ("text", "category")))


def labels(path, **columns):
    return [
        each if isinstance(each, str) else each[0] for each in pages(path, "category", **columns)
    ]


def links(path, **columns):
    return brief(read_links(path, Columns(**columns)), "url", "category")


def to_classify(path, **columns):
    return brief((each.entry for each in read_records(path, Columns(**columns))), "url", "text")


def refusal(read, path, **columns):
    with pytest.raises(ClassificoogleError) as raised:
        next(iter(read(path, Columns(**columns))))
    return f"{raised.value.code}: {raised.value}"


def summary_of(path, **columns):
    summary = SourceSummary()
    list(read_pages(path, Columns(**columns), summary=summary))
    return [line.replace(f"{path.parent}/", "") for line in summary.lines]
