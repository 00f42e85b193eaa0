import json
from pathlib import Path

import pytest

from core.errors import RegradeError
from core.geosketch.json_text import read_graph
from core.geosketch.schema import graph_schema, program_schema
from core.geosketch.validator import validate
from tests.core.geosketch.sample_figure import POINTS, act, figure

DOCS = Path(__file__).parents[3] / "docs"

TRUE_AND_FALSE = [
    (act("parallel", lines=["AB", "CD"]), {"lines": [["A", "B"], ["A", "C"]]}),
    (act("perpendicular", lines=["AB", "BC"]), {"lines": [["A", "A"], ["B", "C"]]}),
    (act("equal_length", segments=["AC", "BD"]), {"segments": [["A", "B"], ["B", "C"]]}),
    (act("equal_angle", angles=["BAC", "ACD"]), {"angles": [list("BAC"), list("ACB")]}),
    (act("midpoint", point="O", segment="AC"), {"segment": ["A", "B"]}),
    (act("intersection", point="O", lines=["AC", "BD"]), {"point": "A"}),
    (act("foot", foot="B", point="C", line="AB"), {"foot": "A"}),
    (act("collinear", points="OAC"), {"points": ["A", "B", "C"]}),
    (act("on_line", point="A", line="OC"), {"point": "B"}),
    (act("on_ray", point="C", line="AO"), {"line": ["O", "A"]}),
    (act("on_segment", point="O", line="AC"), {"point": "C", "line": ["A", "O"]}),
    (act("on_circle", point="D", circle="c"), {"point": "P"}),
    (act("tangent", line="CT", circle="c"), {"line": ["C", "D"]}),
]


@pytest.mark.parametrize("size", [0.001, 1, 1000])
@pytest.mark.parametrize(("relation", "falsified"), TRUE_AND_FALSE)
def test_a_false_relation_warns_if_stated_and_fails_if_made(relation, falsified, size):
    points = {name: [x * size, y * size] for name, (x, y) in (POINTS | {"T": [625, 0]}).items()}
    false = relation | falsified

    graph = figure(points=points, relations=[relation, false, false | {"source": "constructed"}])

    assert [check.status for check in validate(graph)] == ["passed", "warning", "failed"]


def test_a_small_error_passes_in_the_source_but_not_in_a_construction():
    square = act("perpendicular", lines=["AB", "BC"])
    relations = [square | {"source": source} for source in ("stated", "marked", "constructed")]

    checks = validate(figure(points=POINTS | {"C": [405, 300]}, relations=relations))

    assert [check.status for check in checks] == ["passed", "passed", "failed"]
    assert checks[0].gap == "off by 0.955°; 5° is allowed"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"segments": ["AB"]}, "endpoints are an array"),
        ({"segments": [["A", "Z"]]}, r"segments\[0\] names Z"),
        ({"points": POINTS | {"A": [0, float("nan")]}}, "points.A.y"),
        ({"points": POINTS | {"A": [0, 1, 2]}}, r"\[x, y\]"),
        ({"circles": [{"id": "c", "center": "O"}]}, "needs `through` or `radius`"),
        ({"circles": [{"id": "c", "center": "O", "through": "O"}]}, "own centre"),
        ({"relations": [act("on_circle", point="A", circle="z")]}, "no circle with the id z"),
        ({"schema_version": 1}, "schema_version"),
        ({"polygons": []}, "unknown field `polygons`"),
    ],
)
def test_a_bad_graph_is_refused_with_the_place_and_the_cause(change, cause):
    with pytest.raises(RegradeError, match=cause):
        figure(**change)


def test_a_point_given_twice_is_refused():
    with pytest.raises(RegradeError, match=r"g.json: 'A' is given twice"):
        read_graph('{"points": {"A": [0, 0], "A": [1, 1]}}', "g.json")


def test_the_published_schemas_are_current():
    assert json.loads((DOCS / "graph-v2.schema.json").read_bytes()) == graph_schema()
    assert json.loads((DOCS / "actions.schema.json").read_bytes()) == program_schema()
