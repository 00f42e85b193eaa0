import json
from pathlib import Path

import pytest

from core.readers.datasets import load_dataset
from core.records import Attempt, Run
from tests.conftest import make_item
from tests.core.video.judging import reply
from tests.scripted import ScriptedServer, prompt_of
from tests.tracks.video.test_questions import generate_on_yard

CASES = Path(__file__).with_name("question_gates.jsonl")
COUNTS = {
    "reasoning": (20, 20, 132, 180),
    "recognition": (17, 20, 41, 63),
    "counting": (13, 20, 24, 48),
    "synopsis": (12, 20, 133, 163),
    "spatial": (12, 20, 11, 11),
}


def test_each_gate_case_fails_exactly_its_gates(regrade):
    cases = map(json.loads, CASES.read_text(encoding="utf-8").splitlines())
    found = {row["id"]: sorted(row["failed"]) for row in regrade.json("questions", "check", CASES)}
    assert found == {case["id"]: sorted(case["expected"]) for case in cases}


def test_any_server_can_judge(regrade, tmp_path):
    row = {"question": "What is lifted?", "options": ["cup", "box"], "source_text": "He has a box."}
    rows = [row | {"id": "wrong", "answer": "A"}, row | {"id": "sound", "answer": "box"}]
    (tmp_path / "q.json").write_text(json.dumps(rows))
    with ScriptedServer(lambda body: reply(prompt_of(body))) as server:
        flags = ("--model", "openai:judge", "--base-url", server.url)
        found = regrade.json("questions", "check", "q.json", *flags)
    assert [row["failed"] for row in found] == [["key_check", "multi_truth"], []]


def test_the_export_loads_as_the_same_items(regrade, workspace, monkeypatch, tmp_path):
    made = generate_on_yard(workspace, monkeypatch)
    assert regrade.json("questions", "export", "--out", "set.jsonl")["count"] == 3
    loaded = {item.uid: item for item in load_dataset(tmp_path / "set.jsonl", workspace.media)}
    for entry in made:
        item = loaded[entry.item.uid]
        assert (item.accepted, item.tags["group"]) == (entry.item.accepted, entry.group)
        assert item.provenance["source_nodes"] == entry.item.provenance["source_nodes"]


def test_generating_without_a_video_says_what_to_do(regrade):
    assert "regrade video index" in regrade("questions", "generate", status=2).stderr


def add_calibration_runs(workspace):
    records = [Run(name="generated"), Run(name="benchmark")]
    for group, counts in COUNTS.items():
        for run, (right, total) in (("generated", counts[:2]), ("benchmark", counts[2:])):
            for at in range(total):
                item = make_item(f"{run}-{group}-{at}", tags={"group": group})
                outcome = "correct" if at < right else "wrong"
                records += [item, Attempt(run=run, item=item.uid, outcome=outcome, keys=("A",))]
    workspace.write_whole(records)


def test_calibration_gives_the_exact_tests(regrade, workspace):
    add_calibration_runs(workspace)
    found = {row["group"]: row for row in regrade.json("calibrate", "generated", "benchmark")}
    binomial = [round(found[group]["p_binomial"], 3) for group in COUNTS]
    assert binomial == [0.004, 0.064, 0.263, 0.020, 0.0]
    assert found["spatial"]["p_fisher"] == pytest.approx(0.028, abs=5e-4)
    assert (found["counting"]["generated"], found["counting"]["benchmark"]) == (0.65, 0.5)
