"""`regrade rescore`: a stored run under today's scorers. Its attempts keep their uids."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from core.causes import with_effect
from core.models.caller import Models
from core.readers.attempts import CIRCULAR
from core.readers.keys import as_read_today
from core.records import ATTEMPTED, Attempt, Item, Record, Run
from core.scoring.amounts import quantity_of
from core.scoring.answers import MISREAD
from core.scoring.rescoring import Rescorer, Scoring
from core.scoring.scorers.base import SOURCE
from core.scoring.scorers.judge import JUDGE
from core.scoring.words import plain

_HARNESSES = ("Inspect", "lm-evaluation-harness", "lmms-eval")
"""The formats of format 1's imports that always bring verdicts."""


@dataclass
class Rescored:
    run: str
    before: int
    after: int
    total: int
    """With `before` and `after`: correct answers, out of how many."""
    changed: int
    kept: int
    """Attempts that a file's verdict or a judge had scored, and that were left alone."""
    scorers: dict[str, int]
    contradicted: list[str] = field(default_factory=list)
    """The ids of answers whose labels agreed with the old outcome, and do not with the new."""
    warnings: list[str] = field(default_factory=list)


def rescore(study: Study, name: str, scoring: Scoring, models: Models) -> list[Rescored]:
    """Every run of that name or experiment: all of them, or none."""
    now = study.snapshot()
    records: list[Record] = []

    async def each_run() -> list[Rescored]:
        async with models:
            return [await _rescore(now, run, scoring, models, records) for run in now.runs_of(name)]

    reports = asyncio.run(each_run())
    if records:
        study.workspace.write_whole(records)
        study.refresh()
    return reports


async def _rescore(
    study: Snapshot, run: Run, scoring: Scoring, models: Models, records: list[Record]
) -> Rescored:
    """Adds what is to be written to `records`."""
    items, stored = study.workspace.run_items(run.name), study.workspace.attempts(run.name)
    judged_there = not scoring and _had_verdicts(run, stored, items)
    chosen = [
        attempt
        for attempt in stored
        if scoring or not (attempt.scorer.startswith((SOURCE, JUDGE, CIRCULAR)) or judged_there)
    ]
    cases = [_reread(items[attempt.item], attempt) for attempt in chosen]
    rescorer = Rescorer(scoring, models)
    pairs = list(zip(chosen, await rescorer.rescore_all(cases), strict=True))
    today = {old.item: item for old, (item, _) in zip(chosen, cases, strict=True)}
    records += [item for uid, item in today.items() if item != items[uid]]
    # The uid carries the labels, the trials and the place in the sample's order.
    records += [new.model_copy(update={"first_uid": old.uid}) for old, new in pairs if new != old]
    flipped = [(old, new) for old, new in pairs if _is_right(old) != _is_right(new)]
    before = sum(map(_is_right, stored))
    agreeing = with_effect(study.causes, "confirm", "headroom", "none")
    return Rescored(
        run=run.name,
        before=before,
        after=before + sum(_is_right(new) - _is_right(old) for old, new in flipped),
        total=sum(attempt.outcome in ATTEMPTED for attempt in stored),
        changed=sum(old.outcome != new.outcome for old, new in pairs),
        kept=len(stored) - len(chosen),
        scorers=dict(Counter(new.scorer for _, new in pairs if new.scorer)),
        contradicted=[
            items[old.item].id
            for old, _ in flipped
            if any(label.cause in agreeing for label in study.book.labels(old.uid))
        ],
        warnings=rescorer.warnings(),
    )


def _reread(item: Item, attempt: Attempt) -> tuple[Item, Attempt]:
    """Format 1 recorded no scorer, and kept some keys unread, such as worked solutions."""
    if attempt.scorer or not attempt.keys or "dataset" not in item.keys:
        return item, attempt
    own = as_read_today(item.model_copy(update={"keys": {"dataset": attempt.keys}}))
    return as_read_today(item), attempt.model_copy(update={"keys": own.accepted})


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
