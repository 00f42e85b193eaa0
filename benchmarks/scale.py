"""Import, labelling and metrics at 100,000 and 1,000,000 attempts, a tenth of them labelled.

Each size runs in a process of its own, so that its peak memory is its own. The import's baseline
is `json.loads` on the same lines.
"""

import argparse
import json
import multiprocessing
import random
import resource
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from annotations.exchange.importing import import_results
from annotations.scores.metrics import run_metrics
from annotations.store.workspace import Workspace
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from core.readers.results import ImportOptions
from core.records import Label
from review.access.site import Visit
from review.desk.dealer import answer_poll

KEY_PRESSES = 100


def write_results(path: Path, count: int, seed: int) -> None:
    chance = random.Random(seed)
    with path.open("w") as file:
        for n in range(count):
            key = "ABCD"[n % 4]
            said = key if chance.random() < 0.7 else chance.choice("ABCD")
            row = {
                "id": f"q{n}",
                "question": f"Where is mug number {n} in relation to the lamp?",
                "options": ["left of it", "right of it", "above it", f"{n} steps behind it"],
                "answer": key,
                "response": f"Answer: {said}",
                "group": f"group {n % 20}",
            }
            file.write(json.dumps(row) + "\n")


def tenth_labelled(study: Snapshot) -> Iterator[Label]:
    for number, run in enumerate(study.runs):
        board = study.board(run)
        for row in range(number % 10, len(board), 10):
            yield Label(
                uuid=str(uuid.uuid4()),
                item=board.item[row],
                attempt=board.uid[row],
                run=run,
                reviewer=f"r{row % 7}",
                cause="model_error" if row % 9 else "question_defect",
                time=time.time(),
            )


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def import_all(folder: Path, attempts: int, runs: int) -> dict[str, float]:
    seconds = baseline = 0.0
    with Workspace(folder / "workspace") as workspace:
        for number in range(runs):
            write_results(path := folder / "results.jsonl", attempts // runs, number)
            start = time.perf_counter()
            with path.open() as lines:
                for line in lines:
                    json.loads(line)
            parsed = time.perf_counter()
            import_results(workspace, path, ImportOptions(run=f"run{number}"))
            seconds, baseline = seconds + time.perf_counter() - parsed, baseline + parsed - start
    return {
        "import, rows a second": attempts / seconds,
        "import, times json.loads": seconds / baseline,
        "import, peak MB": peak_megabytes(),
    }


def add_labels(folder: Path) -> None:
    with Workspace(folder / "workspace") as workspace:
        study = Study(workspace)
        study.add_labels(list(tenth_labelled(study.snapshot())))


def review(folder: Path) -> dict[str, float]:
    """Press keys as the page does: each poll saves a label, deals a case and gives the scores."""
    opening, study = timed(lambda: Study(Workspace(folder / "workspace")))
    visit = Visit(study, study.workspace, "ana")
    poll: dict[str, Any] = {"page": "page", "run": "run0"}
    first, reply = timed(lambda: answer_poll(visit, poll | {"fresh": True}))
    items = {case["subject"]: case["item"] for case in reply["cases"]}
    saves, deals, metrics = [], [], []
    for _ in range(KEY_PRESSES):
        subject, *rest = reply["hand"]
        label = {"uuid": str(uuid.uuid4()), "subject": subject, "item": items[subject]}
        poll |= {"current": rest[0], "holding": rest}
        saving = poll | {"known": list(items), "labels": [label | {"cause": "question_defect"}]}
        seconds, reply = timed(partial(answer_poll, visit, saving))
        saves.append(seconds)
        items |= {case["subject"]: case["item"] for case in reply["cases"]}
        metrics.append(timed(lambda: run_metrics(study, "run0"))[0])
        deals.append(timed(partial(answer_poll, visit, poll | {"known": rest}))[0])
    study.workspace.close()
    return {
        "open and first case, s": opening + first,
        "next case, p95 ms": 1000 * float(np.percentile(deals, 95)),
        "save, next case and scores, p95 ms": 1000 * float(np.percentile(saves, 95)),
        "metrics after a label, p95 ms": 1000 * float(np.percentile(metrics, 95)),
        "review, peak MB": peak_megabytes(),
    }


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(attempts: int, runs: int) -> dict[str, float]:
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
    ):
        figures = fresh.submit(import_all, Path(scratch), attempts, runs).result()
        fresh.submit(add_labels, Path(scratch)).result()
        return figures | fresh.submit(review, Path(scratch)).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=10, help="The runs that share the items.")
    arguments = parser.parse_args()
    sizes = (arguments.attempts // 10, arguments.attempts)
    small, large = (measure(size, arguments.runs) for size in sizes)
    print(f"{f'{arguments.runs} runs; attempts:':<36}{sizes[0]:>10,}{sizes[1]:>11,}  ratio")
    for name in small:
        print(
            f"{name:<36}{small[name]:>10.1f}{large[name]:>11.1f}{large[name] / small[name]:>7.2f}"
        )


if __name__ == "__main__":
    main()
