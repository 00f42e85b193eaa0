"""One run's attempts as columns, with their outcomes before and after the verdicts."""

import copy
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from annotations.store.lookups import LINKED_ATTEMPTS
from annotations.store.workspace import Workspace
from annotations.study.corrections import Corrected, corrected
from annotations.study.shared_sample import SharedSample
from annotations.study.verdicts import LabelBook, keys_under, sure
from core.causes import BUILT_IN
from core.records import ATTEMPTED, Outcome, Run
from core.scoring.rekeying import Marked

STATES: tuple[str, ...] = (*get_args(Outcome), "dropped")
"""What `Board.raw` and `Board.corrected` index. Only `corrected` can hold `dropped`."""
CORRECT, WRONG, ABSTAINED, INVALID, FAILED, UNSUPPORTED, UNSCORED, DROPPED = range(len(STATES))
UNREVIEWED = 0
"""In `Board.cause`."""
UTILITY = np.array([3, -1, 1, -1, -1, 0, 0, 0])
"""By state."""

_COLUMNS = f"""
SELECT a.uid, a.item, i.id, i.kind, a.repeat, coalesce(a.answer, '') AS answer,
    array_to_string(a.keys, chr(31)) AS keys, a.flagged, coalesce(i."group", '') AS "group",
    coalesce(i.cluster, a.question) AS cluster, list_position(?, a.outcome) - 1 AS raw,
    ('0x' || a.uid[1:16])::UBIGINT AS lot, ('0x' || a.question[1:16])::UBIGINT AS item_lot,
    a.latency, a.prompt_tokens, a.completion_tokens, a.cost,
    coalesce(a.credit, 'nan') AS credit, coalesce(a.scorer, '') AS scorer,
    coalesce(i.select_all, false) AS select_all
FROM {LINKED_ATTEMPTS} a JOIN item_records i ON i.uid = a.item WHERE a.run = ? ORDER BY a.tick"""

_JUDGED = (
    *("corrected", "corrected_credit", "undecided", "overturned"),
    *("cause", "opinions", "disputed", "seen"),
)
"""The columns that labels change."""


def attempted(states: NDArray[Any]) -> NDArray[np.bool_]:
    """Which of `states` are in an accuracy's denominator."""
    return states < len(ATTEMPTED)


class Board:
    """Row `n` of every array is the same attempt. A board never changes: `judged` gives another."""

    def __init__(self, workspace: Workspace, run: Run) -> None:
        self.run = run
        columns = workspace.columns(_COLUMNS, list(STATES), run.name)
        self.uid: NDArray[np.object_] = columns["uid"]
        self.item: NDArray[np.object_] = columns["item"]
        self.id: NDArray[np.object_] = columns["id"]
        self.repeat: NDArray[np.int32] = columns["repeat"]
        self.cluster: NDArray[np.object_] = columns["cluster"]
        """The item's cluster, or its uid if it has none."""
        self.flagged: NDArray[np.bool_] = columns["flagged"]
        self.lot: NDArray[np.uint64] = columns["lot"]
        """A fixed, uniformly random number for each attempt."""
        self.item_lot: NDArray[np.uint64] = columns["item_lot"]
        """The same for each question, in every run; linked items share theirs."""
        self.shared = SharedSample()
        self.latency: NDArray[np.float64] = columns["latency"]
        self.cost: NDArray[np.float64] = columns["cost"]
        self.tokens: NDArray[np.int64] = columns["prompt_tokens"] + columns["completion_tokens"]
        codes, names = pd.factorize(columns["group"], sort=True)
        self.groups: list[str] = list(names)
        self.group: NDArray[np.intp] = codes
        """Indexes `groups`; an item without one is in the group ''."""
        self.answer: NDArray[np.object_] = columns["answer"]
        """The raw answer, '' for none."""
        self.yes_no: NDArray[np.bool_] = columns["kind"] == "yes_no"
        self.closed = bool((self.yes_no | (columns["kind"] == "choice")).all())
        """Whether every question offers its answers."""
        self.said = (self.answer == "yes").astype(np.int8) - (self.answer == "no")
        """1 for yes, -1 for no, else 0."""
        self.raw: NDArray[np.int8] = columns["raw"].astype(np.int8)
        self.corrected = self.raw.copy()
        self.scorer: NDArray[np.object_] = columns["scorer"]
        self.credit: NDArray[np.float64] = columns["credit"]
        """NaN where the attempt is not graded."""
        self.corrected_credit = self.credit.copy()
        self.undecided = np.zeros(len(self.raw), np.bool_)
        """Its scorer cannot judge it under the corrected keys, and nobody has since."""
        self.overturned = np.zeros(len(self.raw), np.bool_)
        """A reviewer found its scorer wrong about whether it is correct."""
        self.cause = np.zeros(len(self.raw), np.int16)
        """Indexes `verdicts`."""
        self.verdicts: tuple[str, ...] = ("unreviewed", *BUILT_IN, "disputed")
        """Grows by each other cause that a row is given."""
        self.derived: dict[object, Any] = {}
        """For what is worked out from the raw columns alone. `judged` hands it on."""
        self.opinions = np.zeros(len(self.raw), np.int16)
        """How many people have labelled it, `unsure` apart."""
        self.disputed = np.zeros(len(self.raw), np.bool_)
        """Reviewers are split on the attempt's cause or on its item."""
        self.seen = np.zeros(len(self.raw), np.bool_)
        """Its question has been reviewed, here or in another run."""
        self.begun = False
        """Some run's answer to one of its questions has been labelled."""
        self._kind, self._keys = columns["kind"], columns["keys"]
        self._select_all = columns["select_all"]
        self.rows: dict[str, list[int]] = defaultdict(list)
        """The rows of each item uid."""
        for row, item in enumerate(self.item):
            self.rows[item].append(row)
        self.rows = dict(self.rows)

    def __len__(self) -> int:
        return len(self.raw)

    def source_keys(self, row: int) -> tuple[str, ...]:
        return tuple(self._keys[row].split("\x1f")) if self._keys[row] else ()

    @property
    def reviewed(self) -> NDArray[np.bool_]:
        """Labelled by a person, or settled by its item's being dropped."""
        return np.asarray((self.cause != UNREVIEWED) | (self.corrected == DROPPED))

    def verdict(self, row: int) -> str:
        """A row's cause, `unreviewed` or `disputed`."""
        return self.verdicts[int(self.cause[row])]

    def has_cause(self, *names: str) -> NDArray[np.bool_]:
        return np.array([name in names for name in self.verdicts])[self.cause]

    def judged(
        self,
        run: Run,
        items: Iterable[str],
        book: LabelBook,
        amended: Mapping[str, tuple[str, ...]],
    ) -> "Board":
        """This board with the rows of `items` level with the verdicts and with amended keys."""
        own = {item for item in items if item in self.rows}
        if not own and run == self.run:
            return self
        board = copy.copy(self)
        board.run = run
        for column in _JUDGED:
            setattr(board, column, getattr(self, column).copy())
        for item in own:
            labels = book.on_item(item)
            board.begun = board.begun or any(label.run for label in labels)
            for row in self.rows[item]:
                board._judge(row, item, book, amended.get(item))
                board.seen[row] = bool(labels) or board.corrected[row] == DROPPED
        return board

    def in_sample(self, shared: SharedSample) -> "Board":
        if shared is self.shared:
            return self
        board = copy.copy(self)
        board.shared = shared
        return board

    def _judge(self, row: int, item: str, book: LabelBook, amended: tuple[str, ...] | None) -> None:
        on_item, on_attempt = book.item_verdicts.get(item), book.cause_verdicts.get(self.uid[row])
        cause = on_attempt.cause if on_attempt else "unreviewed"
        if cause not in self.verdicts:
            self.verdicts += (cause,)
        self.cause[row] = self.verdicts.index(cause)
        self.opinions[row] = book.opinions.get(self.uid[row], 0)
        self.disputed[row] = "disputed" in (on_item and on_item.action, cause)
        keys, state = keys_under(on_item, amended), int(self.raw[row])
        credit = None if math.isnan(self.credit[row]) else float(self.credit[row])
        found = Corrected(STATES[state], credit)
        ruled = on_attempt and on_attempt.is_ruling
        if state < UNSUPPORTED and keys == ():
            found = Corrected("dropped", None)
        elif state != UNSUPPORTED and (keys or ruled):
            found = corrected(self.marked(row), found, keys or self.source_keys(row), on_attempt)
        self.corrected[row] = STATES.index(found.outcome)
        if found.credit is not None:
            self.corrected_credit[row] = found.credit
        elif credit is None or found.outcome == "dropped":
            self.corrected_credit[row] = math.nan
        else:
            self.corrected_credit[row] = found.outcome == "correct"
        self.overturned[row] = found.overturned
        self.undecided[row] = found.undecided and all(
            set(label.shown_keys) != set(keys or ()) or label.keys
            for label in sure(book.labels(self.uid[row]))
        )

    def marked(self, row: int) -> Marked:
        return Marked(
            self.answer[row],
            STATES[self.raw[row]],
            self.source_keys(row),
            self.scorer[row],
            self._kind[row],
            self._select_all[row],
        )
