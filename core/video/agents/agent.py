"""Two ways to answer from a tree: a model that picks its tools, and a fixed policy."""

import json
from collections.abc import Sequence
from typing import Any

from core.models.base import Request
from core.runs.method import Job, Question, Solution
from core.scoring.json_in_prose import json_values
from core.video.agents.search import Searcher
from core.video.agents.steps import nodes_of
from core.video.agents.tools import ARGUMENTS, Tools
from core.video.claims import without_anchor
from core.video.trees.tree import Node, clock, spread

HANDED_OVER = "handed_over"
"""In a trial's context: the ids of the nodes that are opened for the model, with no search."""
_SUBMIT = "submit_answer"
_MOST_ROOTS = 40
_THOUGHT_CHARACTERS, _ARGUMENT_CHARACTERS = 400, 150
"""With a schema, a bound keeps a rambling model from running out of tokens before its call."""


def _solution(response: str, tools: Tools, stop_reason: str) -> Solution:
    steps = [step.model_dump(mode="json", exclude_defaults=True) for step in tools.steps]
    details = {"steps": steps, "steps_used": len(steps), "stop_reason": stop_reason}
    return Solution(response=response, details=details)


def _handed_over(tools: Tools) -> list[Node]:
    return [tools.tree.nodes[name] for name in tools.job.question.context.get(HANDED_OVER, ())]


async def retrieve_then_read(job: Job, searcher: Searcher) -> Solution:
    """Search once with the question, open the best hits, look at the best frame, and answer."""
    tools, question = Tools(job, searcher), job.question
    query = question.question or " ".join(question.options)
    hits = read = _handed_over(tools)
    if not hits:
        hits = nodes_of(await tools.call("search_similar", {"query": query}), tools.tree)
        read = hits[: int(job.settings["reads"])]
    for node in read:
        await tools.call("view_node", {"node_id": tools.tree.short_id(node)})
    pictured = [node for node in hits if any(leaf.frame for leaf in tools.tree.leaves(node))]
    observation = ""
    if pictured and "observe_frame" in tools.names:
        best = max(pictured[: max(1, len(read))], key=lambda node: node.level)
        args = {"node_id": tools.tree.short_id(best), "question": without_anchor(query) or query}
        observation = (await tools.call("observe_frame", args)).output
    call = await job.ask(
        Request(
            prompt=job.render(
                "answer",
                cards=[{"time": clock(node.start), "fields": node.fields} for node in read],
                observation=observation.partition(": ")[2],
            ),
            images=tools.last_pictures,
            choices=question.choices,
            max_tokens=int(job.settings["max_tokens"]),
        )
    )
    await tools.call(_SUBMIT, {"answer": call.response})
    return _solution(call.response, tools, "submitted")


async def search_agent(job: Job, searcher: Searcher) -> Solution:
    """Let the model call tools until it submits. The budget's last step can only submit."""
    tools, budget = Tools(job, searcher), int(job.settings["steps"])
    outline = [tools.line(node) for node in spread(searcher.tree.roots, _MOST_ROOTS)]
    asked = without_anchor(job.question.question) or job.question.question
    for node in _handed_over(tools):
        args = {"node_id": tools.tree.short_id(node)}
        await tools.call("view_node", args)
        if "observe_frame" in tools.names and any(leaf.frame for leaf in tools.tree.leaves(node)):
            await tools.call("observe_frame", args | {"question": asked})
    reply = ""
    for left in range(budget, 0, -1):
        allowed = tools.names if left > 1 else [_SUBMIT]
        prompt = job.render(
            "step",
            duration=clock(searcher.tree.duration),
            outline=outline,
            tools=allowed,
            steps_left=left,
            history=[
                {"call": json.dumps({"tool": s.tool, "args": s.args}, ensure_ascii=False)}
                | {"thought": s.thought, "output": s.output}
                for s in tools.steps
            ],
        )
        schema = _call_schema(allowed, job.question) if job.settings["constrain"] else None
        call = await job.ask(
            Request(
                prompt=prompt,
                purpose=f"step {len(tools.steps) + 1}",
                json_schema=schema,
                max_tokens=int(job.settings["max_tokens"]),
            )
        )
        thought, tool, args = parse_call(call.response)
        step = await tools.call(tool, args, thought or call.reasoning, allowed)
        if tool == _SUBMIT and not step.refused:
            return _solution(str(args["answer"]), tools, "submitted" if left > 1 else "budget")
        reply = "" if tool else call.response
    # A last reply in plain words may still hold an answer; a tool call never does.
    return _solution(reply, tools, "budget")


def _object(**properties: Any) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _call_schema(tools: Sequence[str], question: Question) -> dict[str, Any]:
    text = {"type": "string", "maxLength": _ARGUMENT_CHARACTERS}
    closed = question.choices
    answer = {"type": "string", "enum": list(closed)} if closed else text
    calls = [
        _object(
            tool={"type": "string", "enum": [tool]},
            args=_object(
                **{name: answer if name == "answer" else text for name in ARGUMENTS[tool]}
            ),
        )
        for tool in tools
    ]
    return _object(thought=text | {"maxLength": _THOUGHT_CHARACTERS}, tool_call={"anyOf": calls})


def parse_call(reply: str) -> tuple[str, str, dict[str, Any]]:
    """The thought, tool and arguments in a reply. With no call in it, all of it is thought."""
    thinking, _, text = reply.rpartition("</think>")
    for start, value in json_values(text, nested=True):
        if not isinstance(value, dict):
            continue
        call = value["tool_call"] if isinstance(value.get("tool_call"), dict) else value
        tool, args = call.get("tool", call.get("name")), call.get("args", call.get("arguments"))
        if isinstance(tool, str):
            before = text[:start].strip().removesuffix("```json").strip()
            thought = value.get("thought") or before or thinking.removeprefix("<think>")
            return str(thought).strip(), tool, args if isinstance(args, dict) else {}
    return reply.strip(), "", {}
