"""Telling a reload from another source, where records are known by nothing but their ids.

Files that each count from 1 share their ids, and their names prove nothing. So a source is
recognised by its texts: at least half of the ids that it shares with an earlier one must have the
text that they had, or an edit of it. In doubt a record is a new page, which loses nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.runtime.patterns import compiled_late

# A UUID, a hash or a URL, which two sources do not share by chance.
_UNIQUE_ID = re.compile(r"(?=.*[a-f].*[a-f])[\da-f-]{16,}|https?://.+", re.I)
# Without digits, which may only repeat the id. In Thai, Chinese and the like, each character.
_WORD = compiled_late(r"[^\W\d\u0e00-\u19ff\u3000-\u9fff]+|[^\W\d]")
_PAIRS_COMPARED = 30


class PageIdentity(NamedTuple):
    """The fields by which a record is matched to a stored page, and those a reload keeps."""

    id: str
    url: str | None
    digest: str
    source: str | None
    source_id: str | None
    labels: Labels = Labels()
    corrected_at: str = ""
    # Release 1.0.0 stored the page at "/#/bread" with the URL "/".
    may_lack_route: bool = False

    @classmethod
    def of(cls, page: Page) -> Self:
        return cls(page.id or "", page.url, page.digest, page.source, page.source_id)

    @property
    def name(self) -> str:
        """Its id in its source."""
        return self.source_id or self.id


# By the places of records: the records themselves, or their stored pages.
ByPlace = dict[int, PageIdentity]
_Index = dict[str, dict[str | None, list[PageIdentity]]]


class Matcher:
    """Finds the stored page of each record that has one."""

    def __init__(
        self, stored: Iterable[PageIdentity], share_edited: Callable[[ByPlace], float]
    ) -> None:
        """`stored` has the pages with a record's id or text."""
        self.found: ByPlace = {}
        # For each source that is a reload, the stored one that it continues.
        self.earlier: dict[str | None, str] = {}
        self._share_edited = share_edited
        self._by_id = {page.id: page for page in stored}
        self._taken: set[str] = set()
        # By name or digest, then by source.
        self._by_name: _Index = defaultdict(lambda: defaultdict(list))
        self._by_text: _Index = defaultdict(lambda: defaultdict(list))
        for page in self._by_id.values():
            self._by_name[page.name][page.source].append(page)
            self._by_text[page.digest][page.source].append(page)

    def match(self, records: ByPlace) -> None:
        unchanged = {(page.name, page.digest): page for page in self._by_id.values()}
        sources: dict[str | None, ByPlace] = defaultdict(dict)
        for place, record in records.items():
            sources[record.source][place] = record
            page = self._by_id.get(record.id)
            if not (page and page.digest == record.digest):
                page = unchanged.get((record.name, record.digest))
            self._take({place: page} if page else {})
        for source, own in sources.items():
            sharing: dict[str | None, ByPlace] = defaultdict(dict)
            for place, record in own.items():
                for other in self._by_name[record.name]:
                    sharing[other][place] = record
            kept = Counter(self.found[place].source for place in own if place in self.found)
            for other in sorted(sharing, key=lambda each: (each != source, -kept[each])):
                self._compare(own, sharing[other], source, other)

    def _compare(
        self, own: ByPlace, sharing: ByPlace, source: str | None, other: str | None
    ) -> None:
        """`sharing` are those of a source's `own` records whose ids the `other` has too."""
        left = {place: record for place, record in own.items() if place not in self.found}
        names = Counter(record.name for record in own.values())
        moved = self._moved(left, other)
        changed = {
            place: page
            for place, record in sharing.items()
            if place in left and place not in moved
            if (page := self._namesake(record, other, is_alone=names[record.name] == 1))
        }
        # A text counts once, since many rows of any file may say "n/a".
        texts = {record.digest for record in sharing.values()}
        known = (self.found.get(place) or moved.get(place) for place in sharing)
        missing = len(texts) / 2 - len({it.digest for it in known if it and it.source == other})
        sample = dict(list(changed.items())[:: len(changed) // _PAIRS_COMPARED + 1])
        if not (
            missing <= 0
            or (source is not None and other == source)
            or (len(changed) >= missing and len(changed) * self._share_edited(sample) >= missing)
        ):
            self._take({at: it for at, it in changed.items() if _UNIQUE_ID.fullmatch(it.name)})
            return
        if other:
            self.earlier.setdefault(source, other)
        # Where rows have been numbered anew, an id does not say which page was edited.
        is_renumbered = any(place in sharing or page.name in names for place, page in moved.items())
        self._take(moved if is_renumbered else moved | changed)

    def _take(self, pages: ByPlace) -> None:
        self.found |= pages
        self._taken.update(page.id for page in pages.values())

    def _namesake(
        self, record: PageIdentity, source: str | None, is_alone: bool
    ) -> PageIdentity | None:
        """The one page of that source that the record can be a new version of."""
        pages, page = self._by_name[record.name][source], self._by_id.get(record.id)
        if is_alone and len(pages) == 1:
            page = pages[0]
        elif not (page and page.source == source == record.source):
            return None
        is_elsewhere = page.url and record.url and page.url != record.url
        return None if is_elsewhere or page.id in self._taken else page

    def _moved(self, records: ByPlace, source: str | None) -> ByPlace:
        """The records whose text that source had under another id."""
        free = {
            text: (page for page in self._by_text[text][source] if page.id not in self._taken)
            for text in {record.digest for record in records.values()}
            if source in self._by_text.get(text, ())
        }
        pages = (
            (at, next(free[it.digest], None)) for at, it in records.items() if it.digest in free
        )
        return {place: page for place, page in pages if page}


def share_of_edits(texts: Sequence[tuple[str, str]], others: Iterable[str]) -> float:
    """The share of the pairs of an old and a new text in which the new one is an edit.

    It must be twice as near to that as to any other old text, `others` included. Texts that follow
    a template are about equally near to all.
    """
    olds = [*(_phrases(old) for old, _ in texts), *map(_phrases, others)]

    def is_edit(place: int, old: str, new: str) -> bool:
        phrases, words = _phrases(new), old.split()
        distances = [len(phrases ^ each) / (len(phrases | each) or 1) for each in olds]
        is_continued = len(words) > 2 and new.split()[: len(words)] == words
        return is_continued or 2 * distances.pop(place) < min(distances, default=1)

    return sum(is_edit(place, *pair) for place, pair in enumerate(texts)) / len(texts)


def _phrases(text: str) -> set[str | tuple[str, str]]:
    words = _WORD.findall(text.lower())
    return {*words, *pairwise(words)}
