"""Drafts questions from a detector's boxes, so that no model has to be its own witness."""

import itertools
import random
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace

from core.records import Item
from core.video.tasks import Task
from core.video.trees.tree import Node, Tree, spread
from core.video.verifying.material import key_index
from core.video.writing import forms
from core.video.writing.forms import Fact, Form, View
from core.video.writing.sightings import Sightings
from core.video.writing.slots import Slot, slots
from core.video.writing.writers import DeclinedError, Draft

FORMS: Mapping[str, Sequence[Form]] = {
    "action_recognition": (forms.movement, forms.coming_and_going),
    "counting": (forms.total,),
    "information_synopsis": (forms.course,),
    "spatial_reasoning": (forms.relation, forms.third),
}
"""By task. Boxes show no cause or purpose, so there is none for action reasoning."""
_SURVEYED = 5
"""For each sample that is wanted, so many are looked at."""
_FRAMES_TRIED = 3
"""Of each event, or of each third of a video."""


class TemplateWriter:
    """Asks only what the boxes show at the start, the frame and the end of each named second."""

    calls = 0

    def __init__(self, sightings: Sightings) -> None:
        self.name, self._sightings = f"{sightings.name} with templates", sightings

    async def sample(self, tree: Tree, task: Task, count: int, seed: int) -> list[Slot]:
        """Those with something to ask, and then others."""
        fruitful: list[Slot] = []
        surveyed = slots(tree, task, count if task.is_synopsis else _SURVEYED * count, seed)
        for slot in surveyed:
            if len(fruitful) == count:
                break
            async for _ in self._sure(slot, ()):
                fruitful.append(slot)
                break
        return [*fruitful, *(slot for slot in surveyed if slot not in fruitful)][:count]

    async def drafts(self, slot: Slot, history: Sequence[Item]) -> AsyncIterator[Draft]:
        if slot.task.name not in FORMS:
            raise DeclinedError("Boxes cannot check this type. A larger model can write it.")
        async for draft in self._sure(slot, history):
            yield draft

    async def _sure(self, slot: Slot, history: Sequence[Item]) -> AsyncIterator[Draft]:
        tried = {(item.question, item.options[key_index(item) or 0]) for item in history}
        facts: list[tuple[Form, list[View], Fact]] = []
        for frames in _frame_sets(slot) if slot.task.name in FORMS else ():
            views = [View(frame, await self._sightings.of(frame)) for frame in frames]
            for form in FORMS[slot.task.name] if len({v.time for v in views}) == len(views) else ():
                chance = random.Random(f"{slot.id} {[frame.id for frame in frames]}")
                facts += [(form, views, fact) for fact in form(views, chance)]
        facts.sort(key=lambda entry: -_strength(*entry[1:]))
        del facts[: slot.turn]  # The samples of a synopsis share their frames.
        is_action = slot.task.name == "action_recognition"
        for form, views, fact in facts:
            if fact.claim in tried or not await self._lasts(slot.tree, form, views, fact):
                continue
            if not is_action:
                yield fact.draft
            elif await self._follows(slot.tree, views, fact):
                yield replace(fact.draft, nodes=tuple(view.node for view in views))

    async def _lasts(self, tree: Tree, form: Form, views: Sequence[View], fact: Fact) -> bool:
        """A stem's "00:07" is a whole second, in which things come and go."""
        for later in (0, 1):
            then = [
                View(node, await self._sightings.at(tree, node, int(node.moment) + later))
                for node, _ in views
            ]
            if fact.claim not in {found.claim for found in form(then, random.Random(0))}:
                return False
        return True

    async def _follows(self, tree: Tree, views: Sequence[View], fact: Fact) -> bool:
        """Whether the count changes one way only, in a single shot, second by second."""
        node, [noun] = views[0].node, fact.nouns
        first, last = (int(view.node.moment) for view in views)
        if not await self._sightings.is_one_shot(tree, first, last + 1):
            return False
        seen = [await self._sightings.at(tree, node, second) for second in range(first, last + 1)]
        counts = [count for census in seen if (count := census.count(noun)) is not None]
        # The second in which a thing crosses the edge may be in doubt.
        return len(counts) >= len(seen) - 1 and counts in (sorted(counts), sorted(counts)[::-1])


def _frame_sets(slot: Slot) -> list[tuple[Node, ...]]:
    """The frames that one question may be about, in order of time."""
    frames = slot.pictured(*slot.nodes)
    if slot.task.is_synopsis:
        edges = itertools.pairwise(round(len(frames) * at / 3) for at in range(4))
        groups = [frames[start:end] for start, end in edges]
    elif slot.task.name == "action_recognition":
        following = slot.tree.within((slot.span[1], slot.span[1] + 1), 3)[:1]
        groups = [frames, slot.pictured(*following)]
    else:
        groups = [slot.pictured(node) for node in slot.nodes]
    return list(itertools.product(*(spread(group, _FRAMES_TRIED) for group in groups)))


def _strength(views: Sequence[View], fact: Fact) -> float:
    """The score of the weakest box that it rests on. Resting on an absence is weakest of all."""
    scores = [[b.score for noun in fact.nouns for b in v.seen.things.get(noun, ())] for v in views]
    return min(min(row, default=0.0) for row in scores)
