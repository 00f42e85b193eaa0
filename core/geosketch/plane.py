"""Plane geometry on complex numbers. In a picture y points down, so `* 1j` turns clockwise."""

import cmath
import math
from functools import lru_cache

Line = tuple[complex, complex]
"""Two distinct points."""


def dot(u: complex, v: complex) -> float:
    return (u.conjugate() * v).real


def cross(u: complex, v: complex) -> float:
    return (u.conjugate() * v).imag


def unit(v: complex) -> complex:
    """The direction of `v`; zero if it has none."""
    return v / abs(v) if v else 0j


@lru_cache(maxsize=64)
def width(points: tuple[complex, ...]) -> float:
    """The greatest distance between any two."""
    return max((abs(a - b) for index, a in enumerate(points) for b in points[:index]), default=0.0)


def angle(a: complex, vertex: complex, b: complex) -> float:
    """The angle at `vertex`, from 0 to pi."""
    return abs(cmath.phase(unit(b - vertex) * unit(a - vertex).conjugate()))


def along(point: complex, line: Line) -> float:
    """Where `point` projects onto `line`: 0 at its first point, 1 at its second."""
    a, b = line
    return ((point - a) / (b - a)).real if a != b else 0.0


def project(point: complex, line: Line, low: float = -math.inf, high: float = math.inf) -> complex:
    """The point of `line` nearest to `point`, with `along` held between `low` and `high`."""
    a, b = line
    return a + (b - a) * min(max(along(point, line), low), high)


def distance(point: complex, line: Line, low: float = -math.inf, high: float = math.inf) -> float:
    return abs(point - project(point, line, low, high))


def sine(first: Line, second: Line) -> float:
    """The sine of the angle between two lines: 0 for parallels."""
    return abs(cross(unit(first[1] - first[0]), unit(second[1] - second[0])))


def meet(first: Line, second: Line) -> complex:
    """Where two lines that are not parallel cross."""
    u, v = first[1] - first[0], second[1] - second[0]
    return first[0] + u * (cross(second[0] - first[0], v) / cross(u, v))


def circumcenter(a: complex, b: complex, c: complex) -> complex:
    """The centre of the circle through three points that are not collinear."""
    m, n = (a + b) / 2, (a + c) / 2
    return meet((m, m + (b - a) * 1j), (n, n + (c - a) * 1j))


def line_meets_circle(line: Line, center: complex, radius: float, slack: float) -> list[complex]:
    """The common points in the line's direction; one if it touches to within `slack`."""
    foot = project(center, line)
    gap = abs(foot - center)
    if abs(gap - radius) <= slack:
        return [foot]
    if gap > radius:
        return []
    half = unit(line[1] - line[0]) * math.sqrt(radius**2 - gap**2)
    return [foot - half, foot + half]


def circles_meet(p: complex, r: float, q: complex, s: float, slack: float) -> list[complex]:
    """The common points of circles about distinct `p` and `q`, left of `pq` in a picture first."""
    apart, toward = abs(q - p), unit(q - p)
    reach = (apart**2 + r**2 - s**2) / (2 * apart)
    if min(abs(apart - r - s), abs(apart - abs(r - s))) <= slack:
        return [p + toward * math.copysign(r, reach)]
    if abs(reach) > r:
        return []
    height = math.sqrt(r**2 - reach**2)
    return [p + toward * complex(reach, -height), p + toward * complex(reach, height)]


def turn(center: complex, start: complex, end: complex) -> float:
    """The clockwise angle in a picture from `start` to `end`, from 0 to 2 pi."""
    return (cmath.phase(end - center) - cmath.phase(start - center)) % math.tau
