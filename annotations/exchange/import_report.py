"""What an import found: each run's score, and whether the workspace has that run already."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from core.readers.attachments import MISSING_MEDIA
from core.readers.keys import same_keys
from core.readers.results import Results
from core.readers.source import Account
from core.readers.verdicts import MISREAD
from core.records import ATTEMPTED, Attempt, Item, Run
from core.scoring.scorers.base import SOURCE

_NAMED_FAULTS = 20


class _Given(NamedTuple):
    """What a file says of an attempt, apart from how Regrade scores it."""

    response: int
    answer: str | None
    keys: tuple[str, ...]
    verdict: tuple[bool, float | None] | None

    @classmethod
    def of(cls, attempt: Attempt) -> "_Given":
        judged = attempt.scorer == SOURCE and attempt.outcome != "unscored"
        verdict = (attempt.outcome == "correct", attempt.credit) if judged else None
        return cls(hash(attempt.response), attempt.answer, attempt.keys, verdict)

    def is_behind(self, stored: Attempt, item: Item) -> bool:
        old = self.of(stored)
        if stored.scorer:
            return old._replace(answer=None) == self._replace(answer=None)
        # Format 1 names no scorer. It read keys in its own way or not at all, and may hold what
        # the harness read in place of the response.
        keyed = (item.model_copy(update={"keys": {"dataset": each.keys}}) for each in (old, self))
        return (
            (old.response == self.response or old.answer == self.answer is not None)
            and (not (old.keys and self.keys) or old.keys == self.keys or same_keys(*keyed))
            and (not self.verdict or self.verdict[0] == (stored.outcome == "correct"))
        )


@dataclass
class Score:
    outcomes: Counter[str] = field(default_factory=Counter)
    scorers: Counter[str] = field(default_factory=Counter)
    compared: int = 0
    """How many of the source's verdicts Regrade could hold against its own reading."""
    misread: int = 0
    graded: bool = False
    credit: float = 0.0

    def add(self, attempt: Attempt) -> None:
        self.outcomes[attempt.outcome] += 1
        self.scorers[attempt.scorer] += 1
        if attempt.findings:
            self.misread += any(finding.check == MISREAD for finding in attempt.findings)
        if attempt.outcome in ATTEMPTED:
            self.graded |= attempt.credit is not None
            self.credit += (
                attempt.outcome == "correct" if attempt.credit is None else attempt.credit
            )
            if attempt.scorer == SOURCE and attempt.keys and attempt.response:
                self.compared += attempt.credit in (None, 0, 1)

    def summary(self) -> dict[str, Any]:
        correct, total = self.outcomes["correct"], sum(self.outcomes[name] for name in ATTEMPTED)
        accuracy = correct / total if total else None
        return {
            "attempts": self.outcomes.total(),
            "raw": {"correct": correct, "total": total, "accuracy": accuracy},
            "credit": self.credit / total if self.graded else None,
            "scorer": ", ".join(name for name, _ in self.scorers.most_common() if name) or None,
            "unscored": self.outcomes["unscored"],
            "compared": max(self.compared, self.misread),
            "read_differently": self.misread,
        }


@dataclass
class RunTally:
    """One run of an import, as far as it has been read."""

    name: str
    model: str
    earlier: Run | None
    left: Run | None = None
    """A run that had this name, and has been removed or renamed."""
    status: Literal["imported", "unchanged", "replaced"] = "imported"
    score: Score = field(default_factory=Score)
    first_epoch: int = 1
    _sum: int = 0
    _given: dict[tuple[str, int], _Given] = field(default_factory=dict)

    @property
    def generation(self) -> int:
        return before.generation + 1 if (before := self.earlier or self.left) else 0

    @property
    def renamed(self) -> int:
        return before.renamed if (before := self.earlier or self.left) else 0

    def add(self, attempt: Attempt) -> None:
        self.score.add(attempt)
        if attempt.details.get("epoch") == 0:
            self.first_epoch = 0
        content = f"{attempt.item}{attempt.repeat}{attempt.outcome}{attempt.keys}{attempt.response}"
        if attempt.credit not in (None, 0, 1):
            content += str(attempt.credit)
        self._sum += int.from_bytes(hashlib.blake2b(content.encode(), digest_size=16).digest())
        if self.earlier:
            self._given[attempt.item, attempt.repeat] = _Given.of(attempt)

    @property
    def digest(self) -> str:
        """Of the results, whatever the file's form or the order of its rows."""
        return f"{self._sum % (1 << 128):032x}"

    def is_behind(self, stored: Sequence[Attempt], items: Mapping[str, Item]) -> bool:
        """Whether `stored` came from these same results, however it was scored then."""
        return len(stored) == len(self._given) and all(
            self.gives(old, items[old.item]) for old in stored
        )

    def gives(self, stored: Attempt, item: Item) -> bool:
        """Whether the results read so far hold this stored attempt, however it was scored."""
        given = self._given.get((stored.item, stored.repeat))
        return given is not None and given.is_behind(stored, item)

    def summary(self) -> dict[str, Any]:
        return {"name": self.name, "status": self.status, **self.score.summary()}


@dataclass
class ImportReport:
    formats: list[str] = field(default_factory=list)
    account: Account = field(default_factory=Account)
    warnings: list[str] = field(default_factory=list)
    runs: dict[str, RunTally] = field(default_factory=dict)
    benchmarks: dict[str, str] = field(default_factory=dict)
    """By run."""
    items: int = 0
    linkable: int = 0
    """Items that the workspace has under other ids or in other words."""
    updated: int = 0
    """Items already in the workspace that gained media or slices, or took other keys."""
    checks: Counter[str] = field(default_factory=Counter)
    """How many items fail each check."""
    flagged: int = 0
    faults: list[tuple[str, str]] = field(default_factory=list)
    """The first flagged items' ids, with what is wrong."""

    def summary(self) -> dict[str, Any]:
        return {
            "format": ", ".join(self.formats),
            "mapping": self.account.mapping,
            "unused": self.account.unused,
            "warnings": self.warnings,
            "runs": [
                run.summary() | {"benchmark": self.benchmarks.get(run.name)}
                for run in self.runs.values()
            ],
            "linkable": self.linkable,
            "items": self.items,
            "flagged": self.flagged,
            "checks": dict(self.checks),
            "faults": [{"id": item_id, "message": message} for item_id, message in self.faults],
            "updated": self.updated,
        }

    def add_item(self, item: Item) -> None:
        self.items += 1
        if failed := [finding for finding in item.findings if finding.status == "failed"]:
            self.flagged += 1
            self.checks.update(finding.check for finding in failed)
            messages = [finding.message for finding in failed if finding.check != MISSING_MEDIA]
            if messages and len(self.faults) < _NAMED_FAULTS:
                self.faults.append((item.id, " ".join(messages)))

    def close(self, results: Results) -> None:
        """Take over what the readers said, and add what only the totals show."""
        self.formats, self.account, self.warnings = (
            results.formats,
            results.account,
            results.warnings,
        )
        scores = [run.score for run in self.runs.values()]
        if unscored := sum(score.outcomes["unscored"] for score in scores):
            results.warn(
                f"Answers with no key or no verdict, which count in no accuracy: {unscored:,}."
            )
        if any(score.graded and score.credit > score.outcomes["correct"] for score in scores):
            results.warn(
                "The scores are graded, and only full credit counts as correct. "
                "See the mean credit too."
            )
