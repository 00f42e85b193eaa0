import json
from pathlib import Path

import pytest
from PIL import Image

CASES = Path(__file__).parents[2] / "core" / "geosketch" / "constructions.jsonl"


@pytest.fixture
def write_case(tmp_path):
    def write(name):
        case = next(c for c in map(json.loads, CASES.read_text().splitlines()) if c["id"] == name)
        for part in ("graph", "actions"):
            (tmp_path / f"{part}.json").write_text(json.dumps(case[part]))
        return case

    return write


def test_a_verified_program_is_drawn_alone_over_its_picture_and_beside_it(
    regrade, write_case, tmp_path
):
    write_case("trapezoid")
    Image.new("RGB", (400, 260), "white").save(tmp_path / "figure.png")

    result = regrade.json(
        "geo", "draw", "graph.json", "actions.json", "--out", "out", "--image", "figure.png"
    )

    assert (result["ok"], result["error"], result["points"]["H"]) == (True, None, [220, 200])
    assert Image.open(tmp_path / "out" / "overlay.png").size == (400, 260)
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert {"sketch.svg", "sketch.png", "overlay.svg", "side-by-side.png"} < written


def test_a_refused_program_exits_1_with_the_untouched_points(regrade, write_case, tmp_path):
    case = write_case("parallel-lines")

    result = regrade.json("geo", "draw", "graph.json", "actions.json", "--out", "out", status=1)

    assert (result["ok"], result["error"]["action"]) == (False, "a2")
    assert result["points"] == case["graph"]["points"]
    assert not (tmp_path / "out").exists()


def test_actions_that_are_no_array_exit_2(regrade, write_case):
    write_case("trapezoid")

    result = regrade("geo", "draw", "graph.json", '{"id": "a1"}', "--out", "out", status=2)

    assert "JSON array of actions" in result.stderr
