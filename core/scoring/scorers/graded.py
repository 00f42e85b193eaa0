"""Scores from 0 to 1 for the likeness of an answer to its best key. Only 1 counts as correct."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.records import Item
from core.scoring.reading import read_answer
from core.scoring.scorers.base import Scored

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+")


@dataclass
class Graded:
    name: str
    likeness: Callable[[str, str], float]

    def score(self, item: Item, keys: Sequence[str], response: str, truncated: bool) -> Scored:
        reading = read_answer(response, "text", question=item.question)
        credit = self.credit(reading.answer or "", keys)
        return Scored.of(reading, credit == 1, firm=credit == 1)._replace(credit=credit)

    def rescore(self, answer: str, keys: Sequence[str]) -> bool | None:
        return self.credit(answer, keys) == 1

    def credit(self, answer: str, keys: Sequence[str]) -> float:
        return max((self.likeness(answer, key) for key in keys if answer), default=0.0)


def token_f1(answer: str, key: str) -> float:
    """SQuAD's F1 of words without case, punctuation or articles; in Chinese, of characters."""
    given, wanted = (
        Counter(
            word
            for word in _TOKEN.findall(text.lower().translate(_NO_PUNCTUATION))
            if word not in ("a", "an", "the")
        )
        for text in (answer, key)
    )
    if not (given and wanted):
        return float(given == wanted)
    return 2 * (given & wanted).total() / (given.total() + wanted.total())


def anls(answer: str, key: str) -> float:
    """DocVQA's similarity: one minus the edit distance over the longer length, and 0 below 0.5."""
    given, wanted = (" ".join(text.lower().split()) for text in (answer, key))
    longer = max(len(given), len(wanted), 1)
    if abs(len(given) - len(wanted)) > longer / 2:
        return 0.0
    row = list(range(len(wanted) + 1))
    for number, character in enumerate(given, 1):
        above, row = row, [number]
        for column, other in enumerate(wanted):
            row.append(
                min(row[-1] + 1, above[column + 1] + 1, above[column] + (character != other))
            )
    similarity = 1 - row[-1] / longer
    return similarity if similarity >= 0.5 else 0.0
