"""How many Geometry3K problems get a complete graph, and how well it lies on the picture.

An overlay is right if the median distance from its points to the nearest point of the second
annotation, IMP-Geometry3K, is at most 5 px. The baseline takes the stated coordinates as pixels.
"""

import argparse
import json
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from benchmarks import DATASETS
from core.geosketch.datasets import load_problems
from core.geosketch.validator import validate


def datasets_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    return parser


def second_annotation(datasets: Path) -> dict[str, dict[str, Any]]:
    path = datasets / "imp_geometry3k" / "diagram_logic_forms_test.json"
    return dict(json.loads(path.read_bytes()))


def median_distance(points: Iterable[Sequence[float]], truth: Iterable[Sequence[float]]) -> float:
    ours, theirs = (np.array([complex(x, y) for x, y in side]) for side in (points, truth))
    return float(np.median(np.abs(ours[:, None] - theirs).min(axis=1)))


def main() -> None:
    datasets = datasets_parser(__doc__).parse_args().datasets
    truth = second_annotation(datasets)
    start = time.process_time()
    problems = list(load_problems(datasets / "geometry3k"))
    seconds = time.process_time() - start

    overlaid, unmoved, warnings, relations = [], [], 0, 0
    for problem in problems:
        assert problem.image and problem.graph
        pixels = truth[problem.id]["point_positions"].values()
        stated = json.loads(problem.image.with_name("logic_form.json").read_bytes())
        unmoved.append(median_distance(stated["point_positions"].values(), pixels))
        if problem.aligned:
            overlaid.append(median_distance(problem.graph.positions().values(), pixels))
        checks = validate(problem.graph)
        relations += len(checks)
        warnings += sum(check.status == "warning" for check in checks)
    rows = [
        ("problems loaded", len(problems)),
        ("complete graphs", sum(problem.complete for problem in problems)),
        ("aligned", len(overlaid)),
        ("overlays within 5 px", sum(distance <= 5 for distance in overlaid)),
        ("  the stated coordinates as they are", sum(distance <= 5 for distance in unmoved)),
        ("median distance, px", f"{np.median(overlaid):.1f}"),
        ("relations that warn", f"{warnings} of {relations}"),
        ("CPU ms a problem", f"{1000 * seconds / len(problems):.0f}"),
    ]
    print(tabulate(rows, disable_numparse=True))
    for problem in problems:
        if not (problem.complete and problem.aligned):
            print(problem.id, problem.reason)


if __name__ == "__main__":
    main()
