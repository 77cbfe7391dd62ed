"""Embedding many texts on all cores, and keeping the embeddings in the user's cache."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import numpy as np
from numpy.typing import NDArray

from classificoogle.methods.encoders.encoder import Encoder
from classificoogle.runtime import settings
from classificoogle.runtime.cores import core_count

Embedding = NDArray[np.float32]

_SECONDS_TO_WAIT = 5
_DROPPED_AT_ONCE = 64
_TABLE = "CREATE TABLE IF NOT EXISTS embeddings (key BLOB UNIQUE, vector BLOB, checksum INTEGER)"
_BYTES_IN_USE = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DROP_OLDEST = """
    DELETE FROM embeddings WHERE rowid IN (SELECT rowid FROM embeddings ORDER BY rowid LIMIT ?)
"""


class EmbeddingCache:
    """An encoder's embeddings, by a hash of it and the text. A failing cache only costs time."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.fingerprint = encoder.fingerprint()
        self._path = settings.cache() / "embeddings.sqlite"
        self._most_bytes = settings.number("EMBEDDINGS_MB", 1024) << 20
        self._is_usable = self._most_bytes > 0

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """The embedding of each text. New ones are cached at the end of the call."""
        keys = [hashlib.sha256(self.fingerprint + text.encode()).digest() for text in texts]
        known = self._read(keys)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            # A run for each text: in a padded batch, the texts would share their 8-bit scales.
            with ThreadPoolExecutor(core_count()) as pool:
                made = dict(zip(new, pool.map(self._encoder.embed, new.values()), strict=True))
            self._write(made)
            known |= made
        return [known[key] for key in keys]

    def _read(self, keys: list[bytes]) -> dict[bytes, Embedding]:
        found = {}
        if self._is_usable:
            with self._surviving(), self._transaction() as database:
                for key in keys:
                    query = "SELECT vector, checksum FROM embeddings WHERE key = ?"
                    for vector, checksum in database.execute(query, [key]):
                        if isinstance(vector, bytes) and zlib.crc32(key + vector) == checksum:
                            found[key] = np.frombuffer(vector, np.float32)
        return found

    def _write(self, made: dict[bytes, Embedding]) -> None:
        if not self._is_usable:
            return
        vectors = {key: embedding.tobytes() for key, embedding in made.items()}
        rows = [(key, vector, zlib.crc32(key + vector)) for key, vector in vectors.items()]
        with self._surviving(), self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)", rows)
            while database.execute(_BYTES_IN_USE).fetchone()[0] > self._most_bytes:
                if not database.execute(_DROP_OLDEST, [_DROPPED_AT_ONCE]).rowcount:
                    break

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch(0o600)  # An embedding tells something of its text.
        with closing(sqlite3.connect(self._path, _SECONDS_TO_WAIT)) as database, database:
            # The journal undoes a killed write. What a power cut leaves is treated as damage.
            database.execute("PRAGMA synchronous = OFF")
            database.execute(_TABLE)
            yield database

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError):  # It is read-only, full or locked.
            self._is_usable = False
        except sqlite3.DatabaseError:  # It is damaged, so it starts again.
            with suppress(OSError):
                self._path.unlink()
