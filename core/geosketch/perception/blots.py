"""Connected patches of ink: the figure itself, and the letters, dashes and dots around it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from core.geosketch.perception.ink import Mask
from core.geosketch.perception.shapes import Line
from core.geosketch.perception.sheet import EIGHT_WAYS, SIZE

_MOST_BLOTS = 400


@dataclass(frozen=True)
class Blot:
    box: tuple[slice, slice]
    mask: Mask
    """Its own pixels within `box`."""

    @property
    def height(self) -> int:
        return int(self.mask.shape[0])

    @property
    def width(self) -> int:
        return int(self.mask.shape[1])

    @property
    def size(self) -> int:
        return max(self.height, self.width)

    @property
    def corner(self) -> complex:
        return complex(self.box[1].start, self.box[0].start)

    @property
    def middle(self) -> complex:
        return self.corner + complex(self.width - 1, self.height - 1) / 2

    def as_dash(self) -> Line | None:
        """Its axis, if it is a short, filled, straight bar."""
        rows, columns = np.nonzero(self.mask)
        spots = self.corner + columns + 1j * rows
        middle = complex(spots.mean())
        direction = complex(np.exp(0.5j * np.angle(((spots - middle) ** 2).sum())))
        local = (spots - middle) / direction
        length, width = (float(np.sqrt(12 * v.var() + 1)) for v in (local.real, local.imag))
        if 5 < length < SIZE / 10 and length > 1.7 * width and len(spots) > 0.8 * length * width:
            return Line(middle - direction * length / 2, middle + direction * length / 2)
        return None


def find_blots(ink: Mask, within: Mask | None = None) -> list[Blot]:
    """The largest patches of `ink`; pixels count as joined where `within` joins them."""
    labels: NDArray[np.int32] = ndimage.label(ink if within is None else within, EIGHT_WAYS)[0]
    labels *= ink
    blots = [
        Blot(box, labels[box] == number)
        for number, box in enumerate(ndimage.find_objects(labels), 1)
        if box
    ]
    return sorted(blots, key=lambda blot: -blot.size)[:_MOST_BLOTS]


def union(blots: list[Blot], shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape, dtype=bool)
    for blot in blots:
        mask[blot.box] |= blot.mask
    return mask
