"""Drafts a question, puts it through the gates and verifiers, and rewrites it from the findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from core.checks.gates import GATES, check_item
from core.checks.shuffle import shuffle_options
from core.records import Finding, Item
from core.video.claims import statement
from core.video.embedding import Embed
from core.video.trees.tree import Tree
from core.video.verifying.judges import JudgeError, Panel
from core.video.verifying.leak import LeakGate, check_printed_number
from core.video.verifying.material import Material, key_index, text_material, tree_material
from core.video.verifying.verifiers import TITLE, VERIFIERS, verify
from core.video.video_item import with_video
from core.video.words import terms
from core.video.writing.tasks import Slot, all_tasks
from core.video.writing.writers import Draft, Writer

CHECKS = (*GATES, "verbatim_leak", "printed_number", *VERIFIERS)
"""In the order of the funnel."""
_SAME_MEANING = 0.95


class Examiner:
    """Runs every check that a question's material allows."""

    def __init__(self, panel: Panel | None) -> None:
        self.panel = panel
        self._gate: tuple[object, LeakGate] | None = None

    def gates(self, item: Item, material: Material, *, video: bool = True) -> list[Finding]:
        failed = {finding.check: finding for finding in check_item(item, video=video)}
        findings = [failed.get(gate, Finding(check=gate, status="passed")) for gate in GATES]
        if material.cards:
            if not self._gate or self._gate[0] != material.cards:
                self._gate = material.cards, LeakGate(material.cards)
            findings.append(self._gate[1].check(item))
            if item.tags.get("group") == all_tasks()["counting"].group:
                findings.append(check_printed_number(item, material))
        return findings

    async def examine(self, item: Item, tree: Tree | None, *, thorough: bool = True) -> Item:
        """`item` with its findings. Unless `thorough`, the first failure spares the judges."""
        material = tree_material(item, tree) if tree else text_material(item)
        findings = self.gates(item, material)
        evidence = [shown for shown in item.evidence if shown.title != TITLE]
        if self.panel and (thorough or is_sound(findings)):
            verification = await verify(item, material, self.panel, thorough=thorough)
            findings += verification.findings
            evidence += [verification.evidence] if verification.evidence else []
        kept = [finding for finding in item.findings if finding.check not in CHECKS]
        return item.model_copy(update={"findings": (*findings, *kept), "evidence": tuple(evidence)})


def is_sound(findings: Sequence[Finding]) -> bool:
    return all(finding.status in ("passed", "skipped") for finding in findings)


@dataclass(frozen=True)
class Written:
    """What became of one slot."""

    slot: Slot
    outcome: Literal["admitted", "rejected", "duplicate", "unwritten"]
    drafts: tuple[Item, ...] = ()
    """With their findings, oldest first. The last one stands."""
    reason: str = ""


@dataclass
class Generator:
    writer: Writer
    examiner: Examiner
    embed: Embed | None
    rewrites: int = 2
    known: list[Item] = field(default_factory=list)
    """The admitted questions, which a new one must not repeat."""

    async def write(self, slot: Slot) -> Written:
        drafts: list[Item] = []
        outcome: Literal["duplicate", "unwritten"] = "unwritten"
        reason = "The model gave nothing that a question could be made of."
        while len(drafts) <= self.rewrites:
            try:
                draft = await self.writer.draft(slot, drafts)
            except JudgeError as error:
                reason = f"The model's call failed: {error}"
                break
            if draft is None:
                break
            item = self._item(slot, draft, drafts)
            if twin := self._twin(item):
                outcome, reason = "duplicate", f"Nearly the same as {twin.id}."
                break
            drafts.append(item := await self.examiner.examine(item, slot.tree, thorough=False))
            if is_sound(item.findings):
                self.known.append(item)
                return Written(slot, "admitted", tuple(drafts))
            if not any(finding.status == "failed" for finding in item.findings):
                break  # Only a judge is at fault, and no rewrite mends that.
        return (
            Written(slot, "rejected", tuple(drafts))
            if drafts
            else Written(slot, outcome, (), reason)
        )

    def _item(self, slot: Slot, draft: Draft, earlier: Sequence[Item]) -> Item:
        provenance = {
            "source_nodes": [node.id for node in slot.nodes],
            "anchor": list(slot.span),
            "writer": self.writer.name,
            "probes": [probe.model_dump(exclude_defaults=True) for probe in draft.probes],
        }
        item = Item(
            id=slot.id,
            question=draft.question,
            kind="choice",
            options=(draft.key, *draft.distractors),
            keys={"dataset": ("A",)},
            tags={"group": slot.task.group},
            provenance={name: value for name, value in provenance.items() if value},
        )
        parent = earlier[-1].uid if earlier else None
        shuffled = shuffle_options(item, slot.seed).model_copy(update={"parent": parent})
        return with_video(shuffled, slot.tree)

    def _twin(self, item: Item) -> Item | None:
        """An admitted question on the same video that claims the same, whatever its time."""
        others = [other for other in self.known if other.cluster == item.cluster]
        claim, *claims = [_claim(question) for question in (item, *others)]
        for other, text in zip(others, claims, strict=True):
            if terms(text) == terms(claim):
                return other
        if self.embed and others:
            vector, *rows = self.embed([claim, *claims])
            for other, row in zip(others, rows, strict=True):
                if float(row @ vector) >= _SAME_MEANING:
                    return other
        return None


def _claim(item: Item) -> str:
    key = key_index(item)
    return statement(item.question, "" if key is None else item.options[key])
