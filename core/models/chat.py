"""The chat-completions wire format: a request's body, and what a reply says."""

import base64
import json
import re
from typing import Any

from core.media import MediaStore
from core.records import Media

_MIME = {"jpg": "jpeg"}
_THINKING = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)", re.DOTALL)
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class BrokenReplyError(Exception):
    """A reply that is no chat completion."""


def image_part(store: MediaStore, media: Media) -> dict[str, Any]:
    """The stored bytes as they are, so that the model and the reviewer see the same pixels."""
    data = base64.b64encode(store.path(media).read_bytes()).decode()
    url = f"data:image/{_MIME.get(media.suffix, media.suffix)};base64,{data}"
    return {"type": "image_url", "image_url": {"url": url}}


def schema_format(schema: dict[str, Any]) -> dict[str, Any]:
    name = re.sub(r"\W", "_", str(schema.get("title", "reply")), flags=re.ASCII)[:64]
    described = {"name": name, "schema": schema, "strict": _is_strict(schema)}
    return {"type": "json_schema", "json_schema": described}


def read_completion(data: bytes) -> dict[str, Any]:
    """The fields of a `Call`. Reasoning is kept apart, whichever way the server sends it."""
    try:
        reply = json.loads(data)
        choice = reply["choices"][0]
        message, usage = choice["message"], reply.get("usage") or {}
        response = _text(message.get("content")) or _text(message.get("refusal"))
        reasoning = _text(message.get("reasoning_content")) or _text(message.get("reasoning"))
        if choice.get("finish_reason") == "error":
            raise BrokenReplyError(f"the server gave up in mid-reply: {error_text(data)}")
        if not reasoning and (thought := _THINKING.match(response)):
            reasoning, response = thought[1].strip(), response[thought.end() :].lstrip()
        return {
            "response": response,
            "reasoning": reasoning,
            "truncated": choice.get("finish_reason") == "length",
            "prompt_tokens": int(usage.get("prompt_tokens") or 0),
            "completion_tokens": int(usage.get("completion_tokens") or 0),
        }
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise BrokenReplyError(f"not a chat completion: {error_text(data)}") from error


def error_text(data: bytes) -> str:
    """What a server says went wrong, on one line."""
    text = data.decode(errors="replace")
    try:
        found = json.loads(text)
    except ValueError:
        found = None
    if isinstance(found, dict):
        found = found.get("error") or found.get("detail") or found
    if isinstance(found, dict) and "message" in found:
        code = found.get("code")
        text = f"{found['message']}" + (f" [{code}]" if isinstance(code, str) else "")
    elif isinstance(found, str):
        text = found
    return _text(" ".join(text.split())) or "(an empty body)"


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    # Half of an emoji, left by a cut-off reply, cannot be stored as UTF-8.
    return _LONE_SURROGATE.sub("\ufffd", content or "")


def _is_strict(schema: Any) -> bool:
    """OpenAI's strict mode takes only closed objects whose fields are all required."""
    if isinstance(schema, list):
        return all(map(_is_strict, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    return all(map(_is_strict, schema.values()))
