"""The track for plain datasets: ask once, or analyse first and then decide."""

import json
from collections.abc import Iterator
from typing import Any

from core.errors import RegradeError
from core.models.base import Request
from core.readers.attachments import MISSING_MEDIA
from core.readers.datasets import load_dataset
from core.records import Call, Evidence, Finding, Item
from core.runs.method import Engine, ItemSource, Job, Question, Solution

NUMBER_PATTERN = r"^-?[0-9]{1,15}(\.[0-9]{1,10})?$"


def load(source: ItemSource) -> Iterator[Item]:
    for item in load_dataset(source.path, source.media, root=source.root, options=source.reading):
        if source.settings["images"] and not all(media.is_image for media in item.media):
            reason = "It has a video, and this workflow shows a model only pictures."
            item = item.model_copy(update={"unsupported": reason})
        missing = next((f.message for f in item.findings if f.check == MISSING_MEDIA), None)
        if source.settings["images"] and missing:
            item = item.model_copy(update={"unsupported": missing})
        yield item


async def direct(job: Job) -> Solution:
    """One call. With the setting `closed`, a local model is scored on the possible answers."""
    call = await job.ask(
        Request(
            prompt=job.render("answer"),
            images=job.question.images,
            choices=job.question.choices if job.settings.get("closed", True) else (),
            max_tokens=_budget(job, "max_tokens"),
        )
    )
    return Solution(response=call.response)


async def two_pass(job: Job) -> Solution:
    """A long analysis, then a call without the pictures that turns it into a decision."""
    analysis = await job.ask(
        Request(
            purpose="analysis",
            prompt=job.render("analysis"),
            images=job.question.images,
            max_tokens=_budget(job, "analysis_tokens"),
        )
    )
    decision = await decide(job, analysis)
    text = analysis.response or analysis.reasoning
    passage = Evidence(kind="passage", title="Analysis", data={"text": text}, reveals_arm=True)
    return decision.model_copy(update={"evidence": (passage,)})


async def decide(job: Job, analysis: Call) -> Solution:
    """The second pass, from the arm's `decision` template, for any track's analysis."""
    call = await job.ask(
        Request(
            purpose="decision",
            prompt=job.render("decision", analysis=analysis.response or analysis.reasoning),
            json_schema=decision_schema(job.question),
            max_tokens=_budget(job, "decision_tokens"),
        )
    )
    if _is_decision(call.response):
        return Solution(response=call.response)
    message = "The second call did not return an AnswerDecision; its text was read as it is."
    finding = Finding(check="decision_format", status="failed", message=message)
    return Solution(response=call.response, findings=(finding,))


def decision_schema(question: Question) -> dict[str, Any]:
    """AnswerDecision: one field, so that no reply can both answer and abstain."""
    answer: dict[str, Any] = {"type": "string"}
    if question.choices:
        answer["enum"] = list(question.choices)
    elif question.kind == "number":
        answer["pattern"] = NUMBER_PATTERN
    return {
        "title": "AnswerDecision",
        "type": "object",
        "properties": {"answer": {"anyOf": [answer, {"type": "string", "enum": ["abstain"]}]}},
        "required": ["answer"],
        "additionalProperties": False,
    }


def _is_decision(response: str) -> bool:
    try:
        value = json.loads(response.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and "answer" in value


def _budget(job: Job, setting: str) -> int:
    tokens = job.settings.get(setting, 1024)
    if type(tokens) is not int or tokens < 1:
        raise RegradeError(f"The setting {setting} must be a whole number above 0, not {tokens!r}.")
    return tokens


ENGINE = Engine(load=load, methods={"direct": direct, "two_pass": two_pass})
