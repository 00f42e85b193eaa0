import csv
import io
import json

import pyarrow.parquet as pq
import pytest
import yaml
from PIL import Image

from tests.scripted import ScriptedServer

FLAWS = "q1,question_defect,A|B,Both are <b>fine</b>\nq2,question_defect,,\n"


@pytest.fixture
def reviewed(regrade):
    """Two models in the source's own columns, with keys from 0; q1 is rekeyed and q2 dropped."""
    Image.new("RGB", (30, 20), "teal").save(regrade.folder / "cup.png")
    rows = [
        {
            "qid": f"q{n}",
            "problem": f"Which is number {n}?",
            "choices": ["this", "that", "other"],
            "gold": n % 3,
            "gold_text": ["this", "that", "other"][n % 3],
            "image": "cup.png",
            "level": n,
            "model": model,
            "response": "Answer: A",
            "majority_pred": "A",
            "seconds_taken": n + len(model),
        }
        for model in ("big", "small")
        for n in range(4)
    ]
    (regrade.folder / "cups.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (regrade.folder / "labels.csv").write_text(f"id,cause,key,note\n{FLAWS}")
    (regrade.folder / "stray.csv").write_text("question,cause\nIs it here?,no_fault\n")
    regrade("import", "cups.jsonl", "--map", "id=qid", "--map", "answer=gold")
    regrade("labels", "import", "labels.csv")
    regrade("labels", "import", "stray.csv")
    return regrade


def test_a_release_has_the_sources_columns_and_no_models_answer(reviewed):
    written = reviewed.json("release", "--out", "v2", "--version", "2.1", "--license", "mit")

    folder = reviewed.folder / "v2"
    _, metadata, card = (folder / "README.md").read_text().split("---\n", 2)
    [config] = yaml.safe_load(metadata)["configs"]
    first, rekeyed, _ = pq.read_table(folder / config["data_files"][0]["path"]).to_pylist()
    assert Image.open(io.BytesIO(first.pop("image")["bytes"])).size == (30, 20)
    assert first == {
        "qid": "q0",
        "problem": "Which is number 0?",
        "choices": ["this", "that", "other"],
        "gold": 0,
        "all_keys": [0],
        "level": 0,
    }
    assert rekeyed["all_keys"] == [0, 1]
    assert written["left_out"].keys() == {"gold_text", "majority_pred", "seconds_taken"}
    assert yaml.safe_load(metadata)["version"] == "2.1"
    assert r"| q1 | key B → A\|B | Both are \<b\>fine\</b\> |" in card
    assert reviewed.json("errata", "apply", "v2/changes.csv")["errata"] == 2
    assert "holds other files" in reviewed("release", "--out", ".", status=2).stderr


def test_exports_keep_a_corrected_key_after_the_corrected_dataset_has_been_run(reviewed):
    def exported(what):
        reviewed("export", what, "--out", f"{what}.csv")
        with (reviewed.folder / f"{what}.csv").open() as file:
            return list(csv.DictReader(file))

    errata, dataset = exported("errata"), exported("dataset")
    assert [(row["id"], row["corrected_from"]) for row in dataset] == [
        ("q0", ""),
        ("q1", "B"),
        ("q3", ""),
    ]

    with ScriptedServer(lambda body: "Answer: A") as server:
        model = ("--model", "openai:m", "--base-url", server.url)
        reviewed("run", "direct", "--dataset", "dataset.csv", *model)

    assert (exported("errata"), exported("dataset")) == (errata, dataset)
    assert len(reviewed.json("leaderboard")) == 3
