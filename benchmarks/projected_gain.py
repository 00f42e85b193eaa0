"""Whether a comparison's projected interval covers the gain that a full review gives.

MMLU-Redux's labels play the reviewer, on the queue that two runs share.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from annotations.compare import compare
from annotations.compare_records import Gain
from annotations.importing import import_results
from annotations.label_files import import_labels
from annotations.queue import Queue
from annotations.study import Study
from annotations.verdicts import ItemVerdict, LabelBook
from annotations.workspace import Workspace
from core.readers.results import ImportOptions
from core.records import Label

RUNS = ("redux/openai_gpt-4-0613", "redux/openai_gpt-4o-2024-05-13")
BUDGETS = (100, 200, 400)


def review(workspace: Workspace, truth: dict[str, ItemVerdict], seed: int) -> list[Gain]:
    """The projected gain at each budget. The labels stay in memory."""
    study, gains = Study(workspace), []
    study.runs = {name: study.runs[name].model_copy(update={"seed": seed}) for name in RUNS}
    study.book = LabelBook()
    for count in range(1, max(BUDGETS) + 1):
        ticket = next(Queue(study, [study.board(name) for name in RUNS]).sample())
        item = ticket.board.item[ticket.row]
        verdict = truth.get(item, ItemVerdict("keep"))
        label = Label(
            uuid=str(count),
            item=item,
            attempt=ticket.subject,
            reviewer="redux",
            cause="no_fault" if verdict.action == "keep" else "question_defect",
            keys=verdict.keys,
            time=count,
        )
        study.book.add([label])
        if count in BUDGETS:
            gains.append(compare(study, RUNS[0], RUNS[1:])[0].projected or Gain())
    return gains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=Path("../shared/datasets"))
    parser.add_argument("--repeats", type=int, default=100)
    arguments = parser.parse_args()
    redux = arguments.datasets / "mmlu_redux"
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        import_results(workspace, redux / "predictions", ImportOptions(run="redux"))
        full = Study(workspace)
        import_labels(full, redux / "labels")
        target = compare(full, RUNS[0], RUNS[1:])[0].corrected.accuracy.gain or 0.0
        reviews = [review(workspace, full.book.item_verdicts, n) for n in range(arguments.repeats)]
    print(f"The gain after a full review: {100 * target:+.2f} points")
    for budget, gains in zip(BUDGETS, zip(*reviews, strict=True), strict=True):
        low, high = np.array([(gain.low, gain.high) for gain in gains], float).T
        covered, half = np.mean((low <= target) & (target <= high)), 50 * np.nanmean(high - low)
        print(f"{budget} labels: covered in {covered:.0%} of repeats, half-width {half:.1f} points")


if __name__ == "__main__":
    main()
