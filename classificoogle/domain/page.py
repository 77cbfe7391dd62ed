"""Pages as sources deliver them, before they are read."""

from dataclasses import dataclass
from html import escape


@dataclass(frozen=True, slots=True)
class Page:
    """One record of a source. With neither `html` nor `text`, it is a link still to fetch."""

    html: bytes | str | None = None
    text: str | None = None
    url: str | None = None
    id: str | None = None
    site: str | None = None
    category: str | None = None
    split: str | None = None
    # What users decided about a stored page. Only an exported corpus brings these along.
    correction: str | None = None
    restored: bool = False
    # Where the record stood, for messages: "pages.jsonl:12".
    origin: str = ""


@dataclass(frozen=True, slots=True)
class Skip:
    """A record that a source could not deliver."""

    origin: str
    code: str
    message: str
    id: str | None = None


def content_size(entry: Page | Skip) -> int:
    return 0 if isinstance(entry, Skip) else len(entry.html or entry.text or "")


def as_html(title: str, text: str) -> str:
    """A page for a title and plain text that are kept apart, so that the title counts as one."""
    return f"<title>{escape(title)}</title><p>{escape(text)}</p>"
