"""A source's verdicts: which names suggest one, and what its values mean."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from core.errors import RegradeError
from core.records import Outcome
from core.tables.cells import as_list
from core.tables.columns import simple_name
from core.tables.rows import as_flag, as_id, as_text


class Grade(NamedTuple):
    """One verdict. `correct` is None where the source left the answer unscored."""

    correct: bool | None
    credit: float | None = None
    outcome: Outcome | None = None
    """Where the source says more than that the answer is wrong."""
    comparable: bool = True
    """False where the source asks something else than whether the answer equals the key."""


RIGHT, WRONG, BLANK = Grade(True), Grade(False), Grade(None)
ABSTAINED = Grade(False, outcome="abstained")
_ANSWERED_WRONGLY = Grade(False, outcome="wrong")
"""Where the source tells abstentions apart, Regrade adds none to them."""
_MEANINGS = {"correct": RIGHT, "wrong": WRONG, "abstained": ABSTAINED, "unscored": BLANK}


def _all(words: str, grade: Grade) -> dict[str, Grade]:
    return dict.fromkeys(words.split(), grade)


_WORDS = {
    **_all("passed success succeeded successful solved resolved accepted acceptable", RIGHT),
    **_all("match matched t wahr vrai verdadero 对 正确 是 ✓ ✔ ✅", RIGHT),
    **_all("failed failure unsolved unresolved rejected unacceptable notcorrect", WRONG),
    **_all("mismatch nomatch f falsch faux falso 错 错误 不正确 否 ✗ ✘ ❌", WRONG),
    **_all("notattempted abstained abstain refused refusal noanswer unanswered", ABSTAINED),
    **_all("partial partiallycorrect partlycorrect", Grade(False, 0.5)),
    **_all("nan none null na unscored", BLANK),
}
INSPECT = {"c": RIGHT, "i": WRONG, "p": Grade(False, 0.5), "n": WRONG}
SIMPLE_QA = {"a": RIGHT, "b": _ANSWERED_WRONGLY, "c": ABSTAINED}
_RANGE = re.compile(r"(-?\d{1,9})\.\.(\d{1,9})")


@dataclass(frozen=True)
class Meanings:
    """What the values of a verdict mean, where they are not plain."""

    words: Mapping[str, Grade] = field(default_factory=dict)
    """By the value in lower case; `*` stands for any other."""
    span: tuple[float, float] | None = (0, 1)
    """The numbers that earn no credit and full credit."""
    stated: bool = False
    """Whether the user gave them. Then they alone count: on a scale of 1 to 5, 1 is not true."""


def parse_verdicts(text: str) -> Meanings:
    """`--verdicts`: `A=correct,B=wrong,C=0.5`, or a range such as `1..5`."""
    words, span = {}, None
    for part in map(str.strip, text.split(",")):
        value, _, meaning = (side.strip().lower() for side in part.rpartition("="))
        credit = _number(meaning)
        if (ends := _RANGE.fullmatch(part)) and int(ends[1]) < int(ends[2]):
            span = (float(ends[1]), float(ends[2]))
        elif value and meaning in _MEANINGS:
            words[as_id(value)] = _MEANINGS[meaning]
        elif value and credit is not None and 0 <= credit <= 1:
            words[as_id(value)] = Grade(credit == 1, credit)
        else:
            raise RegradeError(
                f"--verdicts {part[:40]!r} is not VALUE=MEANING, or a range such as 1..5. "
                f"A meaning is {', '.join(_MEANINGS)}, or a credit from 0 to 1.",
                remedies=("verdicts",),
            )
    if ABSTAINED in words.values():
        words = {value: _ANSWERED_WRONGLY if g == WRONG else g for value, g in words.items()}
    return Meanings(words, span, stated=True)


@dataclass(frozen=True)
class Scale:
    """Reads the values of one column of verdicts."""

    column: str
    meanings: Meanings = Meanings()
    graded: bool = False
    """Whether plain right and wrong answers get a credit too."""
    inverted: bool = False

    def read(self, value: Any) -> Grade | None:
        """None if the value's meaning is unknown."""
        if (grade := self._read(value)) is None or grade.correct is None:
            return grade
        if self.inverted:
            return Grade(not grade.correct)
        if grade.credit not in (None, 0, 1) or (grade.correct and "relaxed" in self.column):
            grade = grade._replace(comparable=False)
        if self.graded and grade.credit is None:
            return grade._replace(credit=1.0 if grade.correct else 0.0)
        return grade

    def reads(self, values: Sequence[Any]) -> bool:
        """Whether it knows them all, and some are verdicts."""
        grades = list(map(self.read, values))
        return all(grades) and any(grade and grade.correct is not None for grade in grades)

    def grade(self, value: Any, where: str) -> Grade:
        if (grade := self.read(value)) is None:
            raise self.unknown([value], where)
        return grade

    def unknown(self, values: Sequence[Any], where: str) -> RegradeError:
        texts = sorted({as_text(value).strip()[:40] for value in values})
        numbers = [number for text in texts if (number := _number(text)) is not None]
        example = f"{texts[0]}=correct,*=wrong"
        if len(numbers) == len(texts):
            example = f"{texts[numbers.index(max(numbers))]}=correct,*=wrong or --verdicts 0..10"
        return RegradeError(
            f"{where}: {self.column!r} looks like a verdict, but the meaning of "
            f"{', '.join(map(repr, texts[:8]))} is unknown. Say what each value means, as in "
            f"--verdicts {example}; or pass --map verdict= to have Regrade score the file.",
            remedies=("verdicts", "map"),
        )

    def _read(self, value: Any) -> Grade | None:
        if not (text := as_id(value).lower()):
            return BLANK
        meanings = self.meanings
        if grade := meanings.words.get(text):
            return grade
        if text[0] == "[" and (members := as_list(value)) is not None:
            return self._of_parts([self._read(member) for member in members])
        if meanings.span and (number := _number(text)) is not None:
            low, high = meanings.span
            # A ratio that was summed in floating point may miss its end by a hair.
            if 0 <= (credit := round((number - low) / (high - low), 9)) <= 1:
                return Grade(credit == 1, None if credit in (0, 1) else credit)
        if meanings.stated:
            return BLANK if text == "nan" else meanings.words.get("*")
        word = text.strip("*.![]\ufe0f ")
        if (flag := as_flag(word)) is not None and not word[0].isdigit():
            return Grade(flag)
        return _WORDS.get(re.sub(r"[\s_/-]", "", word))

    @staticmethod
    def _of_parts(parts: list[Grade | None]) -> Grade | None:
        """Several checks of one answer, such as its unit tests: all must pass."""
        if len(parts) < 2:
            return parts[0] if parts else BLANK
        if any(part is None or part.correct is None or part.credit is not None for part in parts):
            return None
        share = parts.count(RIGHT) / len(parts)
        return Grade(share == 1, None if share in (0, 1) else share)


def scale_of(column: str, values: Sequence[Any], stated: Meanings | None = None) -> Scale:
    """The scale that a column's name and its first values suggest. It may not read them all."""
    texts = {as_id(value).lower() for value in values} - {""}
    meanings = stated or Meanings()
    if not stated:
        numbers = set(map(_number, texts))
        if "i" in texts and texts <= INSPECT.keys():
            meanings = Meanings(INSPECT)
        elif texts == {"-1", "1"}:
            meanings = Meanings(span=(-1, 1))
        elif 100 in numbers and all(n is not None and (n == 0 or 1 < n <= 100) for n in numbers):
            meanings = Meanings(span=(0, 100))
    words = name_words(column)
    scale = Scale(column, meanings, inverted=not stated and words[-1] in ("wrong", "incorrect"))
    partly = any(grade and grade.credit is not None for grade in map(scale.read, values))
    return Scale(column, meanings, partly or always_graded(column), scale.inverted)


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        return None
    return number / (100 if text.endswith("%") else 1) if math.isfinite(number) else None


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_OF_A_VERDICT = _set(
    "correct correctness iscorrect incorrect wrong right hit pass passed verdict judge judged "
    "judgement judgment acceptable resolved solved em exactmatch match acc accuracy accurate "
    "正确 是否正确 对错"
)
_GRADED = _set("f1 anls reward rewards credit mra")
_OF_A_SCORE = _GRADED | _set("score scores grade grades graded result outcome eval evaluation 得分")
_OF_AN_OPINION = _set(
    "success status label rating annotator rater metrics bleu rouge rougel recall similarity"
)
_FILLERS = _set("is if was true false exact final answer model llm auto human letter value gpt")
_OF_SOMETHING_ELSE = _set(
    "confidence prob probability logprob format retrieval difficulty num count total n safety"
)
_OTHER_HEADS = _set(
    "answer answers option choice index idx key model prompt reason reasoning rationale response "
    "output explanation time level length tokens cost id name type method error gt pred log"
)
VERDICT_WORDS = _OF_A_VERDICT | _OF_A_SCORE | _set("is if")
VERDICT, SCORE, OPINION, UNLIKE = range(4)


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)
    return tuple(re.findall(r"[^\W_]+", spaced.casefold())) or ("",)


@lru_cache(maxsize=4096)
def likeness(column: str) -> int:
    """How surely a name is a verdict's: `VERDICT`, a bare `SCORE`, an `OPINION`, or `UNLIKE`."""
    words = name_words(column)
    own = name_words(column.rpartition(".")[2])
    if words[-1] in _OTHER_HEADS or not _OF_SOMETHING_ELSE.isdisjoint(words):
        return UNLIKE
    if simple_name(column).endswith("truefalse") or not _OF_A_VERDICT.isdisjoint(own):
        return VERDICT
    if not _GRADED.isdisjoint(own) or (
        set(own) & _OF_A_SCORE and set(own) <= _OF_A_SCORE | _FILLERS
    ):
        return SCORE
    known = _OF_A_VERDICT | _OF_A_SCORE | _OF_AN_OPINION
    return OPINION if any(word.rstrip("0123456789") in known for word in words) else UNLIKE


def looks_like_a_verdict(column: str, values: Sequence[Any]) -> bool:
    if (like := likeness(column)) == UNLIKE or not values or isinstance(values[0], dict):
        return False
    return (like <= SCORE and "." not in column) or scale_of(column, values).reads(values)


def always_graded(column: str) -> bool:
    return not _GRADED.isdisjoint(name_words(column.rpartition(".")[2]))
