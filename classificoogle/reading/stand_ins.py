"""Text for a page whose main content only scripts would fill in: from `noscript`, or from JSON."""

import re
from collections.abc import Iterator

import orjson

from classificoogle.reading import zones as zone
from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.document import LINE, Document
from classificoogle.reading.scanning.scanner import scan

# In characters outside menus and links. A page with this many has content of its own.
_OWN_CONTENT = 200
# A stand-in must be this long, and twice as long as what the page shows.
_SHORTEST = 60
# Shorter strings in JSON are labels, names and the like.
_FEWEST_WORDS, _FEWEST_UNSPACED = 6, 20
_MOST_STRINGS = 2000
_LONGEST_NOTICE = 400
_NOTICE = re.compile(
    r"java ?script|\bJS\b|(?:enable|activate|allow|turn on) (?:script|cookie)", re.I
)
_CODE = re.compile(r"[{}]|=>|^(?=\S*+$).*://|^[Mm][\d .,-]{8}|\d[wx],")
_NOT_PROSE = zone.MENU | zone.LINK


def add_stand_in(document: Document) -> None:
    """Add the longest stand-in to the text, if the page's own content is missing."""
    own = _prose_length(document, _OWN_CONTENT)
    if own >= _OWN_CONTENT:
        return
    source = document.source
    fallbacks = (source[span] for span in document.noscript_spans)
    sources = [b"<p>".join(html for html in fallbacks if not _is_notice(html))]
    sources += (_prose_in_json(source[span]) for span in document.json_spans)
    found = [scan(html) for html in sources if html]
    best = max(found, key=_prose_length, default=None)
    if best and _prose_length(best) >= max(_SHORTEST, 2 * own):
        document.text += best.text[1:]
        document.zones += best.zones


def _prose_length(document: Document, enough: int | None = None) -> int:
    length = 0
    for line, where in zip(LINE.finditer(document.text), document.zones, strict=False):
        if not where & _NOT_PROSE:
            length += len(line[0])
            if enough and length >= enough:
                break
    return length


def _is_notice(html: bytes) -> bool:
    """Such as "You need to enable JavaScript to run this app"."""
    text = scan(html).text
    return len(text) < _LONGEST_NOTICE and (len(text) == 1 or _NOTICE.search(text) is not None)


def _prose_in_json(data: bytes) -> bytes:
    """Its sentences as paragraphs of HTML, which they may be already."""
    try:
        strings = _strings(orjson.loads(data.decode(errors="replace")))
    except orjson.JSONDecodeError:
        return b""
    prose: dict[str, None] = {}
    for text in filter(_is_prose, strings):
        prose[text] = None
        if len(prose) == _MOST_STRINGS:
            break
    return b"<p>".join(map(encode, prose))


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)


def _is_prose(text: str) -> bool:
    is_unspaced = len(text) >= _FEWEST_UNSPACED and len(encode(text)) > 2 * len(text)
    if text.count(" ") + 1 < _FEWEST_WORDS and not is_unspaced:
        return False
    return len(text) > _LONGEST_NOTICE or not (_CODE.search(text) or _NOTICE.search(text))
