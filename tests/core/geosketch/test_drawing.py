import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageDraw

from core.geosketch.drawing.labels import text_box
from core.geosketch.drawing.render import MAX_SIDE, to_image, to_svg
from core.geosketch.drawing.scene import build_scene
from core.geosketch.graph import parse_graph
from tests.core.geosketch.sample_figure import POINTS, act, figure, run

TRIANGLE = parse_graph(
    {
        "points": {"A": [150, 30], "B": [30, 170], "C": [270, 170]},
        "segments": [["A", "B"], ["B", "C"], ["C", "A"]],
        "frame": [300, 200],
    }
)
HEIGHT = act("foot", point="A", line="BC", name="H")


def picture(color="black"):
    image = Image.new("RGB", (300, 200), "white")
    ImageDraw.Draw(image).polygon([(150, 30), (30, 170), (270, 170)], outline=color, width=2)
    return image


def labels(scene):
    return [shape for shape in scene.shapes if shape.kind == "text"]


def strokes(scene):
    return [s.points for s in scene.shapes if s.step and (s.kind, s.role) == ("path", "stroke")]


def test_an_overlay_keeps_the_pictures_pixels_and_adds_only_the_construction():
    scene = build_scene(run(HEIGHT, graph=TRIANGLE), picture())

    changed = (np.asarray(to_image(scene, picture())) != np.asarray(picture())).any(axis=2)

    assert changed[40:160, 150].mean() > 0.5
    assert not changed[:, :120].any()
    assert not changed[:, 180:].any()
    assert [label.text for label in labels(scene)] == ["H"]


def test_a_construction_outside_the_picture_grows_the_canvas():
    scene = build_scene(run(act("extend", segment="CB", name="X"), graph=TRIANGLE), picture())

    image = to_image(scene, picture())

    assert scene.box[0] < -210
    assert image.width == 300 - scene.box[0]
    assert strokes(scene) == [(30 + 170j, -210 + 170j)]
    assert (np.asarray(image)[:, -130:] == np.asarray(picture())[:, -130:]).all()


def test_a_far_point_does_not_make_a_huge_picture():
    leaning = figure(points=POINTS | {"C": [400, 299]})

    scene = build_scene(run(act("intersection", lines=["AB", "DC"], name="X"), graph=leaning))

    assert max(to_image(scene).size) == MAX_SIDE


def test_labels_do_not_collide_even_on_one_spot():
    crowd = [act("center", name=f"o{number}") for number in range(14)]

    scene = build_scene(run(*crowd))

    boxes = [text_box(label.text, label.points[0], scene.em) for label in labels(scene)]
    assert len(boxes) == 20
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_a_stroke_breaks_around_the_pictures_lettering():
    lettered = picture()
    ImageDraw.Draw(lettered).rectangle((140, 95, 160, 105), fill="black")

    upper, lower = strokes(build_scene(run(HEIGHT, graph=TRIANGLE), lettered))

    assert upper[1].imag < 95 < 105 < lower[0].imag


def test_a_construction_avoids_the_pictures_own_colour():
    result = run(HEIGHT, graph=TRIANGLE)
    usual = build_scene(result, picture()).color

    assert build_scene(result, picture(usual)).color != usual


def test_a_point_that_the_picture_does_not_name_is_labelled_once_it_is_used():
    unnamed = {"A": {"x": 150, "y": 30, "named": False}}
    graph = parse_graph(TRIANGLE.to_json() | {"points": TRIANGLE.positions() | unnamed})

    scene = build_scene(run(HEIGHT, graph=graph), picture())

    assert {label.text for label in labels(scene)} == {"A", "H"}


@pytest.mark.parametrize("size", [0.001, 1000])
def test_a_redraw_is_the_same_at_any_scale(size):
    scaled = figure(points={name: [x * size, y * size] for name, (x, y) in POINTS.items()})
    program = (act("draw_line", points="AC"), act("draw_ray", points="BP"))

    scenes = [build_scene(run(*program, graph=graph)) for graph in (figure(), scaled)]

    assert scenes[1].box == pytest.approx(scenes[0].box, abs=1)
    assert len(strokes(scenes[1])) == 2


def test_different_equalities_get_different_numbers_of_ticks():
    halves = [act("midpoint", segment=side, name=name) for side, name in (("AB", "M"), ("BC", "N"))]

    marks = [shape.step for shape in build_scene(run(*halves)).shapes if shape.role == "mark"]

    assert marks == [1, 1, 2, 2, 2, 2]


def test_a_refused_step_shows_what_it_tried():
    scene = build_scene(run(act("intersection", lines=["AB", "DC"], name="X")))

    tried = [shape.kind for shape in scene.shapes if shape.role == "tried"]

    assert tried.count("path") == 2


def test_a_name_stays_text_in_the_svg():
    svg = to_svg(build_scene(run(act("center", name="<b>&amp;"))))

    assert "<b>&amp;" in [element.text for element in ElementTree.fromstring(svg).iter()]
