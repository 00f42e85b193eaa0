import json
import math
import os
import subprocess

import pytest

from annotations.write_back.inspect_log import InspectLog

ORIGINAL = "results/inspect_square_position"
BY_INSPECT = """
import sys
from inspect_ai.log import read_eval_log, recompute_metrics
log = read_eval_log(sys.argv[1])
stored = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
recompute_metrics(log)
for name, metric in log.results.scores[0].metrics.items():
    assert abs(stored[name] - metric.value) < 1e-9, name
print(stored["accuracy"])
"""


@pytest.fixture(params=["eval", "json"])
def written(request, regrade, datasets, tmp_path):
    log = datasets / f"{ORIGINAL}.{request.param}"
    regrade("import", log, "--run", "sq")
    (tmp_path / "labels.csv").write_text(
        "id,cause,key,answer,note\n"
        "sq-03,5,,A,\nsq-13,5,,A,\nsq-15,1,A,,See the picture.\nsq-19,1,A,,\n"
    )
    regrade("labels", "import", "labels.csv", "--reviewer", "ana")
    return tmp_path / regrade.json("write-back", "sq", log)["file"]


def test_the_copy_has_the_corrected_score_and_who_said_so(written, regrade):
    log = InspectLog(written)
    [score] = (one["scores"]["choice"] for one in log.samples() if one["id"] == "sq-15")

    assert log.results["scores"][0]["metrics"]["accuracy"]["value"] == 17 / 20
    assert [edit["value"] for edit in score["history"]] == ["C", "I"]
    assert score["history"][1]["provenance"]["author"] == "ana"
    assert "See the picture." in score["history"][1]["provenance"]["reason"]
    again = regrade("write-back", "sq", written, status=2)
    assert "none of its scorers" in again.stderr


@pytest.mark.long
def test_inspect_itself_computes_the_corrected_score(written):
    if not (python := os.environ.get("REGRADE_INSPECT_PYTHON")):
        pytest.skip("set REGRADE_INSPECT_PYTHON to a Python that has inspect_ai")
    printed = subprocess.check_output([python, "-c", BY_INSPECT, written], text=True)

    assert float(printed) == 17 / 20


def test_epochs_members_and_dropped_questions(regrade, tmp_path):
    def sample(id, epoch, said):
        return {
            "id": id,
            "epoch": epoch,
            "input": f"Is {id} even?",
            "target": "yes",
            "messages": [],
            "output": {"completion": said, "choices": []},
            "scores": {"judge": {"value": {"correct": said == "yes", "brevity": 0.5}}},
        }

    metrics = {"accuracy": {"name": "accuracy", "value": 0.5}, "mine": {"name": "mine", "value": 3}}
    log = {
        "version": 2,
        "status": "success",
        "eval": {"model": "m", "task": "t"},
        "results": {"scores": [{"name": "correct", "scorer": "judge", "metrics": metrics}]},
        "samples": [sample(id, n + 1, ("yes", "no")[n]) for id in (1, 2) for n in (0, 1)],
    }
    (tmp_path / "log.json").write_text(json.dumps(log))
    regrade("import", "log.json", "--run", "m")
    (tmp_path / "labels.csv").write_text(
        "id,epoch,cause,answer\n1,2,scoring_error,yes\n2,1,question_defect,\n"
    )
    regrade("labels", "import", "labels.csv")

    done = regrade.json("write-back", "m", "log.json")

    copy = InspectLog(tmp_path / done["file"])
    values = [one["scores"]["judge"]["value"] for one in copy.samples()]
    assert values[:2] == [{"correct": True, "brevity": 0.5}] * 2 and all(
        map(math.isnan, values[2:])
    )
    assert copy.results["scores"][0]["metrics"] == {"accuracy": {"name": "accuracy", "value": 1}}
    assert "leaves out mine" in done["warnings"][0]
    assert (
        "name of its own"
        in regrade("write-back", "m", "log.json", "--out", "log.json", status=2).stderr
    )
    log["samples"][0]["output"]["completion"] = "yes, surely"
    (tmp_path / "other.json").write_text(json.dumps(log))
    assert "is not the run's" in regrade("write-back", "m", "other.json", status=2).stderr
