"""The options that say how to read a table, or the user's own index."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

_COLUMNS = {
    "url": "The column of URLs: its name, or its number from 1.",
    "category": "The column of categories; '' for none.",
    "html": "The column of HTML; '' for none.",
    "text": "The column of plain text; '' for none.",
    "id": "The column that identifies a page; '' for none.",
}
_COLUMN_OPTIONS = (
    *(
        click.option(f"--{field}-column", metavar="COLUMN", help=text)
        for field, text in _COLUMNS.items()
    ),
    click.option("--sheet", metavar="SHEET", help="The sheet of a workbook: its name or number."),
    click.option(
        "--encoding",
        metavar="NAME",
        help="The encoding of a CSV or JSON Lines file, such as cp1250, if the guess is wrong.",
    ),
)

_FIELD_OPTIONS = (
    click.option(
        "--query",
        metavar="Q",
        help="Only the index's documents that match this query string, or this query in JSON.",
    ),
    click.option(
        "--html-field",
        metavar="PATH",
        help="The index's field of HTML, such as page.html.  [default: a usual name, such as html]",
    ),
    click.option(
        "--text-field",
        metavar="PATH",
        multiple=True,
        help="The field of plain text, for documents without HTML. Repeat it to join several.  "
        "[default: a usual name, such as text, content or body]",
    ),
    click.option(
        "--title-field", metavar="PATH", help="The field of titles; '' for none.  [default: title]"
    ),
    click.option(
        "--url-field", metavar="PATH", help="The field of URLs; '' for none.  [default: url]"
    ),
    click.option(
        "--category-field",
        metavar="PATH",
        help="The field of known categories, which is only read; '' for none.  [default: category]",
    ),
)


def column_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which gets them as one argument, `columns: Columns`."""

    @wraps(command)
    def with_columns(*args: Any, sheet: str | None, encoding: str | None, **kwargs: Any) -> Any:
        from classificoogle.indexer.sources import Columns

        chosen = {field: kwargs.pop(f"{field}_column") for field in _COLUMNS}
        return command(*args, columns=Columns(**chosen, sheet=sheet, encoding=encoding), **kwargs)

    for option in reversed(_COLUMN_OPTIONS):
        option(with_columns)
    return with_columns


def field_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which gets `query: str | None` and `fields: Fields`."""

    @wraps(command)
    def with_fields(*args: Any, **kwargs: Any) -> Any:
        from classificoogle.engine.external.fields import Fields

        chosen = {role: kwargs.pop(f"{role}_field") for role in Fields.__dataclass_fields__}
        return command(*args, fields=Fields(**chosen), **kwargs)

    for option in reversed(_FIELD_OPTIONS):
        option(with_fields)
    return with_fields
