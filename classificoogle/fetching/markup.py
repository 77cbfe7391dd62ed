"""Where a page's own markup sends a browser: refreshes and frames. No I/O."""

import re
from dataclasses import dataclass
from html import escape

from classificoogle.reading.document import Document
from classificoogle.reading.scanning.scanner import scan

# A page that moves on later than this is meant to be read, and then to expire or reload.
_LONGEST_REFRESH_SECONDS = 15
_SHELL_LENGTH = 200

# HTML Standard, "shared declarative refresh steps"
_REFRESH = re.compile(
    r"\s*(\d{1,9}|(?=\.))[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(['\"]?)(.*)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_NO_PAGE = ("javascript:", "about:", "#")


@dataclass(frozen=True, slots=True)
class Directions:
    refresh: str | None = None
    frames: tuple[str, ...] = ()
    base: str = ""  # What both are relative to, itself relative to the page


def directions(page: Document, refresh_header: str | None = None) -> Directions:
    if target := refresh_target(refresh_header or ""):
        return Directions(refresh=target)
    refreshes = page.refreshes
    # Most browsers skip <noscript>, so its refresh counts only where there is nothing to read.
    if not has_own_text(page):
        fallbacks = (scan(page.source[span]) for span in page.noscript_spans)
        refreshes = [*refreshes, *(each for fallback in fallbacks for each in fallback.refreshes)]
    refresh = next(filter(None, map(refresh_target, refreshes)), None)
    return Directions(
        refresh, tuple(dict.fromkeys(filter(_names_page, page.frames))), page.base or ""
    )


def refresh_target(content: str) -> str | None:
    """The URL in a refresh such as `0; url=/new`, if a visitor would wait for it."""
    found = _REFRESH.match(content)
    if found is None or int(found[1] or 0) > _LONGEST_REFRESH_SECONDS:
        return None
    target = found[3].partition(found[2])[0] if found[2] else found[3]
    return target.strip() if _names_page(target) else None


def join_frames(frameset: Document, frames: list[Document]) -> str:
    """One page that shows what a frameset does: its own head, and its frames' bodies."""
    title = next(filter(None, (page.title for page in (frameset, *frames))), "")
    head = frameset.source[: frameset.body_span.start]
    # The end of an object also ends the links and bold text that a frame has left open.
    bodies = (b"<object>%b</object>" % frame.source[frame.body_span] for frame in frames)
    rest = b"".join((head, b"<body>", *bodies)).decode(errors="replace")
    return rest if frameset.title else f"<title>{escape(title)}</title>{rest}"


def has_own_text(page: Document) -> bool:
    """Whether a page has more to read than a line such as "This site needs frames"."""
    return len(page.text) >= _SHELL_LENGTH


def _names_page(reference: str) -> bool:
    reference = reference.strip().lower()
    return bool(reference) and not reference.startswith(_NO_PAGE)
