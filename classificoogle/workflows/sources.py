"""Where the pages to load or to fit come from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.progress import Progress
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import ExternalIndex, connect_to_source, parse_query
from classificoogle.indexer.outputs.overlap import check_no_overlap
from classificoogle.indexer.sources import Columns, read_pages
from classificoogle.indexer.sources.index import read_index
from classificoogle.indexer.sources.records.repeats import with_labels_added_up
from classificoogle.indexer.sources.splits import in_split, splits_of_sources
from classificoogle.indexer.sources.streams import File
from classificoogle.indexer.sources.summary import SourceSummary
from classificoogle.runtime.files import check_writable


@dataclass(frozen=True, slots=True)
class Files:
    paths: Sequence[File]
    columns: Columns = field(default_factory=Columns)
    # A list of URLs and categories, for pages that come without any.
    labels: Path | None = None


@dataclass(frozen=True, slots=True)
class Index:
    name: str
    fields: Fields = field(default_factory=Fields)
    query: str | None = None


def check_output(output: Path, source: Files | Index) -> None:
    check_writable(output)
    paths = () if isinstance(source, Index) else (*source.paths, source.labels)
    check_no_overlap([path for path in paths if isinstance(path, Path)], output)


def read_source(
    source: Files | Index,
    progress: Progress,
    may_start_engine: bool,
    on_failure: Callable[[ClassificoogleError], None] | None = None,
    summary: SourceSummary | None = None,
    with_neighbours: bool = False,
) -> Iterator[Page | Skip]:
    """With `on_failure`, a file that cannot be read does not hold up the others.

    `with_neighbours`, test.csv is held out if train.csv lies beside it, even unnamed.
    """
    summary = summary or SourceSummary()
    if isinstance(source, Index):
        query, engine = parse_query(source.query), connect_to_source(progress, may_start_engine)
        yield from read_index(ExternalIndex(engine, source.name), query, source.fields, summary)
    else:
        records = _read_files(source, on_failure, summary, with_neighbours)
        yield from with_labels_added_up(records) if source.columns.multi_label else records


def _read_files(
    source: Files,
    on_failure: Callable[[ClassificoogleError], None] | None,
    summary: SourceSummary,
    with_neighbours: bool,
) -> Iterator[Page | Skip]:
    splits = splits_of_sources(source.paths, with_neighbours)
    for path, split in zip(source.paths, splits, strict=True):
        try:
            for entry in read_pages(path, source.columns, source.labels, summary):
                yield in_split(entry, split, summary.note)
        except ClassificoogleError as error:
            if on_failure is None:
                raise
            on_failure(error)
