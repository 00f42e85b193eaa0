"""An agent's steps, in the form that Regrade's own agent and `harness.db` share."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel, Field

from core.video.trees.tree import Node, Tree, strings_in

_NAME = re.compile(r"[\w.-]+", re.ASCII)


class Step(BaseModel, frozen=True, extra="forbid"):
    """A thought, the tool that it led to, and what the tool said."""

    thought: str = ""
    tool: str = ""
    """Empty where the model's reply named none."""
    args: dict[str, Any] = Field(default_factory=dict)
    output: str = ""
    refused: bool = False


def nodes_named(texts: Iterable[str], tree: Tree) -> list[Node]:
    """The nodes whose whole ids occur in the texts, in order of first mention.

    Ids nest (`v_L1_000` begins `v_L1_000_L2_001`), so a mere substring would not do.
    """
    found: dict[str, Node] = {}
    for text in texts:
        bare = text.replace(f"{tree.video_id}_L", "L")
        for name in (text, *_NAME.findall(text), *_NAME.findall(bare)):
            if node := tree.find(name) or tree.find(name.strip(".-")):
                found[node.id] = node
    return list(found.values())


def nodes_of(step: Step, tree: Tree) -> list[Node]:
    """What a step put before the agent: the nodes that it opened, or the hits that it listed.

    The children that `view_node` lists are only names to go on with, and do not count.
    """
    if step.refused or step.tool in ("", "submit_answer"):
        return []
    opened = [] if "search" in step.tool else nodes_named(strings_in(step.args), tree)
    return opened or nodes_named([step.output], tree)


def seen_nodes(steps: Sequence[Step], tree: Tree, tool: str | None = None) -> list[Node]:
    """The nodes that the agent saw, through one tool or through any."""
    used = (step for step in steps if tool in (None, step.tool))
    return list({node.id: node for step in used for node in nodes_of(step, tree)}.values())
