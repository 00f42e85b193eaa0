"""What drafts a question, and the writer that has a model write it whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import jinja2
from pydantic import BaseModel, Field, ValidationError

from core.checks.wording import time_anchor
from core.models.base import Model, Request
from core.records import LETTERS, Item
from core.video.trees.tree import clock, clock_span
from core.video.verifying.judges import ask
from core.video.verifying.material import Probe, moment, node_passages
from core.video.writing.tasks import FOLDER, Slot

DISTRACTORS = 3
_MOST_CARDS = 40


@dataclass(frozen=True)
class Draft:
    question: str
    key: str
    distractors: tuple[str, ...]
    probes: tuple[Probe, ...] = ()


class Writer(Protocol):
    name: str

    async def draft(self, slot: Slot, history: Sequence[Item]) -> Draft | None:
        """A question that mends the findings on `history`, or None if there is none to write."""
        ...


class _Written(BaseModel):
    question: str = Field(min_length=8, max_length=400)
    key: str = Field(min_length=1, max_length=200)
    distractors: list[str] = Field(min_length=DISTRACTORS, max_length=DISTRACTORS)


class ModelWriter:
    """Gives a model the type's definition, the source cards and frames, and earlier findings."""

    def __init__(self, model: Model) -> None:
        self._model, self.name = model, model.spec
        self._prompt = jinja2.Template(
            (FOLDER / "write.j2").read_text(encoding="utf-8"),
            trim_blocks=True,
            undefined=jinja2.StrictUndefined,
        )

    async def draft(self, slot: Slot, history: Sequence[Item]) -> Draft | None:
        leaves = (leaf for node in slot.nodes for leaf in slot.tree.leaves(node))
        nodes = {node.id: node for node in (*slot.nodes, *leaves)}
        span = clock_span(slot.span)
        prompt = self._prompt.render(
            task=slot.task,
            span=span,
            frames=[clock(moment(node)) for node in slot.frames],
            cards=node_passages(list(nodes.values())[: max(_MOST_CARDS, len(slot.nodes))]),
            history=history,
            letters=LETTERS,
        )
        request = Request(
            prompt=prompt,
            images=tuple(node.frame for node in slot.frames if node.frame),
            purpose="write question",
            json_schema=_Written.model_json_schema(),
            seed=slot.seed,
        )
        reply = (await ask(self._model, request)).response
        try:
            written = _Written.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
        except ValidationError:
            return None
        question = written.question.strip()
        if not time_anchor(question):
            question = f"At {span}, {question[:1].lower()}{question[1:]}"
        return Draft(question, written.key.strip(), tuple(map(str.strip, written.distractors)))
