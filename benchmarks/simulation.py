"""A simulated reviewer, who gives the labels of MMLU-Redux's annotators in the real queue."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

from annotations.exchange.importing import import_results
from annotations.exchange.label_files import import_labels
from annotations.queue.queue import Queue, Ticket
from annotations.scores.metrics import Score
from annotations.store.workspace import Workspace
from annotations.study.benchmarks import Benchmarks
from annotations.study.board import Board
from annotations.study.shared_sample import SharedSample
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from annotations.study.verdicts import ItemVerdict, LabelBook
from core.readers.results import ImportOptions
from core.records import Label

Truth = Mapping[str, ItemVerdict]


@contextmanager
def mmlu_redux(datasets: Path) -> Iterator[tuple[Workspace, Truth]]:
    """An unlabelled workspace with the runs `redux/MODEL`, and the verdict on each faulty item."""
    folder = datasets / "mmlu_redux"
    with tempfile.TemporaryDirectory() as scratch:
        with Workspace(Path(scratch) / "labelled") as labelled:
            import_results(labelled, folder / "predictions", ImportOptions(run="redux"))
            shutil.copytree(labelled.folder / "journal", Path(scratch) / "unlabelled" / "journal")
            import_labels(study := Study(labelled), folder / "labels")
        verdicts = study.snapshot().book.item_verdicts.items()
        with Workspace(Path(scratch) / "unlabelled") as unlabelled:
            yield unlabelled, {item: v for item, v in verdicts if v.action in ("drop", "rekey")}


def reviews(truth: Truth) -> dict[str, Truth]:
    """MMLU-Redux's verdicts taken two ways."""
    return {"defects dropped": dict.fromkeys(truth, ItemVerdict("drop")), "keys corrected": truth}


@dataclass(frozen=True, eq=False, kw_only=True)
class _Unstored(Snapshot):
    """A study whose labels are in memory, so that many reviews can start from one workspace."""

    start: Snapshot
    labelled: list[str]
    kept: dict[str, tuple[Board, int]]

    def board(self, name: str) -> Board:
        board, done = self.kept.get(name) or (self.start.board(name), 0)
        board = board.judged(self.runs[name], self.labelled[done:], self.book, {})
        self.kept[name] = board.in_sample(self.benchmarks.sample), len(self.labelled)
        return self.kept[name][0]


def review(
    start: Snapshot, runs: Sequence[str], truth: Truth, seed: int, stops: Iterable[int]
) -> Iterator[Snapshot]:
    def as_redux_did(ticket: Ticket) -> dict[str, Any]:
        verdict = truth.get(ticket.item)
        return (
            {"cause": "question_defect", "keys": verdict.keys} if verdict else {"cause": "no_fault"}
        )

    return review_with(start, runs, as_redux_did, seed, stops)


def review_with(
    start: Snapshot,
    runs: Sequence[str],
    reviewer: Callable[[Ticket], dict[str, Any]],
    seed: int,
    stops: Iterable[int],
) -> Iterator[Snapshot]:
    """Label a freshly shuffled queue in order, pausing after each of `stops` labels."""
    seeded = {name: start.runs[name].model_copy(update={"seed": seed}) for name in runs}
    unfixed = Benchmarks(start.workspace, seeded, dict.fromkeys(runs, "all"), SharedSample())
    fixed = Benchmarks(start.workspace, seeded, unfixed.stored, unfixed.sample_for(runs))
    same = {field.name: getattr(start, field.name) for field in fields(start) if field.init}
    same |= {"runs": seeded, "benchmarks": fixed, "book": LabelBook()}
    study = _Unstored(**same, start=start, labelled=[], kept={})
    # The queue lists cases in the order that it would serve them one by one.
    tickets = Queue(replace(study, book=LabelBook()), list(map(study.board, runs))).sample()
    for stop in stops:
        for ticket in islice(tickets, stop - len(study.labelled)):
            label = Label(
                uuid=ticket.subject,
                item=ticket.item,
                attempt=ticket.subject,
                run=ticket.board.run.name,
                reviewer="simulated",
                time=len(study.labelled),
                **reviewer(ticket),
            )
            study.labelled.extend(study.book.add([label]))
        yield study


def full_review(start: Snapshot, runs: Sequence[str], truth: Truth) -> dict[str, float]:
    """Each run's accuracy once every question has its verdict."""
    [study] = review(start, runs, truth, 0, [len(start.board(runs[0]).rows)])
    return {run: Score.of(study.board(run).corrected).accuracy or 0.0 for run in runs}
