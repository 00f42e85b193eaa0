"""A workspace's spatial experiments, and their diagnosis."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from annotations.store.lookups import item_fields, runs_on
from annotations.study.board import CORRECT, FAILED, UNSUPPORTED, attempted
from annotations.study.snapshot import Snapshot
from core.errors import RegradeError
from core.names import arm_of, experiment_of
from core.records import Run
from core.spatial.diagnosis import PROMPTS, Diagnosis, diagnose
from core.spatial.scores import Reply
from core.spatial.tasks import ALL_TASKS

LOOSE_RUNS = "prompts"
"""Stands for the runs that are named after a prompt and belong to no experiment."""
UNNAMED_TASK = "yes_or_no"

# An imported file has its task in a column of its own, or as its group.
_TASK = ("$.tags.task", "$.provenance.task", "$.tags.group")
_FIELDS = ("$.kind", "$.keys.dataset[0]", "$.keys.visual[0]", *_TASK)


class _Question(NamedTuple):
    task: str
    group: str
    dataset: Any
    visual: Any


class Experiment(BaseModel, frozen=True):
    """Runs over the same spatial questions, one for each prompt."""

    name: str
    runs: tuple[Run, ...]
    has_balanced_conflict: bool


class Report(Diagnosis, frozen=True):
    """The JSON of `regrade spatial report`."""

    experiment: str
    model: str
    source: str
    questions: int
    pictures: int
    unsupported: int
    """Rows that were kept but not asked."""
    conflict_from: str | None
    """The experiment that the balanced conflict set was taken from, if it is another."""


def spatial_experiments(study: Snapshot, *, by_name: bool = False) -> dict[str, Experiment]:
    """Those whose runs say that they are spatial: by their track, or by their questions' tasks.

    `by_name` adds yes/no runs that are named after a prompt, for a report that was asked for.
    """
    questions = _questions(study)

    def runs_with(tasks: Collection[str]) -> list[str]:
        return runs_on(study.workspace, [u for u, one in questions.items() if one.task in tasks])

    tasked, balanced = runs_with(ALL_TASKS), runs_with(["balanced_conflict"])
    found: dict[str, list[tuple[Run, bool]]] = defaultdict(list)
    for name in runs_on(study.workspace, list(questions)):
        if run := study.runs.get(name):
            prompted = arm_of(run) in PROMPTS
            if name in tasked or run.details.get("track") == "spatial" or (by_name and prompted):
                loose = LOOSE_RUNS if prompted else name
                found[experiment_of(run) or loose].append((run, name in balanced))
    return {
        name: Experiment(
            name=name,
            runs=tuple(run for run, _ in arms),
            has_balanced_conflict=any(has_balanced for _, has_balanced in arms),
        )
        for name, arms in found.items()
    }


def spatial_report(study: Snapshot, name: str) -> Report:
    """An experiment's diagnosis, with the balanced conflict set of the same model and pictures."""
    experiments = spatial_experiments(study)
    if name not in experiments:
        experiments = spatial_experiments(study, by_name=True)
    if name not in experiments:
        hint = f"Choose from: {', '.join(experiments)}." if experiments else ""
        raise RegradeError(
            f"There is no spatial experiment named {name!r}. "
            + (hint or "Make one with `regrade run spatial-ablation`.")
        )
    experiment = experiments[name]
    first = experiment.runs[0]
    replies, unsupported = _replies(study, experiment.runs)
    pictures = {reply.cluster for reply in replies}
    questions = len({reply.item for reply in replies})
    lender = None
    for other in [] if experiment.has_balanced_conflict else reversed(experiments.values()):
        if other.has_balanced_conflict and first.model and other.runs[0].model == first.model:
            lent = [r for r in _replies(study, other.runs)[0] if r.task == "balanced_conflict"]
            if lent := [reply for reply in lent if reply.cluster in pictures]:
                replies, lender = replies + lent, other.name
                break
    return Report(
        **dict(diagnose(replies)),
        experiment=name,
        model=first.model,
        source=first.source,
        questions=questions,
        pictures=len(pictures),
        unsupported=len(unsupported),
        conflict_from=lender,
    )


def spatial_reports(
    study: Snapshot, runs: Collection[str] | None = None, *, by_name: bool = False
) -> list[Report]:
    """A report for each experiment of `runs`, but for conflict sets that another includes."""
    reports = [
        spatial_report(study, name)
        for name, experiment in spatial_experiments(study, by_name=by_name).items()
        if runs is None or any(run.name in runs for run in experiment.runs)
    ]
    lent = {report.conflict_from for report in reports}
    return [r for r in reports if r.experiment not in lent or set(r.cells) != {"balanced_conflict"}]


def _questions(study: Snapshot, run: str | None = None) -> dict[str, _Question]:
    """The yes/no questions by uid."""
    found = item_fields(study.workspace, _FIELDS, run=run)
    return {
        uid: _Question(next(filter(None, names), ""), names[-1] or "", dataset, visual)
        for uid, (kind, dataset, visual, *names) in found.items()
        if kind == "yes_no"
    }


def _replies(study: Snapshot, runs: Sequence[Run]) -> tuple[list[Reply], set[str]]:
    """The runs' replies, and the uids of their unsupported items."""
    replies, unsupported = [], set()
    for run in runs:
        board = study.board(run.name)
        items = _questions(study, run.name)
        counted = attempted(board.corrected)
        for row, uid in enumerate(board.item):
            if board.raw[row] == UNSUPPORTED:
                unsupported.add(uid)
            elif uid in items:
                task, group, dataset, visual = items[uid]
                reply = Reply(
                    item=uid,
                    repeat=int(board.repeat[row]),
                    cluster=board.cluster[row],
                    task=task if task in ALL_TASKS else UNNAMED_TASK,
                    group="" if group in ALL_TASKS else group,
                    prompt=arm_of(run),
                    answer=board.answer[row] if board.said[row] else None,
                    failed=bool(board.raw[row] == FAILED),
                    dataset=dataset,
                    visual=visual,
                    reviewed=bool(board.corrected[row] == CORRECT) if counted[row] else None,
                )
                replies.append(reply)
    return replies, unsupported
