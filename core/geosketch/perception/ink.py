"""Tells ink from paper, whatever the colours: ink is thin, and unlike what lies beside it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Field = NDArray[np.float32]
Mask = NDArray[np.bool_]
Spots = NDArray[np.complex128]
"""Positions as x + iy."""


def dark_on_light(image: Image.Image) -> Image.Image:
    """An RGB picture, inverted if its paper is darker than its ink."""
    grey = np.asarray(image.convert("L"))
    rim = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    paper = (np.median(rim) + np.median(grey[::4, ::4])) / 2
    is_dark = paper - int(grey.min()) < int(grey.max()) - paper
    return ImageOps.invert(image) if is_dark else image


def channels_of(image: Image.Image) -> NDArray[np.uint8]:
    return np.stack([np.asarray(band) for band in image.split()])


def spread(values: NDArray[np.uint8], size: int, pick: np.ufunc = np.maximum) -> NDArray[np.uint8]:
    """A square maximum or minimum filter over the last two axes; several times scipy's speed."""
    half = size // 2
    values = np.pad(values, [(0, 0)] * (values.ndim - 2) + [(half, half)] * 2, mode="edge")
    width = 1
    while width < size:
        step = min(width, size - width)
        values = pick(values[..., step:, :], values[..., :-step, :])
        values = pick(values[..., step:], values[..., :-step])
        width += step
    return values


def top_hat(colours: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    """How much darker, in any channel, each pixel of a mark narrower than `size` is."""
    closed = spread(spread(colours, size), size, np.minimum)
    return np.asarray((closed - colours).max(axis=0), dtype=np.uint8)


def ink_strength(image: Image.Image) -> Field:
    """How much darker each pixel is than the paper or the fill around it, from 0 to 1."""
    size = max(11, round(max(image.size) / 22)) | 1
    strength = top_hat(channels_of(image), size).astype(np.float32)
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
