"""Writing a tree's cards with a vision model."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from core.errors import RegradeError
from core.models.base import Model, Request
from core.records import Call
from core.video.asking import (
    REPLY_TOKENS,
    Reply,
    ReplyError,
    ask,
    for_each,
    is_served,
    prompt,
    shaped,
    together,
    unusable,
)
from core.video.trees.tree import Card, Node, Tree, clock, clock_span, spread
from core.video.words import sentences

T = TypeVar("T")

_SHORT_PROMPTS = {
    "summary": "Write a short caption for this image.",
    "spatial_layout": "Describe the positions of the main objects.",
    "has_text": "Is there text in the image?",
    "visible_text": "What does the text in this image say? Answer with that text only.",
    "span": "These are frames of one video, in order. Write a short caption for the video.",
}
_SHORT_TOKENS = 64
_FRAMES_SHOWN = 3
"""How many of an event's or a scene's frames the model sees for its summary."""
_SURE_OF_TEXT = 0.9
"""A small model invents text for a picture that has none, so it reads only where it is sure."""
_NO_TEXT = re.compile(r"\W*(?:none|n/?a|nothing|no)\W*$|.*\bno (?:\w+ )?text\b", re.IGNORECASE)


class _SpanCard(Reply):
    summary: str


class _FrameCard(_SpanCard):
    spatial_layout: str | None = ""
    visible_text: str | None = ""


class CardWriter:
    """A server's model gives a card in one JSON reply. A local one gets a short prompt a field."""

    def __init__(self, model: Model, max_tokens: int | None = None) -> None:
        self._model, self._whole = model, is_served(model.spec)
        self._max_tokens = max_tokens or (REPLY_TOKENS if self._whole else _SHORT_TOKENS)

    def calls(self, tree: Tree) -> tuple[int, int]:
        """The fewest and the most that the tree takes."""
        frames = len(tree.level(3))
        spans = sum(len(node.children) > 1 for node in tree.nodes.values())
        fewest, most = (1, 1) if self._whole else (3, 4)
        return fewest * frames + spans, most * frames + spans

    async def write(self, tree: Tree, at_once: int, progress: Callable[[int, int], object]) -> Tree:
        """Describe the frames, then the events, then the scenes. A cached model resumes."""
        nodes, done = dict(tree.nodes), itertools.count(1)
        progress(0, len(nodes))

        async def describe(node: Node) -> None:
            children = [nodes[child.id] for child in tree.children(node)]
            frames = [nodes[leaf.id] for leaf in tree.leaves(node)]
            try:
                card = await (self._span(children, frames) if children else self._frame(node))
            except ReplyError as error:
                raise RegradeError(
                    f"No card for {node.id} at {clock_span(node.span)}: {str(error).rstrip('.')}. "
                    "The cards written so far are kept: run the command again to go on."
                ) from None
            nodes[node.id] = node.model_copy(update={"card": card})
            progress(next(done), len(nodes))

        for level in (3, 2, 1):
            await for_each(tree.level(level), describe, at_once)
        return tree.model_copy(update={"nodes": nodes, "model": self._model.spec})

    async def _frame(self, node: Node) -> Card:
        if self._whole:
            card = await self._card(_FrameCard, [node], [])
            summary, layout, text = card.summary, card.spatial_layout or "", card.visible_text or ""
        else:
            summary, layout = await together(
                [
                    self._short("summary", [node], _said),
                    self._short("spatial_layout", [node], _tidy),
                ]
            )
            has_text = await self._short("has_text", [node], lambda call: call.scores.get("yes", 0))
            sure = has_text >= _SURE_OF_TEXT
            text = await self._short("visible_text", [node], _tidy) if sure else ""
        text = "" if _NO_TEXT.match(text) else text
        return Card(summary=summary, spatial_layout=layout, visible_text=text)

    async def _span(self, children: Sequence[Node], frames: Sequence[Node]) -> Card:
        if len(children) == 1:
            return children[0].card
        shown = spread(frames, _FRAMES_SHOWN)
        if self._whole:
            summary = (await self._card(_SpanCard, shown, children)).summary
        else:
            summary = await self._short("span", shown, _said)
        texts = dict.fromkeys(frame.card.visible_text for frame in frames)
        return Card(
            summary=summary,
            spatial_layout=frames[len(frames) // 2].card.spatial_layout,
            visible_text="; ".join(text for text in texts if text),
        )

    async def _card(
        self, shape: type[_SpanCard], frames: Sequence[Node], parts: Sequence[Node]
    ) -> _FrameCard:
        def read(call: Call) -> _FrameCard:
            if call.truncated or "{" in call.response:
                card = shaped(call, _FrameCard, "a card")
            else:  # A server that cannot hold its model to JSON may still give a caption.
                card = _FrameCard(summary=call.response.strip())
            if not card.summary.strip():
                raise unusable(call, "a card")
            return card

        request = Request(
            prompt=prompt(
                "card",
                times=[clock(frame.moment) for frame in frames],
                parts=[f"{clock_span(part.span)}: {part.card.summary}" for part in parts],
            ),
            images=tuple(frame.frame for frame in frames if frame.frame),
            purpose="card",
            json_schema=shape.asked(),
            max_tokens=self._max_tokens,
        )
        return await ask(self._model, request, read)

    async def _short(self, purpose: str, frames: Sequence[Node], read: Callable[[Call], T]) -> T:
        request = Request(
            prompt=_SHORT_PROMPTS[purpose],
            images=tuple(frame.frame for frame in frames if frame.frame),
            purpose=purpose,
            choices=("yes", "no") if purpose == "has_text" else (),
            max_tokens=self._max_tokens,
        )
        return await ask(self._model, request, read)


def _tidy(call: Call) -> str:
    """The reply without repeated sentences, or one that the token limit broke off."""
    parts = sentences(call.response)
    if call.truncated and len(parts) > 1 and parts[-1][-1] not in ".!?。！？":
        parts.pop()
    return " ".join(dict.fromkeys(parts))


def _said(call: Call) -> str:
    if not (text := _tidy(call)):
        raise unusable(call, "a caption")
    return text
