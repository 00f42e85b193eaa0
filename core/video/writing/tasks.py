"""The types of generated question, read from `data/`, and each one's source nodes."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, PositiveInt

from core.errors import RegradeError
from core.records import fingerprint
from core.video.trees.tree import Level, Node, Span, Tree
from core.video.verifying.material import MOST_FRAMES, evenly
from core.video.words import terms

FOLDER = Path(__file__).with_name("data")


class Sample(BaseModel, frozen=True, extra="forbid"):
    level: Level
    nodes: PositiveInt | Literal["all"]


class Template(BaseModel, frozen=True, extra="forbid"):
    stem: str
    ask: str
    answers: str
    actor: bool = False


class Task(BaseModel, frozen=True, extra="forbid"):
    """`tasks.yaml` describes the fields."""

    name: str
    group: str
    definition: str
    sample: Sample
    templates: tuple[Template, ...]


@dataclass(frozen=True)
class Slot:
    """One question to be written: its type and its source nodes."""

    tree: Tree
    task: Task
    nodes: tuple[Node, ...]
    seed: int

    @property
    def id(self) -> str:
        mark = fingerprint(self.seed, [node.model_dump(mode="json") for node in self.nodes])
        return f"{self.tree.video_id}-{self.task.name}-{mark[:6]}"

    @property
    def span(self) -> Span:
        return self.nodes[0].start, max(node.end for node in self.nodes)

    def pictured(self, node: Node) -> list[Node]:
        return [leaf for leaf in self.tree.leaves(node) if leaf.frame]

    @property
    def frames(self) -> list[Node]:
        """The middle frame of each source node, or of a few spread among many."""
        nodes = evenly([node for node in self.nodes if self.pictured(node)], MOST_FRAMES)
        return [evenly(self.pictured(node), 1)[0] for node in nodes]

    @property
    def source_terms(self) -> set[str]:
        return set(terms(" ".join(node.text for node in (*self.nodes, *self.frames))))

    @functools.cached_property
    def tree_terms(self) -> set[str]:
        return set(terms(" ".join(node.text for node in self.tree.nodes.values())))


@functools.cache
def all_tasks() -> Mapping[str, Task]:
    listed = yaml.safe_load((FOLDER / "tasks.yaml").read_text(encoding="utf-8"))
    return {name: Task(name=name, **fields) for name, fields in listed.items()}


@functools.cache
def vocabulary() -> Mapping[str, list[str]]:
    return dict(yaml.safe_load((FOLDER / "vocabulary.yaml").read_text(encoding="utf-8")))


def named_tasks(names: Sequence[str]) -> list[Task]:
    """The tasks with these names or groups; with no names, all."""
    tasks = all_tasks()
    known = {key.lower(): task for task in tasks.values() for key in (task.name, task.group)}
    for name in names:
        if name.lower() not in known:
            raise RegradeError(f"{name!r} is no type of question. Use one of {', '.join(tasks)}.")
    return list(dict.fromkeys(known[name.lower()] for name in names) or tasks.values())


def slots(tree: Tree, task: Task, count: int, seed: int) -> list[Slot]:
    """Up to `count` different samples. Asking for more later keeps the first ones."""
    row = tree.level(task.sample.level)
    size = len(row) if task.sample.nodes == "all" else task.sample.nodes
    windows = [tuple(row[at : at + size]) for at in range(len(row) - size + 1)] if row else []
    windows.sort(key=lambda nodes: fingerprint(seed, task.name, nodes[0].id))
    return [Slot(tree, task, nodes, seed) for nodes in windows[:count]]
