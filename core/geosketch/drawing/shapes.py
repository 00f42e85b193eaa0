"""The scene: plain shapes in pixels, which the SVG writer and the review page both draw."""

import cmath
import math
from dataclasses import dataclass
from typing import Any, Literal

Role = Literal["stroke", "mark", "highlight", "tried"]
Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""

INK = "#1f2328"
HIGHLIGHT = "#ffb000"
REFUSED = "#d1242f"


@dataclass(frozen=True)
class Shape:
    kind: Literal["path", "circle", "dot", "text"]
    points: tuple[complex, ...]
    """A path's corners; else the centre."""
    role: Role = "stroke"
    step: int = 0
    """The action that adds it, counted from 1; 0 for the source's own."""
    radius: float = 0.0
    text: str = ""


@dataclass(frozen=True)
class Scene:
    shapes: tuple[Shape, ...]
    box: Box
    em: float
    """The font size. Strokes, dots and marks are sized from it."""
    color: str
    """The construction's."""
    frame: tuple[int, int] | None = None
    """The size of the picture that lies beneath, with its corner at the origin."""

    def paint(self, shape: Shape) -> dict[str, Any]:
        """A shape's SVG presentation attributes."""
        own = self.color if shape.step else INK
        color = {"highlight": HIGHLIGHT, "tried": REFUSED}.get(shape.role, own)
        if shape.kind in ("dot", "text"):
            return {"fill": color}
        width = (
            self.em * {"stroke": 0.115, "mark": 0.08, "highlight": 0.5, "tried": 0.13}[shape.role]
        )
        paint = {"fill": "none", "stroke": color, "stroke-width": round(width, 2)}
        if shape.role == "highlight":
            paint["stroke-opacity"] = 0.45
        elif shape.step and shape.role != "mark":
            return paint | {"stroke-dasharray": f"{self.em * 0.45:.1f},{self.em * 0.25:.1f}"}
        return paint | {"stroke-linecap": "round", "stroke-linejoin": "round"}

    def element(self, shape: Shape) -> tuple[str, dict[str, Any]]:
        """A shape's SVG tag and attributes."""
        x, y = round(shape.points[0].real, 1), round(shape.points[0].imag, 1)
        paint = self.paint(shape)
        if shape.kind == "path":
            corners = " L".join(f"{point.real:.1f} {point.imag:.1f}" for point in shape.points)
            return "path", {"d": f"M{corners}", **paint}
        if shape.kind == "text":
            # cairosvg uses the first family only, so it is chosen for the text.
            wide = any(ord(letter) >= 0x2E80 for letter in shape.text)
            font = {
                "font-family": f"{'Noto Sans CJK SC' if wide else 'DejaVu Sans'}, sans-serif",
                "font-size": round(self.em, 1),
                "text-anchor": "middle",
            }
            return "text", {"x": x, "y": round(y + self.em * 0.36, 1), **font, **paint}
        radius = shape.radius if shape.kind == "circle" else self.em * 0.17
        return "circle", {"cx": x, "cy": y, "r": round(radius, 1), **paint}

    def to_json(self) -> dict[str, Any]:
        """What `tracks/geometry/static/image_pair.js` draws."""
        shapes = [
            {"step": shape.step, "tag": tag, "attributes": attributes, "text": shape.text}
            for shape in self.shapes
            for tag, attributes in [self.element(shape)]
        ]
        return {"box": self.box, "frame": self.frame, "shapes": shapes}


def arc_points(center: complex, radius: float, start: float, sweep: float) -> tuple[complex, ...]:
    """An arc as a path, a corner every few degrees."""
    count = max(2, math.ceil(abs(sweep) / 0.09))
    return tuple(center + cmath.rect(radius, start + sweep * i / count) for i in range(count + 1))
