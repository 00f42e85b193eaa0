"""How often the search for weak slices reports one by chance, and how often it finds a real one."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tabulate import tabulate

from annotations.slices.weak import candidates, search
from annotations.store.workspace import Workspace
from annotations.study.board import CORRECT, WRONG
from annotations.study.study import Study
from core.records import Attempt, Item, Record, Run

SLICES, SIZE, GAP = 40, 100, 0.2


def rates(accuracies: Sequence[float], seeds: int, repeats: int = 1) -> list[tuple[float, float]]:
    """By accuracy, the share of seeds with a false alarm, and with the planted slice found."""
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        workspace.write_whole(_records(repeats))
        study = Study(workspace).snapshot()
        board = study.board("run")
        slicings = candidates(study, board)
    item = board.id.astype(int)

    def reported(right: np.ndarray) -> list[dict[str, str]]:
        states = np.where(right[item], CORRECT, WRONG).astype(np.int8)
        return [one.by for one in search(board, states, *slicings).slices]

    found = []
    for accuracy in accuracies:
        alarms = finds = 0
        for seed in range(seeds):
            random = np.random.default_rng(seed)
            planted = np.arange(SLICES * SIZE) // SIZE == seed % SLICES
            right = random.random(SLICES * SIZE) < accuracy - GAP * planted
            finds += {"group": f"topic {seed % SLICES}"} in reported(right)
            alarms += bool(reported(random.permutation(right)))
        found.append((alarms / seeds, finds / seeds))
    return found


def _records(repeats: int) -> list[Record]:
    records: list[Record] = [Run(name="run")]
    for n in range(SLICES * SIZE):
        tags = {"group": f"topic {n // SIZE}"}
        item = Item(id=str(n), question="?" * (1 + n * 37 % 200), kind="text", tags=tags)
        records.append(item)
        records += [
            Attempt(run="run", item=item.uid, repeat=repeat, outcome="wrong")
            for repeat in range(repeats)
        ]
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2000)
    seeds, rows = parser.parse_args().seeds, []
    for repeats, accuracies in ((1, (0.4, 0.6, 0.7, 0.9)), (4, (0.7,))):
        for accuracy, shares in zip(accuracies, rates(accuracies, seeds, repeats), strict=True):
            rows.append((f"{accuracy:.0%}", repeats, *(f"{share:.1%}" for share in shares)))
    print(tabulate(rows, ("accuracy", "equal repeats", "false alarms", "planted slice found")))


if __name__ == "__main__":
    main()
