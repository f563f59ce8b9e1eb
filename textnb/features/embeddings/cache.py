"""Vectors that were costly to compute, kept on disk under digests of their texts. No text is stored."""

from __future__ import annotations

import logging
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from textnb.errors import require

MOST_BYTES = 1 << 30
KEYS_AT_ONCE = 500  # SQLite limits the parameters of one statement


def cache_path() -> Path | None:
    """TEXTNB_CACHE names the folder, or is "off"."""
    chosen = os.environ.get("TEXTNB_CACHE")
    if chosen == "off":
        return None
    return Path(chosen or require("platformdirs", extra="embed").user_cache_dir("textnb")) / "vectors.sqlite"


class VectorCache:
    """Any number of processes may share it. If it fails, the work goes on without it."""

    def __init__(self, enabled: bool = True, most_bytes: int = MOST_BYTES) -> None:
        self._path = cache_path() if enabled else None
        self._most_bytes = most_bytes
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> VectorCache:
        if self._path is not None:
            with self._closing_on_error():
                # Vectors give away much of their texts. SQLite's journal takes the same permissions.
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._path.touch(mode=0o600)
                self._database = sqlite3.connect(self._path, timeout=30, isolation_level="IMMEDIATE")
                self._database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
        return self

    def __exit__(self, *_: object) -> None:
        if self._database is not None:
            self._database.close()
        self._database = None

    def get(self, keys: Sequence[bytes]) -> dict[bytes, np.ndarray]:
        found = {}
        if self._database is not None:
            with self._closing_on_error():
                for start in range(0, len(keys), KEYS_AT_ONCE):
                    some = keys[start : start + KEYS_AT_ONCE]
                    query = f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(some))})"
                    for key, vector in self._database.execute(query, some):
                        found[key] = np.frombuffer(vector, dtype="<f4")
        return found

    def put(self, vectors: Mapping[bytes, np.ndarray]) -> None:
        """Store the vectors, and drop the oldest tenth while the cache is over its size."""
        if (database := self._database) is not None:
            with self._closing_on_error(), database:
                rows = ((key, vector.astype("<f4").tobytes()) for key, vector in vectors.items())
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                while database.execute(_BYTES_USED).fetchone()[0] > self._most_bytes:
                    if not database.execute(_DROP_OLDEST).rowcount:
                        break

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            message = "Not using the embedding cache %s (%s); delete it, or set TEXTNB_CACHE to another folder."
            logging.getLogger("textnb").warning(message, self._path, error)
            self.__exit__()


_BYTES_USED = (
    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
_DROP_OLDEST = "DELETE FROM vectors WHERE rowid <= (SELECT min(rowid) + (max(rowid) - min(rowid)) / 10 FROM vectors)"
