"""From a page as it is given to its `Document`."""

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.decoding.encoding import encode, to_utf8
from classificoogle.reading.document import Document
from classificoogle.reading.fallback_text import with_stand_in
from classificoogle.reading.limits import check_size
from classificoogle.reading.scanning.paragraphs import scan_paragraphs
from classificoogle.reading.scanning.scanner import scan
from classificoogle.reading.unicode import has_words
from classificoogle.reading.zones import DESCRIPTION


def read_page(
    html: bytes | str | None, text: str | None = None, url: str | None = None
) -> Document:
    """Read `html`, or else plain `text`. Raises `no_text`, `not_html` or `too_large`."""
    document = _read_text(text or "") if html is None else read_html(html)
    document.url = url
    return with_text(document)


def read_html(html: bytes | str) -> Document:
    """Like `read_page`, for a page that may have no text, such as a frameset."""
    document = scan(to_utf8(html))
    if document.noscript_spans or document.json_spans:
        return with_stand_in(document)
    return document


def with_text(document: Document) -> Document:
    if has_words(document.text) or has_words(document.title):
        return document
    described = zip(document.markup, document.markup_zones, strict=True)
    if any(has_words(line) for line, where in described if where == DESCRIPTION):
        return document
    raise ClassificoogleError(
        "no_text",
        "The page has no text. If scripts fill it in, send the HTML as a browser has rendered it.",
    )


def _read_text(text: str) -> Document:
    check_size(len(text))
    encoded = encode(text)
    check_size(len(encoded))
    return scan_paragraphs(encoded)
