"""The cases that a report shows for each cause, with their pictures embedded."""

import base64
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from annotations.study.snapshot import Case, Snapshot
from annotations.study.verdicts import vote
from core.causes import faults
from core.records import Label
from review.briefs import picture

PER_CAUSE = 2
PICTURE_SIZE = (640, 440)


@dataclass(frozen=True)
class Example:
    label: Label
    case: Case
    picture: str
    """A data URL, or empty."""


def examples(study: Snapshot, labels: Sequence[Label], runs: Sequence[str]) -> list[Example]:
    """For each fault, settled cases on different items: those with a note, else the oldest."""
    chosen: dict[str, dict[str, Label]] = defaultdict(dict)
    for label in sorted(labels, key=lambda label: not label.note):
        verdict = study.book.cause_verdicts.get(label.subject)
        upheld = study.book.item_verdicts.get(label.item) == vote(label)
        settled = upheld and verdict and verdict.cause == label.cause and not label.by_model
        if settled and label.run in (None, *runs) and len(chosen[label.cause]) < PER_CAUSE:
            chosen[label.cause].setdefault(label.item, label)
    shown = [one for cause in faults(study.causes) for one in chosen[cause].values()]
    found = study.cases([(label.item, label.attempt) for label in shown])
    return [
        Example(label, case, _embedded(study, case))
        for label, case in zip(shown, found, strict=True)
    ]


def _embedded(study: Snapshot, case: Case) -> str:
    if not (shown := picture(case)):
        return ""
    try:
        image = study.workspace.media.image(shown)
    except OSError:
        return ""
    image.thumbnail(PICTURE_SIZE)
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=85)
    return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"
