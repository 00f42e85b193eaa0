"""Cases on which reviewers are split, and the rulings that settle them."""

import time
import uuid

from pydantic import BaseModel

from annotations.study import Study
from core.answers import parse_keys
from core.errors import RegradeError
from core.records import Cause, Item, Label


class Dispute(BaseModel, frozen=True):
    """Labels without a majority: on one attempt, or on one item through different attempts."""

    id: str
    item: str
    labels: list[Label]


def open_disputes(study: Study) -> list[Dispute]:
    """The disputes, oldest first. Hold the study's lock."""
    book = study.book
    split = [
        [label for label in book.labels(subject) if label.cause != "unsure"]
        for subject, verdict in book.cause_verdicts.items()
        if verdict.cause == "disputed"
    ]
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


def rulings(study: Study) -> list[Label]:
    """The adjudications in force, newest first."""
    with study.lock:
        found = [label for label in study.book.current() if label.adjudication]
    return sorted(found, key=lambda label: -label.time)


def uphold(study: Study, label_uuid: str, adjudicator: str) -> None:
    """Rule that one reviewer's label is right, with its keys or its answer."""
    _rule(study, _label(study, label_uuid), adjudicator, note="")


def overrule(
    study: Study, label_uuid: str, adjudicator: str, cause: Cause, value: str = "", note: str = ""
) -> None:
    """Rule afresh on a label's case. `value` is a defect's keys, or a scoring error's answer."""
    label = _label(study, label_uuid)
    if cause == "unsure":
        raise RegradeError("A ruling can't be unsure. Choose a cause, or leave the dispute open.")
    item = study.workspace.items([label.item])[label.item]
    keys = _read(item, value) if cause in ("question_defect", "scoring_error") else ()
    if cause == "scoring_error" and (len(keys) != 1 or not label.attempt):
        raise RegradeError("A scoring error needs an attempt and the one answer that it gave.")
    _rule(
        study,
        label,
        adjudicator,
        cause=cause,
        keys=keys if cause == "question_defect" else (),
        answer=keys[0] if cause == "scoring_error" else None,
        shown_keys=study.keys_in_force(label.item),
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
    label = study.book.by_uuid.get(label_uuid)
    if label is None or label.undoes:
        raise RegradeError("That label is not in this workspace. Open the tab again.")
    return label


def _rule(study: Study, label: Label, adjudicator: str, **changes: object) -> None:
    with study.lock:
        # An imported label may carry another machine's clock, and a ruling must come after it.
        latest = max((other.time for other in study.book.votes(label.item)), default=0.0)
        ruling = {
            "uuid": str(uuid.uuid4()),
            "reviewer": adjudicator,
            "time": max(time.time(), latest + 1e-3),
            "adjudication": True,
            "by_model": False,
            "seconds": None,
            "suggested": None,
        }
        study.add_labels([label.model_copy(update=ruling | changes)])
