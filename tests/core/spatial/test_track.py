import json

import pytest

from annotations.experiments.running import run_workflow
from core.spatial.scenes import generate_scenes, write_scenes
from tests.scripted import ScriptedModel
from tests.spatial_data import write_boxes, write_dataset
from tracks.spatial.boxes import redraw_box
from tracks.spatial.reports import spatial_report


@pytest.fixture
def options(tmp_path):
    rows = [('The 12" cat is near the bed.', 1), ("The cat is under the bed.", 0), ("Hello.", 1)]
    dataset = write_dataset(tmp_path, *rows)
    return {"dataset": dataset, "name": "e", "settings": {"boxes": str(write_boxes(tmp_path))}}


def test_every_task_is_asked_under_every_prompt(workspace, options):
    model = ScriptedModel(lambda request: "no" if "nodes" in request.prompt else "yes")

    run_workflow(workspace, "spatial-ablation", model=model, **options)

    assert len({request.prompt for request in model.requests}) == 2 * 5 * 4
    assert {(len(r.images), r.choices) for r in model.requests} == {(1, ("yes", "no"))}
    attempts = workspace.attempts("e/srg_json")
    assert [attempt.outcome for attempt in attempts].count("unsupported") == 1
    graphs = [
        json.loads(line[line.index("{") :])
        for request in model.requests
        for line in request.prompt.splitlines()
        if "nodes" in line
    ]
    assert {graph["nodes"][0]["name"] for graph in graphs} == {'12" cat', "cat", "bed"}
    assert [(p["prompt"], p["answer"]) for p in attempts[-1].details["prompts"]] == [
        ("baseline", "yes"),
        ("cot", "yes"),
        ("srg_text", "yes"),
        ("srg_json", "no"),
    ]


def test_a_stopped_run_resumes_after_a_box_is_redrawn(study, options):
    workspace = study.workspace
    run_workflow(workspace, "spatial-ablation", model=ScriptedModel("yes"), limit=6, **options)
    [uid] = [uid for uid, item in workspace.items().items() if item.id == "1:original"]
    redraw_box(study, uid, "cat", (270, 230, 370, 300), "ana")

    run_workflow(workspace, "spatial-ablation", model=ScriptedModel("yes"), **options)

    study.refresh()
    assert spatial_report(study, "e").cells["object_swap"]["cot"].visual.tp == 1
    assert workspace.items()[uid].keys["visual"] == ("yes",)


@pytest.mark.model
def test_smolvlm_answers_about_a_drawn_scene(study, tmp_path):
    pytest.importorskip("transformers")
    run_workflow(
        study.workspace,
        "spatial-ablation",
        dataset=write_scenes(generate_scenes(1), tmp_path),
        model="hf:HuggingFaceTB/SmolVLM-256M-Instruct",
        name="e",
        settings={"tasks": "original", "boxes": "boxes.jsonl"},
    )

    study.refresh()
    cells = spatial_report(study, "e").cells["original"]
    assert [cell.parsed.value for cell in cells.values()] == [1, 1, 1, 1]
    assert cells["baseline"].visual.accuracy.value == 1
