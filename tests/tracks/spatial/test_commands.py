import json

from tests.scripted import ScriptedServer, prompt_of
from tests.spatial_data import write_dataset, write_jsonl


def test_tasks_count_rows_from_zero_and_say_what_was_refused(regrade, tmp_path):
    rows = [("The cat is facing the dog.", 1), ("The teddy bear is inside a bowl.", 0)]

    result = regrade("spatial", "tasks", write_dataset(tmp_path, *rows), "--json")

    assert [tuple(task.values()) for task in json.loads(result.stdout)] == [
        (1, "original", ["teddy bear", "inside", "bowl"], "no"),
        (1, "relation_flip", ["teddy bear", "outside", "bowl"], None),
        (1, "object_swap", ["bowl", "contains", "teddy bear"], "no"),
        (1, "structured_srg_check", ["teddy bear", "inside", "bowl"], "no"),
        (1, "wrong_srg_conflict", ["teddy bear", "outside", "bowl"], "yes"),
    ]
    assert 'row 0: "facing" is not in the table' in result.stderr


def test_drawn_scenes_are_built_run_and_reported(regrade, tmp_path):
    boxes = ("--set", "boxes=boxes.jsonl")
    regrade("spatial", "scenes", "--count", 4, "--out", "scenes")
    refused = regrade("spatial", "scenes", "--out", "scenes", status=2)
    built = regrade.json("spatial", "build", "scenes/rows.jsonl", "--out", "built", *boxes)
    with ScriptedServer(lambda body: "No." if "SRG" in prompt_of(body) else "Yes.") as server:
        model = ("--model", "openai:m", "--base-url", server.url, "--name", "e")
        regrade("run", "spatial-ablation", "--dataset", "scenes/rows.jsonl", *model, *boxes)
    report = regrade.json("spatial", "report")

    assert "exists already" in refused.stderr
    assert (built["questions"], built["with_visual_key"]) == (20, 16)
    first = json.loads((tmp_path / "built/benchmark.jsonl").read_text().splitlines()[0])
    assert (tmp_path / "built" / first["image"]).is_file()
    assert first["dataset_key"] == first["visual_key"] == first["answer"] == "yes"
    assert len({json.dumps(body) for body in server.bodies}) == 4 * 5 * 4
    conflicts = report["cells"]["wrong_srg_conflict"]
    assert [cell["dataset"]["accuracy"]["value"] for cell in conflicts.values()] == [1, 1, 0, 0]
    assert report["dataset_geometry"]["value"] == 1


def test_imported_results_of_the_four_prompts_are_diagnosed(regrade, tmp_path):
    rows = [
        {"id": n, "question": f"Conflict {n}?", "answer": ["yes", "no"][n % 2], "response": "no"}
        for n in range(40)
    ]
    regrade("import", write_jsonl(tmp_path / "results.jsonl", rows), "--run", "baseline")

    text = regrade("spatial", "report").stdout

    assert "50.0%" in text
    assert "no-bias" in text
