"""Building a video's tree: cut it, keep a picture for each frame node, and write the cards."""

import asyncio
import io
import itertools
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from core.errors import RegradeError
from core.media import MediaStore
from core.models.base import Model, Request
from core.records import Call, Media
from core.video.trees.clip import store_clip
from core.video.trees.decode import decode, frames_at
from core.video.trees.segment import blank_nodes, frame_slots, picture_changes, scenes_and_events
from core.video.trees.tree import Card, Node, Tree, clock_span, spread
from core.video.words import sentences, words

T = TypeVar("T")

DEFAULT_MODEL = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
DEFAULT_FPS = 0.25

_PROMPTS = {
    "summary": "Write a short caption for this image.",
    "spatial_layout": "Describe the positions of the main objects.",
    "has_text": "Is there text in the image?",
    "visible_text": "What does the text in this image say? Answer with that text only.",
    "span": "These are frames of one video, in order. Write a short caption for the video.",
}
_CARD_TOKENS = 64
_FRAMES_SHOWN = 3
"""How many of an event's or a scene's frames the model sees for its summary."""
_SURE_OF_TEXT = 0.9
"""A small model invents text for a picture that has none, so it reads only where it is sure."""
_NO_TEXT = re.compile(r"\W*(?:none|n/?a|nothing|no)\W*$|.*\bno (?:\w+ )?text\b", re.IGNORECASE)


def cut_video(path: Path, video_id: str, fps: float = DEFAULT_FPS) -> Tree:
    """The video's nodes, with no pictures or cards yet."""
    changes = picture_changes(decode(path))
    scenes = scenes_and_events(changes)
    nodes = blank_nodes(video_id, [{e: frame_slots(e, fps) for e in scene} for scene in scenes])
    return Tree(video_id=video_id, duration=changes.duration, nodes=nodes)


def with_pictures(tree: Tree, path: Path, media: MediaStore) -> Tree:
    """Store the clip, and the picture at the middle of each frame node that has none."""
    nodes = dict(tree.nodes)
    slots = [node for node in tree.level(3) if not node.frame]
    slots.sort(key=lambda node: node.start + node.end)
    middles = ((node.start + node.end) / 2 for node in slots)
    for node, frame in zip(slots, frames_at(path, middles), strict=True):
        encoded = io.BytesIO()
        frame.image().save(encoded, "JPEG", quality=90)
        picture = media.add_bytes(encoded.getvalue(), joined=True)
        update = {"frame": picture, "frame_time": round(frame.time, 3)}
        nodes[node.id] = node.model_copy(update=update)
    return tree.model_copy(update={"nodes": nodes, "clip": store_clip(path, media)})


async def write_cards(
    tree: Tree, model: Model, concurrency: int, progress: Callable[[int, int], object]
) -> Tree:
    """Describe the frames, then the events, then the scenes. A cached `model` resumes."""
    nodes, done = dict(tree.nodes), itertools.count(1)
    progress(0, len(nodes))

    async def describe(node: Node) -> Card:
        if node.frame:
            return await _frame_card(node, node.frame, model)
        children = [nodes[child.id] for child in tree.children(node)]
        frames = [nodes[leaf.id] for leaf in tree.leaves(node)]
        return await _span_card(node, children, frames, model)

    async def work(waiting: list[Node]) -> None:
        while waiting:
            node = waiting.pop()
            try:
                nodes[node.id] = node.model_copy(update={"card": await describe(node)})
            except RegradeError:
                waiting.clear()
                raise
            progress(next(done), len(nodes))

    for level in (3, 2, 1):
        waiting = tree.level(level)[::-1]
        await _together(work(waiting) for _ in range(concurrency))
    return tree.model_copy(update={"nodes": nodes, "model": model.spec})


async def _together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but an error waits for the calls in flight, whose replies are kept."""
    results: list[T] = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


async def _ask(model: Model, node: Node, purpose: str, images: Sequence[Media]) -> Call:
    request = Request(
        prompt=_PROMPTS[purpose],
        images=tuple(images),
        purpose=purpose,
        choices=("yes", "no") if purpose == "has_text" else (),
        max_tokens=_CARD_TOKENS,
    )
    call = await model.complete(request)
    if call.error:
        cause = call.error.rstrip(".")
        raise RegradeError(
            f"{model.spec} failed on {node.id} at {clock_span(node.span)}: {cause}. "
            "The cards written so far are kept: run the command again to go on."
        )
    return call


async def _frame_card(node: Node, frame: Media, model: Model) -> Card:
    summary, layout, has_text = await _together(
        _ask(model, node, name, [frame]) for name in ("summary", "spatial_layout", "has_text")
    )
    text = ""
    if has_text.scores.get("yes", words(has_text.response)[:1] != ["no"]) >= _SURE_OF_TEXT:
        text = _tidy(await _ask(model, node, "visible_text", [frame]))
    return Card(
        summary=_tidy(summary),
        spatial_layout=_tidy(layout),
        visible_text="" if _NO_TEXT.match(text) else text,
    )


async def _span_card(
    node: Node, children: Sequence[Node], frames: Sequence[Node], model: Model
) -> Card:
    if len(children) == 1:
        return children[0].card
    shown = spread(frames, _FRAMES_SHOWN)
    summary = await _ask(model, node, "span", [frame.frame for frame in shown if frame.frame])
    texts = dict.fromkeys(frame.card.visible_text for frame in frames)
    return Card(
        summary=_tidy(summary),
        spatial_layout=frames[len(frames) // 2].card.spatial_layout,
        visible_text="; ".join(text for text in texts if text),
    )


def _tidy(call: Call) -> str:
    """The reply without repeated sentences, or one that the token limit broke off."""
    parts = sentences(call.response)
    if call.truncated and len(parts) > 1 and parts[-1][-1] not in ".!?。！？":
        parts.pop()
    return " ".join(dict.fromkeys(parts))
