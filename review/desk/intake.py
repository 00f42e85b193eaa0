"""Labels as the page sends them, checked and turned into records."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from annotations.queue.queue import locate
from annotations.study.labels import label_like, new_label
from annotations.study.snapshot import Snapshot
from core.causes import has_effect
from core.errors import RegradeError
from core.records import Item, Label
from core.scoring.answers import parse_keys
from review.access.site import MAX_NAME, Visit


class _Sent(BaseModel, frozen=True):
    uuid: str = Field(min_length=8, max_length=64)
    subject: str
    """The case that was on screen."""
    item: str
    reviewer: str = Field("", max_length=MAX_NAME)
    cause: str
    tags: tuple[str, ...] = Field((), max_length=30)
    marked: tuple[str, ...] = Field((), max_length=30)
    """The corrected keys of a defect, or the real answer of a scoring error."""
    shown_keys: tuple[str, ...] = Field((), max_length=30)
    note: str = Field("", max_length=20_000)
    seconds: float | None = Field(None, ge=0, allow_inf_nan=False)
    suggested: str | None = None
    undoes: str | None = None


class Receipt(BaseModel):
    """A label is in `saved` only once it is on disk. The page keeps every other one."""

    saved: list[str] = []
    refused: dict[str, str] = {}
    """The reason for each label that can never be saved as it is."""
    foreign: list[str] = []
    """Labels on cases that this workspace doesn't have."""


def take_labels(visit: Visit, sent: Sequence[dict[str, Any]]) -> Receipt:
    """Store a page's outbox. Sending a label again changes nothing."""
    study, receipt = visit.study.snapshot(), Receipt()
    accepted: dict[str, Label] = {}
    items = study.workspace.items([str(row.get("item")) for row in sent]) if sent else {}
    for row in sent:
        uuid = str(row.get("uuid"))
        try:
            if uuid not in study.book.by_uuid:
                if not (item := items.get(str(row.get("item")))):
                    receipt.foreign.append(uuid)
                    continue
                accepted[uuid] = _label(visit, study, _Sent.model_validate(row), item, accepted)
            receipt.saved.append(uuid)
        except ValidationError as error:
            first = error.errors()[0]
            receipt.refused[uuid] = f"{first['loc'][0]}: {first['msg']}."
        except RegradeError as error:
            receipt.refused[uuid] = str(error)
    if accepted:
        visit.study.add_labels(list(accepted.values()))
    return receipt


def _label(
    visit: Visit, study: Snapshot, sent: _Sent, item: Item, pending: dict[str, Label]
) -> Label:
    reviewer = visit.reviewer if visit.signed_in else sent.reviewer.strip() or visit.reviewer
    after = list(pending.values())[-1:]
    if sent.undoes:
        undone = pending.get(sent.undoes) or study.book.by_uuid.get(sent.undoes)
        if not undone or undone.reviewer != reviewer:
            raise RegradeError("Only your own saved label can be undone.")
        return label_like(study, undone, uuid=sent.uuid, undoes=undone.uuid, after=after)
    marked = _answers(sent.marked, item)
    if has_effect(sent.cause, "rescore") and len(marked) > 1:
        raise RegradeError(f"{item.id}: a scoring error takes one answer. Mark only one.")
    return new_label(
        study,
        uuid=sent.uuid,
        item=sent.item,
        **_subject(study, sent),
        reviewer=reviewer,
        cause=sent.cause,
        after=after,
        tags=sent.tags,
        keys=tuple(filter(None, marked)) if has_effect(sent.cause, "defect") else (),
        shown_keys=_answers(sent.shown_keys, item),
        answer=marked[0] if marked and has_effect(sent.cause, "rescore") else None,
        note=sent.note,
        seconds=sent.seconds,
        suggested=sent.suggested,
    )


def _subject(study: Snapshot, sent: _Sent) -> dict[str, Any]:
    if sent.subject == sent.item:
        return {}
    ticket = locate(study, sent.subject)
    if not ticket or ticket.item != sent.item:
        raise RegradeError("That answer has since been replaced by a retry or a new import.")
    repeat = int(ticket.board.repeat[ticket.row])
    return {"attempt": sent.subject, "run": ticket.board.run.name, "repeat": repeat}


def _answers(texts: Sequence[str], item: Item) -> tuple[str, ...]:
    """Typed answers in their stored form. The empty one stands for "no answer"."""
    answers: list[str] = []
    for text in texts:
        if not (parsed := parse_keys(text, item.kind, item.options) if text else ("",)):
            kind = item.kind.replace("_", "/")
            raise RegradeError(f"{item.id}: {text!r} is no answer to this {kind} question.")
        answers += parsed
    return tuple(dict.fromkeys(answers))
