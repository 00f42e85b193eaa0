"""A workspace's experiments as they stand, whichever process is running them."""

from annotations.store.workspace import Workspace
from core.records import Outcome, Run
from core.runs.progress import Progress, live_runs


def list_experiments(workspace: Workspace) -> list[tuple[Progress, Run | None]]:
    """Each with its first run, once that is written. Live ones lead; then the latest."""
    live = {progress.name: progress for progress in live_runs(workspace.cache_dir)}
    workspace.refresh()
    arms: dict[str, list[Run]] = {}
    for (body,) in workspace.query("SELECT body FROM run_records ORDER BY tick"):
        run = Run.model_validate_json(body)
        if run.workflow_hash and "experiment" in run.details:
            arms.setdefault(run.details["experiment"], []).append(run)
    counts: dict[str, dict[Outcome, int]] = {}
    if arms.keys() - live.keys():
        for name, outcome, count in workspace.query(
            "SELECT run, outcome, count(*) FROM live_attempts WHERE outcome != 'unsupported' "
            "GROUP BY ALL"
        ):
            counts.setdefault(name, {})[outcome] = count
    found = [(progress, arms[name][0] if name in arms else None) for name, progress in live.items()]
    return found + [
        (_stored(name, runs, counts), runs[0])
        for name, runs in reversed(arms.items())
        if name not in live
    ]


def _stored(name: str, runs: list[Run], counts: dict[str, dict[Outcome, int]]) -> Progress:
    """A run that is marked running, but that no process holds, was killed."""
    outcomes = {run.name: counts.get(run.name, {}) for run in runs}
    return Progress(
        name=name,
        status="finished" if all(run.status == "finished" for run in runs) else "stopped",
        done=sum(sum(counted.values()) for counted in outcomes.values()),
        total=sum(run.details["eligible"] * run.details["repeats"] for run in runs),
        eligible=max(run.details["eligible"] for run in runs),
        unsupported=max(run.details["unsupported"] for run in runs),
        outcomes=outcomes,
        warnings=tuple(dict.fromkeys(text for run in runs for text in run.details["warnings"])),
    )
