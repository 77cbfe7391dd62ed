"""Text for a page whose main content only scripts would fill in: from `noscript`, or from JSON."""

import re
from collections.abc import Iterator

import orjson

from classificoogle.reading import zones as zone
from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.document import Document
from classificoogle.reading.json_values import has_more_values
from classificoogle.reading.scanning.scanner import scan

# In characters outside menus and links. A page with this many has content of its own.
_OWN_CONTENT = 200
# A stand-in must be this long, and twice as long as what the page shows.
_SHORTEST = 60
# Shorter strings in JSON are labels, names and the like.
_FEWEST_WORDS, _FEWEST_UNSPACED = 6, 20
_MOST_STRINGS = 2000
# JSON with more is data, and would take half a gigabyte to parse.
_MOST_VALUES = 1_000_000
_LONGEST_NOTICE = 400
_NOTICE = re.compile(
    r"(?:java|(?<![a-z]))s[ck]ript|\bJS\b|browser|navig(?:ateur|ador)|navegador|cookie"
    r"|스크립트|ブラウザ|浏览器|браузер",
    re.I,
)
# In JSON, content is under such a key, and never below one that holds a site's standing texts.
_CONTENT_KEY = re.compile(
    r"(?:body|text|content|description|headline|html|markdown|rendered|excerpt|summary|abstract"
    r"|instructions|article|paragraphs?)$",
    re.I,
)
_BOILERPLATE_KEY = re.compile(
    r"messages|i18n|translation|locale|dictionary|strings|labels|consent|cookie|config|settings"
    r"|theme|footer|navigation|menu|error",
    re.I,
)
_NOT_PROSE = zone.MENU | zone.LINK


def with_stand_in(document: Document) -> Document:
    """The document with its longest stand-in added, if its own content is missing."""
    own, _ = document.measure_outside(_NOT_PROSE, _OWN_CONTENT)
    if own >= _OWN_CONTENT:
        return document
    source = document.source
    fallbacks = (scan(source[span]) for span in document.noscript_spans)
    sources = [b"<p>".join(each.source for each in fallbacks if not _is_notice(each.text))]
    sources += (_prose_in_json(source[span]) for span in document.json_spans)
    best = max(map(scan, filter(None, sources)), key=_prose_length, default=None)
    if best is None or _prose_length(best) < max(_SHORTEST, 2 * own):
        return document
    return document.with_stand_in(best)


def _prose_length(document: Document) -> int:
    return document.measure_outside(_NOT_PROSE)[0]


def _is_notice(text: str) -> bool:
    """Whether a text is like "You need to enable JavaScript to run this app"."""
    return len(text) < _LONGEST_NOTICE and (len(text) == 1 or _NOTICE.search(text) is not None)


def _prose_in_json(data: bytes) -> bytes:
    """The sentences in JSON as paragraphs of HTML, which they may be already."""
    if has_more_values(data, _MOST_VALUES):
        return b""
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


def _strings(data: object) -> Iterator[str]:
    """The strings under keys that name content, in their order."""
    pending = [(data, False)]
    while pending:
        value, is_content = pending.pop()
        if isinstance(value, dict):
            pending += (
                (inner, _CONTENT_KEY.search(key[-20:]) is not None)
                for key, inner in reversed(value.items())
                if not _BOILERPLATE_KEY.search(key)
            )
        elif isinstance(value, list):
            pending += ((inner, is_content) for inner in reversed(value))
        elif isinstance(value, str) and is_content:
            yield value


def _is_prose(text: str) -> bool:
    is_unspaced = len(text) >= _FEWEST_UNSPACED and len(encode(text)) > 2 * len(text)
    has_many_braces = 200 * text.count("{") > len(text)
    is_code = has_many_braces or text.startswith(("{", "[{", "http://", "https://"))
    return (is_unspaced or text.count(" ") + 1 >= _FEWEST_WORDS) and not is_code
