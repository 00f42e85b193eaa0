import cmath
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.geosketch.actions import ACTIONS
from core.geosketch.graph import parse_graph
from core.geosketch.program import execute
from core.geosketch.validator import validate
from tests.core.geosketch.sample_figure import POINTS, act, figure, run

CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("constructions.jsonl").read_text().splitlines()
]
TOUCH = (200 + 250 * 5 / 13, 250 * 12 / 13)
SECOND = act("draw_circle", center="B", through="O")

# A program, and where it puts X.
MAKES = [
    ([act("midpoint", segment="AB", name="X")], (200, 0)),
    ([act("intersection", lines=["AD", "OP"], name="X")], (0, 150)),
    ([act("foot", point="B", line="AC", name="X")], (256, 192)),
    ([act("foot", point="O", line="AC", name="X")], (200, 150)),
    ([act("parallel", point="B", line="AC", meets="DC", name="X")], (800, 300)),
    ([act("perpendicular", point="P", line="AB", name="X")], (850, 0)),
    ([act("perpendicular", point="C", line="AC", meets="AB", name="X")], (625, 0)),
    ([act("copy_length", ray="BA", length="AC", name="X")], (-100, 0)),
    ([act("extend", segment="AB", name="X")], (800, 0)),
    ([act("extend", segment="AB", length="BC", name="X")], (700, 0)),
    ([act("extend", segment="PO", meets="AD", name="X")], (0, 150)),
    ([act("angle_bisector", angle="BAD", meets="DC", name="X")], (300, 300)),
    ([act("angle_bisector", angle="BAC", name="X")], (400, 400 / 3)),
    ([act("perpendicular_bisector", segment="AC", name="M", end="X", meets="AB")], (312.5, 0)),
    ([act("reflect", point="O", line="AB", name="X")], (200, -150)),
    ([act("reflect", point="A", center="B", name="X")], (800, 0)),
    ([act("center", name="X")], (200, 150)),
    ([act("diameter", circle="O", point="B", name="X")], (0, 300)),
    ([act("tangent_at", point="C", meets="AB", name="X")], (625, 0)),
    ([act("tangent_from", point="P", nearest="C", name="X")], (TOUCH[0], 150 + TOUCH[1])),
    ([act("tangent_from", point="P", farthest="C", name="X")], (TOUCH[0], 150 - TOUCH[1])),
    ([act("tangent_from", point="P", which="first", name="X")], (TOUCH[0], 150 + TOUCH[1])),
    ([act("intersect_circle", line="PO", which="second", name="X")], (-50, 150)),
    ([act("intersect_circle", line="PO", nearest="P", name="X")], (450, 150)),
    (
        [
            act("tangent_at", point="C", name="T"),
            act("intersect_circle", line="TC", name="X"),
        ],
        (400, 300),
    ),
    (
        [SECOND, act("intersect_circles", circles=["c", "B"], nearest="A", name="X")],
        (300 - 75 * 3**0.5, 75 - 100 * 3**0.5),
    ),
    (
        [SECOND, act("intersect_circles", circles=["c", "B"], which="first", name="X")],
        (300 - 75 * 3**0.5, 75 - 100 * 3**0.5),
    ),
    ([act("circumcircle", points="ABD", name="X")], (200, 150)),
    ([act("point_on_arc", arc="AB", name="X")], (200, -100)),
    ([act("point_on_arc", arc="BA", name="X")], (200, -100)),
    ([act("point_on_arc", arc="AB", side="major", name="X")], (200, 400)),
]
DRAWS = [
    act("draw_segment", points="AC"),
    act("draw_line", points="AP"),
    act("draw_ray", points="AP"),
    act("highlight", angle="ABC"),
    act("mark_relation", relation=act("parallel", lines=["AB", "DC"])),
    act("radius", point="A"),
    act("chord", points="BD"),
    act("inscribed_angle", arc="BC", vertex="X"),
]
REFUSED = [
    (act("intersection", lines=["AB", "BA"], name="X"), "same line"),
    (act("parallel", point="O", line="AC", name="X"), "O is on AC"),
    (act("perpendicular", point="O", line="AB", meets="BC", name="X"), "parallel"),
    (act("extend", segment="OP", meets="AD", name="X"), "beyond P"),
    (act("angle_bisector", angle="AOC", name="X"), "collinear"),
    (act("reflect", point="O", line="AC", name="X"), "its own image"),
    (act("radius", point="P"), "P is not on circle c"),
    (act("chord", points="AO"), "O is not on circle c"),
    (act("radius", circle="z", point="A"), "no circle z"),
    (act("tangent_from", point="A", which="first", name="X"), "not outside"),
    (act("tangent_from", point="P", name="X"), "two solutions"),
    (act("tangent_from", point="P", nearest="O", name="X"), "as far from O"),
    (act("intersect_circle", line="PO", other_than="P", name="X"), "neither"),
    (act("intersect_circles", circles=["c", "c"], which="first", name="X"), "same centre"),
    (act("inscribed_angle", arc="AB", vertex="A"), "no length"),
    (act("mark_relation", relation=act("equal_length", segments=["AB", "BC"])), "off by 25%"),
    (act("mark_relation", relation=act("on_ray", point="A", line="OC")), "not true"),
    (act("circumcircle", points="ABC", name="O", circle="c"), "already another circle"),
    (act("point_on_arc", arc="AB", fraction=1.5, name="X"), "fraction"),
    (act("highlight"), "either"),
    (act("midpoint", segment="A B", name="X"), "segment"),
    (act("trisect", angle="ABC"), "Unknown action type"),
]

motions = st.tuples(
    st.floats(-3, 3).map(lambda power: 10**power),
    st.floats(0, cmath.tau),
    st.complex_numbers(max_magnitude=1e4),
).map(lambda m: lambda at: at * cmath.rect(m[0], m[1]) + m[2])
seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)


def moved(points, motion):
    return {
        name: [at.real, at.imag] for name, xy in points.items() for at in [motion(complex(*xy))]
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
@settings(seeded, max_examples=8)
@given(motion=motions)
def test_the_reference_programs_give_their_points_however_the_figure_lies(case, motion):
    for move in (lambda at: at, motion):
        graph = parse_graph(case["graph"] | {"points": moved(case["graph"]["points"], move)})
        result = execute(graph, case["actions"])

        assert (result.error and result.error.id) == case["expected"].get("refused")
        for name, at in case["expected"].get("points", {}).items():
            assert abs(result.graph.at(name) - move(complex(*at))) < 1e-7 * graph.scale


@pytest.mark.parametrize(("program", "expected"), MAKES)
def test_an_action_puts_its_point_where_a_hand_calculation_does(program, expected):
    result = run(*program)

    assert result.error is None
    assert result.graph.positions()["X"] == pytest.approx(expected, abs=1e-9)
    assert {check.status for check in validate(result.graph)} <= {"passed"}
    assert parse_graph(result.graph.to_json()) == result.graph


def test_every_action_is_tried_here():
    tried = {action["type"] for program, _ in MAKES for action in program}

    assert tried | {action["type"] for action in DRAWS} == set(ACTIONS)


@pytest.mark.parametrize("action", DRAWS)
def test_a_drawing_action_changes_the_figure(action):
    result = run(action)

    assert result.ok
    assert result.graph != figure()


@pytest.mark.parametrize(("action", "cause"), REFUSED)
def test_a_refusal_says_what_is_wrong(action, cause):
    assert cause in run(action).error.message


@seeded
@given(motion=motions)
def test_results_follow_any_rotation_shift_and_scaling(motion):
    graph = figure(points=moved(POINTS, motion))
    open_ended = [
        act("parallel", point="B", line="AC", name="X"),
        act("perpendicular", point="O", line="AC", name="X"),
        act("tangent_at", point="A", name="X"),
        act("point_on_arc", arc="AC", name="X"),
        DRAWS[-1],
    ]

    for program in [program for program, _ in MAKES] + [[action] for action in open_ended]:
        expected = motion(run(*program).graph.at("X"))
        assert abs(run(*program, graph=graph).graph.at("X") - expected) < 1e-6 * graph.scale
    assert not any(run(action, graph=graph).ok for action, _ in REFUSED)


@seeded
@given(st.lists(st.sampled_from(DRAWS), max_size=4), st.sampled_from(REFUSED), motions)
def test_a_refused_program_leaves_the_graph_unchanged(valid, refused, motion):
    graph = figure(points=moved(POINTS, motion))
    before = graph.model_dump()

    result = run(act("midpoint", segment="AB", name="M"), *valid, refused[0], DRAWS[0], graph=graph)

    assert result.graph.model_dump() == graph.model_dump() == before
    assert [step.status for step in result.steps[-3:]] == ["passed", "refused", "not_run"]


def test_a_step_keeps_who_proposed_it_and_what_was_checked():
    program = [{"id": "h", **act("copy_length", ray="AB", length="BC", name="H")}]

    (step,) = execute(figure(), program, "rules").steps

    assert (step.proposer, step.made) == ("rules", ("H",))
    assert [check.relation for check in step.checks] == ["H is on ray AB", "AH = BC"]


def test_lines_that_a_picture_cannot_tell_from_parallel_are_not_intersected():
    leaning = POINTS | {"C": [400, 295]}
    action = act("intersection", lines=["AB", "DC"], name="X")

    assert run(action, graph=figure(points=leaning)).graph.at("X") == pytest.approx(24000)
    assert "parallel" in run(action, graph=figure(points=leaning, frame=[900, 400])).error.message


def test_a_point_measured_a_little_off_its_circle_still_has_a_diameter_and_a_tangent():
    graph = figure(points=POINTS | {"C": [404, 303]})

    result = run(
        act("diameter", point="C", name="X"), act("tangent_at", point="C", name="T"), graph=graph
    )

    assert result.graph.at("X") == pytest.approx(0)


def test_of_two_circles_the_one_through_the_point_is_meant():
    assert run(SECOND, act("diameter", point="D", name="X")).graph.at("X") == pytest.approx(400)
    assert "Say which" in run(SECOND, act("center", name="X")).error.message
