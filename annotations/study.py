"""A workspace's labels and scores, held in memory and kept current at little cost."""

from collections.abc import Sequence
from typing import Any

from annotations.board import Board
from annotations.verdicts import LabelBook
from annotations.workspace import Workspace
from core.records import Label, Run

AMENDED_KEYS = "amended_keys"
"""The topic of notes that give an item new keys without a verdict, as a redrawn box does. With no
keys in it, the item can't be scored and leaves."""

SETTINGS = "settings"
"""The topic of notes that hold the review's settings."""

_BOARD_ROWS_KEPT = 1_200_000


class Study:
    """Hold `lock` while reading `book` or a board, if other threads may add labels."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.lock = workspace.lock
        self.book = LabelBook()
        self.amended_keys: dict[str, tuple[str, ...]] = {}
        self.settings: dict[str, Any] = {}
        self.has_items = False
        self.runs: dict[str, Run] = {}
        self._boards: dict[str, tuple[Board, int]] = {}
        self._seen: dict[str, int] = {}
        self.refresh()

    def refresh(self) -> None:
        """Take in whatever any process has written since the last call."""
        with self.lock:
            self.workspace.refresh()
            if (since := self._news("label")) is not None:
                rows = self.workspace.query(
                    "SELECT body FROM label_records WHERE batch > ? ORDER BY tick", since
                )
                self.book.add(Label.model_validate_json(body) for (body,) in rows)
            if self._news("note") is not None:
                self._amend()
                self.settings = self.workspace.notes(SETTINGS)
            if self._news("item") is not None:
                self.has_items = bool(self.workspace.query("SELECT 1 FROM item_records LIMIT 1"))
            if self._news("run") is not None:
                self.runs = {run.name: run for run in self.workspace.runs()}
            if (since := self._news("attempt")) is not None and self._boards:
                changed = "SELECT DISTINCT run FROM attempt_records WHERE batch > ?"
                for (name,) in self.workspace.query(changed, since):
                    self._boards.pop(name, None)

    def add_labels(self, labels: Sequence[Label]) -> None:
        """Store labels durably, all or none. One whose UUID is here already is passed over."""
        with self.lock:
            new = [label for label in labels if label.uuid not in self.book.by_uuid]
            if len(new) > 1:
                self.workspace.write_whole(new)
            elif new:
                self.workspace.write(new)
            self.refresh()

    def board(self, name: str) -> Board:
        """A run's attempts with the current verdicts applied."""
        with self.lock:
            run = self.runs.get(name) or self.workspace.run(name)
            board, applied = self._boards.pop(name, (None, 0))
            if board is None or board.run.generation != run.generation:
                board, applied = Board(self.workspace, run), 0
                while sum(len(kept) for kept, _ in self._boards.values()) > _BOARD_ROWS_KEPT:
                    del self._boards[next(iter(self._boards))]
            board.run = run
            board.apply(set(self.book.changes[applied:]), self.book, self.amended_keys)
            self._boards[name] = board, len(self.book.changes)
            return board

    def boards(self, name: str) -> list[Board]:
        """The board of the run called `name`, or those of the experiment's arms."""
        names = [name] if name in self.runs else [n for n in self.runs if n.startswith(f"{name}/")]
        return [self.board(n) for n in names or [run.name for run in self.workspace.arms(name)]]

    def keys_in_force(self, item: str) -> tuple[str, ...]:
        """The keys that have replaced an item's own, if any."""
        verdict = self.book.item_verdicts.get(item)
        return verdict.keys if verdict and verdict.keys else self.amended_keys.get(item, ())

    def _news(self, kind: str) -> int | None:
        """If records of a kind have arrived since the last look, the batch they came after."""
        latest, seen = self.workspace.database.versions.get(kind, 0), self._seen.get(kind, -1)
        self._seen[kind] = latest
        return seen if latest != seen else None

    def _amend(self) -> None:
        notes = {item: tuple(keys) for item, keys in self.workspace.notes(AMENDED_KEYS).items()}
        self.book.changes.extend(i for i in notes if notes[i] != self.amended_keys.get(i))
        self.amended_keys = notes
