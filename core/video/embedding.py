"""Sentence embeddings, each computed once and kept on disk."""

import functools
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.errors import RegradeError, require_extra
from core.models import hub
from core.records import fingerprint

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]
"""Texts to rows of unit length, so that a dot product is a cosine."""

_model_lock = threading.Lock()


@functools.cache
def _load(name: str) -> Any:
    require_extra("local", "Searching by meaning", "sentence_transformers")
    from sentence_transformers import SentenceTransformer

    hub.quiet_transformers()
    try:
        return SentenceTransformer(str(hub.fetch(name)))
    except (OSError, ValueError) as error:
        raise RegradeError(
            f"The embedding model {name!r} cannot be loaded ({str(error).splitlines()[0]}). "
            "Check its name and the network, or give a folder that holds it."
        ) from error


def encode(name: str, texts: Sequence[str]) -> Vectors:
    with _model_lock:
        rows = _load(name).encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
    return np.asarray(rows, dtype=np.float32)


class Embedder:
    """An `Embed` that loads its model only for a text it has not seen. Safe across processes."""

    def __init__(self, cache_dir: Path, name: str = DEFAULT_EMBEDDER) -> None:
        self.name = name
        self._path = cache_dir / "embeddings.sqlite"

    def __call__(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.zeros((0, 0), dtype=np.float32)
        keys = {text: fingerprint(self.name, text) for text in texts}
        known = self._read(list(keys.values()))
        if missing := [text for text, key in keys.items() if key not in known]:
            rows = encode(self.name, missing)
            new = {keys[text]: row.tobytes() for text, row in zip(missing, rows, strict=True)}
            self._write(new)
            known |= new
        return np.stack([np.frombuffer(known[keys[text]], dtype=np.float32) for text in texts])

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return sqlite3.connect(self._path, timeout=30)

    # A cache that is damaged, full or read-only costs time, never a result.
    def _read(self, keys: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as database:
            for key in keys:
                found.update(database.execute("SELECT * FROM vectors WHERE key = ?", (key,)))
        return found

    def _write(self, vectors: dict[str, bytes]) -> None:
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, row BLOB)")
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())


def open_embedder(cache_dir: Path, name: str | None) -> Embedder | None:
    """The embedder that a user named. `none` turns searching by meaning off."""
    return None if name is None or name.lower() == "none" else Embedder(cache_dir, name)
