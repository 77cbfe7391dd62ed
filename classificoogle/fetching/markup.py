"""Where a page's own markup sends a browser: refreshes and frames. No I/O."""

import re
from dataclasses import dataclass
from html import escape

from selectolax.lexbor import LexborHTMLParser

from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.lexbor import parse_within_limits
from classificoogle.reading.tree import parse

# A page that moves on later than this is meant to be read, and then to expire or reload.
_LONGEST_REFRESH_SECONDS = 15
_SHELL_LENGTH = 200

_LEADS_ON = re.compile(r"<(?:frameset|meta\s[^<>]{0,2000}?refresh)", re.IGNORECASE)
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


def directions(html: str, refresh_header: str | None = None) -> Directions:
    if target := refresh_target(refresh_header or ""):
        return Directions(refresh=target)
    if not _LEADS_ON.search(html):
        return Directions()
    tree = parse_within_limits(encode(html))  # Not `parse`, which takes framesets apart.
    base = next((node.attrs.get("href") for node in tree.css("base[href]")), None) or ""
    sources = ((node.attrs.get("src") or "").strip() for node in tree.css("frameset frame"))
    frames = tuple(dict.fromkeys(filter(_names_page, sources)))
    fallback = "".join(node.text() for node in tree.css("noscript"))
    refresh = _meta_refresh(tree)
    # Most browsers skip <noscript>, so its refresh counts only where there is nothing to read.
    if fallback and not refresh and not has_own_text(html):
        refresh = _meta_refresh(parse(fallback))
    return Directions(refresh, frames, base)


def refresh_target(content: str) -> str | None:
    """The URL in a refresh such as `0; url=/new`, if a visitor would wait for it."""
    found = _REFRESH.match(content)
    if found is None or int(found[1] or 0) > _LONGEST_REFRESH_SECONDS:
        return None
    target = found[3].partition(found[2])[0] if found[2] else found[3]
    return target.strip() if _names_page(target) else None


def join_frames(frameset: str, frames: list[str]) -> str:
    """One page that shows what a frameset does: its own title and meta, its frames' bodies."""
    outer, inner = parse(frameset), [parse(frame) for frame in frames]
    titles = (tree.css_first("title") for tree in (outer, *inner))
    title = next(filter(None, (node.text(strip=True) for node in titles if node)), "")
    meta = "".join(node.html or "" for node in outer.css("meta[name], meta[property]"))
    bodies = "".join(f"<div>{tree.body.inner_html}</div>" for tree in inner if tree.body)
    return f"<html><head><title>{escape(title)}</title>{meta}</head><body>{bodies}</body></html>"


def has_own_text(html: str) -> bool:
    """Whether a page has more to read than a line such as "This site needs frames"."""
    tree = parse(html)
    tree.strip_tags(["script", "style", "noscript"])
    return tree.body is not None and len(tree.body.text(strip=True)) >= _SHELL_LENGTH


def _meta_refresh(tree: LexborHTMLParser) -> str | None:
    contents = (node.attrs.get("content") for node in tree.css('meta[http-equiv="refresh" i]'))
    return next(filter(None, (refresh_target(content or "") for content in contents)), None)


def _names_page(reference: str) -> bool:
    reference = reference.strip().lower()
    return bool(reference) and not reference.startswith(_NO_PAGE)
