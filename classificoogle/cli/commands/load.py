import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import say, show_progress
from classificoogle.cli.options.common import create_corpus, variants_option
from classificoogle.cli.options.sources import column_options, field_options
from classificoogle.cli.summaries import say_corpus, say_loaded
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import check_name
from classificoogle.domain.page import Page, Skip
from classificoogle.runtime.files import atomic_write

if TYPE_CHECKING:
    from classificoogle.engine.external.fields import Fields
    from classificoogle.indexer.sources import Columns


@click.command("load")
@click.argument("corpus")
@click.argument(
    "sources",
    metavar="SOURCE...",
    nargs=-1,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
)
@click.option(
    "--labels",
    type=click.Path(exists=True, path_type=Path),
    help="A list of URLs and categories, for the pages of a WARC file.",
)
@variants_option
@click.option(
    "--skipped",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write every skipped record's place and reason to this file, as JSON Lines.",
)
@column_options
@click.option(
    "--from-index",
    metavar="INDEX",
    help="Take the pages from your own index or alias, on the cluster in "
    "CLASSIFICOOGLE_SOURCE_ES_URL or else on Classificoogle's own.",
)
@field_options
def load_command(
    corpus: str,
    sources: Sequence[Path],
    labels: Path | None,
    variants: list[str] | None,
    skipped: Path | None,
    columns: "Columns",
    from_index: str | None,
    query: str | None,
    fields: "Fields",
) -> None:
    """Load pages into a corpus.

    A SOURCE is a folder of HTML with a subfolder for each category, or a JSON Lines, CSV, TSV, xlsx
    or WARC file. Loading again adds and updates pages, and finishes a load that was interrupted.
    """
    from classificoogle.indexer.load import load_pages

    check_name(corpus, "corpus")
    _check_usage(bool(sources), from_index is not None)
    failures: list[ClassificoogleError] = []
    if from_index is None:
        pages = _read(sources, columns, labels, failures)
    else:
        pages = _read_index(from_index, query, fields)
    # Read before anything is created, so that a wrong file leaves no empty corpus behind.
    first = next(pages, None)
    if first is None:
        raise failures[0] if failures else _nothing_loaded()
    with _skip_log(skipped) as on_skip:
        target = create_corpus(corpus, variants)
        with show_progress() as progress:
            summary = load_pages(target, chain([first], pages), progress, on_skip)
    say_loaded(summary)
    say_corpus(target)
    if from_index and fields.category is None and not target.summary().categories:
        say("No document has the field 'category'. To train, name theirs with --category-field.")
    if failures:
        raise ClassificoogleError(failures[0].code, "\n".join(map(str, failures)))
    if not summary.added and not summary.updated:
        raise _nothing_loaded()


def _check_usage(has_sources: bool, has_index: bool) -> None:
    if has_sources == has_index:
        raise click.UsageError("Name at least one SOURCE, or else --from-index INDEX.")
    given = [name for name, value in click.get_current_context().params.items() if value]
    for name in given:
        for_index = name == "query" or name.endswith("_field")
        for_files = name in ("labels", "sheet", "encoding") or name.endswith("_column")
        if for_files if has_index else for_index:
            kind = "a SOURCE, not to --from-index" if has_index else "--from-index, not to a SOURCE"
            raise click.UsageError(f"--{name.replace('_', '-')} applies to {kind}.")


def _read_index(name: str, query: str | None, fields: "Fields") -> Iterator[Page | Skip]:
    from classificoogle.engine.external.index import ExternalIndex, connect_to_source, parse_query
    from classificoogle.indexer.sources.index import read_index

    wanted = parse_query(query)
    with show_progress() as progress:
        engine = connect_to_source(progress)
    return read_index(ExternalIndex(engine, name), wanted, fields)


def _read(
    sources: Sequence[Path],
    columns: "Columns",
    labels: Path | None,
    failures: list[ClassificoogleError],
) -> Iterator[Page | Skip]:
    """The records of every source. One that cannot be read does not hold up the others."""
    from classificoogle.indexer.sources import read_pages

    for source in sources:
        try:
            yield from read_pages(source, columns, labels)
        except ClassificoogleError as error:
            failures.append(error)


@contextmanager
def _skip_log(path: Path | None) -> Iterator[Callable[[Skip], object] | None]:
    if path is None:
        yield None
        return
    with atomic_write(path) as stream:
        yield lambda skip: stream.write(json.dumps(asdict(skip)).encode() + b"\n")


def _nothing_loaded() -> ClassificoogleError:
    return ClassificoogleError(
        "no_pages",
        "No page was loaded. `classificoogle load --help` says what a source looks like.",
    )
