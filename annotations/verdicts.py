"""From label rows to each reviewer's current label, and from those to verdicts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from core.records import Cause, Label

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True, slots=True)
class ItemVerdict:
    """What reviewers decided about a question, for every run that has it."""

    action: Literal["keep", "drop", "rekey", "disputed"]
    keys: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class CauseVerdict:
    """What reviewers decided about one attempt. `unsure` if nobody has decided anything."""

    cause: Cause | Literal["disputed"]
    answer: str | None = None


_KEEP, _DROP, _DISPUTED = ItemVerdict("keep"), ItemVerdict("drop"), ItemVerdict("disputed")


def vote(label: Label) -> ItemVerdict:
    """What a label says about its item: drop it, these keys, or the keys that were on screen."""
    defect = label.cause == "question_defect"
    if keys := label.keys if defect else label.shown_keys:
        return ItemVerdict("rekey", tuple(sorted(set(keys))))
    return _DROP if defect else _KEEP


def _latest_by_reviewer(labels: Iterable[Label]) -> list[Label]:
    latest = {(label.reviewer, label.by_model): label for label in labels}
    return sorted(latest.values(), key=lambda label: label.time)


def _decide(labels: Sequence[Label], choice: Callable[[Label], T]) -> T | None:
    """The latest adjudication, else the strict majority, else None."""
    if len(labels) == 1:
        return choice(labels[0])
    if rulings := [label for label in labels if label.adjudication]:
        return choice(rulings[-1])
    winner, count = Counter(map(choice, labels)).most_common(1)[0]
    return winner if 2 * count > len(labels) else None


def _cause_of(label: Label) -> CauseVerdict:
    return CauseVerdict(label.cause, label.answer if label.cause == "scoring_error" else None)


class LabelBook:
    """All labels, with verdicts kept current. A subject is an attempt's or an item's uid."""

    def __init__(self) -> None:
        self.item_verdicts: dict[str, ItemVerdict] = {}
        self.cause_verdicts: dict[str, CauseVerdict] = {}
        """By subject, for each subject that a person has labelled."""
        self.opinions: dict[str, int] = {}
        """By subject, how many people have given it a cause other than `unsure`."""
        self.changes: list[str] = []
        """The item uid of each change so far; a reader remembers how far it has got."""
        self.by_uuid: dict[str, Label] = {}
        self._by_subject: dict[str, list[Label]] = {}
        self._by_item: dict[str, list[Label]] = defaultdict(list)
        self._undone: set[str] = set()

    def add(self, labels: Iterable[Label]) -> None:
        """Take in rows in any order; one that is here already is ignored."""
        touched: dict[str, None] = {}
        for label in labels:
            if label.uuid in self.by_uuid:
                continue
            self.by_uuid[label.uuid] = label
            if label.undoes:
                self._undone.add(label.undoes)
            else:
                self._by_item[label.item].append(label)
            touched[label.item] = None
        for item in touched:
            self._settle(item)
        self.changes.extend(touched)

    def labels(self, subject: str) -> list[Label]:
        """Each person's current label on a subject, oldest first."""
        rows = self._by_subject.get(subject, ())
        return _latest_by_reviewer(label for label in rows if not label.by_model)

    def model_labels(self, subject: str) -> list[Label]:
        rows = self._by_subject.get(subject, ())
        return _latest_by_reviewer(label for label in rows if label.by_model)

    def independent(self, subject: str) -> list[Label]:
        """Each person's label apart from adjudication: what agreement is measured on."""
        rows = self._by_subject.get(subject, ())
        return _latest_by_reviewer(row for row in rows if not (row.by_model or row.adjudication))

    def votes(self, item: str) -> list[Label]:
        """For each person, the label that is their one vote on an item, oldest first."""
        subjects = dict.fromkeys(label.subject for label in self._by_item.get(item, ()))
        sure = [row for s in subjects for row in self.labels(s) if row.cause != "unsure"]
        return _latest_by_reviewer(sorted(sure, key=lambda label: label.time))

    def subjects(self) -> Iterator[str]:
        """Every subject that has a label, a model's included."""
        return iter(self._by_subject)

    def current(self) -> Iterator[Label]:
        """Every current label, the model-labelled ones included."""
        for rows in self._by_subject.values():
            yield from _latest_by_reviewer(rows)

    def _settle(self, item: str) -> None:
        rows = self._by_item[item]
        rows.sort(key=lambda label: label.time)
        for subject in dict.fromkeys(label.subject for label in rows):
            self._by_subject.pop(subject, None)
            self.cause_verdicts.pop(subject, None)
            if standing := [r for r in rows if r.subject == subject and r.uuid not in self._undone]:
                self._by_subject[subject] = standing
            labels = self.labels(subject)
            sure = [label for label in labels if label.cause != "unsure"]
            self.opinions[subject] = len(sure)
            if sure:
                self.cause_verdicts[subject] = _decide(sure, _cause_of) or CauseVerdict("disputed")
            elif labels:
                self.cause_verdicts[subject] = CauseVerdict("unsure")
        if votes := self.votes(item):
            self.item_verdicts[item] = _decide(votes, vote) or _DISPUTED
        else:
            self.item_verdicts.pop(item, None)
