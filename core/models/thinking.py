"""Tells a model's thought from its answer, so that nothing is ever read from a thought."""

import re

from core.records import Call
from core.scoring.replies import BARE_ANALYSIS, SECOND_THOUGHT, THOUGHT_MARKS

TURN = "<|start|>assistant"
"""How gpt-oss's prompt ends, and each of its channels begins."""

_START = re.compile(
    r"\s*(?:<\|start\|>assistant)?(?:"
    + "|".join(map(re.escape, THOUGHT_MARKS))
    + rf"|<\|channel\|>|{BARE_ANALYSIS.pattern})"
)
_END = re.compile(
    "|".join(map(re.escape, THOUGHT_MARKS.values()))
    + r"|<\|channel\|>final.{0,40}?<\|message\|>|assistantfinal"
)
_CHANNEL_TOKEN = re.compile(r"(?:<\|(?:start|end|return)\|>)+(?:assistant)?")
_JSON = re.compile(r"\s*(?:\{|```)")
"""Such a reply may quote a mark."""
_MUSING = re.compile(
    r"\A\s*(?:(?:okay|ok|alright|so|first|got it)[,.]|let(?: me|'s)\b|(?:we|i) need\b|the user\b"
    r"|(?:here's a )?thinking process|好的，|嗯|首先)"
    f"|{SECOND_THOUGHT.pattern}",
    re.IGNORECASE,
)


def left_open(prompt: str) -> str:
    """For a chat prompt that starts the model's thought: the text that would end it. Else ""."""
    tail = prompt.rstrip()
    if tail.endswith(TURN):
        return "<|channel|>final<|message|>"
    return next(
        (f"\n{end}\n\n" for start, end in THOUGHT_MARKS.items() if tail.endswith(start)), ""
    )


def closes_unopened(text: str) -> bool:
    """Whether a reply ends a thought that only its prompt can have begun."""
    return bool(_END.search(text)) and not _START.match(text) and not _JSON.match(text)


def set_apart(call: Call, *, opened: bool = False) -> Call:
    """The call with any thought moved to `reasoning`. An unfinished thought leaves no response.

    `opened`: the prompt began a thought. A server does not show its prompt, so a cut-off reply
    that is worded like a thought counts as one too.
    """
    text = call.response
    start = _START.match(text)
    if not start and not opened and (call.reasoning or _JSON.match(text)):
        return call
    begins = start.end() if start else 0
    if end := _END.search(text):
        thought, answer = text[begins : end.start()], text[end.end() :]
    elif start or opened or (call.truncated and _MUSING.search(text)):
        thought, answer = text[begins:], ""
    else:
        return call
    thought, answer = (_CHANNEL_TOKEN.sub("", part).strip() for part in (thought, answer))
    reasoning = "\n".join(filter(None, (call.reasoning, thought)))
    return call.model_copy(update={"response": answer, "reasoning": reasoning})
