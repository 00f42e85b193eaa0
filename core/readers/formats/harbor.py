"""A Harbor job: a folder for each trial, with its reward and its trajectory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from core.readers.attachments import Attachments
from core.readers.attempts import imported_attempt
from core.readers.columns.table import plain_value
from core.readers.formats.atif import attempt_fields
from core.readers.harnesses import Scores, harness_item
from core.readers.source import Format, Head, Result, Source
from core.readers.transcripts import last_reply, mapping_of
from core.records import Call
from core.tables.columns import value_at
from core.tables.json_files import read_document
from core.tables.rows import as_text

_RESULT, _REWARDS = "result.json", "verifier_result.rewards"


def _trials(path: Path) -> list[Path]:
    """The result file of each trial."""
    if path.is_file():
        return [path]
    files = [path / _RESULT, *sorted(path.glob(f"*/{_RESULT}"))]
    logs = ("agent", "verifier", "trial.log")
    return [f for f in files if f.is_file() and any(f.with_name(name).exists() for name in logs)]


def _recognises(head: Head) -> bool:
    if head.container == "folder":
        return bool(_trials(head.path))
    return head.container == "json" and head.has("task_name", "trial_name", "agent_info")


def _read(source: Source) -> Iterator[Result]:
    trials = {path: read_document(path, source.options) for path in _trials(source.path)}
    rewards = {path: mapping_of(value_at(trial, _REWARDS)) for path, trial in trials.items()}
    scores = Scores(source, list(rewards.values()), ("reward",))
    source.account.mapping |= {"id": "task_name", "messages": "agent/trajectory.json"}
    several = len(set(map(_agent, trials.values()))) > 1
    for path, trial in trials.items():
        where, task = str(path), as_text(value_at(trial, "task_name"))
        # Each agent wraps the instruction in a prompt of its own, so the task is known by name.
        question = f"The task {task}. Its instruction is in the transcript."
        item = harness_item(where, task, question, (), (), group=as_text(value_at(trial, "source")))
        log = path.parent / "agent" / "trajectory.json"
        trajectory = read_document(log, source.options) if log.is_file() else {}
        pictures = Attachments(source.media, log.parent, root=source.options.root)
        fields = attempt_fields(trajectory, pictures, str(log))
        reply: str | None = last_reply(fields["messages"])
        grade = scores.grade(rewards[path], where)
        if error := mapping_of(value_at(trial, "exception_info")):
            said = (as_text(error.get(name)) for name in ("exception_type", "exception_message"))
            fields["calls"] = (Call(error=": ".join(said)),)
            reply = reply if rewards[path] else None
        details = plain_value({"trial": value_at(trial, "trial_name"), **rewards[path]}, where)
        run = source.model_run_name(_agent(trial), several)
        attempt = imported_attempt(item, run, reply, grade, details=details, **fields)
        yield Result(where, item, (attempt,))


def _agent(trial: Any) -> str:
    names = (value_at(trial, f"agent_info.{name}") for name in ("name", "model_info.name"))
    return "/".join(filter(None, map(as_text, names)))


FORMAT = Format("Harbor", _recognises, _read, repeats=True)
