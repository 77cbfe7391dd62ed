"""Pages that leave everything to a script: to build them, or to send the visitor on."""

import re

from classificoogle.reading.document import Document
from classificoogle.reading.unicode import has_words

# A page that moves on later than this is meant to be read, and then to expire or reload.
LONGEST_WAIT_SECONDS = 15

# The ids of the elements that React, Vue, Next.js, Nuxt, Gatsby and Quasar fill, and Angular's tag.
_ROOT_IDS = ("root", "app", "__next", "__nuxt", "___gatsby", "q-app")
_ROOT = rf"""div\s(?:[^<>]{{0,200}}\s)?id=["']?(?:{"|".join(_ROOT_IDS)})(?=["'\s>])|app-root"""
# As `Cues` compares them.
EMPTY_ROOT_CUES = [f" id {name.strip('_')} div " for name in _ROOT_IDS] + ["root app root"]

_ANY_ROOT = re.compile(f"<(?:{_ROOT})".encode())
_EMPTY_ROOT = re.compile(rf"<(?:{_ROOT})[^<>]{{0,200}}>\s*</".encode())
_SCRIPT = re.compile(rb"<script\b(?![^<>]{0,200}json)", re.I)
_PICTURE_OR_FRAME = re.compile(rb"<(?:img|i?frame|embed|object|applet|video|audio)\b", re.I)
_INLINE_SCRIPT = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(noscript|template|textarea)[\s>].*?(?:</\1|\Z)"
    rb"|<script\b(?P<attributes>[^<>]*)>(?P<code>.*?)(?:</script|\Z)",
    re.I | re.S,
)
_NOT_RUN = re.compile(rb"""\snomodule|\stype=(?!["']?(?:\w+/javascript|module))""", re.I)
_SPACE_OUTSIDE_QUOTES = re.compile(r"""("[^"]*"|'[^']*')|\s+""")
# Another scheme, or a place in the same page.
_NO_OTHER_PAGE = re.compile(r"(?!https?:)[a-z][a-z\d+.-]*:|#(?![/!])", re.I)
_REMARK = re.compile(r"^\s*(?://|<!--).*", re.M)
_LONGEST_REDIRECT = 2_000
# A page that only redirects is small, and searching a huge one would hold up other fetches.
_SEARCHED_BYTES = 100_000
_CALLBACK = r"(?:function\(\)|\(\)=>)\{?"
# A whole script, without its white space. One with a condition needs a browser to decide.
_REDIRECT = re.compile(
    rf"(?:(?:window\.)?onload={_CALLBACK})?(?:(?:window\.)?setTimeout\({_CALLBACK})?"
    r"(?:(?:window|document|self|top)\.)*location(?:(?:\.href)?=|\.(?:replace|assign)\()"
    r"""(["'])(?P<target>[^"'\\]+)\1[;})]*(?:,(?P<wait>\d{1,9})[;})]*)?"""
)


def has_empty_root(page: Document) -> bool:
    return bool(_EMPTY_ROOT.search(page.source) and _SCRIPT.search(page.source))


def has_root_and_no_picture(page: Document) -> bool:
    source = page.source
    return bool(_ANY_ROOT.search(source) and _SCRIPT.search(source)) and not _shows_picture(page)


def is_blank_but_for_scripts(page: Document) -> bool:
    """A page of one picture or frame has no words either, and its scripts only count visitors."""
    if has_words(page.text) or not _SCRIPT.search(page.source):
        return False
    return bool(_ANY_ROOT.search(page.source)) or not _shows_picture(page)


def _shows_picture(page: Document) -> bool:
    return any(
        not any(span.start <= found.start() < span.stop for span in page.noscript_spans[:20])
        for found in _PICTURE_OR_FRAME.finditer(page.source)
    )


def script_target(page: Document) -> str | None:
    """Where a script that does nothing but set `location` leads."""
    for script in _INLINE_SCRIPT.finditer(page.source, 0, _SEARCHED_BYTES):
        source = script["code"]
        if not source or len(source) > _LONGEST_REDIRECT or _NOT_RUN.search(script["attributes"]):
            continue
        code = _REMARK.sub("", source.decode(errors="replace").replace("\\/", "/"))
        found = _REDIRECT.fullmatch(_SPACE_OUTSIDE_QUOTES.sub(r"\1", code))
        if found and int(found["wait"] or 0) <= 1000 * LONGEST_WAIT_SECONDS:
            return None if _NO_OTHER_PAGE.match(found["target"]) else found["target"]
    return None


def is_parking_stub(page: Document) -> bool:
    """Registrars answer for a parked domain with no words, and a script that opens /lander."""
    return not has_words(page.text) and (script_target(page) or "").partition("?")[0] == "/lander"
