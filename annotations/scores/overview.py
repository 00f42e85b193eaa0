"""A benchmark at a glance: its runs, what the review has changed, and what to do next."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from annotations.queue.questions import Questions, reviewed_by_run
from annotations.scores.metrics import Progress, progress
from annotations.study.board import attempted
from annotations.study.snapshot import Snapshot

Step = Literal["review", "settle", "release", "done"]


class Overview(BaseModel, frozen=True):
    name: str
    queue: str
    """What `regrade queue` and the review page take to review it."""
    runs: list[str]
    questions: int
    reviewed: int
    sample: int
    """The reviewed questions that are a random sample."""
    dropped: int
    rekeyed: int
    disputed: int
    by_run: bool
    """Its review began before there were shared samples, and goes on run by run."""
    step: Step
    advice: str

    def describe(self) -> str:
        return (
            f"{self.name}. Questions: {self.questions:,}; reviewed: {self.reviewed:,}; dropped: "
            f"{self.dropped:,}; keys corrected: {self.rekeyed:,}; disputed: {self.disputed:,}."
        )


def overview(study: Snapshot, name: str, scores: Sequence[Progress] = ()) -> Overview:
    """`scores` are its runs', if they are at hand."""
    runs = study.benchmarks.members[name]
    boards = [study.board(run) for run in runs]
    reviewed = set(map(study.book.links.question, (i for b in boards for i in b.item[b.seen])))
    keys = [study.keys_in_force(item) for item in reviewed]
    verdicts = (study.book.item_verdicts.get(item) for item in reviewed)
    disputed = sum(bool(verdict and verdict.action == "disputed") for verdict in verdicts)
    changed = any(one is not None for one in keys)
    by_run = any(map(reviewed_by_run, boards))
    step, advice = _next(
        scores or [progress([board]) for board in boards], disputed, changed, by_run
    )
    return Overview(
        name=name,
        queue=study.benchmarks.queue_name(name),
        runs=runs,
        questions=len(np.unique(np.concatenate([b.item_lot[attempted(b.raw)] for b in boards]))),
        reviewed=len(reviewed),
        sample=Questions(boards, study.benchmarks.sample).sampled,
        dropped=keys.count(()),
        rekeyed=sum(map(bool, keys)),
        disputed=disputed,
        by_run=by_run,
        step=step,
        advice=advice,
    )


def _next(
    scores: Sequence[Progress], disputed: int, changed: bool, by_run: bool
) -> tuple[Step, str]:
    scored = [one.projected for one in scores if one.corrected.total]
    if not scored:
        return "done", "Nothing is left to score."
    if not all(scored):
        return "review", "Review the sample: scores are projected after a few labels."
    stops = [one.stop for one in scored if one]
    # A label on a question serves every run, unless each is reviewed by itself.
    needed = (sum if by_run else max)([stop.needed for stop in stops])
    goal = f"±{100 * stops[0].half_width:g} points"
    if needed:
        return "review", f"Review about {needed:,} more to bring every score within {goal}."
    done = f"You can stop: every score is within {goal}, however often you have looked."
    if disputed:
        return "settle", f"{done} Settle the disputed questions ({disputed:,})."
    return ("release", f"{done} Release the corrected dataset.") if changed else ("done", done)
