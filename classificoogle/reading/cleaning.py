"""Making records fit to learn from: their identity, and why some stay out of training."""

import hashlib
import re
from collections.abc import Iterator, Mapping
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
from classificoogle.reading.duplicates.fingerprint import comparable_text, fingerprint
from classificoogle.reading.duplicates.reloads import PageIdentity
from classificoogle.reading.junk.detection import junk_code
from classificoogle.reading.reader import read_page, with_text

_TITLE_CHARACTERS = 500
_DOTTED = re.compile(r"\w\.\w\w|\d\.\d")


def page_key(page_id: str) -> str:
    """A short name for a page. Its own id may be a URL, too long for the engine."""
    return hashlib.blake2b(encode(page_id), digest_size=16).hexdigest()


def digest_of(content: bytes) -> str:
    """A hash of a page's HTML or text in UTF-8."""
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def content_digest(page: Page) -> str:
    """The `digest` that `clean` will give a page that is decoded already."""
    return digest_of(encode(str(page.html or page.text or "")))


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
    digest = digest_of(content)
    page_id = _checked(page.id, "id", MAX_URL_LENGTH) or url or digest
    site = _checked(page.labels.site, "site", MAX_URL_LENGTH) or (site_of(url) if url else None)
    category = _label(page.labels.category, "category")
    correction = _label(page.labels.correction, "correction")
    cleaned = Page(
        html=None if page.html is None else content.decode(),
        text=content.decode() if page.html is None else None,
        url=url,
        id=page_id,
        labels=page.labels._replace(category=category, site=site, correction=correction),
        origin=page.origin,
        restored=page.restored,
        corrected_at=page.corrected_at,
        chosen_as=page.chosen_as,
        grouped=page.grouped,
        last_read=page.last_read,
        relabelled_at=page.relabelled_at,
        source=_checked(page.source, "source", MAX_URL_LENGTH),
        source_id=_checked(page.source_id, "id", MAX_URL_LENGTH),
        file=_checked(page.file, "file name", MAX_URL_LENGTH),
        key=page_key(page_id),
        title=text.title[:_TITLE_CHARACTERS] if text else "",
        digest=digest,
        fingerprint=fingerprint(comparable_text(text)) if text else None,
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


def with_id(page: Page, page_id: str) -> Page:
    return page if page.id == page_id else replace(page, id=page_id, key=page_key(page_id))


def has_own_id(page: Page) -> bool:
    """Whether a cleaned page has an id that another source may use as well."""
    return page.id not in (page.url, page.digest)


def spare_id(url: str) -> str:
    """An id for a page whose URL is another page's id. It leads to the same address."""
    return f"{url}#"


def keys_to_look_up(page: Page) -> set[str]:
    """The keys of the stored pages that `FirstRecords.identified` needs for a cleaned page."""
    if page.url is None:
        return {page.key}
    return {page.key, page_key(page.url), page_key(_unrouted(page.url))}


def is_known_by_id_alone(page: Page, stored: Mapping[str, PageIdentity]) -> bool:
    """Whether no two URLs can tell if the page with its id is the same."""
    old = stored.get(page.key)
    return has_own_id(page) and (page.url is None or (old is not None and old.url is None))


def _unrouted(url: str) -> str:
    return url.partition("#")[0]


class _First(NamedTuple):
    origin: str
    labels: Labels
    # Hashes, since a load may have millions of these.
    url: int | None
    digest: int


class FirstRecords:
    """Of several records of one page, the first with a label wins, or else the first."""

    def __init__(self) -> None:
        self._first: dict[str, _First] = {}

    def identified(self, page: Page, stored: Mapping[str, PageIdentity]) -> Page:
        """The cleaned page under the id that it is to have, given the `stored` ones by key."""
        if (url := page.url) is None:
            if not (has_own_id(page) and self._is_anothers(page.key, page, stored)):
                return page
            name = page.source_id or page.id or ""
            return with_id(replace(page, source_id=name), f"{name[:200]}~{page.digest[:12]}")
        ids, bare = [page.id or url, url], _unrouted(url)
        is_new_url = stored and page.id == url and page.key not in stored
        old = stored.get(page_key(bare)) if is_new_url else None
        if old and (old.url == url or (old.url, old.digest) == (bare, page.digest)):
            ids.insert(0, bare)  # Which it has had since release 1.0.0.
        free = (each for each in ids if not self._is_anothers(page_key(each), page, stored))
        return with_id(page, next(free, spare_id(url)))

    def _is_anothers(self, key: str, page: Page, stored: Mapping[str, PageIdentity]) -> bool:
        """Files that each count from 1 share ids. It takes the same URL or text to be one page."""
        is_by_url = page.url is not None and key == page_key(page.url)
        if first := self._first.get(key):
            is_same_url = is_by_url if first.url is None else first.url == hash(page.url)
            return not is_same_url and first.digest != hash(page.digest)
        if (old := stored.get(key)) is None:
            return False
        urls = (page.url, _unrouted(page.url or "") if old.may_lack_route else None)
        return not (is_by_url if old.url is None else old.url in urls) and old.digest != page.digest

    def refusal(self, page: Page) -> Skip | None:
        address = None if page.url is None else hash(page.url)
        own = _First(page.origin, page.labels, address, hash(page.digest))
        if (first := self._first.get(page.key)) and (
            first.labels.given is not None or page.labels.given is None
        ):
            how = "" if own.digest == first.digest else " by its address, with another text"
            message = f"The same page as {first.origin}{how}."
            repeated = Skip(page.origin, "repeated", message, page.id)
            return label_conflict(first.origin, first.labels.given, page) or repeated
        self._first[page.key] = own
        return None

    def __contains__(self, key: str) -> bool:
        return key in self._first

    def forget(self, key: str) -> None:
        del self._first[key]

    def labels(self) -> Iterator[tuple[str, Labels]]:
        """The key and the labels of each record that has won."""
        return ((key, first.labels) for key, first in self._first.items())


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
