"""Reads one glyph with a small network that `scripts/train_letters.py` fits to open fonts."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from core.geosketch.perception.ink import Field
from core.records import LETTERS

CLASSES = (*LETTERS, "digit", "small letter", "other")
DIGIT = CLASSES.index("digit")
WEIGHTS = Path(__file__).with_name("letters.npz")
_SIDE = 18


def features(glyph: Field) -> Field:
    """A glyph's ink, cropped to its box, as a square of fixed size followed by its proportions."""
    square = Image.fromarray(glyph).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    pixels = np.asarray(square).ravel()
    proportions = 3 * np.log(glyph.shape[1] / glyph.shape[0])
    standard = (pixels - pixels.mean()) / (pixels.std() + 0.1)
    return np.append(standard / 2, proportions).astype(np.float32)


@cache
def _layers() -> list[Field]:
    with np.load(WEIGHTS) as arrays:
        return [arrays[name].astype(np.float32) for name in arrays.files]


def read_glyphs(glyphs: list[Field]) -> Field:
    """Each glyph's probability of each of `CLASSES`."""
    values = np.stack([features(glyph) for glyph in glyphs])
    *hidden, last = _layers()
    for layer in hidden:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    values = values @ last[:-1] + last[-1]
    odds = np.exp(values - values.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), dtype=np.float32)
