"""Generates questions into a workspace, each saved as soon as it is settled."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from annotations.store.workspace import Workspace
from annotations.study.study import Study
from core.errors import RegradeError
from core.models.caller import Models
from core.models.registry import DEFAULT_SETTINGS, ModelSettings
from core.records import Item
from core.video.trees.tree import Trees
from core.video.verifying.panels import DEFAULT_WRITER, open_panel
from core.video.video_item import video_id_of
from core.video.writing.generator import Examiner, Generator
from core.video.writing.tasks import Slot, named_tasks, slots
from core.video.writing.templates import TemplateWriter
from core.video.writing.writers import ModelWriter, Writer
from tracks.video.questions import Entry, admitted, entries, save

Style = Literal["auto", "templates", "written"]


@dataclass(frozen=True)
class Generation:
    videos: Sequence[str] = ()
    """All the indexed ones, if empty; likewise `types`."""
    types: Sequence[str] = ()
    count: int = 4
    """Samples for each type and video."""
    model: str = DEFAULT_WRITER
    style: Style = "auto"
    """`auto` lets a server's model write, and gives a local one templates."""
    judges: Sequence[str] = ()
    frame_judge: str | None = None
    rewrites: int = 2
    seed: int = 0
    settings: ModelSettings = DEFAULT_SETTINGS


Progress = Callable[[Entry, int, int], None]
"""Is told each finished question, how many are finished, and how many there are to do."""


def generate(
    workspace: Workspace, plan: Generation, progress: Progress | None = None
) -> list[Entry]:
    """The plan's questions. Those that an earlier call settled are not written again."""
    trees = Trees(workspace.notes)
    if not trees:
        raise RegradeError(
            f"{workspace.folder} has no indexed video. Run `regrade video index FILE` first."
        )
    tasks = named_tasks(plan.types)
    wanted = [
        slot
        for tree in map(trees.require, dict.fromkeys(plan.videos or trees))
        for task in tasks
        for slot in slots(tree, task, plan.count, plan.seed)
    ]
    if _uses_templates(plan) and wanted and not any(slot.frames for slot in wanted):
        raise RegradeError(
            "Templates are filled from frames, and these trees have no pictures. Index the video "
            "file itself, or have a larger model write from the cards with --style written."
        )
    found = entries(Study(workspace).snapshot())
    todo = [slot for slot in wanted if slot.id not in found or not found[slot.id].is_settled]
    # In order of time, a frame's questions are asked while its encoding is still cached.
    todo.sort(key=lambda slot: (slot.tree.video_id, slot.span))
    asyncio.run(_write(workspace, plan, todo, found, progress))
    return [found[slot.id] for slot in wanted]


def _uses_templates(plan: Generation) -> bool:
    return plan.style == "templates" or (plan.style == "auto" and plan.model.startswith("hf:"))


async def _write(
    workspace: Workspace,
    plan: Generation,
    todo: Sequence[Slot],
    found: dict[str, Entry],
    progress: Progress | None,
) -> None:
    async with Models(workspace.media, workspace.cache_dir, plan.settings) as models:
        model, judges = models.open(plan.model), open_panel(models, plan.judges, plan.frame_judge)
        writer: Writer = (
            TemplateWriter(model, judges.embed) if _uses_templates(plan) else ModelWriter(model)
        )
        examiner = Examiner(judges)
        known = admitted(found.values())
        generator = Generator(writer, examiner, judges.embed, plan.rewrites, known)
        for done, slot in enumerate(todo, 1):
            found[slot.id] = entry = Entry.of(await generator.write(slot))
            save(workspace, entry)
            if progress:
                progress(entry, done, len(todo))


def examine(
    workspace: Workspace,
    items: Sequence[Item],
    judges: Sequence[str] = (),
    frame_judge: str | None = None,
    settings: ModelSettings = DEFAULT_SETTINGS,
) -> list[Item]:
    """Anyone's questions with the gates' findings and, if a judge is named, the verifiers'."""
    trees = Trees(workspace.notes)

    async def examine_all() -> list[Item]:
        async with Models(workspace.media, workspace.cache_dir, settings) as models:
            examiner = Examiner(open_panel(models, judges, frame_judge) if judges else None)
            return [await examiner.examine(i, trees.get(video_id_of(i) or "")) for i in items]

    return asyncio.run(examine_all())
