"""A private copy of the demo for each anonymous visitor to a Space."""

import shutil
import tempfile
import threading
from pathlib import Path

from annotations.study.demo import open_demo
from annotations.study.study import Study
from core.errors import RegradeError
from core.records import fingerprint

MOST_OPEN = 24
MOST_KEPT = 300


class Sandboxes:
    """Only the latest visitors' sandboxes stay in memory, and somewhat more on disk."""

    def __init__(self) -> None:
        self._root: tempfile.TemporaryDirectory[str] | None = None
        self._open: dict[str, Study] = {}
        self._kept: dict[str, Path] = {}
        self._lock = threading.Lock()

    def of(self, visitor: str) -> Study:
        """The sandbox that belongs to a visitor's random token."""
        if not visitor:
            raise RegradeError(
                "Your copy of the demo needs a cookie. Allow cookies, or open this Space in a "
                "tab of its own."
            )
        with self._lock:
            self._root = self._root or tempfile.TemporaryDirectory(prefix="regrade-sandboxes-")
            folder = self._kept.pop(visitor, Path(self._root.name) / fingerprint(visitor))
            self._kept[visitor] = folder
            study = self._open.pop(visitor) if visitor in self._open else open_demo(folder)
            self._open[visitor] = study
            if len(self._open) > MOST_OPEN:
                # A request may still be using it; it closes when the last one lets go.
                del self._open[next(iter(self._open))]
            if len(self._kept) > MOST_KEPT:
                shutil.rmtree(self._kept.pop(next(iter(self._kept))), ignore_errors=True)
            return study
