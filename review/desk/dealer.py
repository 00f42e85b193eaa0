"""Answers a review page's polls: saves its labels, deals it cases, and reports the scores."""

import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Literal
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field

from annotations.queue.leases import Leases
from annotations.queue.queue import Queue, Ticket, locate, set_overlap
from annotations.scores import projection
from annotations.scores.metrics import progress
from annotations.study.board import CORRECT, Board, attempted
from annotations.study.search import CaseFilter, find_cases
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from core.causes import EFFECTS, Cause
from core.errors import RegradeError
from core.names import groupings, runs_named
from review.access.site import MAX_NAME, Visit
from review.desk.intake import take_labels
from review.desk.payloads import case_payload, case_payloads, standing
from review.desk.suspects import SuspectQueue

HAND_ALONE = 40
"""Cases a page gets ahead of time, and so how far a reviewer can go while the server is away."""
HAND_SHARED = 10
"""The same in company. A case held but not labelled stalls the sample behind it."""
RECENT = 15


class Poll(BaseModel, frozen=True, extra="forbid"):
    page: str = Field(max_length=64)
    reviewer: str = Field("", max_length=MAX_NAME)
    run: str = ""
    mode: Literal["sample", "failures", "suspects", "filtered"] = "sample"
    filter: CaseFilter = CaseFilter()
    labels: list[dict[str, Any]] = []
    current: str | None = None
    """The case on screen, or one that the page wants to open."""
    holding: list[str] = []
    """The cases that the page could show without asking again."""
    known: list[str] = []
    """The cases whose content the page has."""
    skipped: list[str] = []
    idle: bool = False
    fresh: bool = False
    """The page has just opened this queue."""
    half_width: float = Field(0.02, gt=0)


class Dealer:
    """The state that one study's review pages share."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.leases = Leases()
        self._suspects = SuspectQueue()
        self._scores: dict[str, tuple[object, dict[str, Any]]] = {}

    def poll(self, visit: Visit, poll: Poll) -> dict[str, Any]:
        reviewer = visit.reviewer if visit.signed_in else poll.reviewer.strip() or visit.reviewer
        receipt = take_labels(visit, poll.labels)
        study = visit.study.snapshot()
        choices = groupings(study.runs.values())
        if asked := runs_named(poll.run, study.runs):
            choices.setdefault(poll.run, len(asked))
        run = poll.run if asked else _default_queue(study, choices)
        boards = study.boards(run) if run else []
        queue = Queue(study, boards, reviewer)
        current = locate(study, poll.current) if poll.current else None
        hand, lost, waiting = self._deal(study, queue, boards, poll, reviewer, current)
        recent = _recent(study, boards, reviewer) if poll.fresh else []
        shown = {t.subject: t for t in (*recent, *hand, *([current] if current else []))}
        known = set(poll.known)
        new = [ticket for subject, ticket in shown.items() if subject not in known]
        cases = case_payloads(study, new, hide_arm=run not in study.runs)
        if poll.mode == "suspects":
            cases = [self._suspects.with_reason(case) for case in cases]
        standings = {uid: standing(study, queue, t, reviewer) for uid, t in shown.items()}
        if poll.current and not current:
            for uid, item in study.workspace.items([poll.current]).items():
                cases += [] if uid in known else [case_payload(item, None)]
                standings[uid] = standing(study, queue, uid, reviewer)
        return {
            "receipt": receipt,
            "run": run,
            "runs": choices,
            "reviewer": reviewer,
            "signed_in": visit.signed_in,
            "may_adjudicate": visit.may_adjudicate,
            "demo": visit.demo,
            "warning": visit.warning,
            "overlap": study.settings.get("overlap", 0),
            "colleagues": sorted(self.leases.others(reviewer, _names(boards))),
            "guidelines": list(map(_offered, study.causes.values())) if poll.fresh else None,
            "recent": [ticket.subject for ticket in recent],
            "hand": [ticket.subject for ticket in hand],
            "lost": lost,
            "waiting": waiting,
            "cases": cases,
            "standings": standings,
            "scores": self._score(study, run, boards, poll.half_width) if boards else None,
        }

    def _deal(
        self,
        study: Snapshot,
        queue: Queue,
        boards: Sequence[Board],
        poll: Poll,
        reviewer: str,
        current: Ticket | None,
    ) -> tuple[list[Ticket], bool, bool]:
        """The page's next cases; whether its current one is gone; whether others hold the rest."""
        taken = self.leases.taken(reviewer)
        company = len(self.leases.others(reviewer, _names(boards)))
        size = 1 if poll.idle else HAND_SHARED if company else HAND_ALONE
        skipped = set(poll.skipped)
        # Enough to see past what others hold, and to tell when the queue runs short.
        reach = size * (company + 1) + len(taken) + len(skipped)
        upcoming = list(islice(self._tickets(study, queue, boards, poll), reach))
        free = [ticket for ticket in upcoming if queue.seats(ticket) > taken[ticket.subject]]
        free.sort(key=lambda ticket: ticket.subject in skipped)
        hand = free[: max(1, min(size, len(upcoming) // (company + 1)))]
        # What the page holds stays its own until the page says that it has let go.
        held = {*poll.holding, *(ticket.subject for ticket in hand)}
        lost = False
        if current and current.subject in held:
            lost = queue.seats(current) <= taken[current.subject]
        held -= {current.subject} if current and lost else set()
        self.leases.hold(poll.page, reviewer, _names(boards), held)
        return hand, lost, bool(upcoming) and not hand

    def _tickets(
        self, study: Snapshot, queue: Queue, boards: Sequence[Board], poll: Poll
    ) -> Iterator[Ticket]:
        if poll.mode == "suspects":
            return queue.among(self._suspects.tickets(study, boards))
        if poll.mode == "filtered":
            return queue.among(find_cases(study, poll.filter).tickets())
        return queue.failures() if poll.mode == "failures" else queue.sample()

    def _score(
        self, study: Snapshot, run: str, boards: Sequence[Board], half_width: float
    ) -> dict[str, Any]:
        version = (study.version, tuple(boards), half_width)
        if run not in self._scores or self._scores[run][0] != version:
            self._scores = dict(list(self._scores.items())[-3:])
            self._scores[run] = version, _scores(boards, half_width)
        return self._scores[run][1]


def _offered(cause: Cause) -> dict[str, Any]:
    shown = {"cause": cause.name, "key": cause.key, "title": cause.title, "tags": cause.tags}
    return shown | {"effect": EFFECTS[cause.effect], "text": cause.guideline}


def _names(boards: Sequence[Board]) -> set[str]:
    return {board.run.name for board in boards}


def _scores(boards: Sequence[Board], half_width: float) -> dict[str, Any]:
    now, tallies = progress(boards), projection.ending_tallies(boards)
    failing = [attempted(b.raw) & (b.raw != CORRECT) for b in boards]
    return now.model_dump() | {
        "needed": projection.labels_needed(tallies, half_width) if now.projected else None,
        "unsampled": projection.unsampled(tallies),
        "failures": sum(int(rows.sum()) for rows in failing),
        "failures_reviewed": sum(
            int(board.reviewed[rows].sum()) for board, rows in zip(boards, failing, strict=True)
        ),
    }


def _default_queue(study: Snapshot, choices: dict[str, int]) -> str:
    preferred = str(study.settings.get("first_queue", ""))
    return preferred if preferred in choices else next(iter(choices), "")


def _recent(study: Snapshot, boards: Sequence[Board], reviewer: str) -> list[Ticket]:
    """The cases that a reviewer labelled last in this queue, oldest first."""
    runs = _names(boards)
    subjects: dict[str, None] = {}
    for label in reversed(study.book.by_uuid.values()):
        if label.reviewer == reviewer and label.run in runs and label.subject not in subjects:
            if any(row is label for row in study.book.labels(label.subject)):
                subjects[label.subject] = None
            if len(subjects) == RECENT:
                break
    return [ticket for subject in reversed(subjects) if (ticket := locate(study, subject))]


_dealers: "WeakKeyDictionary[Study, Dealer]" = WeakKeyDictionary()


def answer_poll(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    with (dealer := _dealers.setdefault(visit.study, Dealer())).lock:
        return dealer.poll(visit, Poll.model_validate(body))


def leave(visit: Visit, body: dict[str, Any]) -> None:
    """A closing page gives its cases back at once."""
    with (dealer := _dealers.setdefault(visit.study, Dealer())).lock:
        dealer.leases.release(str(body.get("page")))


def choose_overlap(visit: Visit, body: dict[str, Any]) -> None:
    if not visit.may_adjudicate:
        raise RegradeError("Only an adjudicator can change the overlap.")
    if not isinstance(share := body.get("share"), int | float):
        raise RegradeError("The overlap is a share from 0 to 1.")
    set_overlap(visit.workspace, share, visit.reviewer)
