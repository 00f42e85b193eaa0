"""A transcript as the page draws it: calls paired with results, and held against the expected."""

import json
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from annotations.study.board import CORRECT
from annotations.study.snapshot import Snapshot
from core.errors import RegradeError
from core.records import Message, ToolCall
from review.access.site import Visit
from review.typeset.prose import reply, thinking

Entry = dict[str, Any]


def transcript(messages: Sequence[Message], expected: Sequence[ToolCall] = ()) -> Entry:
    turns: list[Entry] = []
    calls: list[Entry] = []
    for step, message in enumerate(messages, 1):
        turn = _turn(step, message)
        if message.role == "tool" and (call := _answered(message, calls)):
            call["result"] = turn
            continue
        turn["calls"] = [_call(one) | {"step": step, "result": None} for one in message.tool_calls]
        calls += turn["calls"]
        turns.append(turn)
    return {"turns": turns, "expected": _compared(list(map(_call, expected)), calls)}


def passing_trial(study: Snapshot, item: str, run: str) -> str | None:
    """The uid of an attempt on the same task, in the same run, that passed."""
    board = study.board(run)
    passed = (row for row in board.rows.get(item, ()) if board.raw[row] == CORRECT)
    return next((str(board.uid[row]) for row in passed), None)


def send_transcript(visit: Visit, body: dict[str, Any]) -> Entry:
    """Another attempt's transcript, which the page fetches only when it is asked for."""
    subject = str(body.get("subject"))
    if not (attempt := visit.workspace.attempts_by_uid([subject]).get(subject)):
        raise RegradeError("That trial is no longer in the workspace.")
    item = visit.workspace.items([attempt.item])[attempt.item]
    return transcript(attempt.messages, item.expected_actions) | {"repeat": attempt.repeat}


def _turn(step: int, message: Message) -> Entry:
    turn = {"step": step, "text": message.content} | message.model_dump(
        include={"role", "name", "media", "reasoning"}
    )
    if message.role != "tool":
        thought = thinking(message.reasoning) if message.reasoning else ""
        turn["html"] = thought + (reply(message.content) if message.content else "")
    elif isinstance(data := _parsed(message.content), dict | list):
        turn["indented"] = json.dumps(data, indent=2, ensure_ascii=False)
    return turn


def _call(call: ToolCall) -> Entry:
    data = _parsed(call.arguments)
    named = data if isinstance(data, dict) else {"": call.arguments} if call.arguments else {}
    arguments = [(name, _written(value)) for name, value in named.items()]
    return {"name": call.name, "id": call.id, "values": named, "arguments": arguments}


def _answered(result: Message, calls: list[Entry]) -> Entry | None:
    """The open call with a result's id. Without one, the first open call of the latest turn."""
    waiting = [call for call in calls if call["result"] is None]
    waiting.sort(key=lambda call: -call["step"])
    if result.tool_call_id and any(call["id"] for call in waiting):
        return next((call for call in waiting if call["id"] == result.tool_call_id), None)
    latest = [call for call in waiting if call["step"] == calls[-1]["step"]]
    return next((call for call in latest if call["name"] == result.name), next(iter(latest), None))


def _compared(expected: list[Entry], calls: list[Entry]) -> list[Entry]:
    """Each expected action with the call nearest to it. The closest pairs are made first."""
    # An action that names no arguments is met by any.
    pairs = {
        (index, place): list(_differences(action["values"] or call["values"], call["values"]))
        for index, action in enumerate(expected)
        for place, call in enumerate(calls)
        if call["name"] == action["name"]
    }
    for index, place in sorted(pairs, key=lambda pair: (len(pairs[pair]), -pair[1])):
        action, call = expected[index], calls[place]
        if "step" not in action and "match" not in call:
            action |= {"step": call["step"], "differences": pairs[index, place]}
            call["match"] = "differs" if action["differences"] else "expected"
    for entry in (*expected, *calls):
        del entry["values"]
    return expected


def _differences(wanted: Any, made: Any, path: str = "") -> Iterator[tuple[str, str, str]]:
    """Each place where two values differ, as `flights[1].date`, with what both have there."""
    if isinstance(wanted, dict) and isinstance(made, dict):
        for name in wanted | made:
            inner = f"{path}.{name}".lstrip(".")
            yield from _differences(wanted.get(name), made.get(name), inner)
    elif isinstance(wanted, list) and isinstance(made, list):
        for place, pair in enumerate(zip_longest(wanted, made)):
            yield from _differences(pair[0], pair[1], f"{path}[{place}]")
    elif wanted != made:
        expected, real = ("–" if one is None else _written(one) for one in (wanted, made))
        yield path, expected, real


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
