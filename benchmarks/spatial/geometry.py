"""Captions and Geometry v2 against VSR: `python -m benchmarks.spatial.geometry`."""

import argparse
import json
from collections import Counter
from pathlib import Path

from benchmarks import DATASETS
from core.spatial.coco import GivenBoxes
from core.spatial.geometry import Thresholds, choose_box, judge
from core.spatial.relations import Triple
from core.spatial.rows import read_captions

PUBLISHED_RELATIONS = frozenset(
    ("left of", "right of", "above", "below", "inside", "outside", "near", "far from")
)


def agreement(folder: Path, limits: Thresholds) -> Counter[tuple[str, bool | None]]:
    """Rows by group and by whether geometry agrees with the label; None is no evidence."""
    given = GivenBoxes(folder / "boxes.jsonl")
    counts: Counter[tuple[str, bool | None]] = Counter()
    for row in read_captions(folder / "rows.jsonl"):
        triple, annotated = row.graph, given.get(row.image)
        if isinstance(triple, Triple) and triple.relation in PUBLISHED_RELATIONS:
            assert annotated and annotated.size
            size = annotated.size
            sightings = {
                noun: choose_box(noun, annotated.boxes(noun, size), size, limits)
                for noun in (triple.subject, triple.object)
            }
            answer = judge(triple, sightings, size, limits).answer
            counts[triple.group, None if answer is None else (answer == "yes") == row.label] += 1
    return counts


def _summary(counts: Counter[tuple[str, bool | None]]) -> dict[str, str]:
    groups = sorted({group for group, _ in counts})
    agree, differ = ({g: counts[g, flag] for g in groups} for flag in (True, False))
    whole = f"{sum(agree.values())} of {sum(agree.values()) + sum(differ.values())}"
    return {"all": whole} | {g: f"{agree[g]} of {agree[g] + differ[g]}" for g in groups}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    vsr = parser.parse_args().datasets / "vsr"
    parsed = Counter(isinstance(row.graph, Triple) for row in read_captions(vsr / "test.jsonl"))
    results = {
        "test captions": {"parsed": parsed[True], "refused with a reason": parsed[False]},
        "no box filtered out": _summary(agreement(vsr / "val_boxes", Thresholds(max_cover=1))),
        "default thresholds": _summary(agreement(vsr / "val_boxes", Thresholds())),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
