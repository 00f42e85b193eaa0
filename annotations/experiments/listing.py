"""A workspace's experiments as they stand, whichever process is running them."""

from collections import Counter

from annotations.store.workspace import Workspace
from core.names import experiment_of
from core.records import Outcome, Run
from core.runs.progress import Progress, live_runs


def list_experiments(workspace: Workspace) -> list[tuple[Progress, Run | None]]:
    """Imported ones too, each with its first run once that is written. Live, then the latest."""
    live = {progress.name: progress for progress in live_runs(workspace.cache_dir)}
    workspace.refresh()
    arms: dict[str, list[Run]] = {}
    for (body,) in workspace.query(
        "SELECT body FROM run_records WHERE generation NOT NULL ORDER BY tick"
    ):
        run = Run.model_validate_json(body)
        name = run.details.get("experiment") or experiment_of(run) or run.name
        arms.setdefault(name, []).append(run)
    counts: dict[str, Counter[Outcome]] = {}
    if arms.keys() - live.keys():
        for name, outcome, count in workspace.query(
            "SELECT run, outcome, count(*) FROM live_attempts GROUP BY ALL"
        ):
            counts.setdefault(name, Counter())[outcome] = count
    found = [(progress, arms[name][0] if name in arms else None) for name, progress in live.items()]
    return found + [
        (_stored(name, runs, counts), runs[0])
        for name, runs in reversed(arms.items())
        if name not in live
    ]


def _stored(name: str, runs: list[Run], counts: dict[str, Counter[Outcome]]) -> Progress:
    """A run that is marked running, but that no process holds, was killed."""
    outcomes = {run.name: counts.get(run.name, Counter()) for run in runs}
    unsupported = max(counted.pop("unsupported", 0) for counted in outcomes.values())
    eligible = [run.details.get("eligible", outcomes[run.name].total()) for run in runs]
    return Progress(
        name=name,
        status="finished" if all(run.status == "finished" for run in runs) else "stopped",
        done=sum(counted.total() for counted in outcomes.values()),
        total=sum(n * run.details.get("repeats", 1) for n, run in zip(eligible, runs, strict=True)),
        eligible=max(eligible),
        unsupported=unsupported,
        outcomes={run: dict(counted) for run, counted in outcomes.items()},
        warnings=tuple(dict.fromkeys(w for run in runs for w in run.details.get("warnings", ()))),
    )
