"""Which of an annotation's names the picture shows: annotators made up the others."""

from collections.abc import Mapping

from PIL import Image

from core.geosketch.perception.blots import find_blots
from core.geosketch.perception.ink import dark_on_light, ink_strength
from core.geosketch.perception.letters import read_glyphs
from core.geosketch.perception.names import names_in_text
from core.records import LETTERS


def printed_names(image: Image.Image, at: Mapping[str, complex], question: str) -> set[str]:
    """Names whose letter stands beside their point, or that the question relies on."""
    factor = max(1, round(max(image.size) / 500))
    strength = ink_strength(dark_on_light(image.reduce(factor)))
    largest = max(strength.shape) / 5
    blots = [b for b in find_blots(strength > 0.45) if b.height >= 8 and b.size < largest]
    found = set()
    if blots:
        odds = read_glyphs([strength[blot.box] * blot.mask for blot in blots])
        found = {
            name
            for name, position in at.items()
            for blot, row in zip(blots, odds, strict=True)
            if name[0] in LETTERS
            and row[LETTERS.index(name[0])] > 0.3
            and abs(blot.middle - position / factor) < 2.2 * blot.height
        }
    # A letter that touches a stroke is not read, and a lone match is more likely an x or a 0.
    mentioned = names_in_text(question) & at.keys()
    return found | mentioned if len(found) > 1 or found & mentioned else mentioned
