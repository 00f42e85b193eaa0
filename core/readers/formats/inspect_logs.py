"""Inspect's logs, `.eval` and `.json`: an attempt for each sample and epoch."""

from collections.abc import Iterator
from typing import Any

from core.errors import RegradeError
from core.readers.formats.harnesses import (
    Credit,
    amount_of,
    content_text,
    harness_item,
    list_of,
    mapping_of,
)
from core.readers.items import plain_value
from core.readers.keys import key_texts
from core.readers.source import Result, Source
from core.readers.verdicts import judged_attempt
from core.records import Call, Evidence, Item
from core.tables.archives import Archive
from core.tables.columns import RESULT_NAMES, find_columns
from core.tables.containers import container_of
from core.tables.json_files import parse_json, read_document
from core.tables.rows import Row, as_id, as_text, make_row

_ATTACHMENT = "attachment://"
_READ_FIELDS = ("input", "choices", "target", "messages", "output", "scores", "metadata")
_LONGEST_ANSWER = 60


def read_log(source: Source) -> Iterator[Result]:
    if container_of(source.path, source.options) == "eval":
        with Archive(source.path) as archive:
            name = "header.json" if "header.json" in archive.names else "_journal/start.json"
            header = parse_json(archive.read(name), f"{source.path}, {name}")
            members = [name for name in archive.names if name.startswith("samples/")]
            samples = (parse_json(archive.read(m), f"{source.path}, {m}") for m in members)
            yield from _results(source, mapping_of(header), samples)
    else:
        log = mapping_of(read_document(source.path, source.options))
        yield from _results(source, log, iter(list_of(log.get("samples"))))


def _results(source: Source, header: dict[str, Any], samples: Iterator[Any]) -> Iterator[Result]:
    if (status := header.get("status", "started")) != "success":
        source.options.warn(f"{source.path}: the log's status is {status!r}; it may lack samples.")
    run = source.run_name("", as_text(mapping_of(header.get("eval")).get("model")))
    scorer, credit = _scorer(source, header), Credit(source)
    number = 0
    for number, raw in enumerate(samples, 1):
        sample = make_row(mapping_of(raw), str(source.path), "sample", number)
        attachments = mapping_of(sample.get("attachments"))
        for name in _READ_FIELDS:
            sample[name] = _attached(plain_value(sample.get(name), sample), attachments)
        item = _item(source, sample)
        scores = mapping_of(sample["scores"])
        score = mapping_of(scores.get(scorer) if scorer else next(iter(scores.values()), None))
        value = score.get("value")
        if isinstance(value, dict):
            value = next(iter(value.values()), None)
        call = _call(sample)
        attempt = judged_attempt(
            item,
            run,
            None if call.error and not call.response else call.response,
            correct=False if call.error and value is None else credit.verdict(value),
            extracted=_extracted(score, call.response),
            repeat=max(int(amount_of(sample.get("epoch"))) - 1, 0),
            calls=(call,),
            evidence=_trace(source, sample),
            details=_details(scores, score, call.response),
            latency=amount_of(sample.get("total_time")),
            prompt_tokens=call.prompt_tokens,
            completion_tokens=call.completion_tokens,
        )
        yield Result(sample.where, item, (attempt,))
    credit.report()
    if 0 < number < (done := amount_of(mapping_of(header.get("results")).get("completed_samples"))):
        source.options.cut_off(f"{source.path}, sample {number + 1} of {done}")


def _scorer(source: Source, header: dict[str, Any]) -> str:
    """The scorer that `--map verdict=` names, or else the log's headline; empty for the first."""
    results = mapping_of(header.get("results"))
    wanted = source.options.mapping.get("verdict")
    known = [as_text(mapping_of(score).get("scorer")) for score in list_of(results.get("scores"))]
    if wanted and known and wanted not in known:
        raise RegradeError(
            f"{source.path} has no scorer {wanted!r}. Use one of {', '.join(dict.fromkeys(known))}."
        )
    return wanted or as_text(mapping_of(results.get("headline")).get("scorer"))


def _attached(value: Any, attachments: dict[str, Any]) -> Any:
    """Long texts and pictures are stored once, and named wherever they occur."""
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return as_text(attachments.get(value.removeprefix(_ATTACHMENT), value))
    if isinstance(value, list):
        return [_attached(member, attachments) for member in value]
    if isinstance(value, dict):
        return {name: _attached(member, attachments) for name, member in value.items()}
    return value


def _item(source: Source, sample: Row) -> Item:
    asked = [m for m in map(mapping_of, list_of(sample["input"])) if m.get("role") == "user"]
    content = asked[-1].get("content") if asked else sample["input"]
    options = [as_text(choice).strip() for choice in list_of(sample["choices"])]
    metadata, item_id = mapping_of(sample["metadata"]), as_id(sample.get("id"))
    group = find_columns(list(metadata), RESULT_NAMES, {}).get("group", ("",))[0]
    media, findings = source.attachments.carried(_parts(content, "image"), sample.where)
    clips = [clip for clip in _parts(content, "video") if not as_text(clip).startswith("data:")]
    media += source.attachments.carried(clips, sample.where, joined=True)[0]
    return harness_item(
        sample.where,
        item_id,
        content_text(content),
        options,
        key_texts(sample["target"], options),
        found=(media or source.attachments.joined(item_id), findings),
        group=as_text(metadata.get(group)),
        provenance={name: value for name, value in metadata.items() if name != group},
    )


def _parts(content: Any, kind: str) -> list[Any]:
    parts = map(mapping_of, list_of(content))
    return [part.get(kind) for part in parts if part.get("type") == kind]


def _call(sample: Row) -> Call:
    output = mapping_of(sample["output"])
    choice = mapping_of(next(iter(list_of(output.get("choices"))), None))
    content = mapping_of(choice.get("message")).get("content")
    usages = [mapping_of(usage) for usage in mapping_of(sample.get("model_usage")).values()]
    prompt = []
    for message in map(mapping_of, list_of(sample["messages"])):
        if message.get("role") == "assistant" and message.get("source") != "input":
            break
        prompt.append(content_text(message.get("content")))
    error = mapping_of(sample.get("error")).get("message") or output.get("error")
    return Call(
        prompt="\n\n".join(prompt),
        response=as_text(output.get("completion")) or content_text(content),
        reasoning="\n".join(map(as_text, _parts(content, "reasoning"))),
        truncated=choice.get("stop_reason") in ("max_tokens", "model_length"),
        error=as_text(error) or None,
        prompt_tokens=sum(int(amount_of(usage.get("input_tokens"))) for usage in usages),
        completion_tokens=sum(int(amount_of(usage.get("output_tokens"))) for usage in usages),
        latency=amount_of(output.get("time")),
    )


def _extracted(score: dict[str, Any], response: str) -> str | None:
    """Some scorers give the whole response as the answer, which says nothing of their reading."""
    answer = score.get("answer")
    if not isinstance(answer, str) or len(answer) > _LONGEST_ANSWER:
        return None
    return None if len(answer) > 1 and answer.casefold() == response.strip().casefold() else answer


def _details(scores: dict[str, Any], used: dict[str, Any], response: str) -> dict[str, Any]:
    details = {f"score {name}": mapping_of(score).get("value") for name, score in scores.items()}
    if (explanation := as_text(used.get("explanation"))) not in ("", response):
        details["explanation"] = explanation
    return details


def _trace(source: Source, sample: Row) -> tuple[Evidence, ...]:
    """The conversation, if the model used tools, and the pictures that they gave back."""
    messages = [mapping_of(message) for message in list_of(sample["messages"])]
    if not any(message.get("tool_calls") for message in messages):
        return ()
    steps, pictures = [], []
    for message in messages:
        text = content_text(message.get("content"))
        if message.get("role") == "tool":
            error = as_text(mapping_of(message.get("error")).get("message"))
            step = {"title": f"{as_text(message.get('function'))} gave", "text": error or text}
            steps.append(step | {"status": "failed"} if error else step)
            pictures += _parts(message.get("content"), "image")
        elif message.get("role") == "assistant":
            steps += [{"title": "The model wrote", "text": text}] if text else []
            for call in map(mapping_of, list_of(message.get("tool_calls"))):
                title = f"The model called {as_text(call.get('function'))}"
                steps.append({"title": title, "text": as_text(call.get("arguments"))})
    trace = Evidence(kind="trace", title="Tool calls", data={"steps": steps})
    media, _ = source.attachments.carried(pictures, sample.where)
    return (trace, Evidence(kind="image", title="From tools", media=media)) if media else (trace,)
