"""lmms-eval's sample logs. Each task keeps what it likes of a sample in its metrics' objects."""

import contextlib
from collections.abc import Iterator
from typing import Any

from core.errors import RegradeError
from core.readers.attempts import circular, imported_attempt, is_circular, rotation_of
from core.readers.columns.table import plain_value
from core.readers.formats.lm_eval import (
    VERDICTS,
    first_text,
    generated,
    logged_item,
    prompt_of,
    requests_of,
)
from core.readers.grades import Grade
from core.readers.harnesses import Scores, amount_of
from core.readers.keys import KeyBase, as_letter, find_key_base, key_texts, position_of
from core.readers.source import Format, Result, Source
from core.readers.transcripts import first_of, list_of, mapping_of
from core.records import Call, Item
from core.scoring.answers import score_response
from core.tables.cells import options_in_cell, split_prompt
from core.tables.columns import RESULT_NAMES
from core.tables.rows import Row, as_id, as_text

_USUAL = (
    *("true_false", "is_correct", "correct", "Correctness"),
    *VERDICTS,
    *("anls", "rating", "scores", "acc_score", "llm_as_judge_eval", "gpt_eval_score"),
    "MRA:.5:.95:.05",
)
_EXTRACTED = (
    *("pred_answer", "parsed_pred", "pred_parsed", "parsed_prediction", "pred_letter"),
    *("extraction", "pred_id", "prediction", "pred"),
)
_GOLD = ("answer", "gt_answer", "gt", "ground_truth", "gt_content", "answer_id", "target")
_GROUPS = ("task_category", "category", "task_type", "subdomain", "l2_category")
_NO_METRIC = ("doc", "arguments", "doc_id", "target", "resps", "filtered_resps", "input")
_COLUMN_NAMES = frozenset(RESULT_NAMES["answer"])
"""A task whose `doc_to_target` names no column of its dataset logs that name as the target."""


def _read(source: Source) -> Iterator[Result]:
    rows = list(source.rows())
    source.account.mapping = {"id": "doc_id", "question": "input", "response": "filtered_resps"}
    scores = Scores(source, list(map(_scores, rows)), _USUAL, by_row=True)
    no_targets = len(targets := {as_text(row.get("target")) for row in rows}) == 1 and (
        targets <= _COLUMN_NAMES
    )
    keys = [_keys(source, row, no_targets) for row in rows]
    base = _key_base(source, rows, keys)
    run = source.run_name("", "")
    results = (
        _result(source, run, row, own, base, scores.grade(_scores(row), row.where))
        for row, own in zip(rows, keys, strict=True)
    )
    indices = [as_id(_sample(row).get("index")) for row in rows]
    if scores.name or not is_circular((index, rotation_of(index)) for index in indices):
        return results
    return circular(zip(indices, map(rotation_of, indices), results, strict=True))


def _metrics(row: Row) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name not in _NO_METRIC}


def _scores(row: Row) -> dict[str, Any]:
    scores = {}
    for name, value in _metrics(row).items():
        if not isinstance(value, dict):
            scores[name] = value
        elif name != "submission":
            members = value.keys() - {*_GOLD, *_EXTRACTED}
            scores |= {f"{name}.{member}": value[member] for member in value if member in members}
    return scores


def _sample(row: Row) -> dict[str, Any]:
    """The first metric's object; a `submission` only if there is no other."""
    objects = {name: value for name, value in _metrics(row).items() if isinstance(value, dict)}
    sample = next(
        (v for name, v in objects.items() if name != "submission"), objects.get("submission", {})
    )
    # In what is only to be submitted, `answer` is the model's.
    is_own = sample == objects.get("submission") and sample.keys().isdisjoint(_EXTRACTED)
    return {name: value for name, value in sample.items() if not (is_own and name in _GOLD)}


def _prompt(row: Row) -> str:
    return as_text(row.get("input")) or next((prompt_of(a) for a, _ in requests_of(row)), "")


def _keys(source: Source, row: Row, no_targets: bool) -> list[str]:
    """The target; but the metric's own key if that is a letter, and the target a position."""
    target = [] if no_targets else key_texts(row.get("target"))
    gold = key_texts(first_of(_sample(row), *_GOLD))
    is_lettered = (
        target and gold and target[0].isdigit() and len(gold[0]) == 1 and gold[0].isupper()
    )
    if keys := gold if is_lettered else target or gold:
        source.account.mapping.setdefault("answer", "target" if keys is target else "answer")
    return keys


def _key_base(source: Source, rows: list[Row], keys: list[list[str]]) -> KeyBase:
    """Its tasks count from 0, unless the file shows otherwise."""
    keyed = ((own, split_prompt(_prompt(row))[1]) for row, own in zip(rows, keys, strict=True))
    with contextlib.suppress(RegradeError):
        return source.options.key_base or find_key_base(keyed, "")
    return "0"


def _result(
    source: Source, run: str, row: Row, keys: list[str], base: KeyBase, grade: Grade | None
) -> Result:
    sample, prompt = _sample(row), _prompt(row)
    question, options = split_prompt(prompt)
    options = options_in_cell(sample.get("choices")) or options
    is_position = base != "text" and keys and position_of(keys[0]) is not None
    # With a verdict, a key that is an option's text needs no options to be scored by.
    is_text = keys and keys[0] in options and (not grade or sample.get("choices"))
    lettered = None
    if options and not row.get("doc") and (is_position or is_text):
        lettered, keys = options, [as_letter(key, base, options) for key in keys]
    item = logged_item(
        source,
        row,
        question if lettered else prompt,
        lettered,
        keys,
        source_id=as_id(sample.get("question_id")),
        group=as_text(first_of(sample, *_GROUPS)),
    )
    response, _ = generated(row)
    tokens = mapping_of(next(iter(list_of(row.get("token_counts"))), None))
    scalars = {name: v for name, v in _metrics(row).items() if isinstance(v, int | float)}
    attempt = imported_attempt(
        item,
        run,
        response,
        grade,
        _extracted(source, sample, item, response, base),
        calls=(Call(prompt=prompt, response=response),),
        details=plain_value(scalars | sample, row.where),
        rationale=as_text(first_of(sample, "review", "judge_response", "chatgpt_response")),
        prompt_tokens=int(amount_of(tokens.get("input_tokens"))),
        completion_tokens=int(amount_of(tokens.get("output_tokens"))),
    )
    return Result(row.where, item, (attempt,))


def _extracted(
    source: Source, sample: dict[str, Any], item: Item, response: str, base: KeyBase
) -> str | None:
    """None where the task keeps the whole response, to read it when it adds the scores up."""
    name = next((name for name in _EXTRACTED if name in sample), None)
    if name is None or source.options.mapping.get("extracted") == "":
        return None
    value = sample[name]
    while isinstance(value, list) and value and isinstance(value[0], list):
        value = value[0]
    # MMMU lists all that an open answer could be read as, and accepts any.
    texts = [first_text(each) for each in list_of(value) or [value]]
    right = (text for text in texts if score_response(item, "", text).outcome == "correct")
    text = texts[0] if len(texts) == 1 else next(right, texts[0])
    if text.strip().lower() == response.strip().lower() and len(text.strip()) > 1:
        return None
    source.account.mapping.setdefault("extracted", name)
    return as_letter(text, base, item.options)


FORMAT = Format("lmms-eval", lambda head: head.has("doc_id", "filtered_resps"), _read)
