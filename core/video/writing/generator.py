"""Drafts a question, puts it through the gates and verifiers, and rewrites it from the findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from core.checks.shuffle import shuffle_options
from core.records import Item
from core.video.asking import ReplyError
from core.video.embedding import Embed
from core.video.trees.moments import without_times
from core.video.verifying.examiner import Examiner
from core.video.verifying.material import key_index, wording_mark
from core.video.verifying.verifiers import is_sound
from core.video.video_item import with_video
from core.video.words import words
from core.video.writing.slots import Slot
from core.video.writing.writers import DeclinedError, Draft, Writer

_SAME_MEANING = 0.95


@dataclass(frozen=True)
class Written:
    """What became of one slot."""

    slot: Slot
    drafts: tuple[Item, ...] = ()
    """With their findings, oldest first. The last one stands."""
    duplicate: bool = False
    reason: str = ""
    """Why there is no further draft."""
    broke_down: bool = False
    """Whether the writer's call failed, so that trying again may give more."""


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
        while len(drafts) <= self.rewrites:
            try:
                item = await self._draft(slot, drafts)
            except (DeclinedError, ReplyError) as error:
                broke_down = isinstance(error, ReplyError)
                reason = f"The writer broke down: {error}." if broke_down else str(error)
                return Written(slot, tuple(drafts), reason=reason, broke_down=broke_down)
            if not self._twin(item):
                item = await self.examiner.examine(item, slot.tree, thorough=False)
            # Its twin may also have been admitted while it was judged.
            if twin := self._twin(item):
                return Written(slot, tuple(drafts), True, f"Nearly the same as {twin.id}.")
            drafts.append(item)
            if is_sound(item.findings):
                self.known.append(item)
            if not any(finding.status == "failed" for finding in item.findings):
                break  # If only a judge is at fault, no rewrite mends that.
        return Written(slot, tuple(drafts))

    async def _draft(self, slot: Slot, earlier: Sequence[Item]) -> Item:
        """The writer's best draft that is no twin, or else its last."""
        item = None
        async for draft in self.writer.drafts(slot, earlier):
            if not self._twin(item := self._item(slot, draft, earlier)):
                break
        if not item:
            raise DeclinedError("The detector is sure of nothing to ask here.")
        return item

    def _item(self, slot: Slot, draft: Draft, earlier: Sequence[Item]) -> Item:
        nodes = draft.nodes or slot.nodes
        item = Item(
            id=slot.id,
            question=draft.question,
            kind="choice",
            options=(draft.key, *draft.distractors),
            keys={"dataset": ("A",)},
            tags={"group": slot.task.group},
        )
        provenance: dict[str, object] = {
            "source_nodes": [node.id for node in nodes],
            "anchor": [nodes[0].start, max(node.end for node in nodes)],
            "writer": self.writer.name,
        }
        if draft.probes:
            probes = [p.model_dump(mode="json", exclude_defaults=True) for p in draft.probes]
            provenance |= {"probes": probes, "probed": wording_mark(item)}
        changes = {"parent": earlier[-1].uid if earlier else None, "provenance": provenance}
        return with_video(shuffle_options(item, slot.seed).model_copy(update=changes), slot.tree)

    def _twin(self, item: Item) -> Item | None:
        """An admitted question on the same video that claims the same, whatever its time."""
        others = [o for o in self.known if o.cluster == item.cluster and _key(o) == _key(item)]
        stem, *stems = [" ".join(words(without_times(q.question))) for q in (item, *others)]
        if stem in stems:
            return others[stems.index(stem)]
        if self.embed and others:
            vector, *rows = self.embed([stem, *stems])
            for other, row in zip(others, rows, strict=True):
                if float(row @ vector) >= _SAME_MEANING:
                    return other
        return None


def _key(item: Item) -> list[str]:
    key = key_index(item)
    return [] if key is None else words(item.options[key])
