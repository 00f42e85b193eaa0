"""Finds the JSON that a model wrote among its prose."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_OPENING = re.compile(r'\{\s*["}]|\[\s*[\[\]{"]')
_LENIENT = json.JSONDecoder(strict=False)
_MOST_BROKEN = 200
"""Each broken opening may be read to the text's end, so a looping reply needs a bound."""


class Embedded(NamedTuple):
    start: int
    value: Any
    """An object or an array; None if what opens here is broken or cut off."""


def json_values(
    text: str, *, nested: bool = False, decoder: json.JSONDecoder = _LENIENT
) -> Iterator[Embedded]:
    """Each object and array in order. With `nested`, those inside another follow it."""
    position = broken = 0
    while broken < _MOST_BROKEN and (opening := _OPENING.search(text, position)):
        start = opening.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            value, end, broken = None, start + 1, broken + 1
        yield Embedded(start, value)
        position = start + 1 if nested else end
