"""A simulated reviewer, who gives the labels of MMLU-Redux's annotators in the real queue."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from annotations.exchange.importing import import_results
from annotations.exchange.label_files import import_labels
from annotations.queue.queue import Queue
from annotations.store.workspace import Workspace
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from annotations.study.verdicts import ItemVerdict
from core.readers.results import ImportOptions
from core.records import Label

Truth = Mapping[str, ItemVerdict]


@contextmanager
def mmlu_redux(datasets: Path) -> Iterator[tuple[Workspace, Truth]]:
    """An unlabelled workspace with the runs `redux/MODEL`, and the verdict on each faulty item."""
    folder = datasets / "mmlu_redux"
    with (
        tempfile.TemporaryDirectory() as scratch,
        Workspace(Path(scratch) / "labelled") as labelled,
        Workspace(Path(scratch) / "unlabelled") as unlabelled,
    ):
        for workspace in (labelled, unlabelled):
            import_results(workspace, folder / "predictions", ImportOptions(run="redux"))
        study = Study(labelled)
        import_labels(study, folder / "labels")
        verdicts = study.snapshot().book.item_verdicts.items()
        yield unlabelled, {item: v for item, v in verdicts if v.action in ("drop", "rekey")}


def review(
    workspace: Workspace, runs: Sequence[str], truth: Truth, seed: int, stops: Sequence[int]
) -> Iterator[Snapshot]:
    """Label a freshly shuffled queue, pausing after each of `stops` labels. Nothing is stored."""
    study = Study(workspace).snapshot()
    seeded = {name: study.runs[name].model_copy(update={"seed": seed}) for name in runs}
    study = replace(study, runs=seeded)
    for count in range(1, max(stops) + 1):
        ticket = next(Queue(study, [study.board(name) for name in runs]).sample(), None)
        if ticket:
            verdict = truth.get(ticket.item)
            label = Label(
                uuid=str(count),
                item=ticket.item,
                attempt=ticket.subject,
                reviewer="simulated",
                cause="question_defect" if verdict else "no_fault",
                keys=verdict.keys if verdict else (),
                time=count,
            )
            study = study.with_labels([label])
        if count in stops:
            yield study
