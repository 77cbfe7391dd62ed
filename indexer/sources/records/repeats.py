"""Records that repeat a page, and pages that repeat an address."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from classificoogle.domain.labels import Labels, categories_in, label_of
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.records.record import Record
from classificoogle.reading.cleaning import identity_of
from classificoogle.runtime.spool import Spool

Identity = str | bytes | tuple[str, str | bytes]


def without_shared_urls(records: Iterable[Record]) -> Iterator[Record]:
    """A guessed URL may turn out to be a site's. Its later pages lose it, or they would be lost."""
    contents: dict[str, int] = {}
    for record in records:
        page = record.entry
        if record.roles and record.roles.is_url_guessed and isinstance(page, Page) and page.url:
            content = hash(page.html or page.text)
            if contents.setdefault(page.url, content) != content and page.id is None:
                record = record._replace(entry=replace(page, url=None))
        yield record


def with_labels_added_up(records: Iterable[Page | Skip]) -> Iterator[Page | Skip]:
    """A page's first record stands for the others. All wait on disk until the last is read."""
    seen = _Seen()
    with closing(Spool[Page | Skip]()) as spool:
        for record in records:
            spool.append(seen.add(record) if isinstance(record, Page) else record)
        for record in spool:
            yield seen.completed(record) if isinstance(record, Page) else record


class _Seen:
    def __init__(self) -> None:
        self._origins: dict[Identity, str] = {}
        # For each id, its first record's address and content.
        self._holders: dict[Identity, tuple[Identity, Identity]] = {}
        # By a page's identity, and by its content: rows may each have an id of their own.
        self._labels: dict[Identity, Labels] = {}

    def _identity(self, page: Page) -> Identity:
        """Records that share no more than their id are not one page."""
        identity = identity_of(page)
        if page.id is None or (content := _content_key(page)) is None:
            return identity
        unnamed = identity_of(replace(page, id=None))
        first = self._holders.setdefault(identity, (unnamed, content))
        return identity if unnamed == first[0] or content == first[1] else (page.id, unnamed)

    def add(self, page: Page) -> Page | Skip:
        identity = self._identity(page)
        self._labels[identity] = _joined(self._labels.get(identity, page.labels), page.labels)
        if (content := _content_key(page)) is not None:
            categories = Labels(page.labels.category)
            self._labels[content] = _joined(self._labels.get(content, categories), categories)
        if identity in self._origins:
            message = f"The same page as {self._origins[identity]}, which gets its category too."
            return Skip(page.origin, "repeated", message, page.id)
        self._origins[identity] = page.origin
        return page

    def completed(self, page: Page) -> Page:
        labels, content = self._labels[self._identity(page)], _content_key(page)
        return replace(page, labels=_joined(labels, self._labels[content]) if content else labels)


def _content_key(page: Page) -> str | bytes | None:
    return identity_of(Page(page.html, page.text)) if page.has_content else None


def _joined(first: Labels, later: Labels) -> Labels:
    return first._replace(
        category=label_of((*categories_in(first.category), *categories_in(later.category))),
        site=first.site or later.site,
        split=first.split or later.split,
        correction=first.correction or later.correction,
    )
