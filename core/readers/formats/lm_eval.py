"""The sample logs of lm-evaluation-harness and of its fork lmms-eval. An id is the `doc_id`."""

import contextlib
import math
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
    score_of,
)
from core.readers.items import plain_value
from core.readers.keys import as_letter, key_texts, position_of
from core.readers.source import Result, Source
from core.readers.verdicts import judged_attempt
from core.records import LETTERS, Call, Evidence, Item
from core.tables.cells import options_in_cell, options_in_columns
from core.tables.columns import RESULT_NAMES, find_columns
from core.tables.json_files import parse_json
from core.tables.rows import NotUnderstood, Row, as_flag, as_id, as_text

_VERDICTS = (
    *("acc", "exact_match", "em", "accuracy", "acc_norm", "math_verify", "pass@1"),
    *("prompt_level_strict_acc", "relaxed_overall", "score", "is_correct", "correct", "hit"),
)
_EXTRACTED = ("pred_answer", "parsed_pred", "extraction", "prediction", "pred")
_GOLD = ("answer", "gt_answer", "gt", "ground_truth", "target")
_GROUPS = ("task_category", "category", "task_type", "subdomain", "l2_category")


def read_lm_eval(source: Source) -> Iterator[Result]:
    filters = (as_text(row.get("filter")) for row in source.rows_ahead())
    first = next(filters, "")
    several = any(name != first for name in filters)
    credit = Credit(source)
    for row in source.rows():
        run = source.run_name(as_text(row.get("filter")) if several else "", "")
        requests, metric = _requests(row), _metric(source, row, row)
        replies = list_of(row.get("filtered_resps"))
        prompt = _prompt(requests[0][0]) if requests else ""
        fields: dict[str, Any] = {"correct": credit.verdict(row.get(metric))}
        if replies and all(isinstance(reply, list) for reply in replies) and _is_ranking(requests):
            item, response, fields["evidence"] = _ranked(source, row, requests, metric)
            extracted = None
        elif replies and isinstance(replies[0], float):
            raise NotUnderstood(f"{row.where}: a perplexity task has no answers to review.")
        else:
            item = _item(source, row, prompt, None, _targets(row), {})
            response, extracted = _generated(row)
        details = {as_text(name): row.get(as_text(name)) for name in list_of(row.get("metrics"))}
        fields |= {"calls": (Call(prompt=prompt, response=response),), "extracted": extracted}
        attempt = judged_attempt(item, run, response, details=plain_value(details, row), **fields)
        yield Result(row.where, item, (attempt,))
    credit.report()


def read_lmms_eval(source: Source) -> Iterator[Result]:
    run, credit = source.run_name("", ""), Credit(source)
    for row in source.rows():
        named = source.options.mapping.get("verdict")
        objects = [
            v for k, v in row.items() if isinstance(v, dict) and k not in ("doc", "arguments")
        ]
        score = mapping_of(row.get(named or "")) or next(iter(objects), {})
        prompt = as_text(row.get("input")) or next((_prompt(a) for a, _ in _requests(row)), "")
        gold = next((score[name] for name in _GOLD if name in score), None)
        item = _item(source, row, prompt, None, _targets(row) or key_texts(gold), score)
        response, _ = _generated(row)
        extracted = next((_first(score[name]) for name in _EXTRACTED if name in score), None)
        scores = {**score, **{k: v for k, v in row.items() if not isinstance(v, dict | list)}}
        correct = None
        if metric := _metric(source, row, scores):
            correct = credit.verdict(scores.get(metric))
        if correct is None and extracted is not None and gold is not None:
            correct = extracted.strip().lower() in [key.lower() for key in key_texts(gold)]
        tokens = mapping_of(next(iter(list_of(row.get("token_counts"))), None))
        attempt = judged_attempt(
            item,
            run,
            response,
            correct=correct,
            extracted=None if extracted == response and len(response) > 1 else extracted,
            calls=(Call(prompt=prompt, response=response),),
            details=plain_value(score, row),
            prompt_tokens=int(amount_of(tokens.get("input_tokens"))),
            completion_tokens=int(amount_of(tokens.get("output_tokens"))),
        )
        yield Result(row.where, item, (attempt,))
    credit.report()


def _metric(source: Source, row: Row, scores: dict[str, Any]) -> str:
    """The name of the score that is the verdict; empty if there is none."""
    if (named := source.options.mapping.get("verdict")) is not None:
        if named and named not in scores and named not in row:
            raise RegradeError(f"{row.where} has no score {named!r}. It has: {', '.join(scores)}.")
        if not isinstance(row.get(named), dict):
            return named
    listed = [as_text(name) for name in list_of(row.get("metrics"))]
    names = [name for name in listed if name in _VERDICTS] + [*_VERDICTS, *listed]
    return next((name for name in names if score_of(scores.get(name)) is not None), "")


def _requests(row: Row) -> list[tuple[Any, Any]]:
    """Each request's context and continuation; older logs have lists for the named arguments."""
    requests = map(_in_order, _in_order(row.get("arguments")))
    return [(each[0], each[1]) for each in requests if len(each) > 1]


def _in_order(value: Any) -> list[Any]:
    """A list; or the values of `arg_0`, `arg_1`, …, however their keys have been sorted."""
    named = mapping_of(value)
    return [named[name] for name in sorted(named, key=lambda n: (len(n), n))] or list_of(value)


def _is_ranking(requests: list[tuple[Any, Any]]) -> bool:
    return bool(requests) and all(isinstance(continuation, str) for _, continuation in requests)


def _prompt(context: Any) -> str:
    """The last user message, where a chat template left the messages as JSON."""
    text = _first(context)
    if text.startswith("[{"):
        with contextlib.suppress(RegradeError):
            messages = [mapping_of(message) for message in parse_json(text, "")]
            asked = [message for message in messages if message.get("role") == "user"]
            return content_text(asked[-1].get("content")) if asked else text
    return text


def _first(value: Any) -> str:
    while isinstance(value, list):
        value = value[0] if value else None
    return as_text(value)


def _targets(row: Row) -> list[str]:
    """A worked solution ends with `#### 18`."""
    return [text.rpartition("####")[2].strip() or text for text in key_texts(row.get("target"))]


def _generated(row: Row) -> tuple[str, str | None]:
    """The response, and what a filter read in it."""
    filtered = _first(row.get("filtered_resps"))
    response = _first(row["resps"]) if row.get("resps") else filtered
    if filtered.strip() == response.strip() and len(filtered.strip()) > 1:
        return response, None
    return response, "" if filtered == "[invalid]" else filtered


def _ranked(
    source: Source, row: Row, requests: list[tuple[Any, Any]], metric: str
) -> tuple[Item, str, tuple[Evidence, ...]]:
    """A task that compares likelihoods: the response is the likeliest option's letter."""
    prompt, replies = _prompt(requests[0][0]), row["filtered_resps"]
    # Mutual information repeats each request with no context.
    requests = [request for request in requests if request[0]] or requests
    texts = [as_text(continuation).strip() for _, continuation in requests]
    if len(texts) == 1:
        is_greedy = len(replies[0]) > 1 and as_flag(replies[0][1])
        return _item(source, row, prompt, (), texts, {}), texts[0] if is_greedy else "", ()
    keys = _targets(row)
    if len(set(texts)) == 1 and len({as_text(context) for context, _ in requests}) > 1:
        prompt, texts = f"… {texts[0]}", [as_text(context).strip() for context, _ in requests]
        keys = [] if keys and position_of(keys[0]) is None else keys
    scores = [score_of(_first(reply)) for reply in replies[: len(texts)]]
    if len(scores) < len(texts):
        raise RegradeError(f"{row.where}: an option has no likelihood. Write the log again.")
    lengths = [max(len(text), 1) if metric == "acc_norm" else 1 for text in texts]
    merits = [-math.inf if s is None else s / n for s, n in zip(scores, lengths, strict=True)]
    best = merits.index(max(merits))
    if len(texts) > len(LETTERS):
        keys = [
            texts[n] if (n := position_of(k)) is not None and n < len(texts) else k for k in keys
        ]
        return _item(source, row, prompt, (), keys, {}), texts[best], ()
    lettered = [text.strip("().") for text in texts] == list(LETTERS[: len(texts)])
    keys = [as_letter(key, "0", texts) for key in keys]
    item = _item(source, row, prompt, None if lettered else tuple(texts), keys, {})
    table = {
        "columns": ["", "continuation", "log-likelihood"],
        "rows": [
            [letter, text, None if score is None else round(score, 4)]
            for letter, text, score in zip(LETTERS, texts, scores, strict=False)
        ],
    }
    return item, LETTERS[best], (Evidence(kind="table", title="Likelihoods", data=table),)


def _item(
    source: Source,
    row: Row,
    prompt: str,
    options: tuple[str, ...] | None,
    keys: list[str],
    score: dict[str, Any],
) -> Item:
    """From the logged document if there is one, else from the prompt."""
    doc, item_id = mapping_of(row.get("doc")), as_id(row.get("doc_id"))
    columns = find_columns(list(doc), RESULT_NAMES, {})
    cell = {field: doc[names[0]] for field, names in columns.items()}
    if options is None:
        names = columns.get("options", ())
        several = options_in_columns([doc[name] for name in names]) if len(names) > 1 else None
        options = several or options_in_cell(cell.get("options")) or ()
        keys = [key if key in options else as_letter(key, "0", options) for key in keys]
    question = as_text(cell.get("question"))
    if not question or (not options and keys and len(keys[0]) == 1 and keys[0].isupper()):
        question = prompt or question
    elif hint := as_text(cell.get("hint")):
        question = f"{hint}\n\n{question}"
    video, attachments = as_id(cell.get("video")), source.attachments
    # The log only names its media, so they are no part of the item, and their absence no fault.
    media, _ = attachments.carried(
        row.get("input_media") or cell.get("image"), row.where, joined=True
    )
    source_id = as_id(score.get("question_id", cell.get("id")))
    names_tried = (video, source_id, source_id.rpartition("-")[0], item_id)
    media = media or next(filter(None, map(attachments.joined, names_tried)), ())
    shown = {name for field in ("question", "options", "image") for name in columns.get(field, ())}
    return harness_item(
        row.where,
        item_id,
        question,
        options,
        keys,
        found=(media, ()),
        group=as_text(next((score[n] for n in _GROUPS if n in score), cell.get("group"))),
        provenance=plain_value({k: v for k, v in doc.items() if k not in shown}, row),
        video=video,
    )
