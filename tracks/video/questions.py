"""A workspace's generated questions, people's decisions on them, and their funnel."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from annotations.store.workspace import Workspace
from annotations.study.labels import new_label
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from annotations.study.verdicts import ItemVerdict
from core.errors import RegradeError
from core.records import ATTEMPTED, LETTERS, Finding, Item, Label, Record
from core.topics import Topic
from core.video.sets.audit import Measure, audit
from core.video.trees.tree import Trees
from core.video.verifying.material import tree_material
from core.video.verifying.panels import installed_embedder
from core.video.verifying.verifiers import TITLE, VERIFIERS
from core.video.video_item import video_id_of
from core.video.writing.generator import CHECKS, Examiner, Written, is_sound

AGENT_TRIAL = "agent_trial"

Status = Literal["admitted", "rejected", "duplicate", "unwritten"]
Decision = Literal["accepted", "rejected"]


class Entry(BaseModel, frozen=True, extra="forbid"):
    """One question with its history, or the reason why a sample gave none."""

    id: str
    video_id: str
    group: str
    drafts: tuple[Item, ...] = ()
    """Oldest first; the last one stands."""
    duplicate: bool = False
    reason: str = ""
    decision: Decision | None = None
    """A person's, which overrides the checks."""
    reviewer: str = ""
    label: str | None = None
    """The UUID of the label that records the decision."""
    verdict: ItemVerdict = Field(default=ItemVerdict("keep"), exclude=True)
    """From all labels on the item, those given while reviewing a run included."""

    @property
    def item(self) -> Item:
        return self.drafts[-1]

    @property
    def corrected(self) -> Item:
        """The item with the keys that reviewers gave it, if any."""
        if not self.verdict.keys:
            return self.item
        return self.item.model_copy(update={"keys": {"dataset": self.verdict.keys}})

    @property
    def status(self) -> Status:
        if not self.drafts:
            return "duplicate" if self.duplicate else "unwritten"
        if self.verdict.action == "drop":
            return "rejected"
        if self.decision:
            return "admitted" if self.decision == "accepted" else "rejected"
        return "admitted" if self.stopped_by is None else "rejected"

    @property
    def stopped_by(self) -> str | None:
        """The first check that the question did not get through."""
        return next((f.check for f in self.item.findings if not is_sound([f])), None)

    @property
    def is_settled(self) -> bool:
        """False where a model broke down, so that generating again should try again."""
        if not self.drafts:
            return self.duplicate
        return bool(self.decision) or all(f.status != "error" for f in self.item.findings)

    @classmethod
    def of(cls, written: Written) -> "Entry":
        return cls(
            id=written.slot.id,
            video_id=written.slot.tree.video_id,
            group=written.slot.task.group,
            drafts=written.drafts,
            duplicate=written.outcome == "duplicate",
            reason=written.reason,
        )


TOPIC = Topic[Entry]("generated_question", Entry)
"""By the question's id."""


class Stage(BaseModel, frozen=True, extra="forbid"):
    name: str
    lost: int
    left: int
    drafts_failed: int = 0
    """How often the check failed on any draft, those since rewritten included."""


def entries(study: Snapshot) -> dict[str, Entry]:
    stored = study.workspace.notes(TOPIC)
    return {name: _reviewed(study, stored[name]) for name in sorted(stored)}


def _reviewed(study: Snapshot, entry: Entry) -> Entry:
    verdict = study.book.item_verdicts.get(entry.item.uid) if entry.drafts else None
    return entry.model_copy(update={"verdict": verdict}) if verdict else entry


def save(workspace: Workspace, *changed: Entry, labels: Sequence[Label] = ()) -> None:
    records: list[Record] = []
    for entry in changed:
        records += [*entry.drafts[-1:], TOPIC.note(entry.id, entry)]
    workspace.write([*records, *labels])


def admitted(found: Iterable[Entry]) -> list[Item]:
    return [entry.corrected for entry in found if entry.status == "admitted"]


def question_set(study: Snapshot, run: str | None = None) -> list[Item]:
    """A run's or an experiment's questions; by default, the admitted ones."""
    workspace = study.workspace
    if run:
        arms = [workspace.run_items(arm.name) for arm in workspace.runs_of(run)]
        return list({uid: item for items in arms for uid, item in items.items()}.values())
    if not (items := admitted(entries(study).values())):
        raise RegradeError(
            f"{workspace.folder} has no admitted question. Run `regrade questions generate`, "
            "or accept one in the Questions tab."
        )
    return items


def audit_items(
    workspace: Workspace, items: Iterable[Item], *, embed: bool = True
) -> list[Measure]:
    embedder = installed_embedder(workspace.cache_dir) if embed else None
    return audit(items, Trees(workspace.notes), embedder)


def funnel(found: Iterable[Entry]) -> list[Stage]:
    """Each sample is lost once, at the first stage that stops it."""
    found = list(found)
    lost: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for entry in found:
        failed.update(f.check for d in entry.drafts for f in d.findings if not is_sound([f]))
        if entry.status == "rejected":
            lost[entry.stopped_by or "person"] += 1
        elif entry.status != "admitted":
            lost[entry.status] += 1
    stages, left = [Stage(name="sampled", lost=0, left=len(found))], len(found)
    for name in ("unwritten", "duplicate", *CHECKS, AGENT_TRIAL, "person"):
        left -= lost[name]
        stages.append(Stage(name=name, lost=lost[name], left=left, drafts_failed=failed[name]))
    return stages


def question(study: Snapshot, id: str) -> Entry:
    if not (entry := study.workspace.notes(TOPIC).get(id)) or not entry.drafts:
        raise RegradeError(f"There is no generated question {id!r}. Reload the page.")
    return _reviewed(study, entry)


def _require(study: Snapshot, id: str, uid: str) -> Entry:
    """The question that a reviewer has on screen, unless it has since been changed."""
    if (entry := question(study, id)).item.uid != uid:
        raise RegradeError(f"Question {id} has been edited meanwhile. Reload it and try again.")
    return entry


def decide(study: Study, id: str, uid: str, decision: Decision | None, reviewer: str) -> None:
    """Accept or reject a question, or with None leave it to the checks again.

    A decision is also a label on the item, so a rejected question leaves every corrected score.
    """
    with study.changing() as now:
        _record(now, _require(now, id, uid), decision, reviewer)


def _record(study: Snapshot, entry: Entry, decision: Decision | None, reviewer: str) -> None:
    """Save a decision with its label, and withdraw the label of the decision before it."""
    item, labels = entry.item, []
    earlier = study.book.by_uuid.get(entry.label or "")
    if earlier and earlier.item == item.uid:
        labels.append(
            new_label(study, item.uid, earlier.reviewer, cause="unsure", undoes=earlier.uuid)
        )
    # With only its key edited it is the same item, and the runs on it must be scored again.
    rekeyed = any(d.uid == item.uid and d.accepted != item.accepted for d in entry.drafts)
    if decision == "rejected":
        labels.append(new_label(study, item.uid, reviewer, cause="question_defect"))
    elif rekeyed:
        fields: dict[str, Any] = {"tags": ("wrong key",), "keys": item.accepted}
        labels.append(new_label(study, item.uid, reviewer, cause="question_defect", **fields))
    elif decision:
        labels.append(
            new_label(study, item.uid, reviewer, cause="no_fault", shown_keys=entry.verdict.keys)
        )
    standing = next((label.uuid for label in labels if not label.undoes), None)
    changes = {"decision": decision, "reviewer": reviewer if decision else "", "label": standing}
    save(study.workspace, entry.model_copy(update=changes), labels=labels)


def edit(
    study: Study, id: str, uid: str, stem: str, options: Sequence[str], key: str, reviewer: str
) -> None:
    """Replace a question with a person's version, which is accepted if it passes the gates."""
    with study.changing() as now:
        entry = _require(now, id, uid)
        old, stem = entry.item, stem.strip()
        if not stem or len(options) > len(LETTERS):
            raise RegradeError(f"A question needs a stem and at most {len(LETTERS)} options.")
        changes = {"question": stem, "options": tuple(map(str.strip, options))}
        new = old.model_copy(update=changes | {"keys": {"dataset": (key,)}})
        tree = Trees(study.workspace.notes).require(entry.video_id)
        findings = Examiner(None).gates(new, tree_material(new, tree))
        if faults := [finding.message for finding in findings if finding.status == "failed"]:
            raise RegradeError(f"Not saved. {' '.join(faults)}")
        message = f"Edited by {reviewer} and not judged again."
        findings += [Finding(check=name, status="skipped", message=message) for name in VERIFIERS]
        new = new.model_copy(
            update={
                "findings": tuple(findings),
                "evidence": tuple(shown for shown in old.evidence if shown.title != TITLE),
                "provenance": {k: v for k, v in old.provenance.items() if k != "probes"},
                "parent": old.parent if new.uid == old.uid else old.uid,
            }
        )
        fresh = {"drafts": (*entry.drafts, new), "verdict": ItemVerdict("keep")}
        _record(now, entry.model_copy(update=fresh), "accepted", reviewer)


def apply_agent_runs(study: Snapshot, names: Sequence[str]) -> list[Entry]:
    """Reject the questions that no blind agent run answers, and tag the rest's difficulty."""
    workspace = study.workspace
    results: dict[str, list[tuple[str | None, bool]]] = {}
    for run in (run for name in names for run in workspace.runs_of(name)):
        for attempt in workspace.attempts(run.name):
            if attempt.outcome in ATTEMPTED and attempt.outcome != "failed":
                looked = any(call.images for call in attempt.calls)
                results.setdefault(attempt.item, []).append((attempt.answer, looked))
    changed = [
        entry.model_copy(update={"drafts": (*entry.drafts[:-1], _tried(entry.item, tries))})
        for entry in entries(study).values()
        if entry.drafts and (tries := results.get(entry.item.uid))
    ]
    if not changed:
        raise RegradeError(
            f"{', '.join(names)} answered none of the generated questions. "
            "Run an agent on the file that `regrade questions export` writes."
        )
    save(workspace, *changed)
    return changed


def _tried(item: Item, tries: Sequence[tuple[str | None, bool]]) -> Item:
    right = [looked for answer, looked in tries if answer in item.accepted]
    finding = Finding(
        check=AGENT_TRIAL,
        status="passed" if right else "failed",
        score=len(right) / len(tries),
        message=f"A blind agent found the key in {len(right)} of {len(tries)} tries.",
    )
    difficulty = "hard" if len(right) < len(tries) else "medium" if all(right) else "easy"
    kept = [found for found in item.findings if found.check != AGENT_TRIAL]
    tags = item.tags | {"difficulty": difficulty}
    return item.model_copy(update={"findings": (*kept, finding), "tags": tags})


def export_row(item: Item) -> Mapping[str, Any]:
    """A row of a plain dataset, with the fields that the video workflows and the audit read."""
    return {
        "id": item.id,
        "video_id": video_id_of(item),
        "question": item.question,
        "options": list(item.options),
        "answer": "|".join(item.accepted),
        **item.tags,
        **item.provenance,
    }


def export_text(items: Iterable[Item]) -> str:
    return "".join(json.dumps(export_row(item), ensure_ascii=False) + "\n" for item in items)
