"""The lines and circles found in a sheet, and the oriented skeleton they are fitted to."""

from dataclasses import dataclass, replace

import numpy as np

from core.geosketch.perception.ink import Field, Mask, Spots, along_segment, spots_of

_REACH = 6
_WINDOW = np.array(
    [
        complex(x, y)
        for x in range(-_REACH, _REACH + 1)
        for y in range(-_REACH, _REACH + 1)
        if abs(complex(x, y)) <= _REACH
    ]
)


@dataclass(frozen=True)
class Trace:
    """Skeleton pixels, each with the direction of its stroke."""

    spots: Spots
    directions: Spots
    straight: Mask
    """False at junctions and corners, where the direction means nothing."""

    @classmethod
    def of(cls, skeleton: Mask) -> "Trace":
        # Shuffled, so that every nth pixel is a fair sample: row order would skip whole lines.
        spots = np.random.default_rng(0).permutation(spots_of(skeleton))
        padded = np.pad(skeleton, _REACH)
        stride = padded.shape[1]
        cells = ((spots.imag + _REACH) * stride + spots.real + _REACH).astype(int)
        offsets = (_WINDOW.imag * stride + _WINDOW.real).astype(int)
        near = padded.ravel()[cells[:, None] + offsets].astype(np.float32)
        squares = _WINDOW**2
        terms = [_WINDOW.real, _WINDOW.imag, squares.real, squares.imag, np.abs(squares)]
        x, y, u, v, size = (near @ np.array(terms, "f4").T / near.sum(axis=1, keepdims=True)).T
        mean = x + 1j * y
        axis = u + 1j * v - mean**2
        straight = np.abs(axis) > 0.86 * (size - np.abs(mean) ** 2) + 0.1
        return cls(spots, np.exp(0.5j * np.angle(axis)).astype(np.complex128), straight)

    def only(self, kept: Mask) -> "Trace":
        return Trace(self.spots[kept], self.directions[kept], self.straight[kept])


@dataclass(frozen=True)
class Line:
    start: complex
    end: complex
    width: float = 0.0
    colour: tuple[float, ...] = ()
    """The direction in RGB in which its ink differs from white, of length 1."""
    dashes: tuple[complex, ...] = ()
    """The middles of its free-standing dashes, if it is dashed."""
    confidence: float = 1.0

    @property
    def ends(self) -> tuple[complex, complex]:
        return self.start, self.end

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    @property
    def direction(self) -> complex:
        return (self.end - self.start) / (self.length or 1)

    @property
    def dashed(self) -> bool:
        return bool(self.dashes)

    def reversed(self) -> "Line":
        return replace(self, start=self.end, end=self.start)

    def gaps(self, spots: Spots) -> Field:
        """Each spot's distance from the segment."""
        local = (spots - self.start) * self.direction.conjugate()
        return np.abs(local - np.clip(local.real, 0, self.length)).astype(np.float32)

    def gap(self, spot: complex) -> float:
        local = (spot - self.start) * self.direction.conjugate()
        return abs(local - min(max(local.real, 0), self.length))

    def path(self) -> Spots:
        return along_segment(self.start, self.end)


@dataclass(frozen=True)
class Ring:
    """A circle or an arc. Pasted figures are often stretched a little, so it may be oval."""

    center: complex
    radius: float
    oval: complex = 0j
    """The second harmonic of the distance from the centre."""
    start: float = 0.0
    sweep: float = 2 * np.pi
    confidence: float = 1.0

    @property
    def is_whole(self) -> bool:
        return self.sweep >= 2 * np.pi

    @property
    def length(self) -> float:
        return self.radius * self.sweep

    @property
    def ends(self) -> tuple[complex, complex]:
        first, last = self.at(np.array([self.start, self.start + self.sweep])).tolist()
        return first, last

    def at(self, angles: Field) -> Spots:
        turns = np.exp(1j * angles)
        reach = self.radius + (self.oval.conjugate() * turns**2).real
        return np.asarray(self.center + turns * reach, dtype=np.complex128)

    def nearest(self, spots: Spots) -> Spots:
        """The closest places on the drawn part."""
        middle = self.start + self.sweep / 2
        off = np.angle((spots - self.center) * np.exp(-1j * middle))
        return self.at(middle + np.clip(off, -self.sweep / 2, self.sweep / 2))

    def gaps(self, spots: Spots) -> Field:
        return np.abs(spots - self.nearest(spots)).astype(np.float32)

    def gap(self, spot: complex) -> float:
        return float(self.gaps(np.array([spot]))[0])

    def path(self) -> Spots:
        count = round(self.length) + 2
        return self.at(np.linspace(self.start, self.start + self.sweep, count, dtype=np.float32))


Shape = Line | Ring


def runs(marked: Mask, bridge: int) -> list[tuple[int, int]]:
    """The first and last index of each stretch of True, across gaps of up to `bridge`."""
    where = np.flatnonzero(marked)
    if not where.size:
        return []
    breaks = np.flatnonzero(np.diff(where) > bridge + 1)
    firsts, lasts = where[np.append(0, breaks + 1)], where[np.append(breaks, -1)]
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))
