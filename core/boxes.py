"""Boxes around things in a picture."""

from collections.abc import Iterable
from typing import Literal, Self

import shapely
from pydantic import BaseModel, Field, FiniteFloat, model_validator

Size = tuple[int, int]
Corners = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class Box(BaseModel, frozen=True, extra="forbid"):
    """Where something is: left, top, right and bottom, in the picture's pixels."""

    xyxy: Corners
    score: float = Field(default=1.0, ge=0, le=1)
    source: Literal["detector", "given", "reviewer"] = "given"
    author: str = ""

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        left, top, right, bottom = self.xyxy
        if (right - left) * (bottom - top) <= 0 or right < left:
            raise ValueError("a box needs a positive width and height")
        return self

    @property
    def shape(self) -> shapely.Polygon:
        return shapely.box(*self.xyxy)

    @property
    def area(self) -> float:
        return float(self.shape.area)

    @property
    def centre(self) -> tuple[float, float]:
        left, top, right, bottom = self.xyxy
        return (left + right) / 2, (top + bottom) / 2

    def share_in(self, other: "Box") -> float:
        """How much of this box lies in `other`."""
        return float(self.shape.intersection(other.shape).area) / self.area

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.share_in(other) * self.area
        return shared / (self.area + other.area - shared)


def clip(corners: Iterable[float], size: Size) -> Corners | None:
    """The part of a box that lies in the picture, to a tenth of a pixel, if there is any."""
    left, top, right, bottom = (
        round(min(max(float(value), 0.0), limit), 1)
        for value, limit in zip(corners, size * 2, strict=True)
    )
    return (left, top, right, bottom) if right > left and bottom > top else None
