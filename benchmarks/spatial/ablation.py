"""Both spatial workflows with real models: `python -m benchmarks.spatial.ablation`.

They run on the VSR sample and on 100 drawn scenes. Running it again resumes.
"""

import argparse
import sys
from pathlib import Path

from annotations.experiments.running import run_workflow
from annotations.store.workspace import Workspace
from annotations.study.study import Study
from benchmarks import DATASETS
from cli.options import text_table
from core.boxes import Box
from core.spatial.box_graph import BoxGraph
from core.spatial.scenes import Scene, generate_scenes, write_scenes
from core.spatial.scores import Tally
from tracks.spatial.reports import Report, spatial_report

SMOLVLM = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"


def _cell(tally: Tally) -> str:
    return "-" if tally.accuracy.value is None else f"{tally.accuracy.value:.1%}"


def _describe(report: Report) -> str:
    rows = []
    for task, cells in report.cells.items():
        for label in ("dataset", "visual"):
            tallies: list[Tally] = [getattr(cell, label) for cell in cells.values()]
            if (constant := tallies[0].constant).total:
                counts = (constant.total, *map(_cell, tallies), f"{constant.value:.1%}")
                rows.append((task, label, *counts))
        leans = (f"{c.counts.yes_rate or 0:.0%} {c.counts.bias or ''}" for c in cells.values())
        rows.append((task, "yes-rate", "", *leans, ""))
    agree, boxed = report.dataset_geometry, report.with_boxes
    return "\n".join(
        [
            f"\n{report.experiment}: {report.pictures} pictures, {report.unsupported} unsupported",
            text_table(("task", "label", "n", *report.prompts, "constant"), rows),
            f"Both boxes: {boxed.count} of {boxed.total}; geometry agrees on {agree.count}.",
            *(f"{one.name}: {one.status}. {one.reading}" for one in report.abilities),
        ]
    )


def _boxes_found(workspace: Workspace, scenes: list[Scene]) -> int:
    """The drawn objects whose chosen box overlaps the true one by half or more."""
    items = {item.id: item for item in workspace.run_items("scenes/baseline").values()}
    found = 0
    for scene in scenes:
        graph = BoxGraph.of(items[f"{scene.id}:original"])
        for placed in scene.objects:
            box = graph.found[placed.noun].box if graph else None
            found += box is not None and box.overlap(Box(xyxy=placed.xyxy)) >= 0.5
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--workspace", type=Path, required=True)
    parser.add_argument("--model", default=SMOLVLM)
    parser.add_argument("--scenes", type=int, default=100)
    options = parser.parse_args()
    scenes = list(generate_scenes(options.scenes))
    with Workspace(options.workspace) as workspace:
        datasets = {
            "vsr": options.datasets / "vsr" / "sample.jsonl",
            "scenes": write_scenes(scenes, workspace.cache_dir / "scenes"),
        }
        for name, dataset in datasets.items():
            for workflow, suffix in (("spatial-ablation", ""), ("spatial-conflict", "-conflict")):
                print(f"Running {workflow} on {name}.", file=sys.stderr)
                run_workflow(
                    workspace, workflow, model=options.model, dataset=dataset, name=name + suffix
                )
            print(_describe(spatial_report(Study(workspace).snapshot(), name)))
        print(f"\nDrawn objects found: {_boxes_found(workspace, scenes)} of {2 * len(scenes)}.")


if __name__ == "__main__":
    main()
