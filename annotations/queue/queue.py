"""Which case a reviewer should see next."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotations.queue.questions import Questions, QuestionStratum, reviewed_by_run, sample_of
from annotations.queue.strata import STRATA, Stratum, own_strata
from annotations.store.workspace import Workspace
from annotations.study.board import CORRECT, DROPPED, UNREVIEWED, UNSCORED, WRONG, Board, attempted
from annotations.study.shared_sample import shuffle_keys
from annotations.study.snapshot import Snapshot
from annotations.study.study import SETTINGS
from annotations.study.verdicts import sure
from core.causes import NAMED, has_effect
from core.errors import RegradeError

_OVERLAP_SEED = -2


def set_overlap(workspace: Workspace, share: float, author: str = "") -> None:
    """Choose the share of cases that two people review, each blind to the other."""
    if not 0 <= share <= 1:
        raise RegradeError(f"The overlap is {share}. Give a share from 0 to 1, such as 0.2.")
    workspace.write([SETTINGS.note("overlap", share, author)])


@dataclass(frozen=True, slots=True)
class Ticket:
    """A place in a queue."""

    board: Board
    row: int

    @property
    def subject(self) -> str:
        return str(self.board.uid[self.row])

    @property
    def item(self) -> str:
        return str(self.board.item[self.row])


_Ranked = tuple[tuple[float, int, int], Ticket]


def _merged(strata: Iterable[Iterator[_Ranked]]) -> Iterator[Ticket]:
    return (ticket for _, ticket in heapq.merge(*strata, key=lambda ranked: ranked[0]))


def locate(study: Snapshot, subject: str) -> Ticket | None:
    """The place of an attempt, by its uid."""
    rows = study.workspace.query("SELECT run, item FROM attempt_records WHERE uid = ?", subject)
    for run, item in rows:
        if run in study.runs:
            board = study.board(run)
            for row in board.rows.get(item, ()):
                if board.uid[row] == subject:
                    return Ticket(board, row)
    return None


class Queue:
    """The open cases of a run, or of all an experiment's arms, for one reviewer."""

    def __init__(self, study: Snapshot, boards: Sequence[Board], reviewer: str = "") -> None:
        self._study, self._boards, self._reviewer = study, boards, reviewer
        self._overlap = float(study.settings.get("overlap", 0))
        self._maybe: dict[Board, NDArray[np.bool_]] = {}

    @property
    def shared(self) -> bool:
        """Whether `sample` deals questions for all the runs at once."""
        return len(self._boards) > 1 and not any(map(reviewed_by_run, self._boards))

    def sample(self) -> Iterator[Ticket]:
        """For several runs each question once, and then their other answers; else `answers`."""
        dealt = set()
        if self.shared:
            questions = self._questions()
            for ticket in self._by_question(questions, questions.strata):
                dealt.add(ticket.subject)
                yield ticket
        yield from (ticket for ticket in self.answers() if ticket.subject not in dealt)

    def pair(self) -> Iterator[Ticket]:
        """For two runs, their questions in the order that settles their gap soonest."""
        if not self.shared:
            return self.answers()
        questions = self._questions(paired=True)
        return self._by_question(questions, [one for both in questions.split() for one in both])

    def answers(self) -> Iterator[Ticket]:
        """Each run's own sample, then any constructions that have no answer to score."""
        yield from _merged(map(self._ranked, self._strata()))
        for board in self._boards:
            yield from self._open(board, np.flatnonzero(board.raw == UNSCORED))

    def failures(self) -> Iterator[Ticket]:
        """Raw failures, and those that a corrected key has or may have made, in sample order."""
        ranked = []
        for stratum in self._strata():
            board, rows = stratum.board, stratum.rows
            failing = (board.corrected[rows] != CORRECT) & attempted(board.corrected[rows])
            doubled = self.doubled(board.lot[rows]) & (board.raw[rows] != CORRECT)
            ranked.append(self._ranked(stratum, failing | doubled | board.undecided[rows]))
        return _merged(ranked)

    def among(self, tickets: Iterable[Ticket]) -> Iterator[Ticket]:
        """Those of some chosen cases that are open."""
        return filter(self.seats, tickets)

    def doubled(self, lots: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Which attempts are in the share that is reviewed twice."""
        if not self._overlap:
            return np.zeros(len(lots), np.bool_)
        return np.less_equal(shuffle_keys(lots, _OVERLAP_SEED) / 2.0**64, self._overlap)

    def seats(self, ticket: Ticket) -> int:
        """How many more labels a case wants; none if this reviewer has had their say."""
        board, row = ticket.board, ticket.row
        if not board.seen[row] and not board.undecided[row]:
            return 1 + self._is_doubled(ticket)
        labels = self._study.book.labels(ticket.subject)
        if board.undecided[row] and not any(
            label.reviewer == self._reviewer and has_effect(label.cause, "undecided")
            for label in labels
        ):
            return 1
        if has_effect(board.verdict(row), "confirm") and board.corrected[row] == WRONG:
            keys = self._study.keys_in_force(board.item[row])
            if keys and all(set(label.shown_keys) != set(keys) for label in labels):
                return 1
        if any(label.reviewer == self._reviewer or label.adjudication for label in labels):
            return 0
        if board.corrected[row] == DROPPED and not labels:
            return 0
        wanted = 1 + self._is_doubled(ticket)
        return max(0, wanted - len(sure(labels)))

    def is_blind(self, ticket: Ticket) -> bool:
        """Whether this reviewer's would be an independent second opinion on the case."""
        labels = self._study.book.labels(ticket.subject)
        if any(label.reviewer == self._reviewer for label in labels):
            return False
        return bool(labels) and self._is_doubled(ticket) and self.seats(ticket) > 0

    def _strata(self) -> list[Stratum]:
        return [stratum for board in self._boards for stratum in own_strata(board)]

    def _questions(self, *, paired: bool = False) -> Questions:
        return Questions(self._boards, sample_of(self._study, self._boards), paired=paired)

    def _by_question(
        self, questions: Questions, strata: Sequence[QuestionStratum]
    ) -> Iterator[Ticket]:
        """A reviewed question comes up again only if its lead's label wants another."""
        wanted = ~questions.seen
        for board, one in zip(self._boards, questions.placed, strict=True):
            labelled = np.flatnonzero(board.cause != UNREVIEWED)
            wanted[one.place[labelled[self._maybe_open(board, labelled)]]] = True

        def ranked(number: int, stratum: QuestionStratum) -> Iterator[_Ranked]:
            for index in np.flatnonzero(wanted[stratum.places]):
                place = int(stratum.places[index])
                ticket = Ticket(*questions.lead(stratum.layer, place))
                elsewhere = questions.seen[place] and ticket.board.cause[ticket.row] == UNREVIEWED
                if not elsewhere and self.seats(ticket):
                    yield (index / (len(stratum.places) * stratum.weight), -number, 0), ticket

        return _merged(ranked(number, stratum) for number, stratum in enumerate(strata))

    def _is_doubled(self, ticket: Ticket) -> bool:
        row = ticket.row
        return bool(self._overlap and self.doubled(ticket.board.lot[row : row + 1])[0])

    def _maybe_open(self, board: Board, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        """A quick superset of the rows that have seats."""
        if board not in self._maybe:
            doubted = board.has_cause(NAMED["confirm"]) & (board.corrected == WRONG)
            maybe = ~board.reviewed | doubted | board.undecided
            if self._reviewer:
                maybe |= board.has_cause(NAMED["undecided"])
                once = np.flatnonzero(board.opinions == 1)
                maybe[once[self.doubled(board.lot[once])]] = True
            self._maybe[board] = maybe
        return self._maybe[board][rows]

    def _open(self, board: Board, rows: NDArray[np.intp]) -> Iterator[Ticket]:
        return self.among(Ticket(board, int(row)) for row in rows[self._maybe_open(board, rows)])

    def _ranked(self, stratum: Stratum, only: NDArray[np.bool_] | bool = True) -> Iterator[_Ranked]:
        """Serving the least `reviewed / (size × weight)` first is sorting by this rank."""
        board, rows = stratum.board, stratum.rows
        scale, order = len(rows) * stratum.weight, STRATA.index(stratum.name)
        for place in map(int, np.flatnonzero(self._maybe_open(board, rows) & only)):
            ticket = Ticket(board, rows.item(place))
            if self.seats(ticket):
                # Ties between arms go by lot, so that the order doesn't give the arm away.
                yield (place / scale, order, board.lot.item(ticket.row)), ticket
