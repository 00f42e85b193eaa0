"""The probability of each closed answer, summed over the ways a model may spell it."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from core.models.local.network import Tokens

LEAD = "Answer:"
"""Many models say this before a letter, so that the first token alone tells little."""


class Spellings:
    """The token sequences that count as each choice, and the `stems` to feed the model."""

    def __init__(
        self, choices: Sequence[str], tokens: Callable[[str], Tokens], *, space: str, lead: bool
    ) -> None:
        """`space` is what the model writes before a reply's first word."""
        single = {choice: _single_tokens(choice, tokens) for choice in choices}
        if all(single.values()):
            leads = [(), tokens(space + LEAD)] if lead else [()]
            self.paths = {
                choice: {(*before, token) for before in leads for token in found}
                for choice, found in single.items()
            }
        else:
            self.paths = {
                choice: {tokens(space + form) for form in _forms(choice)} - {()}
                for choice in choices
            }
        contexts = {path[:-1] for paths in self.paths.values() for path in paths}
        self.stems = sorted(c for c in contexts if not any(_extends(o, c) for o in contexts))

    def scores(self, logprobs: Mapping[Tokens, Any]) -> dict[str, float]:
        """Probabilities that sum to 1, from each stem's [len(stem) + 1, vocabulary] table."""
        weights: dict[Tokens, float] = {}
        for path in set().union(*self.paths.values()):
            stem = next(stem for stem in self.stems if stem[: len(path) - 1] == path[:-1])
            weights[path] = sum(float(logprobs[stem][at, token]) for at, token in enumerate(path))
        top = max(weights.values())
        mass = {path: math.exp(weight - top) for path, weight in weights.items()}
        # "1" must not collect the probability of "10".
        for path in sorted(mass, key=len, reverse=True):
            longer = sum(value for other, value in mass.items() if _extends(other, path))
            mass[path] = max(0.0, mass[path] - longer)
        sums = {choice: sum(mass[path] for path in paths) for choice, paths in self.paths.items()}
        total = sum(sums.values())
        return {choice: value / total for choice, value in sums.items()}


def _forms(choice: str) -> set[str]:
    """A single letter keeps its case, since "a" is a word."""
    return {choice, choice[0].upper() + choice[1:]} if len(choice) > 1 else {choice}


def _single_tokens(choice: str, tokens: Callable[[str], Tokens]) -> set[int]:
    forms = _forms(choice) | ({choice.lower()} if choice.istitle() and len(choice) > 1 else set())
    spelt = (tokens(space + form) for form in forms for space in ("", " "))
    return {path[0] for path in spelt if len(path) == 1}


def _extends(path: Tokens, start: Tokens) -> bool:
    return len(path) > len(start) and path[: len(start)] == start
