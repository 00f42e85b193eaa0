"""Gates that need the tree's text: copied wording, and a count that can be read off a card."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from core.checks.gates import defect
from core.records import LETTERS, Finding, Item
from core.video.claims import as_number, numbers_in
from core.video.verifying.material import Material, Passage, key_index
from core.video.words import STOP_WORDS, sentences, terms

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_COUNTED = re.compile(r"(?i)how many (\w+)|(?:多少|[几幾])\w?(\w{1,2})")
PHRASE_WORDS = 5
PHRASE_CHARACTERS = 8
"""Chinese has no spaces, and a word of it is one or two characters."""


def _is_han(token: str) -> bool:
    return "\u3400" <= token <= "\u9fff"


def phrases(text: str) -> Iterator[tuple[str, ...]]:
    """Each run of five words or eight Chinese characters, with at least two that carry meaning."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    for start in range(len(tokens)):
        length = 0.0
        for end in range(start, min(len(tokens), start + PHRASE_CHARACTERS)):
            length += PHRASE_WORDS / PHRASE_CHARACTERS if _is_han(tokens[end]) else 1
            if length >= PHRASE_WORDS:
                phrase = tuple(tokens[start : end + 1])
                if sum(token not in STOP_WORDS for token in phrase) >= 2:
                    yield phrase
                break


class LeakGate:
    """The phrases of every card, gathered once for all the questions on a video."""

    def __init__(self, cards: Sequence[Passage]) -> None:
        self._cards = {phrase: card for card in reversed(cards) for phrase in phrases(card.text)}

    def check(self, item: Item) -> Finding:
        """Fail a stem or an option that repeats a phrase of any card."""
        options = zip(LETTERS, item.options, strict=False)
        parts = {"The stem": item.question} | {f"Option {a}": text for a, text in options}
        copied = {
            name: [p for p in phrases(text) if p in self._cards] for name, text in parts.items()
        }
        # Wording that every option shares gives none of them away.
        in_all = set.intersection(*map(set, list(copied.values())[1:] or [[]]))
        for name, found in copied.items():
            for phrase in found:
                if name == "The stem" or len(item.options) < 2 or phrase not in in_all:
                    words = ("" if all(map(_is_han, phrase)) else " ").join(phrase)
                    message = f'{name} copies "{words}" from {self._cards[phrase].name}.'
                    return defect("verbatim_leak", message, "leaked")
        return Finding(check="verbatim_leak", status="passed")


def check_printed_number(item: Item, material: Material) -> Finding:
    """Fail a count that a card states: within the anchor, or anywhere beside what is counted."""
    key = key_index(item)
    number = None if key is None else as_number(item.options[key])
    if number is None:
        return Finding(check="printed_number", status="skipped", message="The key is no number.")
    match = _COUNTED.search(item.question)
    counted = set(terms(match[1] or match[2])) if match else set()
    for card in material.cards:
        for sentence in sentences(card.text):
            near = card in material.anchored or counted & set(terms(sentence))
            if near and number in numbers_in(sentence):
                message = f'The count can be read off {card.name}: "{sentence}"'
                return defect("printed_number", message, "leaked")
    return Finding(check="printed_number", status="passed")
