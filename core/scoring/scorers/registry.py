"""The scorers by name, and the one that a question's keys call for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from core.records import Item, Kind
from core.scoring.algebra.formulas import is_formula
from core.scoring.amounts import quantity_of
from core.scoring.scorers.base import Scorer
from core.scoring.scorers.closed import OneOf, SelectAll
from core.scoring.scorers.free_text import Exact, FreeText
from core.scoring.scorers.graded import Graded, anls, token_f1
from core.scoring.scorers.maths import Maths
from core.scoring.words import slashed

_ALL: tuple[Scorer, ...] = (
    *(OneOf("choice"), OneOf("yes_no"), SelectAll(), Maths(), FreeText(), Exact()),
    *(Graded("f1", token_f1), Graded("anls", anls)),
)
SCORERS = {scorer.name: scorer for scorer in _ALL}
_LISTED = re.compile(r"[\d,.]+(?:\s?[a-z]{2,})*|[a-z]{3,}")
_OF_A_NAME = re.compile(r"^0\d| [A-Z][a-z]{2}|^[^\d]*$")


def fits(scorer: Scorer, item: Item) -> bool:
    """Whether a scorer that was asked for by name can score this kind of question."""
    if isinstance(scorer, OneOf | SelectAll):
        return item.kind == scorer.kind
    return not (item.options and isinstance(scorer, Maths | FreeText))


def scorer_for(kind: Kind, keys: Sequence[str], select_all: bool = False) -> Scorer:
    if kind == "choice" and select_all:
        return SCORERS["select_all"]
    is_maths = kind == "number" or (kind == "text" and keys and all(map(_is_maths, keys)))
    return SCORERS["math" if is_maths else kind]


@lru_cache(maxsize=8192)
def _is_maths(key: str) -> bool:
    """As `12 cm` is, and the names `007`, `50 Cent` and `Seven` are not."""
    if len(parts := slashed(key)) > 1 and all(map(_LISTED.fullmatch, parts)):
        return False
    return is_formula(key) or (not _OF_A_NAME.search(key) and quantity_of(key) is not None)
