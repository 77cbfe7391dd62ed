"""Making records fit to learn from: their identity, and why some stay out of training."""

import hashlib
import re

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import (
    MAX_CATEGORY_LENGTH,
    Label,
    Labels,
    categories_in,
    category_name,
    label_of,
)
from classificoogle.domain.page import Page, Skip, label_conflict
from classificoogle.domain.urls import MAX_URL_LENGTH, has_scheme, normalise_url, site_of
from classificoogle.reading.decoding.encoding import decode, encode
from classificoogle.reading.document import Document
from classificoogle.reading.fingerprint import fingerprint, wording
from classificoogle.reading.junk.detection import junk_code
from classificoogle.reading.reader import read_page, with_text

_TITLE_CHARACTERS = 500
_DOTTED = re.compile(r"\w\.\w\w|\d\.\d")


def page_key(page_id: str) -> str:
    """A short name for a page. Its own id may be a URL, too long for the engine."""
    return hashlib.blake2b(encode(page_id), digest_size=16).hexdigest()


def clean(page: Page, read: Document | None = None) -> tuple[Page, Document | None]:
    """The page decoded and identified, and its text. Raises for one that is no page at all.

    A test page is kept even then, since an evaluation must count it as wrong. `read` is its
    document, if that is at hand.
    """
    if not page.has_content:
        raise ClassificoogleError(
            "bad_record", "It has neither HTML nor text. `crawl` fetches links."
        )
    content, text, set_aside = _read(page, read)
    url = _context_url(page.url)
    digest = hashlib.blake2b(content, digest_size=16).hexdigest()
    page_id = _checked(page.id, "id", MAX_URL_LENGTH) or url or digest
    site = _checked(page.labels.site, "site", MAX_URL_LENGTH) or (site_of(url) if url else None)
    category = _label(page.labels.category, "category")
    correction = _label(page.labels.correction, "correction")
    cleaned = Page(
        html=None if page.html is None else content.decode(),
        text=content.decode() if page.html is None else None,
        url=url,
        id=page_id,
        labels=Labels(category, site, page.labels.split, correction),
        origin=page.origin,
        restored=page.restored,
        corrected_at=page.corrected_at,
        chosen_as=page.chosen_as,
        grouped=page.grouped,
        key=page_key(page_id),
        title=text.title[:_TITLE_CHARACTERS] if text else "",
        digest=digest,
        fingerprint=fingerprint(wording(text)) if text else None,
        set_aside=set_aside,
    )
    return cleaned, text


def check_category(category: str) -> str:
    if checked := _category(category, "category"):
        return checked
    raise ClassificoogleError("bad_record", "The category is empty.")


def check_label(label: Label) -> Label:
    if checked := _label(label, "category"):
        return checked
    raise ClassificoogleError("bad_record", "The category is empty.")


def identity_of(page: Page) -> str | bytes:
    """What two records of one page, or of one link, have in common before they are cleaned."""
    try:
        url = _context_url(page.url) if page.has_content else normalise_url(page.url or "")
    except ClassificoogleError:
        url = page.url
    content = page.html if isinstance(page.html, bytes) else encode(page.html or page.text or "")
    return (page.id if page.has_content else None) or url or hashlib.blake2b(content).digest()[:16]


class FirstRecords:
    """Of several records of one page, the first with a category wins, or else the first."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[str, Label | None]] = {}

    def refusal(self, page: Page) -> Skip | None:
        if page.key in self._first:
            origin, category = self._first[page.key]
            if category or not page.labels.category:
                repeated = Skip(page.origin, "repeated", f"The same page as {origin}.", page.id)
                return label_conflict(origin, category, page) or repeated
        self._first[page.key] = page.origin, page.labels.category
        return None


def _read(page: Page, read: Document | None) -> tuple[bytes, Document | None, str | None]:
    """The page in UTF-8, its text, and why it is set aside."""
    html = None
    try:
        html = decode(page.html) if isinstance(page.html, bytes) else page.html
        text = with_text(read) if read else read_page(html, page.text if html is None else None)
    except ClassificoogleError as error:
        if error.code != "no_text" and not page.is_test:
            raise
        whole = html or page.text or ""
        return encode(whole if error.code == "no_text" else ""), None, error.code
    return encode(html or page.text or ""), text, junk_code(text)


def _context_url(url: str | None) -> str | None:
    """A URL is only context for a page that we hold, so an odd one is kept as typed."""
    # A placeholder such as "n/a" is no URL, and must not give many pages one identity.
    if not url or not (has_scheme(url) or _DOTTED.search(url)):
        return None
    try:
        return normalise_url(url)
    except ClassificoogleError:
        return _checked(url, "URL", MAX_URL_LENGTH)


def _label(label: Label | None, what: str) -> Label | None:
    return label_of(_category(name, what) or "" for name in categories_in(label))


def _category(value: str | None, what: str) -> str | None:
    return _checked(category_name(value or ""), what, MAX_CATEGORY_LENGTH)


def _checked(value: str | None, what: str, longest: int) -> str | None:
    if value is None or not value.strip():
        return None
    if len(value) > longest:
        raise ClassificoogleError("bad_record", f"The {what} is longer than {longest} characters.")
    return encode(value).decode()
