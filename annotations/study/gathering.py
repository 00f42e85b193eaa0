"""Changes to a workspace's benchmarks."""

from collections.abc import Sequence

import numpy as np

from annotations.study.benchmarks import ALL_RUNS, MEMBERS, Benchmarks
from annotations.study.shared_sample import SharedSample
from annotations.study.study import Study
from core.errors import RegradeError


def benchmark_name(text: str) -> str:
    if not (name := text.strip().removeprefix(ALL_RUNS)) or not name.isprintable():
        raise RegradeError(f"{text!r} cannot name a benchmark. Give it a name in letters.")
    return name


def gather(study: Study, runs: Sequence[str], name: str | None = None) -> dict[str, str]:
    """Put runs under the benchmark `name`, or else each under the one that has its questions."""
    workspace = study.workspace
    with study.changing() as now:
        known = now.benchmarks
        if name is None:
            stored = {
                run: own
                for run, own in known.stored.items()
                if run not in runs or _belongs(known, run)
            }
        else:
            stored = {**known.of_run, **dict.fromkeys(runs, benchmark_name(name))}
        after = Benchmarks(workspace, now.runs, stored, known.sample)
        notes = [
            MEMBERS.note(run, own)
            for run, own in after.of_run.items()
            if own != known.stored.get(run)
        ]
        # New questions join a sample that is under way now, before anyone asks for a projection.
        joined = {after.of_run[run] for run in runs if run in after.of_run}
        draws = (after.next_draw(one) for one in joined if after.is_drawn(one))
        if notes := [*notes, *(draw.note() for draw in draws if draw)]:
            workspace.write(notes)
    return {run: after.of_run[run] for run in runs if run in after.of_run}


def resample(study: Study, name: str) -> None:
    """Draw a benchmark's questions again, by the failures of all its runs."""
    with study.changing() as now:
        runs = now.benchmarks.members[name]
        if draw := SharedSample().next_draw(study.workspace, [now.runs[run] for run in runs]):
            study.workspace.write([*now.benchmarks.settled(runs), draw.note()])


def _belongs(known: Benchmarks, run: str) -> bool:
    """False once a run has been replaced by results on other questions altogether."""
    others = [other for other in known.members.get(known.stored[run], ()) if other != run]
    none = np.zeros(0, np.uint64)
    own = known.questions.get(run, none)
    shared = (np.isin(own, known.questions.get(other, none)).any() for other in others)
    return not others or any(shared)
