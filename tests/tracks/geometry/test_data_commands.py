import json

import pytest

from core.geosketch.graph import parse_graph
from tests.core.geosketch.diagrams import diagram, geometry3k_problem


def test_graphs_gives_points_in_the_pictures_pixels(regrade, tmp_path):
    geometry3k_problem(tmp_path / "set" / "1")
    [row] = regrade.json("geo", "graphs", "set")
    assert row.pop("points")["A"] == pytest.approx([170, 50], abs=2)
    assert row == {"id": "1", "complete": True, "aligned": True, "reason": None}


def test_perceive_prints_a_figure_and_saves_its_graph(regrade, tmp_path):
    points = {"O": (200, 170), "A": (320, 170)}
    diagram(points, ["OA"], circles=[("O", 120)], dots="O").save(tmp_path / "round.png")
    [row] = regrade.json("geo", "perceive", "round.png", "--out", "graphs")
    assert (row["image"], sorted(row["segments"][0])) == ("round.png", ["A", "O"])
    assert row["circles"][0]["center"] == pytest.approx([200, 170], abs=2)
    saved = parse_graph(json.loads((tmp_path / "graphs" / "round.graph.json").read_text()))
    assert saved.positions() == row["points"]


def test_an_unreadable_picture_is_named_and_nothing_is_written(regrade, tmp_path):
    diagram().save(tmp_path / "good.png")
    (tmp_path / "bad.png").write_text("not a picture")
    result = regrade("geo", "perceive", "good.png", "bad.png", "--out", "graphs", status=2)
    assert "bad.png: not a readable picture" in result.stderr
    assert not (tmp_path / "graphs").exists()


def test_check_measures_each_goal_and_says_why_it_cannot(regrade, tmp_path):
    for name, side in (("1", "8"), ("2", r"\frac{16}{\sqrt{3}}"), ("3", "y")):
        forms = [f"Equals(LengthOf(Line(A,B)),{side})", "Find(x)"]
        geometry3k_problem(tmp_path / "set" / name, text_logic_form=forms)
    rows = regrade.json("geo", "check", "set")
    assert [(row["id"], row["status"], row["value"], row["proposed"]) for row in rows] == [
        ("1", "confirmed", pytest.approx(4 * 3**0.5), []),
        ("2", "contradicted", 8, ["C"]),
        ("3", "not_fixed", None, []),
    ]
    assert "x is 8, but the key says 4 √3" in regrade("geo", "check", "set").stdout
