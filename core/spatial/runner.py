"""The spatial track: one method, whose prompt is the arm's template."""

from collections.abc import Mapping
from typing import Any

from core.models.base import Request
from core.records import Attempt, Item
from core.runs.method import Engine, Job, Solution
from core.spatial.items import load_items


async def yes_or_no(job: Job) -> Solution:
    """One call. With the setting `closed`, a local model is scored on the two answers."""
    context = job.question.context
    prompt = job.render(
        "answer",
        caption=context.get("caption"),
        graph=context["graph"],
        proposed=context.get("proposed"),
    )
    request = Request(
        prompt=prompt,
        images=job.question.images,
        choices=job.question.choices if job.settings.get("closed", True) else (),
        max_tokens=job.settings.get("max_tokens", 512),
    )
    return Solution(response=(await job.ask(request)).response)


def share_answers(item: Item, attempts: Mapping[str, Attempt]) -> dict[str, Attempt]:
    """Give each attempt every prompt's answer, for the review screen to show together."""
    prompts = [_summary(arm, attempt) for arm, attempt in attempts.items()]
    return {
        arm: attempt.model_copy(update={"details": attempt.details | {"prompts": prompts}})
        for arm, attempt in attempts.items()
    }


def _summary(arm: str, attempt: Attempt) -> dict[str, Any]:
    scores = attempt.calls[-1].scores if attempt.calls else {}
    summary = {"prompt": arm, "answer": attempt.answer, "outcome": attempt.outcome}
    return summary | ({"p": round(max(scores.values()), 3)} if scores else {})


ENGINE = Engine(load=load_items, methods={"yes_or_no": yes_or_no}, diagnose=share_answers)
