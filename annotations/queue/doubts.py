"""What a question's own text gives away. Too weak to flag it, but it raises a suspect's rank."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

_ASKS = re.compile(
    r"[?_…:=]|\.\.\.|\b(?:wh(?:at|ich|o|om|ose|en|ere|y)|how|find|solve|compute|calculate|evaluate"
    r"|determine|simplify|estimate|choose|select|identify|name|give|state|describe|list|complete"
    r"|convert|express|write|add|subtract|multiply|divide|round|factor|following|true|false)\b",
    re.IGNORECASE,
)
_NUMBERS = re.compile(r"[1-9](?: ?, ?[1-9])+,?")
_ELSEWHERE = re.compile(
    r"\b(?:(?:this|the|your) (?:chapter|textbook|lecture|course|module|reading)"
    r"|(?:figure|table|graph|diagram|chart|passage) (?:above|below|shown)"
    r"|(?:previous|preceding|above) (?:question|problem|figure|table))\b",
    re.IGNORECASE,
)
_DATED = re.compile(r"\b(?:current(?:ly)?|recent(?:ly)?|today|nowadays|at present|latest)\b", re.I)


def _asks_nothing(stem: str, options: Sequence[str]) -> bool:
    return len(options) > 2 and stem.rstrip().endswith(".") and not _ASKS.search(stem)


def _lacks_its_list(stem: str, options: Sequence[str]) -> bool:
    listed = [option for option in options if _NUMBERS.fullmatch(option.strip())]
    return len(listed) > 1 and not re.search(r"\d", re.sub(r"\d\d+", "", stem))


def _points_elsewhere(stem: str, options: Sequence[str]) -> bool:
    return "\n" not in stem and bool(_ELSEWHERE.search(stem))


def _is_dated(stem: str, options: Sequence[str]) -> bool:
    return len(stem) < 200 and bool(_DATED.search(stem)) and not re.search(r"\d{4}", stem)


class Doubt(NamedTuple):
    reason: str
    weight: float
    """On a suspect's scale, before any label. With 0, it counts only as labels bear it out."""
    applies: Callable[[str, Sequence[str]], bool]


DOUBTS = (
    Doubt("Its options pick from a numbered list that it lacks.", 0.5, _lacks_its_list),
    Doubt("It points to material that it does not give.", 0.5, _points_elsewhere),
    Doubt("It is a statement, and asks nothing.", 0, _asks_nothing),
    Doubt("It speaks of the present, and gives no year.", 0, _is_dated),
)
