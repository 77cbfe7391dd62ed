"""Where the records of a list wait for their pages, and where finished links outlive a kill.

Format 1 is an SQLite database with `APPLICATION_ID` and a `user_version` of 1. `judge` holds the
signature of the model and options, and `answers` the JSON for each finished link. Records are not
kept between runs, so the list may be edited or sorted in between.
"""

import pickle
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.failures import PASSING_STATUSES, UNSETTLED
from classificoogle.indexer.sources.records import Record
from classificoogle.runtime.files import on_disk

APPLICATION_ID = 0x436C4A6E
FORMAT = 1

_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    BEGIN;
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE IF NOT EXISTS judge (signature TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS answers (link TEXT PRIMARY KEY, code TEXT, answer BLOB NOT NULL);
    COMMIT;
    PRAGMA temp.journal_mode = OFF;
    CREATE TEMP TABLE records (place INTEGER PRIMARY KEY, record BLOB, link TEXT, answer BLOB);
"""
_LINKS_AT_ONCE = 500
# An HTTP error is recorded by its status, and was not by earlier releases.
_RETRIED_CODES = (
    *UNSETTLED,
    "http_error",
    *(f"http_{status}" for status in PASSING_STATUSES.union(range(500, 600))),
)


class Journal:
    """Opens with the first record. Without a `path`, nothing outlives the process.

    When its `with` block ends without an error, the work is done and the file is removed, unless
    it `stays`, or `stays_for_retries` and has a link to try again.
    """

    def __init__(self, path: Path | None, signature: str, stays_for_retries: bool = False) -> None:
        self.path = path and on_disk(path)
        self._stays_for_retries = stays_for_retries
        self.stays = False
        self.links_to_retry = 0
        self._signature = signature
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._added = 0
        self._taken = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._database:
            self._database.close()
            stays = self.stays or (self._stays_for_retries and self.links_to_retry)
            if self.path and error is None and not stays:
                self.path.unlink(missing_ok=True)
        if isinstance(error, sqlite3.Error):
            raise self._unusable(error) from error

    @property
    def is_open(self) -> bool:
        return self._database is not None

    def add(self, record: Record, link: str | None = None) -> int:
        """Let a record wait for its link's answer, or for `answer_page`. Returns its place."""
        self._added += 1
        # Pickled for its dates and numbers, into a table that only this process can reach.
        self._run(
            "INSERT INTO records VALUES (?, ?, ?, NULL)",
            self._added,
            pickle.dumps(record),
            link and _one_spelling(link),
        )
        return self._added

    def answer_page(self, place: int, answer: dict[str, Any]) -> None:
        self._run("UPDATE records SET answer = ? WHERE place = ?", orjson.dumps(answer), place)

    def answer_link(self, link: str, answer: dict[str, Any], status: int | None = None) -> None:
        code = answer.get("error", {}).get("code")
        code = f"http_{status}" if code == "http_error" and status else code
        self.links_to_retry += code in _RETRIED_CODES
        self._run("INSERT INTO answers VALUES (?, ?, ?)", link, code, orjson.dumps(answer))

    def forget_failures(self) -> int:
        """Have the next run fetch each link that failed, for whatever reason. Returns how many."""
        self._run("DELETE FROM answers WHERE code NOT NULL")
        return int(self._run("SELECT changes()")[0][0])

    def has_answer(self, link: str) -> bool:
        return bool(self._run("SELECT 1 FROM answers WHERE link = ?", link))

    def answered_links(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Also those of earlier runs, one at a time."""
        query, link = "SELECT link, answer FROM answers WHERE link > ? ORDER BY link LIMIT 1", ""
        while rows := self._run(query, link):
            [(link, answer)] = rows
            yield link, orjson.loads(answer)

    def count_links(self) -> tuple[int, int]:
        """How many different links have their answer, and how many there are."""
        [(done, total)] = self._run(
            "SELECT count(DISTINCT answers.link), count(DISTINCT records.link) "
            "FROM records LEFT JOIN answers ON answers.link = records.link"
        )
        return done, total

    def open_links(self) -> Iterator[str]:
        """Each link without an answer, once."""
        self._run(
            "CREATE TEMP TABLE open_links AS SELECT link FROM records "
            "WHERE link NOT NULL AND link NOT IN (SELECT link FROM answers) "
            "GROUP BY link ORDER BY min(place)"
        )
        query = "SELECT link FROM open_links WHERE rowid > ? ORDER BY rowid LIMIT ?"
        given = 0
        while rows := self._run(query, given, _LINKS_AT_ONCE):
            given += len(rows)
            yield from (link for (link,) in rows)

    def take_ready(
        self, otherwise: dict[str, Any] | None = None
    ) -> Iterator[tuple[Record, dict[str, Any]]]:
        """The next records in order, up to the first that still waits and has no `otherwise`."""
        query = (
            "SELECT record, coalesce(records.answer, answers.answer, ?) "
            "FROM records LEFT JOIN answers USING (link) WHERE place = ?"
        )
        spare = otherwise and orjson.dumps(otherwise)
        while (rows := self._run(query, spare, self._taken + 1)) and rows[0][1]:
            self._taken += 1
            yield pickle.loads(rows[0][0]), orjson.loads(rows[0][1])

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            self._database = self._database or self._open()
            return self._database.execute(statement, values).fetchall()

    def _open(self) -> sqlite3.Connection:
        database = sqlite3.connect(
            self.path or "", timeout=0, isolation_level=None, check_same_thread=False
        )
        try:
            # The lock is held to the end, which keeps a second run away from the same output.
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._check_format(database)
            database.executescript(_SCHEMA)
            if database.execute("SELECT signature FROM judge").fetchall() != [(self._signature,)]:
                database.executescript("DELETE FROM answers; DELETE FROM judge")
                database.execute("INSERT INTO judge VALUES (?)", [self._signature])
            # This run may have a browser for the shells.
            retried = (*_RETRIED_CODES, "loading_shell")
            database.execute(f"DELETE FROM answers WHERE code IN {retried}")
        except BaseException:
            database.close()
            raise
        return database

    def _check_format(self, database: sqlite3.Connection) -> None:
        [(application,)] = database.execute("PRAGMA application_id")
        [(version,)] = database.execute("PRAGMA user_version")
        [(tables,)] = database.execute("SELECT count(*) FROM sqlite_master")
        if tables and application != APPLICATION_ID:
            raise self._unusable("it is another program's database")
        if version > FORMAT:
            raise ClassificoogleError(
                "unsupported_format",
                f"{self.path} uses journal format {version}, which this release does not know. "
                "Upgrade Classificoogle, or delete it to start again.",
            )

    def _unusable(self, reason: object) -> ClassificoogleError:
        code = getattr(reason, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            return ClassificoogleError(
                "output_in_use", f"Another run is using {self.path}. Wait, or name another output."
            )
        if code in (None, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            return ClassificoogleError(
                "bad_journal", f"Cannot resume from {self.path}: {reason}. Move or delete it."
            )
        return ClassificoogleError(
            "cannot_write",
            f"Cannot write {self.path or 'a temporary file'}: {reason}. Make room and run again.",
        )


def _one_spelling(link: str) -> str:
    """The link as it is requested. Not `normalise_url`, which respells escapes in signed URLs."""
    from classificoogle.domain.urls import has_scheme
    from classificoogle.fetching.locations import first_urls

    try:
        # A bare domain stays bare: it is tried in more ways than one with a scheme.
        return str(first_urls(link)[0]) if has_scheme(link) else link
    except ClassificoogleError:
        return link
