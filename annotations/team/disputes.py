"""Cases on which reviewers are split, and the rulings that settle them."""

from pydantic import BaseModel

from annotations.study.labels import label_like
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from annotations.study.verdicts import sure
from core.causes import has_effect
from core.errors import RegradeError
from core.records import Item, Label
from core.scoring.answers import parse_keys


class Dispute(BaseModel, frozen=True):
    """Labels without a majority: on one attempt, or on one item through different attempts."""

    id: str
    item: str
    labels: list[Label]


def open_disputes(study: Snapshot) -> list[Dispute]:
    """The disputes, oldest first."""
    book = study.book
    split = [
        sure(book.labels(subject))
        for subject, verdict in book.cause_verdicts.items()
        if verdict.cause == "disputed"
    ]
    split = [labels for labels in split if labels[0].run in (None, *study.runs)]
    covered = {labels[0].item for labels in split}
    split += [
        book.votes(item)
        for item, verdict in book.item_verdicts.items()
        if verdict.action == "disputed" and item not in covered
    ]
    split.sort(key=lambda labels: labels[-1].time)
    items = study.workspace.items(list({labels[0].item for labels in split}))
    return [
        Dispute(id=items[labels[0].item].id, item=labels[0].item, labels=labels)
        for labels in split
        if labels[0].item in items
    ]


def rulings(study: Snapshot) -> list[Label]:
    """The adjudications in force, newest first."""
    found = [label for label in study.book.current() if label.adjudication]
    return sorted(found, key=lambda label: -label.time)


def uphold(study: Study, label_uuid: str, adjudicator: str) -> None:
    """Rule that one reviewer's label is right, with its keys or its answer."""
    _rule(study, _label(study, label_uuid), adjudicator, note="")


def overrule(
    study: Study, label_uuid: str, adjudicator: str, cause: str, value: str = "", note: str = ""
) -> None:
    """Rule afresh on a label's case. `value` is a defect's keys, or a scoring error's answer."""
    label = _label(study, label_uuid)
    if has_effect(cause, "undecided"):
        raise RegradeError("A ruling can't be unsure. Choose a cause, or leave the dispute open.")
    item = study.workspace.items([label.item])[label.item]
    defect, rescore = has_effect(cause, "defect"), has_effect(cause, "rescore")
    keys = _read(item, value) if defect or rescore else ()
    if rescore and (len(keys) != 1 or not label.attempt):
        raise RegradeError("A scoring error needs an attempt and the one answer that it gave.")
    _rule(
        study,
        label,
        adjudicator,
        cause=cause,
        keys=keys if defect else (),
        answer=keys[0] if rescore else None,
        shown_keys=study.snapshot().keys_in_force(label.item) or (),
        outcome=None,
        credit=None,
        tags=(),
        note=note,
    )


def withdraw(study: Study, label_uuid: str, adjudicator: str) -> None:
    """Undo a ruling, which opens its dispute again."""
    label = _label(study, label_uuid)
    if not label.adjudication:
        raise RegradeError("That label is no ruling. Its reviewer can undo it on the Review tab.")
    _rule(study, label, adjudicator, undoes=label.uuid)


def _read(item: Item, value: str) -> tuple[str, ...]:
    keys = parse_keys(value, item.kind, item.options)
    if value.strip() and not keys:
        example = {"choice": "B or B|C", "yes_no": "yes or no"}.get(item.kind, "a number")
        raise RegradeError(f"{value!r} is not an answer to question {item.id}. Give {example}.")
    return keys


def _label(study: Study, label_uuid: str) -> Label:
    label = study.snapshot().book.by_uuid.get(label_uuid)
    if label is None or label.undoes:
        raise RegradeError("That label is not in this workspace. Open the tab again.")
    return label


def _rule(study: Study, label: Label, adjudicator: str, **changes: object) -> None:
    ruling = {"adjudication": True, "by_model": False, "seconds": None, "suggested": None}
    with study.changing() as now:
        study.add_labels([label_like(now, label, reviewer=adjudicator, **ruling | changes)])
