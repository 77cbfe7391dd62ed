"""Where a page's own markup sends a browser: refreshes, frames and the plainest scripts. No I/O."""

import re
from dataclasses import dataclass
from html import escape

from classificoogle.reading import zones
from classificoogle.reading.decoding.sniffing import is_xhtml
from classificoogle.reading.document import Document
from classificoogle.reading.junk.shells import LONGEST_WAIT_SECONDS, is_parking_stub, script_target
from classificoogle.reading.scanning.scanner import scan
from classificoogle.reading.scanning.tags import CLOSES_ITSELF, FLAGS

_SHELL_LENGTH = 200

# HTML Standard, "shared declarative refresh steps"
_REFRESH = re.compile(
    r"\s*(\d{1,9}|(?=\.))[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(['\"]?)(.*)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_META_NAMES = {zones.DESCRIPTION: "description", zones.KEYWORDS: "keywords"}
_SELF_CLOSED = re.compile(
    rf"<({'|'.join(name for name, flags in FLAGS.items() if flags & CLOSES_ITSELF)})"
    r"(?=[\s/])[^<>]*+(?<=/)>",
    re.IGNORECASE,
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
        if (target := script_target(page)) and not is_parking_stub(page):
            refreshes.insert(len(page.refreshes), f"0;{target}")
    refresh = next(filter(None, map(refresh_target, refreshes)), None)
    return Directions(
        refresh, tuple(dict.fromkeys(filter(_names_page, page.frames))), page.base or ""
    )


def refresh_target(content: str) -> str | None:
    """The URL in a refresh such as `0; url=/new`, if a visitor would wait for it."""
    found = _REFRESH.match(content)
    if found is None or int(found[1] or 0) > LONGEST_WAIT_SECONDS:
        return None
    target = found[3].partition(found[2])[0] if found[2] else found[3]
    return target.strip() if _names_page(target) else None


def join_frames(frameset: Document, frames: list[Document]) -> str:
    """One page that shows what a frameset does: its own title and meta, and its frames' bodies."""
    title = next(filter(None, (page.title for page in (frameset, *frames))), "")
    metas = (
        f'<meta name="{_META_NAMES[where]}" content="{escape(line)}">'
        for line, where in zip(frameset.markup, frameset.markup_zones, strict=True)
        if where in _META_NAMES
    )
    head = f"<head><title>{escape(title)}</title>{''.join(metas)}</head>"
    return f"<html>{head}<body>{''.join(map(_enclosed, frames))}</body></html>"


def _enclosed(frame: Document) -> str:
    """A frame's body, such that nothing it leaves open reaches into the next."""
    body = frame.source[frame.body_span].decode(errors="replace")
    if is_xhtml(frame.source):
        body = _SELF_CLOSED.sub(r"\g<0></\1>", body)
    lower = body.lower()
    for tag in ("template", "select", "table"):
        body += f"</{tag}>" * (lower.count(f"<{tag}") - lower.count(f"</{tag}"))
    # The end of an object ends all other elements, links and bold text included.
    return f"<object>{body}</object>"


def has_own_text(page: Document) -> bool:
    """Whether a page has more to read than a line such as "This site needs frames"."""
    shown = page.as_shown
    return len(shown.text) - len(shown.zones) > _SHELL_LENGTH


def _names_page(reference: str) -> bool:
    reference = reference.strip().lower()
    return bool(reference) and not reference.startswith(_NO_PAGE)
