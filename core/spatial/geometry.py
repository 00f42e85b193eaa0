"""Geometry v2: whether two boxes stand in a relation."""

import math
from collections.abc import Iterable, Mapping
from typing import Literal

from pydantic import BaseModel, Field

from core.boxes import Box, Size
from core.spatial.relations import Triple

Answer = Literal["yes", "no"]


class Thresholds(BaseModel, frozen=True, extra="forbid"):
    """The numbers in Geometry v2. Each is a workflow setting of the same name."""

    min_score: float = Field(default=0.05, ge=0, le=1)
    """A box that scores less is ignored."""
    max_cover: float = Field(default=0.85, gt=0, le=1)
    """A box that covers more of the picture is ignored."""
    inside: float = Field(default=0.65, gt=0, le=1)
    """The share of a box that must lie in another for it to be inside."""
    near: float = Field(default=0.30, gt=0, le=1)
    """The largest distance between near centres, as a share of the picture's diagonal."""
    sure_score: float = Field(default=0.10, ge=0, le=1)
    """A box that scores less still counts, but is reported as doubtful."""


class Sighting(BaseModel, frozen=True, extra="forbid"):
    """A noun's chosen box, or why it has none."""

    box: Box | None = None
    reason: str = ""
    missed: bool = False
    """A box was looked for in vain, and no person has said that there is nothing to find."""
    rivals: tuple[Box, ...] = ()
    """Clearly different boxes, with at least half the score, that could be the one meant."""


class Verdict(BaseModel, frozen=True, extra="forbid"):
    """A visual label with the measurement behind it; no `answer` means no evidence."""

    answer: Answer | None
    reason: str
    seen: str | None = None
    """The relation that the boxes do stand in."""


def choose_box(noun: str, boxes: Iterable[Box], size: Size, limits: Thresholds) -> Sighting:
    """The best-scoring box within the limits; among equals, such as given boxes, the largest."""
    ranked = sorted(boxes, key=lambda box: (box.score, box.area), reverse=True)
    if not ranked:
        return Sighting(reason=f"No box was found for the {noun}.", missed=True)
    scoring = [box for box in ranked if box.score >= limits.min_score]
    if not scoring:
        return Sighting(
            reason=f"The best box for the {noun} scores {ranked[0].score:.3f}, "
            f"under {limits.min_score:g}.",
            missed=True,
        )
    usable = [box for box in scoring if box.area <= limits.max_cover * size[0] * size[1]]
    if not usable:
        return Sighting(
            reason=f"The {noun}'s box covers over {limits.max_cover:.0%} of the picture.",
            missed=True,
        )
    best = usable[0]
    rivals: list[Box] = []
    for box in usable[1:]:
        comparable = box.score >= 0.5 * best.score and box.area >= 0.25 * best.area
        if comparable and all(box.overlap(other) < 0.5 for other in (best, *rivals)):
            rivals.append(box)
    return Sighting(box=best, rivals=tuple(rivals[:5]))


def relate(triple: Triple, subject: Box, target: Box, size: Size, limits: Thresholds) -> Verdict:
    """Whether `triple` holds between the boxes of its subject and its object."""
    dx, dy = (a - b for a, b in zip(subject.centre, target.centre, strict=True))
    seen: str | None
    if triple.relation in ("contains", "does not contain"):
        verdict = relate(triple.swapped(), target, subject, size, limits)
        seen = "contains" if verdict.seen == "inside" else "does not contain"
        return verdict.model_copy(update={"seen": seen})
    if triple.group == "containment":
        share = subject.share_in(target)
        seen = "inside" if share >= limits.inside else "outside"
        reason = (
            f"{share:.0%} of the {triple.subject}'s box lies in the {triple.object}'s; "
            f"inside needs {limits.inside:.0%}."
        )
    elif triple.group == "distance":
        distance = math.hypot(dx, dy) / math.hypot(*size)
        seen = "near" if distance <= limits.near else "far from"
        reason = (
            f"The centres are {distance:.0%} of the diagonal apart; "
            f"near is up to {limits.near:.0%}."
        )
    elif dx == dy == 0:
        seen, reason = None, "The two boxes have the same centre."
    else:
        across, upright = "left of" if dx < 0 else "right of", "above" if dy < 0 else "below"
        seen = across if abs(dx) >= abs(dy) else upright
        reason = (
            f"The {triple.subject}'s centre is {abs(dx):.0f} px {across} and "
            f"{abs(dy):.0f} px {upright} the {triple.object}'s; the larger offset decides."
        )
    return Verdict(answer="yes" if seen == triple.relation else "no", reason=reason, seen=seen)


def judge(
    triple: Triple, sightings: Mapping[str, Sighting], size: Size, limits: Thresholds
) -> Verdict:
    """The visual label of a triple, from its nouns' sightings."""
    if triple.subject == triple.object:
        reason = f'Both nouns are "{triple.subject}", so boxes cannot tell which is which.'
        return Verdict(answer=None, reason=reason)
    subject, target = sightings[triple.subject], sightings[triple.object]
    if subject.box is None or target.box is None:
        reasons = dict.fromkeys(filter(None, (subject.reason, target.reason)))
        return Verdict(answer=None, reason=" ".join(reasons))
    return relate(triple, subject.box, target.box, size, limits)
