"""The options that say where pages come from (`source`), and how to read tables and indices."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from classificoogle.cli.options.common import bundle
from classificoogle.cli.options.paths import PathOrGlob, PathOrUrl
from classificoogle.cli.options.sections import file_option, index_option

NO_SOURCE = "Name at least one SOURCE, or else --from-index INDEX."

_COLUMNS = {
    "url": "The column of URLs: its name, its number from 1, or a path such as meta.url.",
    "category": "The column of categories; '' for none.",
    "html": "The column of HTML; '' for none.",
    "text": "The column of plain text; '' for none. Repeat it to join several.",
    "title": "The column of titles for that text; '' for none.  [default: title]",
    "id": "The column that identifies a page; '' for none.",
}
_FIELDS = {
    "html": "The index's field of HTML, such as page.html.  [default: a usual name, such as html]",
    "text": "The field of plain text, for documents without HTML. Repeat it to join several.  "
    "[default: a usual name, such as text, content or body]",
    "title": "The field of titles; '' for none.  [default: title]",
    "url": "The field of URLs; '' for none.  [default: url]",
    "category": "The field of known categories, which is only read; '' for none.  "
    "[default: category]",
}


def _columns(
    tier_column: tuple[str, ...] = (), indicator_column: tuple[str, ...] = (), **chosen: Any
) -> object:
    from classificoogle.indexer.sources import Columns

    if tier_column and chosen["category_column"] is not None:
        raise click.UsageError("Give --category-column or --tier-column, not both.")
    if chosen.get("category_separator") == "":
        raise click.UsageError("--category-separator needs a character, such as ';'.")
    named = {name.removesuffix("_column"): value for name, value in chosen.items()}
    return Columns(**named, tiers=tier_column, indicators=indicator_column)


def _fields(**chosen: Any) -> object:
    from classificoogle.engine.external.fields import Fields

    return Fields(**{name.removesuffix("_field"): value for name, value in chosen.items()})


_COLUMN_OPTIONS = dict(
    {
        f"{role}_column": file_option(
            f"--{role}-column", metavar="COLUMN", multiple=role == "text", help=text
        )
        for role, text in _COLUMNS.items()
    },
    sheet=file_option(
        "--sheet", metavar="SHEET", help="The sheet of a workbook: its name or number."
    ),
    encoding=file_option(
        "--encoding",
        metavar="NAME",
        help="The encoding of a CSV or JSON Lines file, such as cp1250, if the guess is wrong.",
    ),
    missing=file_option(
        "--missing",
        metavar="TEXT",
        help="The text that stands for no value; '' for none.  "
        "[default: in a table, NA, NaN, NULL and the like]",
    ),
)
_LABEL_OPTIONS = {
    "score_column": file_option(
        "--score-column",
        metavar="COLUMN",
        help="The column, or an index's field, of a number to learn in place of categories; '' if "
        "labels such as 641.5 are categories.",
    ),
    "tier_column": file_option(
        "--tier-column",
        metavar="COLUMN",
        multiple=True,
        help="A column for one level of the category. Repeat it, from the top level down.  "
        "[default: Tier 1, Tier 2...]",
    ),
    "indicator_column": file_option(
        "--indicator-column",
        metavar="COLUMN",
        multiple=True,
        help="A column named after a category, with 1 where it applies. Repeat it for each.  "
        "[default: beside loaded pages, the last ones of 1 and 0]",
    ),
    "category_separator": file_option(
        "--category-separator",
        metavar="TEXT",
        help="What separates several categories in one cell, such as ';'.",
    ),
    "multi_label": file_option(
        "--multi-label",
        is_flag=True,
        help="A page that is in several rows or folders gets the categories of all.",
    ),
}
_FOLDER_OPTIONS = {
    "nested_folders": file_option(
        "--nested-folders",
        is_flag=True,
        help="Subfolders are levels: Sports/Hockey holds the category 'Sports > Hockey'.",
    ),
}

column_options = bundle("columns", _columns, **_COLUMN_OPTIONS)
# For the commands that read labels too.
_FILE_OPTIONS = _COLUMN_OPTIONS | _LABEL_OPTIONS | _FOLDER_OPTIONS
labelled_column_options = bundle("columns", _columns, **_FILE_OPTIONS)
field_options = bundle(
    "fields",
    _fields,
    **{
        f"{role}_field": index_option(
            f"--{role}-field", metavar="PATH", multiple=role == "text", help=text
        )
        for role, text in _FIELDS.items()
    },
)
query_option = index_option(
    "--query",
    metavar="Q",
    help="Only the index's documents that match this query string, or this query in JSON.",
)


def _source(sources: Sequence[Path], from_index: str | None, **how: Any) -> object:
    from classificoogle.workflows.sources import Files, Index

    has_index = from_index is not None
    if sources and has_index:
        raise click.UsageError(NO_SOURCE)
    given = [name for name, value in click.get_current_context().params.items() if value]
    if "teacher" in given and "multi_label" in given:  # It then applies to any source.
        given.remove("multi_label")
    for name in given:
        for_index = name == "query" or name.endswith("_field")
        for_files = name in ("labels", *_FILE_OPTIONS) and name != "score_column"
        if for_files if has_index else for_index:
            kind = "a SOURCE, not to --from-index" if has_index else "--from-index, not to a SOURCE"
            raise click.UsageError(f"--{name.replace('_', '-')} applies to {kind}.")
    if from_index is not None:
        if how["columns"].score and how["fields"].category:
            raise click.UsageError("Give --category-field or --score-column, not both.")
        return Index(from_index, replace(how["fields"], score=how["columns"].score), how["query"])
    return Files(sources, how["columns"], how["labels"]) if sources else None


source_options = bundle(
    "source",
    _source,
    sources=click.argument(
        "sources",
        metavar="SOURCE...",
        nargs=-1,
        type=PathOrGlob(exists=True, allow_dash=True),
    ),
    labels=file_option(
        "--labels",
        type=PathOrUrl(exists=True),
        help="A list of URLs and categories, for the pages of a WARC file.",
    ),
    columns=labelled_column_options,
    from_index=index_option(
        "--from-index",
        metavar="INDEX",
        help="Take the pages from your own index or alias, on the cluster in "
        "CLASSIFICOOGLE_SOURCE_ES_URL or else on Classificoogle's own.",
    ),
    query=query_option,
    fields=field_options,
)
