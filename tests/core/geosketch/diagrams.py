"""Draws test figures with Pillow, and writes them in the datasets' layouts."""

import json

from PIL import Image, ImageDraw

TRIANGLE = {"A": (170, 50), "B": (50, 280), "C": (400, 280), "D": (170, 280)}
SIDES = ("AB", "AC", "BC", "AD")


def diagram(
    points=TRIANGLE,
    lines=SIDES,
    *,
    circles=(),
    dots="",
    labels=True,
    zoom=1.0,
    pen=2.5,
    ink="black",
    paper="white",
    extra=None,
):
    """A smooth 450x340 picture, times `zoom`. `extra(draw, k)` adds marks, scaling by `k`."""
    k = 2 * zoom
    image = Image.new("RGB", (2 * round(450 * zoom), 2 * round(340 * zoom)), paper)
    draw, width = ImageDraw.Draw(image), max(2, round(pen * k))
    if extra:
        extra(draw, k)
    at = {name: complex(*xy) * k for name, xy in points.items()}
    for a, b in lines:
        draw.line([(at[n].real, at[n].imag) for n in (a, b)], ink, width)
    for center, radius in circles:
        reach = radius * k + width / 2
        draw.circle((at[center].real, at[center].imag), reach, outline=ink, width=width)
    for name in dots:
        draw.circle((at[name].real, at[name].imag), 5 * k, ink)
    middle = sum(at.values()) / len(at)
    for name, spot in at.items() if labels else ():
        out = spot - middle if abs(spot - middle) > 40 * k else -1 - 1j
        place = spot + out / abs(out) * 22 * k
        draw.text((place.real, place.imag), name, ink, anchor="mm", font_size=24 * k)
    return image.reduce(2)


def geometry3k_problem(folder, image=None, data=None, **annotation):
    """The triangle and its height, with coordinates whose origin is 50 px off the picture's."""
    folder.mkdir(parents=True)
    (image or diagram()).save(folder / "img_diagram.png")
    question = {
        "problem_text": r"In \triangle ABC, find x.",
        "choices": ["6", r"4 \sqrt { 3 }", "8", r"\frac { 25 } { 2 }"],
        "answer": "B",
        "problem_type_graph": ["Triangle"],
    }
    forms = {
        "point_positions": {name: [x - 50, y - 50] for name, (x, y) in TRIANGLE.items()},
        "line_instances": [*SIDES, "BD", "DC"],
        "circle_instances": [""],
        "diagram_logic_form": [
            "PointLiesOnLine(D, Line(B, C))",
            "Perpendicular(Line(A, D), Line(D, C))",
            "Equals(LengthOf(Line(A, D)), x)",
            "Equals(MeasureOf(Angle(A, B, C)), 60)",
        ],
        "text_logic_form": ["Find(x)"],
    }
    (folder / "data.json").write_text(json.dumps(question | (data or {})))
    (folder / "logic_form.json").write_text(json.dumps(forms | annotation))
    return folder


def geolaux_dataset(folder, **row):
    for kind in ("original", "auxiliary"):
        (folder / f"mini_{kind}_images").mkdir(parents=True)
        diagram().save(folder / f"mini_{kind}_images" / "7_1.png")
    problem = {
        "problem_text": "如图，在Rt△ABD中，点C在BD的延长线上，求∠BAC",
        "type": "calculation",
        "number_answer": "75",
        "unit": "°",
        "choices": ["A.60°", "B.75°"],
        "original_image_name": "7_1",
        "auxiliary_text": "过点D作DE⊥AC于点E",
        "auxiliary_image_name": "7_1",
    }
    text = json.dumps({"7_1_1": problem | row}, ensure_ascii=False)
    (folder / "GeoLaux_data.json").write_text(text, encoding="utf-8")
    return folder
