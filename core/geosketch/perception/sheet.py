"""A picture cropped to its content and brought to one size, so that no later step has a scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize

from core.geosketch.perception.ink import Field, Mask, dark_on_light, ink_strength

SIZE = 480
"""The longer side of the content in working pixels, the unit of every length in this package."""
EIGHT_WAYS = np.ones((3, 3), dtype=bool)
_MARGIN = 12


@dataclass(frozen=True)
class Sheet:
    colours: NDArray[np.uint8]
    """Channels first, dark on light."""
    strength: Field
    ink: Mask
    skeleton: Mask
    depth: Field
    """Each ink pixel's distance from the paper."""
    pen: float
    """The usual width of a stroke."""
    origin: complex
    zoom: float

    def to_picture(self, spot: complex) -> complex:
        return self.origin + (spot + (0.5 - _MARGIN) * (1 + 1j)) / self.zoom - (0.5 + 0.5j)


def prepare(image: Image.Image) -> Sheet | None:
    """None for a blank picture."""
    factor = max(1, round(max(image.size) / 300))
    small = dark_on_light(image.reduce(factor))
    rows, columns = np.nonzero(ink_strength(small) > 0.2)
    if not rows.size:
        return None
    left, top = (max(0, (int(v.min()) - 2) * factor) for v in (columns, rows))
    right = min(image.width, (int(columns.max()) + 3) * factor)
    bottom = min(image.height, (int(rows.max()) + 3) * factor)
    zoom = SIZE / max(right - left, bottom - top)
    channels = dark_on_light(image)[:, top:bottom, left:right]
    colours = np.stack([_resized(channel, zoom) for channel in channels])
    strength, ink = _separate(colours)
    skeleton = skeletonize(ink)
    if not skeleton.any():
        return None
    depth = ndimage.distance_transform_edt(ink).astype(np.float32)
    pen = float(np.clip(ink.sum() / skeleton.sum() / 1.1, 2, 10))
    return Sheet(colours, strength, ink, skeleton, depth, pen, complex(left, top), zoom)


def _resized(channel: NDArray[np.uint8], zoom: float) -> NDArray[np.uint8]:
    picture = Image.fromarray(channel)
    size = (max(1, round(picture.width * zoom)), max(1, round(picture.height * zoom)))
    small = np.asarray(picture.resize(size, Image.Resampling.BICUBIC))
    return np.pad(small, _MARGIN, constant_values=np.percentile(small[::3, ::3], 90))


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


def _top_hat(colours: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    closed = spread(spread(colours, size), size, np.minimum)
    return np.asarray((closed - colours).max(axis=0), dtype=np.uint8)


def _separate(colours: NDArray[np.uint8]) -> tuple[Field, Mask]:
    """Strokes, and solid marks such as dots, but not the narrow corners of a filled shape."""
    thin, broad = _top_hat(colours, 13), _top_hat(colours, 33)
    full = max(20.0, float(np.percentile(thin[thin >= thin.max() // 4], 80)))
    darkness = 255 - colours.min(axis=0)
    strokes = (thin > 0.2 * full) & (thin > spread(thin, 5) // 2)
    strokes &= darkness > 0.55 * spread(darkness, 5)
    solid = (broad > 0.6 * full) & (darkness > 0.8 * spread(darkness, 17))
    return np.minimum(broad / np.float32(full), 1), strokes | solid
