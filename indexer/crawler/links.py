"""The links of one crawl, beside what the engine already holds for them.

A directory dump has millions, so they are kept in a temporary SQLite database, which moves to
disk as it grows and leaves no file behind, even after a kill.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label, Labels, categories_in, label_of
from classificoogle.domain.page import Page, Skip, label_conflict
from classificoogle.domain.relabelling import Relabeller
from classificoogle.domain.urls import MAX_URL_LENGTH, normalise_url
from classificoogle.engine.corpus.crawl_log import STORED, LinkOutcome
from classificoogle.fetching.failures import PASSING_STATUSES, UNSETTLED
from classificoogle.reading.cleaning import check_label
from classificoogle.reading.decoding.encoding import encode

_BETWEEN_CATEGORIES = "\x1f"  # No name holds it.
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE links (
        position INTEGER PRIMARY KEY, url UNIQUE, typed, id UNIQUE, origin,
        category, site, split, score
    );
    CREATE TABLE outcomes (url PRIMARY KEY, category, outcome, status, page_id);
    CREATE TABLE pages (id PRIMARY KEY, category, site, split, score);
"""
_WITH_PAGES = (
    "links LEFT JOIN outcomes USING (url)"
    " LEFT JOIN pages ON pages.id = coalesce(page_id, links.id, url)"
)


class OutcomeCount(NamedTuple):
    outcome: str
    links: int
    first_url: str


class Links:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        # Links that are known by their URL, since another link has their id.
        self.ids_taken = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.OperationalError):
            raise ClassificoogleError(
                "cannot_write",
                f"Cannot keep the list of links in a temporary file: {error}. "
                "Set TMPDIR to a folder with more room.",
            ) from error

    def read(self, source: Iterable[Page | Skip]) -> Iterator[Skip]:
        """Add the links of a source, and yield a report for each record that adds none."""
        for entry in source:
            if skip := entry if isinstance(entry, Skip) else self._add(entry):
                yield skip

    def _add(self, page: Page) -> Skip | None:
        """Of a link that is given twice, the first label wins."""
        try:
            link = _link_of(page)
        except ClassificoogleError as error:
            return Skip(page.origin, error.code, error.message)
        insert = "INSERT OR IGNORE INTO links VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
        row = (link.url, _storable(page.url) or "", link.id, link.origin, *_row(link.labels))
        if self._db.execute(insert, row).rowcount:
            return None
        find = "SELECT position FROM links WHERE url = ?"
        if (found := self._db.execute(find, (link.url,)).fetchone()) is None:
            self.ids_taken += 1
            return self._add(replace(page, id=None))
        (position,) = found
        first = self.get(position)
        if first.labels.given is None and link.labels.given is not None:
            update = "UPDATE links SET category = ?, score = ?, origin = ? WHERE position = ?"
            label = _packed(link.labels.category), link.labels.score
            self._db.execute(update, (*label, link.origin, position))
        elif conflict := label_conflict(first.origin, first.labels.given, link):
            return conflict
        return Skip(link.origin, "repeated", f"The same link as {first.origin}.")

    def get(self, position: int) -> Page:
        row = self._db.execute("SELECT * FROM links WHERE position = ?", (position,)).fetchone()
        return Page(url=row[1], id=row[3], origin=row[4], labels=_labels(*row[5:]))

    def first_labelled(self) -> list[Page]:
        """The first link with a category or a score, if any has one."""
        query = "SELECT position FROM links WHERE coalesce(category, score) NOT NULL LIMIT 1"
        return [self.get(position) for (position,) in self._db.execute(query).fetchall()]

    def origin_of(self, url: str) -> str | None:
        """None for a link that is not in this list."""
        row = self._db.execute("SELECT origin FROM links WHERE url = ?", (url,)).fetchone()
        return row[0] if row else None

    def rename(self, relabeller: Relabeller) -> int:
        """After `note`. Give the links the corpus's names, and return how many that changes."""
        rows = f"SELECT position, links.category, pages.category FROM {_WITH_PAGES}"
        for _, packed, stored in self._db.execute(rows):
            relabeller.note("", _unpacked(packed), _unpacked(stored))
        changes = [
            (new, position)
            for position, packed, stored in self._db.execute(rows)
            if (new := _packed(relabeller.label("", _unpacked(packed), _unpacked(stored))))
            != packed
        ]
        self._db.executemany("UPDATE links SET category = ? WHERE position = ?", changes)
        return len(changes)

    def keep_sites(self) -> None:
        """After `note`. A link that names no site leaves that of the page which it will replace."""
        self._db.execute(
            "UPDATE links SET site = (SELECT site FROM pages WHERE id = coalesce(links.id, url))"
            " WHERE site IS NULL AND url NOT IN (SELECT url FROM outcomes WHERE page_id NOT NULL)"
        )

    def count(self) -> int:
        count: int = self._db.execute("SELECT count(*) FROM links").fetchone()[0]
        return count

    def note(self, outcomes: Iterable[LinkOutcome], pages: Iterable[Page]) -> None:
        """Take in what the engine holds now."""
        self._db.executemany(
            "REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?)",
            ((it.url, _packed(it.category), it.outcome, it.status, it.page_id) for it in outcomes),
        )
        rows = ((page.id, *_row(page.labels)) for page in pages)
        self._db.executemany("REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", rows)

    def has_ids(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM links WHERE id IS NOT NULL").fetchone())

    def give_up_taken_ids(self, pages: Iterable[Page]) -> None:
        """After `note`. A link must not replace a stored page that it never led to."""
        update = (
            "UPDATE links SET id = NULL WHERE id = ? AND url IS NOT ? AND NOT EXISTS"
            " (SELECT 1 FROM outcomes WHERE outcomes.url = links.url AND page_id = links.id)"
        )
        rows = ((page.id, page.url) for page in pages)
        self.ids_taken += max(self._db.executemany(update, rows).rowcount, 0)

    def unfinished(self, retry: bool, render: bool = False) -> Iterator[tuple[int, str]]:
        """The position and text of each link to fetch: the new ones, then those to try again."""
        yield from self._db.execute(
            "SELECT position, typed FROM links WHERE url NOT IN (SELECT url FROM outcomes)"
            " ORDER BY position"
        )
        tried = self._db.execute(
            "SELECT position, typed, outcome, status,"
            " page_id IS NOT NULL AND pages.id IS NOT coalesce(links.id, page_id)"
            " FROM links JOIN outcomes USING (url) LEFT JOIN pages ON pages.id = page_id"
            " ORDER BY position"
        )
        for position, typed, outcome, status, page_is_gone in tried:
            unsettled = outcome in UNSETTLED or status in PASSING_STATUSES
            is_wanted = (retry and outcome != STORED) or (render and outcome == "loading_shell")
            if page_is_gone or unsettled or is_wanted:
                yield position, typed

    def by_page(self) -> Iterator[tuple[str, Labels, list[Page]]]:
        """Each stored page's id and labels, with the links that led to it in the list's order."""
        rows = self._db.execute(
            "SELECT pages.*, position FROM links JOIN outcomes USING (url)"
            " JOIN pages ON pages.id = page_id ORDER BY pages.id, position"
        )
        for page, group in groupby(rows, key=lambda row: row[:5]):
            yield page[0], _labels(*page[1:]), [self.get(row[5]) for row in group]

    def relabelled(self) -> Iterator[tuple[str, Label | None]]:
        """The URL and category of each link whose outcome was recorded under another category."""
        rows = self._db.execute(
            "SELECT url, links.category FROM links JOIN outcomes USING (url)"
            " WHERE links.category IS NOT NULL AND links.category IS NOT outcomes.category"
        )
        return ((url, _unpacked(category)) for url, category in rows)

    def outcome_counts(self) -> list[OutcomeCount]:
        """The links by outcome, the most frequent first."""
        # Beside min(), SQLite takes a bare column from the row that holds the minimum.
        rows = self._db.execute(
            "SELECT outcome, count(*), url, min(position) FROM links JOIN outcomes USING (url)"
            " GROUP BY outcome ORDER BY 2 DESC, 1"
        )
        return [OutcomeCount(*row[:3]) for row in rows]


def _link_of(page: Page) -> Page:
    """The link with its URL normalised, if it can be."""
    typed = _storable(page.url) or ""
    try:
        url = normalise_url(typed)
    except ClassificoogleError:
        url = typed.strip()[:MAX_URL_LENGTH]  # It gets its `bad_url` like any other outcome.
    category = label_of(_storable(name) or "" for name in categories_in(page.labels.category))
    site, split = _storable(page.labels.site), page.labels.split
    labels = Labels(category and check_label(category), site, split, score=page.labels.score)
    return Page(url=url, id=_storable(page.id), origin=_storable(page.origin) or "", labels=labels)


def _row(labels: Labels) -> tuple[str | float | None, ...]:
    return _packed(labels.category), labels.site, labels.split, labels.score


def _labels(
    category: str | None, site: str | None, split: str | None, score: float | None
) -> Labels:
    return Labels(_unpacked(category), site, split, score=score)


def _packed(label: Label | None) -> str | None:
    return _BETWEEN_CATEGORIES.join(categories_in(label)) or None


def _unpacked(packed: str | None) -> Label | None:
    return label_of((packed or "").split(_BETWEEN_CATEGORIES))


def _storable(text: str | None) -> str | None:
    return encode(text).decode() if text and text.strip() else None
