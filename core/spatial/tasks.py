"""The questions that one labelled caption gives, each with the key that follows by logic."""

from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel

from core.spatial.geometry import Answer
from core.spatial.relations import Triple

TaskName = Literal[
    "original",
    "relation_flip",
    "object_swap",
    "structured_srg_check",
    "wrong_srg_conflict",
    "balanced_conflict",
]
VISUAL_TASKS: tuple[TaskName, ...] = (
    "original",
    "relation_flip",
    "object_swap",
    "structured_srg_check",
)
CONFLICT_TASKS: tuple[TaskName, ...] = ("wrong_srg_conflict", "balanced_conflict")
FIVE_TASKS: tuple[TaskName, ...] = (*VISUAL_TASKS, "wrong_srg_conflict")
ALL_TASKS = VISUAL_TASKS + CONFLICT_TASKS


class Task(BaseModel, frozen=True, extra="forbid"):
    """One yes-or-no question."""

    name: TaskName
    triple: Triple
    """The claim about the picture or, in a conflict task, the proposed graph."""
    key: Answer | None
    """None where the caption's label settles nothing."""
    variant: str = ""
    """Tells apart two questions of one task."""


def build_tasks(
    triple: Triple, label: bool | None, names: Collection[TaskName] = FIVE_TASKS
) -> list[Task]:
    """The named tasks for a caption that is true, false or unlabelled.

    The opposite of a true caption is false, but the opposite of a false one need not be true: a
    cup that is not left of a plate may be above it. A conflict needs no label at all.
    """
    same: Answer | None = None if label is None else "yes" if label else "no"
    opposite = triple.flipped()
    tasks = [
        Task(name="original", triple=triple, key=same),
        Task(name="relation_flip", triple=opposite, key="no" if label else None),
        Task(name="object_swap", triple=triple.swapped(), key=same),
        Task(name="structured_srg_check", triple=triple, key=same),
        Task(name="wrong_srg_conflict", triple=opposite, key="yes"),
        Task(name="balanced_conflict", triple=opposite, key="yes", variant="conflict"),
        Task(name="balanced_conflict", triple=triple, key="no", variant="no_conflict"),
    ]
    return [task for task in tasks if task.name in names]
