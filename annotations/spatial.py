"""A workspace's spatial experiments, and their diagnosis."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel

from annotations.board import CORRECT, FAILED, UNSUPPORTED, attempted
from annotations.study import Study
from core.errors import RegradeError
from core.records import Run, arm_of, experiment_of
from core.spatial.diagnosis import PROMPTS, Diagnosis, diagnose
from core.spatial.scores import Reply
from core.spatial.tasks import ALL_TASKS

LOOSE_RUNS = "prompts"
"""Stands for the runs that are named after a prompt and belong to no experiment."""
UNNAMED_TASK = "yes_or_no"

# An imported file has its task in a column of its own, or as its group.
_ITEMS = """
SELECT uid, coalesce(body->'tags'->>'task', body->'provenance'->>'task', "group", '') AS task,
    coalesce("group", '') AS "group", body->'keys'->'dataset'->>0 AS dataset,
    body->'keys'->'visual'->>0 AS visual
FROM item_records WHERE kind = 'yes_no'"""
_TASKS_BY_RUN = f"""
SELECT a.run, bool_or(list_contains(?, i.task)), bool_or(i.task = 'balanced_conflict')
FROM live_attempts a JOIN ({_ITEMS}) i ON i.uid = a.item GROUP BY a.run ORDER BY min(a.tick)"""
_RUN_ITEMS = f"{_ITEMS} AND uid IN (SELECT item FROM live_attempts WHERE run = ?)"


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


def spatial_experiments(study: Study) -> dict[str, Experiment]:
    """Those whose questions name a spatial task or whose arms are named after prompts."""
    with study.lock:
        rows = study.workspace.query(_TASKS_BY_RUN, list(ALL_TASKS))
        found: dict[str, list[tuple[Run, bool]]] = defaultdict(list)
        for name, has_tasks, has_balanced in rows:
            experiment, arm = experiment_of(name), arm_of(name)
            if name in study.runs and (has_tasks or arm in PROMPTS):
                loose = LOOSE_RUNS if arm in PROMPTS else name
                found[experiment or loose].append((study.runs[name], has_balanced))
    return {
        name: Experiment(
            name=name,
            runs=tuple(run for run, _ in arms),
            has_balanced_conflict=any(has_balanced for _, has_balanced in arms),
        )
        for name, arms in found.items()
    }


def spatial_report(study: Study, name: str) -> Report:
    """An experiment's diagnosis, with the balanced conflict set of the same model and pictures."""
    experiments = spatial_experiments(study)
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


def spatial_reports(study: Study) -> list[Report]:
    """A report for each experiment, but for conflict sets that another report includes."""
    reports = [spatial_report(study, name) for name in spatial_experiments(study)]
    lent = {report.conflict_from for report in reports}
    return [r for r in reports if r.experiment not in lent or set(r.cells) != {"balanced_conflict"}]


def _replies(study: Study, runs: Sequence[Run]) -> tuple[list[Reply], set[str]]:
    """The runs' replies, and the uids of their unsupported items."""
    replies, unsupported = [], set()
    with study.lock:
        for run in runs:
            board = study.board(run.name)
            items = {uid: rest for uid, *rest in study.workspace.query(_RUN_ITEMS, run.name)}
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
                        prompt=arm_of(run.name),
                        answer=board.answer[row] if board.said[row] else None,
                        failed=bool(board.raw[row] == FAILED),
                        dataset=dataset,
                        visual=visual,
                        reviewed=bool(board.corrected[row] == CORRECT) if counted[row] else None,
                    )
                    replies.append(reply)
    return replies, unsupported
