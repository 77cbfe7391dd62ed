"""From the bytes of a page, as sent or saved, to its characters."""

import codecs

from classificoogle.reading.decoding.charsets import declared_charset, header_charset
from classificoogle.reading.decoding.guessing import guess_encoding
from classificoogle.reading.decoding.mhtml import main_document
from classificoogle.reading.decoding.pdf import can_read_pdf, pdf_to_html
from classificoogle.reading.decoding.responses import split_response
from classificoogle.reading.decoding.sniffing import (
    PDF,
    is_pdf,
    is_plain_html,
    not_html,
    opens_as_html,
    other_kind,
)
from classificoogle.reading.limits import check_size

_TEXT_TYPES = ("text/plain", "text/markdown")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Utf8(bytes):
    """Stands for a `str`, where making one would only cost time."""

    __slots__ = ()


def decode(body: bytes, content_type: str | None = None) -> str:
    """Decode a page by its BOM, else the header, else as valid UTF-8, else its `meta` or a guess.

    Saved HTTP headers are removed, and bad bytes replaced. MHTML gives its main document, and a
    PDF a page of its text. Raises `not_html`, `too_large`, or `no_text` for a scanned PDF.
    """
    return to_utf8(body, content_type).decode("utf-8", "replace")


def to_utf8(page: bytes | str, content_type: str | None = None) -> bytes:
    """Like `decode`, to the UTF-8 that the parser takes, in which bad bytes may remain.

    A `str` is decoded already, whatever charset it names.
    """
    check_size(len(page))
    if type(page) is bytes and is_plain_html(page):
        return page
    saved_type: str | None
    if isinstance(page, (str, Utf8)):
        body = encode(page) if isinstance(page, str) else bytes(page)
        if opens_as_html(body):
            check_size(len(body))
            return body
        body, _, is_mhtml = split_response(body.removeprefix(codecs.BOM_UTF8))
        if is_mhtml:
            body, saved_type, was_encoded = main_document(body)
            body = _transcode(body, saved_type) if was_encoded else body
        if kind := other_kind(body):
            raise not_html(kind)
    else:
        body, saved_type, is_mhtml = split_response(page)
        if page.startswith(codecs.BOM_UTF8) and (unmarked := split_response(page[3:]))[2]:
            body, saved_type, is_mhtml = unmarked
        if is_mhtml:
            body, saved_type, _ = main_document(body)
        body = _transcode(body, saved_type or content_type)
    check_size(len(body))
    return body.removeprefix(codecs.BOM_UTF8)


def is_plain_text(body: str, content_type: str) -> bool:
    """Markup outweighs the label: servers mislabel pages, and so does JavaScript's fetch()."""
    return content_type.lower().startswith(_TEXT_TYPES) and not body.lstrip().startswith("<")


def is_packed(head: bytes) -> bool:
    """Whether a file that opens so is MHTML, or a PDF that can be read.

    Its opening alone cannot be decoded, and the whole may take long.
    """
    body, _, is_mhtml = split_response(head)
    return is_mhtml or (is_pdf(body) and can_read_pdf())


def encode(text: str) -> bytes:
    """UTF-8, with lone surrogates, which JSON can carry, replaced."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _transcode(body: bytes, content_type: str | None) -> bytes:
    codec = _marked_charset(body) or (content_type and header_charset(content_type))
    if not codec and b"\0" in body[:2]:
        codec = _unmarked_utf16(body)
    if codec and codec.startswith("utf-16"):
        # Without a BOM, the label is no proof that this is text.
        if codec != "utf-16" and not _unmarked_utf16(body) and (kind := other_kind(body)):
            return _read_other_file(body, kind)
        return to_utf8(body.decode(codec, "replace"))
    if kind := other_kind(body):
        return _read_other_file(body, kind)
    # ASCII means the same in all other encodings, but for ISO-2022-JP's escapes.
    if body.isascii() and b"\x1b" not in body:
        return body
    codec = codec or _own_charset(body)
    return body if codec == "utf-8" else body.decode(codec, "replace").encode()


def _read_other_file(body: bytes, kind: str) -> bytes:
    if kind != PDF:
        raise not_html(kind)
    return encode(pdf_to_html(body[body.index(b"%PDF-") :]))


def _own_charset(body: bytes) -> str:
    declared = declared_charset(body)
    if declared is None:
        return guess_encoding(body)
    # A DOM dump is saved as UTF-8 and keeps the `meta` of the page that was sent.
    return "utf-8" if declared == "utf-8" or _is_utf8_beyond_ascii(body) else declared


def _is_utf8_beyond_ascii(body: bytes) -> bool:
    try:
        # Not final: a page that was cut short may end within a character.
        return not codecs.getincrementaldecoder("utf-8")().decode(body).isascii()
    except UnicodeDecodeError:
        return False


def _marked_charset(body: bytes) -> str | None:
    if body.startswith(codecs.BOM_UTF8):
        return "utf-8"
    return "utf-16" if body.startswith(_UTF16_MARKS) else None


def _unmarked_utf16(body: bytes) -> str | None:
    for codec in ("utf-16-le", "utf-16-be"):
        start = body[:128].decode(codec, "replace").lstrip()[:2]
        if len(start) == 2 and start[0] == "<" and " " < start[1] <= "~":
            return codec
    return None
