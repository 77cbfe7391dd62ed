"""What a cell's text looks like: an address, markup or a figure."""

import re

from classificoogle.domain.labels import visible
from classificoogle.runtime.patterns import compiled_late

# Marks that belong to a letter, as in Hindi or Thai, and that `\w` leaves out.
_MARKS = r"\u0300-\u036f\u0900-\u0eff"
_URL = compiled_late(
    rf"""[a-z][a-z0-9+.-]{{0,20}}://\S[^\n]*
    | (?://)? (?: (?>[^\W_][\w{_MARKS}-]*+\.)++ (?:(?:[^\W\d_]|[{_MARKS}]){{2,}}|xn--[\w-]+) \.?
                | \d{{1,3}}(?:\.\d{{1,3}}){{3}} | \[[\da-f:]+\] | localhost )
      (?::\d+)? (?:[/?\#][^\n]*)?""",
    re.I | re.X,
)
# Markup, or a saved HTTP response that holds some.
_OPENING = re.compile(r"[\s\ufeff]*(?:<(?!\w+://)|HTTP/[\d.]+ \d{3}\b[^\n]*\n(?:\S[^\n]*\n)*\s*<)")
_DOCUMENT = re.compile(r"<(?:!doctype|html|head|body|title)\b", re.I)
_FIGURE = re.compile(r"[-+$€£]?\d[\d\s.,:/-]*%?")


def looks_like_url(text: str) -> bool:
    return len(text) < 20_000 and _URL.fullmatch(visible(text)) is not None


def holds_markup(cell: str) -> bool:
    return _OPENING.match(cell) is not None and ">" in cell


def is_document(cell: str) -> bool:
    """A whole page of HTML, and not a note with a tag in it."""
    return holds_markup(cell) and _DOCUMENT.search(cell, 0, 2000) is not None


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None
