"""Fits the network that reads point names: `python -m scripts.train_letters`.

It learns from glyphs drawn here in the Liberation, DejaVu and TeX Gyre fonts,
and from no diagram.
Needs scikit-learn, and Debian's fonts-liberation, fonts-dejavu and fonts-texgyre.
"""

import argparse
import string
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from sklearn.neural_network import MLPClassifier

from core.geosketch.perception.ink import Field
from core.geosketch.perception.letters import CLASSES, WEIGHTS, features

SAMPLES = 90_000
CANVAS = 96
FONT_FOLDERS = [Path("/usr/share/fonts"), Path("/usr/share/texmf/fonts")]
FAMILIES = ("Liberation", "DejaVuS", "texgyreheros", "texgyretermes-", "texgyreschola-")
# Figures are nearly always lettered in the italics of Times or Helvetica, with narrow digits.
USUAL = (
    "LiberationSerif-Italic",
    "texgyretermes-italic",
    "texgyreheros-italic",
    "texgyreheroscn-regular",
)
# The other small letters differ from their capitals only in height, which the reader checks.
SMALL = "abdefghkmnqrtyaxy"
SIGNS = "()+=°√π∠<>?%"


@cache
def glyph(font: Path, text: str) -> Image.Image:
    image = Image.new("L", (CANVAS, CANVAS))
    face = ImageFont.truetype(font, 56 if len(text) == 1 else 44)
    ImageDraw.Draw(image).text((CANVAS / 2, CANVAS / 2), text, 255, face, anchor="mm")
    return image


def mark(rng: np.random.Generator) -> Image.Image:
    """What else is left beside a figure's lines: arcs, corners, arrowheads, ticks and dots."""
    image = Image.new("L", (CANVAS, CANVAS))
    draw, width = ImageDraw.Draw(image), int(rng.integers(2, 6))
    match rng.integers(5):
        case 0:
            draw.arc((10, 10, 86, 86), 0, int(rng.integers(40, 130)), 255, width)
        case 1:
            draw.line([(30, 30), (66, 30), (66, 66)], 255, width)
        case 2:
            draw.polygon([(25, 48), (70, 34), (int(rng.integers(58, 71)), 48), (70, 62)], 255)
        case 3:
            draw.ellipse((30, 30, 66, 66), 255)
        case _:
            for x in range(36, 36 + 12 * int(rng.integers(2, 4)), 12):
                draw.line([(x, 28), (x, 68)], 255, width)
    return image.rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR)


def worn(image: Image.Image, rng: np.random.Generator) -> Field | None:
    """Slanted, stretched, blurred, and sometimes cut or touched by a line, as in a scan."""
    slant, stretch, tilt = rng.uniform(-0.12, 0.22), rng.uniform(0.8, 1.25), rng.normal(0, 0.025)
    matrix = (stretch, slant, 48 * (1 - stretch - slant), tilt, 1, -48 * tilt)
    image = image.transform(image.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    if (box := image.getbbox()) and rng.random() < 0.3:
        at = complex(rng.uniform(box[0], box[2]), rng.uniform(box[1], box[3]))
        cut = rng.random() < 0.7
        half = np.exp(1j * rng.uniform(0, np.pi)) * (60 if cut else 6)
        ends = [(end.real, end.imag) for end in (at - half, at + half)]
        ImageDraw.Draw(image).line(ends, 0 if cut else 255, int(rng.integers(2, 7)))
    coarse = int(rng.integers(22, 80))
    image = image.resize((coarse, coarse), Image.Resampling.BOX)
    image = image.resize((64, 64), Image.Resampling.BICUBIC)
    grey = np.asarray(image.filter(ImageFilter.BoxBlur(rng.uniform(0, 0.6))), dtype=np.float32)
    grey = np.minimum(grey / (grey.max() + 1) * rng.uniform(1, 1.7), 1)
    ink = grey > rng.uniform(0.2, 0.6)
    rows, columns = np.nonzero(ink)
    if rows.size < 8:
        return None
    cropped = (grey * ink)[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return np.asarray(cropped, dtype=np.float32)


def example(fonts: list[Path], rng: np.random.Generator) -> tuple[Image.Image, int]:
    font, kind = fonts[rng.integers(len(fonts))], rng.random()

    def any_of(signs: str) -> str:
        return signs[rng.integers(len(signs))]

    if kind < 0.66:
        letter = any_of(string.ascii_uppercase)
        return glyph(font, letter), CLASSES.index(letter)
    if kind < 0.78:
        return glyph(font, any_of(string.digits + "11")), CLASSES.index("digit")
    if kind < 0.88:
        return glyph(font, any_of(SMALL)), CLASSES.index("small letter")
    if kind < 0.93:
        text = any_of(SIGNS) if kind < 0.9 else any_of(string.digits) + any_of(string.digits + "xy")
        return glyph(font, text), CLASSES.index("other")
    return mark(rng), CLASSES.index("other")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fonts", type=Path, nargs="+", default=FONT_FOLDERS)
    found = [f for folder in parser.parse_args().fonts for f in sorted(folder.rglob("*.[ot]tf"))]
    fonts = [f for f in found if f.name.startswith(FAMILIES) and "Mono" not in f.name]
    fonts += 4 * [font for font in fonts if font.stem in USUAL]
    rng = np.random.default_rng(0)
    inputs, labels = [], []
    for _ in range(SAMPLES):
        image, label = example(fonts, rng)
        if (pixels := worn(image, rng)) is not None:
            inputs.append(features(pixels))
            labels.append(label)
    network = MLPClassifier((160, 64), alpha=0.02, batch_size=256, max_iter=14, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        network.fit(np.stack(inputs[5000:]), labels[5000:])
    accuracy = network.score(np.stack(inputs[:5000]), labels[:5000])
    layers = zip(network.coefs_, network.intercepts_, strict=True)
    np.savez_compressed(WEIGHTS, *(np.vstack(layer).astype(np.float16) for layer in layers))
    print(f"{accuracy:.1%} of 5,000 held-out glyphs are read right.")


if __name__ == "__main__":
    main()
