"""`regrade rescore`: a stored run under today's scorers. Its attempts keep their uids."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from annotations.scores.metrics import Score
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from core.causes import with_effect
from core.models.caller import Models
from core.readers.keys import as_read_today
from core.records import ATTEMPTED, Attempt, Item, Outcome, Run
from core.scoring.amounts import quantity_of
from core.scoring.answers import MISREAD
from core.scoring.rescoring import Rescorer, Scoring
from core.scoring.scorers.registry import SCORERS
from core.scoring.words import plain

_HARNESSES = ("Inspect", "lm-evaluation-harness", "lmms-eval")
"""The formats of format 1's imports that always bring verdicts."""


class Rescored(BaseModel, frozen=True):
    name: str
    before: Score
    raw: Score
    changed: int
    kept: int
    """Attempts that a file's verdict or a judge had scored, and that were left alone."""
    scorers: dict[str, int]
    contradicted: list[str]
    """The ids of answers whose labels agreed with the old outcome, and do not with the new."""


class Rescoring(BaseModel, frozen=True):
    runs: list[Rescored]
    warnings: list[str]


def rescore(study: Study, name: str, scoring: Scoring, models: Models) -> Rescoring:
    """Every run of that name: all of them, or none."""
    now, rescorer = study.snapshot(), Rescorer(scoring, models)
    runs = [_Stored.of(now, run, everything=bool(scoring)) for run in now.runs_of(name)]
    cases = [_reread(run.items[old.item], old) for run in runs for old in run.chosen]
    attempts = iter(rescorer.rescore_all(cases))
    warnings, reports = rescorer.warnings(), []
    records: list[Attempt] = []
    for run in runs:
        pairs = list(zip(run.chosen, attempts, strict=False))
        # The uid carries the labels, the trials and the place in the sample's order.
        records += [
            new.model_copy(update={"first_uid": old.uid}) for old, new in pairs if new != old
        ]
        reports.append(_report(now, run, pairs))
    if records:
        study.workspace.write_whole(records)
        study.refresh()
    return Rescoring(runs=reports, warnings=warnings)


class _Stored(NamedTuple):
    name: str
    items: dict[str, Item]
    attempts: list[Attempt]
    chosen: list[Attempt]
    """Those to be scored again."""

    @classmethod
    def of(cls, study: Snapshot, run: Run, *, everything: bool) -> "_Stored":
        items, attempts = study.workspace.run_items(run.name), study.workspace.attempts(run.name)
        own = {*SCORERS} if _had_verdicts(run, attempts, items) else {"", *SCORERS}
        return cls(
            run.name, items, attempts, [a for a in attempts if everything or a.scorer in own]
        )


def _report(study: Snapshot, run: _Stored, pairs: Sequence[tuple[Attempt, Attempt]]) -> Rescored:
    flipped = [old for old, new in pairs if _is_right(old) != _is_right(new)]
    before = [attempt.outcome for attempt in run.attempts]
    after = Counter(before) + Counter(new.outcome for _, new in pairs)
    after -= Counter(old.outcome for old, _ in pairs)
    agreeing = with_effect(study.causes, "confirm", "headroom", "none")
    return Rescored(
        name=run.name,
        before=_score(Counter(before)),
        raw=_score(after),
        changed=sum(old.outcome != new.outcome for old, new in pairs),
        kept=len(run.attempts) - len(pairs),
        scorers=dict(Counter(new.scorer for _, new in pairs if new.scorer)),
        contradicted=[
            run.items[old.item].id
            for old in flipped
            if any(label.cause in agreeing for label in study.book.labels(old.uid))
        ],
    )


def _score(outcomes: Counter[Outcome]) -> Score:
    return Score(correct=outcomes["correct"], total=sum(outcomes[name] for name in ATTEMPTED))


def _reread(item: Item, attempt: Attempt) -> tuple[Item, Attempt]:
    """Format 1 recorded no scorer, and kept some keys unread, such as worked solutions."""
    if attempt.scorer or not attempt.keys or "dataset" not in item.keys:
        return item, attempt
    today = as_read_today(item.model_copy(update={"keys": {"dataset": attempt.keys}}))
    rekeyed = attempt.model_copy(update={"keys": today.accepted})
    return item.model_copy(update={"select_all": today.select_all}), rekeyed


def _had_verdicts(run: Run, attempts: Sequence[Attempt], items: dict[str, Item]) -> bool:
    """Format 1 does not say; but a verdict shows wherever it differed from Regrade's of then."""
    if run.workflow != "import" or any(attempt.scorer for attempt in attempts):
        return False
    return run.details.get("format") in _HARNESSES or any(
        any(finding.check == MISREAD for finding in attempt.findings)
        or (_is_right(attempt) and items[attempt.item].kind == "text" and _is_reworded(attempt))
        for attempt in attempts
    )


def _is_reworded(attempt: Attempt) -> bool:
    """Format 1 matched text by its letters and digits, or by its value."""
    texts = (attempt.answer or "", *attempt.keys)
    answer, *keys = ("".join(filter(str.isalnum, plain(text))) for text in texts)
    return answer not in keys and not any(map(quantity_of, attempt.keys))


def _is_right(attempt: Attempt) -> bool:
    return attempt.outcome == "correct"
