"""What boxes say about a question: its visual key, its findings and its evidence."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel

from core.boxes import Box, Size
from core.records import Evidence, Finding, Item, Media
from core.spatial.geometry import Sighting, Thresholds, Verdict, judge
from core.spatial.relations import Triple
from core.topics import Topic

REDRAWN = Topic[Sighting | None]("redrawn_boxes", Sighting | None)
"""The topic of notes that hold a reviewer's `Sighting`, or None once it is withdrawn."""
TITLE = "Picture and graphs"
_CLOSE_SCORE = 0.75
_CHECKS = ("box", "label_vs_geometry")


def redrawn_name(picture: Media, noun: str) -> str:
    return f"{picture.digest}/{noun}"


class BoxGraph(BaseModel, frozen=True, extra="ignore"):
    """All that a visual label is computed from. It is kept in the item's evidence."""

    triple: Triple
    """The claim about the picture; in a conflict task, the caption's graph."""
    size: Size
    limits: Thresholds
    found: dict[str, Sighting]
    """By noun, from the detector or the dataset."""
    redrawn: dict[str, Sighting] = {}
    """By noun, from reviewers."""
    proposed: Triple | None = None
    """In a conflict task, the other graph. The picture then has no bearing on the key."""

    @classmethod
    def of(cls, item: Item) -> Self | None:
        data = next((e.data["spatial"] for e in item.evidence if "spatial" in e.data), None)
        return cls.model_validate(data) if data else None

    @property
    def sightings(self) -> dict[str, Sighting]:
        return self.found | self.redrawn

    @property
    def verdict(self) -> Verdict:
        return judge(self.triple, self.sightings, self.size, self.limits)

    def with_notes(self, picture: Media, notes: Mapping[str, Sighting | None]) -> Self:
        """The graph under the workspace's notes on the topic `REDRAWN`."""
        values = {noun: notes.get(redrawn_name(picture, noun)) for noun in self.found}
        redrawn = {noun: value for noun, value in values.items() if value}
        return self.model_copy(update={"redrawn": redrawn})

    def deciding_rivals(self, label: str | None) -> dict[str, list[Box]]:
        """By noun, the rivals that would change the visual label.

        A weaker one counts only if the dataset's `label` is on its side.
        """
        answer = self.verdict.answer
        deciding: dict[str, list[Box]] = {}
        for noun, sighting in self.sightings.items():
            for rival in sighting.rivals:
                instead = self.sightings | {noun: Sighting(box=rival)}
                other = judge(self.triple, instead, self.size, self.limits).answer
                close = sighting.box and rival.score >= _CLOSE_SCORE * sighting.box.score
                if other != answer and (close or other == label):
                    deciding.setdefault(noun, []).append(rival)
        return deciding

    def doubts(self, label: str | None) -> list[str]:
        """Why a box that was used may be the wrong one."""
        weak = [
            f"The {noun}'s box scores only {sighting.box.score:.2f}."
            for noun, sighting in self.sightings.items()
            if sighting.box and sighting.box.score < self.limits.sure_score
        ]
        return weak + [
            f"Another box could be the {noun}, and would change the label."
            for noun in self.deciding_rivals(label)
        ]


def with_graph(item: Item, graph: BoxGraph) -> Item:
    """The item with the visual key, findings and evidence of `graph` in place of earlier ones."""
    verdict = graph.verdict
    keys = {name: value for name, value in item.keys.items() if name != "visual"}
    findings = [finding for finding in item.findings if finding.check not in _CHECKS]
    label = next(iter(keys.get("dataset", ())), None)
    shown: dict[str, Any] = {"verdict": verdict.model_dump(), "label": label}
    if graph.proposed is None:
        findings += _findings(graph, label)
        rivals = graph.deciding_rivals(label).items()
        shown["rivals"] = {noun: [list(box.xyxy) for box in boxes] for noun, boxes in rivals}
        if verdict.answer:
            keys["visual"] = (verdict.answer,)
    data = {"spatial": graph.model_dump(mode="json", exclude_defaults=True) | shown}
    evidence = Evidence(
        kind="image", view="spatial/spatial.js", title=TITLE, media=item.media, data=data
    )
    others = tuple(other for other in item.evidence if "spatial" not in other.data)
    return item.model_copy(
        update={"keys": keys, "findings": tuple(findings), "evidence": (evidence, *others)}
    )


def _findings(graph: BoxGraph, label: str | None) -> list[Finding]:
    """A fault in the boxes comes first, since it is the likelier reason for a disagreement."""
    verdict = graph.verdict
    missing = any(sighting.missed for sighting in graph.sightings.values())
    if verdict.answer is None and not missing:
        return [Finding(check="box", status="skipped", message=f"No evidence. {verdict.reason}")]
    findings = []
    if faults := [f"No evidence. {verdict.reason}"] if missing else graph.doubts(label):
        findings.append(
            Finding(
                check="box",
                status="failed",
                message=" ".join(faults),
                cause="construction_error",
                tags=("detector box",),
                evidence=TITLE,
            )
        )
    if verdict.answer and label and verdict.answer != label:
        findings.append(
            Finding(
                check="label_vs_geometry",
                status="failed",
                message=f"The dataset says {label}, but the boxes say {verdict.answer}. "
                + verdict.reason,
                cause="question_defect",
                tags=("wrong key",),
                keys=(verdict.answer,),
                evidence=TITLE,
            )
        )
    return findings
