"""A page as the pages index holds it (mappings/pages.json), and back again."""

import base64
import hashlib
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import MAX_CATEGORY_LENGTH, category_name
from classificoogle.domain.page import Page
from classificoogle.domain.urls import MAX_URL_LENGTH, has_scheme, normalise_url, site_of
from classificoogle.reading.decoding.encoding import decode, encode
from classificoogle.reading.fingerprint import fingerprint
from classificoogle.reading.junk.detection import junk_code
from classificoogle.reading.page import PageText, read_page
from classificoogle.runtime import clock

Json = dict[str, Any]

DUPLICATES = ("duplicate", "near_duplicate")
# Pages that are set aside for these reasons have no words, so restoring them is of no use.
UNREADABLE = ("no_text", "not_html", "too_large")
# The engine refuses to make a snippet from more than a million characters.
_SEARCHED_CHARACTERS = 900_000
_TITLE_CHARACTERS = 500
_DOTTED = re.compile(r"\w\.\w\w|\d\.\d")
_ZONES = ("h1", "h2", "h3", "links", "emphasis")


@dataclass(frozen=True, slots=True)
class StoredPage:
    key: str
    id: str
    url: str | None
    title: str
    # Exactly one of these is set.
    html: str | None
    text: str | None
    site: str | None
    split: str | None
    category: str | None
    correction: str | None
    set_aside: str | None
    restored: bool
    digest: str

    FIELDS = (
        *("id", "url", "title", "content", "content_kind", "site", "split", "category"),
        *("correction", "set_aside", "restored", "digest"),
    )

    @property
    def label(self) -> str | None:
        return self.correction or self.category

    @property
    def size(self) -> int:
        return len(self.html or self.text or "")

    @classmethod
    def from_hit(cls, hit: Json) -> Self:
        source = hit["_source"]
        content = zlib.decompress(base64.b64decode(source["content"])).decode()
        html, text = (content, None) if source["content_kind"] == "html" else (None, content)
        return cls(
            hit["_id"],
            source["id"],
            source.get("url"),
            source.get("title") or "",
            html,
            text,
            source.get("site"),
            source.get("split"),
            source.get("category"),
            source.get("correction"),
            source.get("set_aside"),
            bool(source.get("restored")),
            source["digest"],
        )


class Prepared(NamedTuple):
    """A page that has been read. `fields` updates its document and spares what users decided."""

    key: str
    fields: Json
    text: PageText | None


def page_key(page_id: str) -> str:
    """The document id of a page. Its own id may be a URL, too long for the engine."""
    return hashlib.blake2b(encode(page_id), digest_size=16).hexdigest()


def prepare(page: Page, weights: Mapping[str, int]) -> Prepared:
    """Read a page for storing. Raises for one that is no page at all.

    A test page is stored even then, since an evaluation must count it as wrong.
    """
    if page.html is None and page.text is None:
        raise ClassificoogleError(
            "bad_record", "It has neither HTML nor text. `crawl` fetches links."
        )
    content, text, set_aside = _read(page, weights)
    url = _stored_url(page.url)
    digest = hashlib.blake2b(content, digest_size=16).hexdigest()
    page_id = _checked(page.id, "id", MAX_URL_LENGTH) or url or digest
    fields = {
        "id": page_id,
        "url": url,
        "site": _checked(page.site, "site", MAX_URL_LENGTH) or (site_of(url) if url else None),
        "split": page.split,
        "loaded_at": clock.now(),
        "content": base64.b64encode(zlib.compress(content, 2)).decode(),
        "content_kind": "text" if page.html is None else "html",
        "digest": digest,
        **_text_fields(text),
        "set_aside": set_aside,
        "duplicate_of": None,
        "predicted": None,
    }
    # Left out when absent, so that a source without them erases nothing.
    optional = {
        "category": _category(page.category, "category"),
        "correction": _category(page.correction, "correction"),
        "restored": page.restored,
    }
    return Prepared(page_key(page_id), fields | {k: v for k, v in optional.items() if v}, text)


def check_category(category: str) -> str:
    if checked := _category(category, "category"):
        return checked
    raise ClassificoogleError("bad_record", "The category is empty.")


def _read(page: Page, weights: Mapping[str, int]) -> tuple[bytes, PageText | None, str | None]:
    """The page in UTF-8, its text, and why it is set aside."""
    html = None
    try:
        html = decode(page.html) if isinstance(page.html, bytes) else page.html
        text = read_page(html, page.text if html is None else None, weights)
    except ClassificoogleError as error:
        if error.code != "no_text" and page.split != "test":
            raise
        whole = html or page.text or ""
        return encode(whole if error.code == "no_text" else ""), None, error.code
    return encode(html or page.text or ""), text, junk_code(text, html)


def _text_fields(text: PageText | None) -> Json:
    if text is None:
        return dict.fromkeys(("title", "description", "body", *_ZONES, "fingerprint"))
    return {
        "title": text.title[:_TITLE_CHARACTERS],
        "description": text.description[:_SEARCHED_CHARACTERS],
        "body": text.body[:_SEARCHED_CHARACTERS],
        **{zone: text.zones[zone][:_SEARCHED_CHARACTERS] for zone in _ZONES},
        "fingerprint": fingerprint(f"{text.title} {text.body or text.description}"),
    }


def _stored_url(url: str | None) -> str | None:
    """A URL is only context for a page that we hold, so an odd one is kept as typed."""
    # A placeholder such as "n/a" is no URL, and must not give many pages one identity.
    if not url or not (has_scheme(url) or _DOTTED.search(url)):
        return None
    try:
        return normalise_url(url)
    except ClassificoogleError:
        return _checked(url, "URL", MAX_URL_LENGTH)


def _category(value: str | None, what: str) -> str | None:
    return _checked(category_name(value or ""), what, MAX_CATEGORY_LENGTH)


def _checked(value: str | None, what: str, longest: int) -> str | None:
    if value is None or not value.strip():
        return None
    if len(value) > longest:
        raise ClassificoogleError("bad_record", f"The {what} is longer than {longest} characters.")
    return encode(value).decode()
