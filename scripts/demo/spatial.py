"""The demo's spatial study: our own drawn scenes, through `spatial-ablation` and real models."""

import dataclasses
import json
from pathlib import Path

from annotations.experiments.running import run_workflow
from annotations.store.workspace import Workspace
from core.spatial.scenes import generate_scenes, write_scenes

MODEL = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
WRONG_LABEL = 1
"""The bear sits under the lamp, but its caption, which says above, is labelled true."""
SCENES = (0, WRONG_LABEL, 66, 3, 4, 13, 90, 11)
"""Two of each relation group. OWL-ViT leaves the handle out of the basket's box in scene 66, which
puts the cup outside it, and is unsure of the cage in scene 90."""


def make(workspace: Workspace, scratch: Path) -> None:
    drawn = list(generate_scenes(max(SCENES) + 1))
    scenes = [dataclasses.replace(drawn[n], id=f"scene-{k}") for k, n in enumerate(SCENES, 1)]
    dataset = write_scenes(scenes, scratch / "spatial")
    rows = [json.loads(line) for line in dataset.read_text(encoding="utf-8").splitlines()]
    rows[SCENES.index(WRONG_LABEL)] |= {
        "label": 1,
        "planted": "This scene's caption is false, but labelled true. Its conflict keys are sound.",
    }
    dataset = dataset.with_name("drawn-scenes.jsonl")
    dataset.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    tasks = ["original", "relation_flip", "object_swap", "balanced_conflict"]
    run_workflow(
        workspace,
        "spatial-ablation",
        model=MODEL,
        dataset=dataset,
        name="spatial",
        settings={"tasks": tasks},
    )
