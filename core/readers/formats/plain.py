"""Results as a table: a row for each answer, or a column for each model."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from core.checks.gates import with_gates
from core.errors import RegradeError
from core.readers.datasets import load_dataset
from core.readers.items import ItemTable
from core.readers.keys import accepted_keys, as_letter, infer_kind
from core.readers.source import ReadOptions, Result, Source
from core.readers.verdicts import judged_attempt
from core.records import Attempt, Call, Item
from core.scoring.answers import read_answer, score_response
from core.tables.columns import simple_name
from core.tables.rows import Row, as_flag, as_id, as_text, in_batches

_DERIVED = re.compile(
    r"majority|vote|consensus|ensemble|agree|entropy|correct|error|label|truth|gold|human|score"
    r"|count|length|tokens|latency|level|rank|grade|^(is|has|num|n)[_ ]",
    re.IGNORECASE,
)
_RESPONSE_AFFIX = re.compile(
    r"^(?:response|prediction|pred|output|answer)[_ .:-]+|[_ .:-]+(?:response|prediction|pred"
    r"|output|answer)$",
    re.IGNORECASE,
)
_NO_ERROR = ("", "none", "null", "nan", "false", "0")
_USAGE = {"latency": float, "prompt_tokens": int, "completion_tokens": int, "cost": float}

MakeItem = Callable[[Row, int, dict[str, Any]], Item]


def read_table(source: Source) -> Iterator[Result]:
    table = ItemTable(source)
    make_item = _item_maker(table)
    models = response_columns(table)
    if not models:
        table.require("response", "the model's response (a dataset is for `regrade run`)")
    if "verdict" not in table.columns and source.options.questions is None:
        table.require("answer", "the key")
    if len(models) > 1 or "response" not in table.columns:
        return _wide(table, make_item, models)
    return _long(table, make_item)


def response_columns(table: ItemTable) -> tuple[str, ...]:
    """The response's column; failing that, the first block of columns that hold answers."""
    if "response" in table.columns or "response" in table.source.options.mapping:
        return table.columns.get("response", ())
    block: list[str] = []
    others: list[str] = []
    ended = False
    for column in (name for name in table.header if name not in table.used_columns):
        if _DERIVED.search(column):
            # One model's own verdict, such as `x_correct`, may stand between the models.
            stems = (f"_{_RESPONSE_AFFIX.sub('', name)}_" for name in block)
            ended |= bool(block) and not any(stem in f"_{column}_" for stem in stems)
        elif not ended and _holds_answers(table, column):
            block.append(column)
        else:
            others.append(column)
    if block and others:
        table.source.options.warn(
            f"{table.source.path}: not read as a model's answers: {', '.join(others[:20])}. "
            "To choose the models, pass --map response=COLUMN,COLUMN."
        )
    return tuple(block)


def _holds_answers(table: ItemTable, column: str) -> bool:
    filled = read = right = 0
    for row in table.sample[:60]:
        if text := as_text(row.get(column)).strip():
            _, options, texts = table.content(row)
            if options and table.keys_are_positions:
                texts = [as_letter(key, table.key_base, options) for key in texts]
                text = as_letter(text, table.key_base, options)
            kind = infer_kind(texts, options)
            answer = read_answer(text, kind, options).answer
            keys = [key.lower() for key in accepted_keys(texts, kind, options)]
            filled += 1
            right += answer is not None and answer.lower() in keys
            read += answer is not None and kind in ("choice", "yes_no") and not text.isdigit()
    if _RESPONSE_AFFIX.search(column):
        return filled > 0
    return filled > 0 and (read >= 0.5 * filled or right >= 0.2 * filled)


def _item_maker(table: ItemTable) -> MakeItem:
    """Items from the table itself, or by id from the `--questions` dataset."""
    source = table.source
    if (path := source.options.questions) is None:
        table.require("question", "the question (if another file has it, pass --questions FILE)")
        return table.item
    table.require("id", "the id")
    root = source.options.root
    options = ReadOptions(
        key_base=source.options.key_base,
        media_dir=source.options.media_dir,
        root=root if root and path.is_relative_to(root) else None,
    )
    items = {item.id: item for item in load_dataset(path, source.media, options=options)}

    def look_up(row: Row, number: int, provenance: dict[str, Any]) -> Item:
        if (item_id := as_id(table.value(row, "id"))) not in items:
            raise RegradeError(
                f"{row.where}: {path} has no question with the id {item_id!r}. "
                "Give --questions the dataset that was run."
            )
        return items[item_id]

    return look_up


def _wide(table: ItemTable, make_item: MakeItem, columns: tuple[str, ...]) -> Iterator[Result]:
    names = [_RESPONSE_AFFIX.sub("", column) or column for column in columns]
    names = names if len(set(names)) == len(names) else list(columns)
    runs = [table.source.model_run_name(name, len(names) > 1) for name in names]
    taken = table.item_columns.union(columns)
    for number, row in enumerate(table.rows(), 1):
        item = with_gates(make_item(row, number, table.extras(row, taken)))
        shared: dict[str, Any] = {"repeat": _repeat(table, row), "item": item.uid}
        shared["details"] = _own_epoch(table, row)
        attempts = tuple(
            score_response(item, run, _response(table, row.get(column), item), **shared)
            for run, column in zip(runs, columns, strict=True)
        )
        yield Result(row.where, item, attempts)


def _long(table: ItemTable, make_item: MakeItem) -> Iterator[Result]:
    drafts = in_batches(_drafts(table, make_item))
    gated = in_batches((row, with_gates(item), run, repeat) for row, item, run, repeat in drafts)
    for row, item, run, repeat in gated:
        yield Result(row.where, item, (_attempt(table, row, item, run, repeat),))


def _drafts(table: ItemTable, make_item: MakeItem) -> Iterator[tuple[Row, Item, str, int]]:
    """Each row with its item, its run and its repeat."""
    source = table.source
    several = "model" in table.columns and _has_two_models(table)
    runs: dict[str, str] = {}
    counts: dict[tuple[str, int], int] = {}
    for row in table.rows():
        model, repeat = table.text(row, "model"), _repeat(table, row)
        if model not in runs:
            if several and not model:
                raise RegradeError(
                    f"{row.where}: the {table.columns['model'][0]!r} column is empty. "
                    "Fill it in, or pass --map model= to read the file as one run."
                )
            runs[model] = source.model_run_name(model, several)
        number = counts[model, repeat] = counts.get((model, repeat), 0) + 1
        yield row, make_item(row, number, {}), runs[model], repeat


def _attempt(table: ItemTable, row: Row, item: Item, run: str, repeat: int) -> Attempt:
    fields: dict[str, Any] = {"repeat": repeat}
    taken = table.used_columns
    if "extracted" in table.columns and "verdict" not in table.columns:
        taken = taken.difference(table.columns["extracted"])
    if details := table.extras(row, taken) | _own_epoch(table, row):
        fields |= _usage(details) | {"details": details}
    response = _response(table, table.value(row, "response"), item)
    if (error := table.text(row, "error")) and error.lower() not in _NO_ERROR:
        response = response or None
        fields["calls"] = (Call(response=response or "", error=error),)
    if "verdict" not in table.columns:
        return score_response(item, run, response, **fields)
    extracted = _response(table, table.value(row, "extracted"), item)
    correct = _verdict(table, row)
    return judged_attempt(item, run, response, correct=correct, extracted=extracted, **fields)


def _has_two_models(table: ItemTable) -> bool:
    models = (table.text(row, "model") for row in table.rows_ahead())
    first = next(filter(None, models), "")
    return any(model and model != first for model in models)


def _response(table: ItemTable, value: Any, item: Item) -> str | None:
    """None is a call that failed. Where keys are positions, so is a bare number here."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if value is None:
        return None
    text = as_text(value)
    if item.options and text[:1].isdigit() and table.keys_are_positions:
        return as_letter(text, table.key_base, item.options)
    return text


def _verdict(table: ItemTable, row: Row) -> bool | None:
    text = table.text(row, "verdict")
    if (correct := as_flag(text)) is None and text:
        raise RegradeError(
            f"{row.where}: the verdict {text[:40]!r} in {table.columns['verdict'][0]!r} is neither "
            "true nor false. Use 1 or 0, or pass --map verdict= to have Regrade score the file."
        )
    return correct


def _repeat(table: ItemTable, row: Row) -> int:
    """Epochs count from 1, and repeats from 0."""
    if not (text := table.text(row, "repeat")):
        return 0
    column = table.columns["repeat"][0]
    if not re.fullmatch(r"[0-9]{1,6}", text := as_id(text)):
        raise RegradeError(
            f"{row.where}: {text[:40]!r} in {column!r} is not a whole number. "
            "Mend it, or pass --map repeat= to ignore that column."
        )
    return int(text) - (simple_name(column) == "epoch" and table.epochs_from_one)


def _own_epoch(table: ItemTable, row: Row) -> dict[str, Any]:
    """Epochs that count from 0 are kept, so that a label file can name them as this file does."""
    if not table.text(row, "repeat") or simple_name(table.columns["repeat"][0]) != "epoch":
        return {}
    return {} if table.epochs_from_one else {"epoch": _repeat(table, row)}


def _usage(details: dict[str, Any]) -> dict[str, Any]:
    """Move the numbers that an attempt has fields for out of `details`."""
    found = {}
    for name in details.keys() & _USAGE.keys():
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", text := as_text(details[name])):
            found[name] = _USAGE[name](float(text))
            del details[name]
    return found
