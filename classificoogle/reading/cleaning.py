"""Making records fit to learn from: their identity, and why some stay out of training."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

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
from classificoogle.domain.urls import (
    MAX_URL_LENGTH,
    has_scheme,
    normalise_url,
    page_address,
    site_of,
)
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
    url = context_url(page.url)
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
        url = context_url(page.url) if page.has_content else normalise_url(page.url or "")
    except ClassificoogleError:
        url = page.url
    content = page.html if isinstance(page.html, bytes) else encode(page.html or page.text or "")
    return (page.id if page.has_content else None) or url or hashlib.blake2b(content).digest()[:16]


def _with_id(page: Page, page_id: str) -> Page:
    return page if page.id == page_id else replace(page, id=page_id, key=page_key(page_id))


class Known(NamedTuple):
    """What tells whether a record is of this stored page."""

    url: str | None
    digest: str
    is_corrected: bool
    # Release 1.0.0 stored the page at "/#/bread" with the URL "/".
    may_lack_route: bool


def spare_id(url: str) -> str:
    """For a page whose URL is another page's id. It still leads to the same address."""
    return f"{url}#"


def keys_to_look_up(page: Page) -> set[str]:
    """Of the stored pages that `FirstRecords.identified` needs to know for a cleaned one."""
    if page.url is None:
        return set() if page.id == page.digest else {page.key}
    return {page.key, page_key(page.url), page_key(_unrouted(page.url))}


def _unrouted(url: str) -> str:
    return url.partition("#")[0]


class _First(NamedTuple):
    origin: str
    category: Label | None
    # Hashes, since a load may have millions of these.
    url: int | None
    digest: int


class FirstRecords:
    """Of several records of one page, the first with a category wins, or else the first."""

    def __init__(self) -> None:
        self._first: dict[str, _First] = {}

    def identified(self, page: Page, stored: Mapping[str, Known]) -> Page:
        """The cleaned page under the id that it is to have, given the `stored` ones by key."""
        if (url := page.url) is None:
            return page
        ids, bare = [page.id or url, url], _unrouted(url)
        is_new_url = stored and page.id == url and page.key not in stored
        old = stored.get(page_key(bare)) if is_new_url else None
        if old and (old.url == url or (old.url, old.digest) == (bare, page.digest)):
            ids.insert(0, bare)  # Which it has had since release 1.0.0.
        free = (each for each in ids if not self._is_anothers(page_key(each), page, stored))
        return _with_id(page, next(free, spare_id(url)))

    def _is_anothers(self, key: str, page: Page, stored: Mapping[str, Known]) -> bool:
        """Files that each count from 1 share ids. Another URL and text make another page."""
        if first := self._first.get(key):
            return first.url not in (None, hash(page.url)) and first.digest != hash(page.digest)
        if (old := stored.get(key)) is None:
            return False
        same = (None, page.url, _unrouted(page.url or "") if old.may_lack_route else None)
        return old.url not in same and old.digest != page.digest

    def refusal(self, page: Page) -> Skip | None:
        own = _first_of(page)
        if first := self._first.get(page.key):
            is_by_id = page.id != page.url and (own.url is None or own.url != first.url)
            if is_by_id and own.digest != first.digest:
                message = (
                    f"Its id is that of {first.origin}, which has another text. Give each page an "
                    "id of its own, or set the option `id_column` to ''."
                )
                return Skip(page.origin, "id_conflict", message, page.id)
            if first.category or not own.category:
                how = "" if own.digest == first.digest else " by its address, with another text"
                message = f"The same page as {first.origin}{how}."
                repeated = Skip(page.origin, "repeated", message, page.id)
                return label_conflict(first.origin, first.category, page) or repeated
        self._first[page.key] = own
        return None


def _first_of(page: Page) -> _First:
    address = None if page.url is None else hash(page.url)
    return _First(page.origin, page.labels.category, address, hash(page.digest))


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


def context_url(url: str | None) -> str | None:
    """A URL is only context for a page that we hold, so an odd one is kept as typed."""
    # A placeholder such as "n/a" is no URL, and must not give many pages one identity.
    if not url or not (has_scheme(url) or _DOTTED.search(url)):
        return None
    try:
        return page_address(url)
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
