"""Tells ink from paper, whatever the colours: ink is thin, and unlike what lies beside it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

Field = NDArray[np.float32]
Mask = NDArray[np.bool_]
Spots = NDArray[np.complex128]
"""Positions as x + iy."""


def dark_on_light(image: Image.Image) -> NDArray[np.uint8]:
    """An RGB picture's channels, first axis first, inverted if its paper is dark."""
    channels = np.ascontiguousarray(np.asarray(image).transpose(2, 0, 1))
    grey = np.asarray(image.convert("L"))
    rim = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    paper = (np.median(rim) + np.median(grey[::4, ::4])) / 2
    return 255 - channels if paper - int(grey.min()) < int(grey.max()) - paper else channels


def ink_strength(channels: NDArray[np.uint8]) -> Field:
    """How much darker each pixel is than the paper or the fill around it, from 0 to 1."""
    size = max(11, round(max(channels.shape) / 22)) | 1
    around = ndimage.grey_closing(channels, size=(1, size, size))
    strength = (around - channels).max(axis=0).astype(np.float32)
    marked = strength[strength > max(12, strength.max() / 4)]
    if not marked.size:
        return np.zeros_like(strength)
    return np.asarray(np.minimum(strength / np.percentile(marked, 75), 1), dtype=np.float32)


def sample(field: NDArray[np.generic], spots: Spots, outside: float = 0) -> Field:
    """The field's values at the pixels nearest to `spots`."""
    x, y = np.rint(spots.real).astype(int), np.rint(spots.imag).astype(int)
    inside = (x >= 0) & (y >= 0) & (x < field.shape[1]) & (y < field.shape[0])
    values = np.full(spots.shape, outside, dtype=np.float32)
    values[inside] = field[y[inside], x[inside]]
    return values


def spots_of(mask: Mask) -> Spots:
    y, x = np.nonzero(mask)
    return np.asarray(x + 1j * y, dtype=np.complex128)


def along_segment(a: complex, b: complex, step: float = 1) -> Spots:
    return np.linspace(a, b, max(2, round(abs(b - a) / step) + 1), dtype=np.complex128)


def along_circle(center: complex, radius: float, count: int) -> Spots:
    turns = np.arange(count) * (2j * np.pi / count)
    return np.asarray(center + radius * np.exp(turns), dtype=np.complex128)
