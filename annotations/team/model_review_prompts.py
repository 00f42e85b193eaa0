"""What a model reviewer is asked, and how its reply is read. It never sees people's labels."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from core.about import DATA
from core.causes import BUILT_IN, Cause, Causes, has_effect, with_effect
from core.models.base import Request
from core.records import LETTERS, Attempt, Evidence, Item, Media
from core.scoring.answers import parse_keys
from core.scoring.json_in_prose import json_values
from core.scoring.replies import visible

MAX_PICTURES = 4
MAX_TEXT = 1500
"""Characters of a response, and of each piece of evidence."""

_templates = Environment(
    loader=FileSystemLoader(DATA / "prompts"), undefined=StrictUndefined, trim_blocks=True
)


class Opinion(NamedTuple):
    cause: str
    note: str
    keys: tuple[str, ...] = ()
    answer: str | None = None


def possible_causes(causes: Causes, item: Item, attempt: Attempt) -> list[str]:
    """The causes that can apply: without a pipeline, none can be the pipeline's."""
    if attempt.outcome == "correct":
        return with_effect(causes, "defect", "rescore", "confirm", "undecided")
    if attempt.outcome == "unscored":
        return with_effect(causes, "defect", "headroom", "confirm", "undecided")
    evidence = (*attempt.evidence, *item.evidence, *attempt.messages, *attempt.passages)
    pipeline = [] if evidence or len(attempt.calls) > 1 else with_effect(BUILT_IN, "headroom")
    failing = with_effect(causes, "defect", "headroom", "none", "rescore", "undecided")
    return [name for name in failing if name not in pipeline]


def opinion_request(item: Item, attempt: Attempt, guidelines: Sequence[Cause]) -> Request:
    evidence = (*attempt.evidence, *item.evidence)
    closed = _closed_answers(item)
    fields = {
        "reason": {"type": "string", "maxLength": 240},
        "cause": {"type": "string", "enum": [guideline.name for guideline in guidelines]},
        "answer": {"type": "string"} | ({"enum": ["", *closed]} if closed else {"maxLength": 60}),
    }
    prompt = _render(
        "second_opinion.jinja",
        item,
        evidence,
        attempt=attempt,
        keys=attempt.keys or item.accepted,
        response=_shorten(attempt.response),
        guidelines=guidelines,
    )
    return Request(
        prompt=prompt,
        images=_pictures(item, evidence),
        purpose="second opinion",
        json_schema={
            "type": "object",
            "properties": fields,
            "required": list(fields),
            "additionalProperties": False,
        },
        max_tokens=1024,
    )


def key_check_request(item: Item) -> Request:
    """The question with its sources, and nothing that was worked out from its key."""
    sources = [piece for piece in item.evidence if piece.kind in ("passage", "video_span")]
    return Request(
        prompt=_render("key_check.jinja", item, sources),
        images=_pictures(item, sources),
        purpose="key check",
        choices=_closed_answers(item),
    )


def read_opinion(response: str, item: Item, causes: Sequence[str]) -> Opinion | None:
    """The last JSON object of a reply that names a possible cause, if it can be a label."""
    start, end = visible(response)
    found = (one.value for one in json_values(response[start:end], nested=True))
    replies = [one for one in found if isinstance(one, dict) and one.get("cause") in causes]
    if not replies:
        return None
    reply = replies[-1]
    cause, note = reply["cause"], str(reply.get("reason") or "").strip()[:MAX_TEXT]
    given = reply.get("answer")
    keys = parse_keys("" if given is None else str(given), item.kind, item.options)
    if has_effect(cause, "rescore"):
        return Opinion(cause, note, answer=keys[0] if keys else "")
    rekeys = has_effect(cause, "defect") and set(keys) != set(item.accepted)
    return Opinion(cause, note, keys if rekeys else ())


def _closed_answers(item: Item) -> tuple[str, ...]:
    return ("yes", "no") if item.kind == "yes_no" else tuple(LETTERS[: len(item.options)])


def _pictures(item: Item, evidence: Sequence[Evidence]) -> tuple[Media, ...]:
    media = (*item.media, *(one for piece in evidence for one in piece.media))
    return tuple({one.digest: one for one in media if one.is_image}.values())[:MAX_PICTURES]


def _shorten(text: str) -> str:
    half = MAX_TEXT // 2
    return text if len(text) <= MAX_TEXT else f"{text[:half]} […] {text[-half:]}"


def _render(template: str, item: Item, evidence: Sequence[Evidence], **values: object) -> str:
    texts = [
        (
            piece.title,
            _shorten(piece.data.get("text") or json.dumps(piece.data, ensure_ascii=False)),
        )
        for piece in evidence
        if piece.data and piece.kind not in ("image", "image_pair")
    ]
    page = _templates.get_template(template)
    return page.render(item=item, evidence=texts[:4], letters=LETTERS, **values)
