"""Telling pages from what is not one, by content and never by name or type."""

import re

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.decoding.responses import is_mhtml

PDF = "a PDF file"

_WINDOW = 1024

# Signatures are loose about bytes above 127, which change when a file is read as text.
_SIGNATURES = {
    "a PostScript file": rb"%!PS",
    "an RTF document": rb"\{\\rtf",
    "an image": rb".{1,3}PNG\r?\n\x1a|\xff\xd8\xff|GIF8[79]a.{0,12}[\0-\x08]|II\*\0|MM\0\*"
    rb"|.{4,13}\0\x10JFIF\0|RIFF.{4,12}WEBP|\0\0\0.ftyp(?:avif|hei[cx])",
    "an archive": rb"PK\x03\x04|PK\x05\x06|\x1f.{1,3}\x08|BZh\d1AY|.{1,3}7zXZ\0|7z\xbc\xaf"
    rb"|Rar!\x1a|\(\xb5/\xfd|.{257}ustar[\0 ]",
}
_KINDS = [(kind, re.compile(signature, re.DOTALL)) for kind, signature in _SIGNATURES.items()]
_PDF_START = re.compile(rb"(?:[^<]*[\r\n])?[^<\w]{0,8}%PDF-\d")
# PHP's warnings may stand before a PDF. They have `<br>`, and none of a page's common tags.
_LATE_PDF = re.compile(rb"%PDF-\d\.\d\s+(?>%[^\r\n]*+\s+)*+\d+ \d+ obj")
_LATE_PDF_WINDOW = 16 * 1024
# The "binary data bytes" of https://mimesniff.spec.whatwg.org/#binary-data-byte
_BINARY = bytes([*range(0x09), 0x0B, *range(0x0E, 0x1B), *range(0x1C, 0x20)])
_COMMON_TAG = re.compile(
    rb"<(?:!doctype html|html|head|body|title|meta|div|p|h[1-6]|a)[\s>]", re.IGNORECASE
)
_OPENS_AS_HTML = re.compile(rb"\s{0,100}" + _COMMON_TAG.pattern, re.IGNORECASE)
_SVG_START = re.compile(
    rb"(?>\s|<\?.*?\?>|<!--.*?-->|<!doctype svg[^>]*>)*+<svg[\s>]", re.IGNORECASE | re.DOTALL
)
_MARKUP = re.compile(r"<(?:!doctype html|html|body|br ?/?>|/(?:p|div|a|h[1-6]|li|td|span)>)", re.I)
_OPENS_TAG = ("<", b"<")
_LONGEST_ADDRESS = 8200
# A bare domain counts in lower case only, unlike a name such as "Node.js".
_ADDRESS = re.compile(
    r"(?i:https?://|www\.)[^\s<]+|(?>[a-z\d-]++\.)++[a-z]{2,}(?::\d+)?(?:[/?][^\s<]*)?"
    r"|(?>[^\n<>/]*+/)*+[^\s</]+\.(?i:x?html?)"
)


def has_markup(text: str) -> bool:
    """Whether a text holds tags that prose would not, or is MHTML, which may encode them all."""
    if _MARKUP.search(text):
        return True
    return text.startswith(("From:", "MIME-Version:")) and is_mhtml(text.encode(errors="replace"))


def address_refusal(content: bytes | str) -> ClassificoogleError | None:
    """The error for a URL, a domain or an HTML file's name that stands in the place of a page."""
    if len(content) > _LONGEST_ADDRESS or content[:1] in _OPENS_TAG:
        return None
    text = (content if isinstance(content, str) else content.decode(errors="replace")).strip()
    if not _ADDRESS.fullmatch(text):
        return None
    return ClassificoogleError(
        "url_as_page",
        f"{text[:200]!r} says where a page is. A model does not fetch URLs or open files: give it "
        "the page's HTML, or have `classificoogle classify` get that.",
    )


def is_pdf(head: bytes) -> bool:
    if _PDF_START.match(head, 0, _WINDOW):
        return True
    late = _LATE_PDF.search(head, 0, _LATE_PDF_WINDOW)
    before = head[: late.start()] if late else b""
    return b"<br" in before and not _COMMON_TAG.search(before)


def is_xhtml(html: bytes) -> bool:
    start = html[:512]
    return (
        start.find(b"DTD XHTML") >= 0 or start.find(b"1999/xhtml") >= 0 or start.find(b"<?xml") >= 0
    )


def opens_as_html(body: bytes) -> bool:
    return _OPENS_AS_HTML.match(body) is not None


def is_plain_html(body: bytes) -> bool:
    """Whether it opens with a common tag and reads the same in every encoding."""
    return opens_as_html(body) and body.isascii() and 0x1B not in body


def other_kind(body: bytes) -> str | None:
    """What a document, image or archive is, and None for a page. `body` is not UTF-16."""
    head = body[:_WINDOW]
    return None if _COMMON_TAG.match(head.lstrip()) else _kind_of(body, head)


def not_html(kind: str) -> ClassificoogleError:
    what = "its bytes rather than a string" if kind == PDF else "HTML"
    return ClassificoogleError(
        "not_html", f"This is {kind}, not an HTML page. Send {what}, or the file's text as text."
    )


def _kind_of(body: bytes, head: bytes) -> str | None:
    if is_pdf(body):
        return PDF
    for kind, signature in _KINDS:
        if signature.match(head):
            return kind
    if _SVG_START.match(head) and not body.partition(b"</svg>")[2].strip():
        return "an image"
    if _COMMON_TAG.search(head):
        return None
    # A tenth of compressed or random bytes are such; a page may hold a few by accident.
    binary = len(head) - len(head.translate(None, _BINARY))
    return "binary data" if binary > 3 + len(head) // 25 else None
