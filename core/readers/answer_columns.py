"""Which columns of a table hold each model's answers."""

import re
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from core.errors import RegradeError
from core.readers.grades import (
    SCORE,
    UNLIKE,
    VERDICT,
    VERDICT_WORDS,
    Scale,
    likeness,
    looks_like_a_verdict,
    name_words,
    scale_of,
)
from core.readers.items import Questions
from core.readers.table import Table
from core.readers.transcripts import reply_text
from core.readers.verdict_columns import VerdictColumns
from core.scoring.answers import parse_keys, read_answer
from core.tables.cells import as_list
from core.tables.columns import RESULT_NAMES, join_columns, simple_name
from core.tables.rows import as_text

_DERIVED = re.compile(
    r"majority|vote|consensus|ensemble|agree|entropy|correct|error|label|truth|gold|human|score"
    r"|count|length|tokens|latency|level|rank|grade|^(is|has|num|n)[_ ]"
    r"|[_ .](type|index|idx|format|time|id)$",
    re.IGNORECASE,
)
_AFFIX = re.compile(
    r"^(?:response|prediction|pred|output|answer)[_ .:-]+|[_ .:-]+(?:response|prediction|pred"
    r"|output|answer)$",
    re.IGNORECASE,
)
_RESPONSES = frozenset(map(simple_name, RESULT_NAMES["response"]))
_PLURALS = frozenset(("responses", "outputs", "predictions", "completions", "generations"))
_MEMBERS = _RESPONSES | {"solution", "answer", "text"}
"""What a response is called within a model's object."""
_SHORT = ("prediction", "pred", "modelanswer", "predicted", "predictedanswer", "predictions")
"""Beside a longer response, these hold what the harness read in it."""
_READINGS = (
    *map(simple_name, RESULT_NAMES["extracted"]),
    *_SHORT,
    *("extraction", "extract", "parsedprediction", "predparsed"),
)
_LONGEST_READING = 100


@dataclass(frozen=True)
class Answers:
    """The columns of one model's answers. A field that no column holds is empty."""

    model: str
    response: str
    verdict: Scale | None
    credit: Scale | None
    extracted: str
    listed: bool
    """Whether each cell is a list of samples."""

    @property
    def columns(self) -> dict[str, str]:
        return {
            "response": self.response,
            "verdict": self.verdict.column if self.verdict else "",
            "credit": self.credit.column if self.credit else "",
            "extracted": self.extracted,
        }


def find_answers(questions: Questions) -> list[Answers]:
    """One for a table with a row for each answer; several if each model has its own columns."""
    table, account = questions.table, questions.source.account
    table.take(())
    responses, passed_over = _responses(questions)
    verdicts = table.columns.get("verdict", ()) if "verdict" in table.mapping else None
    if verdicts and len(verdicts) != max(1, len(responses)):
        responses = [next((r for r in responses if _stem(r) == _stem(v)), "") for v in verdicts]
        if not all(responses):
            raise RegradeError(
                f"{table.source.path}: --map verdict= needs one column for each of the responses, "
                "in their order. Name both, as in --map response=A,B --map verdict=X,Y.",
                remedies=("map",),
            )
    names = list(map(_model_name, responses))
    names = names if len(set(names)) == len(names) else responses
    found = [
        _answers(questions, name, response, responses, verdicts and verdicts[number : number + 1])
        for number, (name, response) in enumerate(
            list(zip(names, responses, strict=True)) or [("", "")]
        )
    ]
    table.take(column for answers in found for column in answers.columns.values() if column)
    for field in found[0].columns:
        if columns := [name for answers in found if (name := answers.columns[field])]:
            account.mapping[field] = join_columns(columns)
    _report_unused(table, found, table.free(passed_over))
    return found


def _answers(
    questions: Questions,
    model: str,
    response: str,
    responses: list[str],
    named: tuple[str, ...] | None,
) -> Answers:
    """`named` has the verdict's column, or none, if that has been settled."""
    table, alone = questions.table, len(responses) < 2
    others = [c for c in table.free(table.header + table.nested) if c not in responses]
    if "credit" in table.mapping:
        others = [column for column in others if column != table.column("credit")]
    stem = _stem(response)
    own = [column for column in others if stem and _stem(column) == stem]
    if alone and not any(likeness(column) != UNLIKE for column in own):
        rivals = (column for column in others if simple_name(column) not in _READINGS)
        foreign = set(map(_stem, filter(_looks_like_a_response, rivals))) - {()}
        own = [column for column in others if _stem(column) not in foreign]
    listed = _is_listed(questions, response, list(named) if named is not None else own)
    columns = VerdictColumns(questions, response, listed)
    if named is None:
        verdict, credit = columns.choose(own)
    else:
        verdict, credit = (
            columns.scale(named[0]) if named and table.values(named[0]) else None,
            None,
        )
    if alone and (column := table.column("credit")) and (verdict or named is None):
        scale = scale_of(
            column, table.values(column), None if verdict else table.source.options.verdicts
        )
        if "credit" in table.source.options.mapping or columns.reads(scale):
            credit = Scale(column, scale.meanings, graded=True)
    extracted = _extracted(questions, response, own, listed) if response else ""
    return Answers(model, response, verdict or credit, credit, extracted, listed)


def _responses(questions: Questions) -> tuple[list[str], list[str]]:
    """The responses' columns; and in a wide table the others that stand among them."""
    table = questions.table
    column = table.column("response")
    if "response" in table.mapping:
        return list(table.columns.get("response", ())), []
    if column and not (_is_plural(column) and isinstance((table.values(column) or [0])[0], dict)):
        return [_fullest(table, column)], []
    if "messages" in table.columns and not any(map(_AFFIX.search, table.free(table.header))):
        return [], []
    block, others = _block(questions)
    paths = [path for path in table.free(table.nested) if _is_member(table, path)]
    return (block, others) if block or not paths else (paths, [])


def _fullest(table: Table, column: str) -> str:
    """`pred` is the response, unless another column has the words that it was read from."""
    if simple_name(column) not in _SHORT:
        return column

    def length(name: str) -> float:
        return fmean([len(as_text(_first(value))) for value in table.values(name)] or [0])

    rivals = [name for name in table.free(table.header) if simple_name(name) in _RESPONSES]
    longest = max(rivals, key=length)
    pairs = [
        [as_text(_first(row.get(name))).lower() for name in (column, longest)]
        for row in table.sample
    ]
    holds_it = sum(short in long for short, long in pairs) >= len(pairs) / 2
    return longest if holds_it and length(longest) > 2 * length(column) else column


def _block(questions: Questions) -> tuple[list[str], list[str]]:
    """The first block of columns that hold answers."""
    table = questions.table
    block: list[str] = []
    others: list[str] = []
    ended = False
    for column in table.free(table.header):
        if _DERIVED.search(column) or likeness(column) == VERDICT:
            # One model's own verdict, such as `x_correct`, may stand between the models.
            stems = (f"_{_AFFIX.sub('', name)}_" for name in block)
            ended |= bool(block) and not any(stem in f"_{column}_" for stem in stems)
        elif not ended and _holds_answers(questions, column):
            block.append(column)
        else:
            others.append(column)
    return block, others if block else []


def _holds_answers(questions: Questions, column: str) -> bool:
    filled = read = right = 0
    for row, item in questions.outlines:
        if isinstance(cell := row.get(column), dict) and reply_text(cell) is None:
            return False
        if text := (questions.response(cell, item) or "").strip():
            answer = read_answer(text, item.kind, item.options).answer
            filled += 1
            right += answer is not None and answer.lower() in map(str.lower, item.accepted)
            read += answer is not None and item.kind in ("choice", "yes_no") and not text.isdigit()
    if _AFFIX.search(column):
        return filled > 0
    return filled > 0 and (read >= 0.5 * filled or right >= 0.2 * filled)


def _is_plural(name: str) -> bool:
    return simple_name(name) in _PLURALS


def _is_member(table: Table, path: str) -> bool:
    """As `gpt4.solution` and `responses.gpt4` are."""
    parent, _, name = path.rpartition(".")
    if simple_name(parent) in ("metadata", "meta", "doc") or _DERIVED.search(path):
        return False
    if _is_plural(path.partition(".")[0]) and simple_name(name) not in _MEMBERS:
        siblings = (
            p for p in table.nested if p.startswith(f"{parent}.") and not _is_plural(parent)
        )
        return not any(simple_name(p.rpartition(".")[2]) in _MEMBERS for p in siblings)
    names = [p for p in table.nested if p.rpartition(".")[0] == parent]
    members = [p for p in names if simple_name(p.rpartition(".")[2]) in _MEMBERS]
    return path in members and path == max(members, key=lambda p: len(as_text(table.values(p))))


def _model_name(column: str) -> str:
    if "." not in column:
        return _AFFIX.sub("", column) or column
    steps = [step for step in column.split(".") if simple_name(step) not in _MEMBERS]
    return _AFFIX.sub("", ".".join(steps)) or column


def _stem(column: str) -> tuple[str, ...]:
    """What `answer_gpt4` and `judge_gpt4` have in common."""
    return tuple(w for w in name_words(column) if w not in _MEMBERS and w not in VERDICT_WORDS)


def _looks_like_a_response(column: str) -> bool:
    name = simple_name(column.rpartition(".")[2])
    named = name in _RESPONSES or _AFFIX.search(column) or ("." in column and name == "solution")
    return bool(named) and not _DERIVED.search(column) and likeness(column) == UNLIKE


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value


def _is_listed(questions: Questions, response: str, others: list[str]) -> bool:
    """Whether lists are samples, and not the parts of one answer, as `["A", "C"]` may be."""
    table = questions.table
    cells = table.values(response) if response else []
    if not cells or any(isinstance(c, str) and not c.startswith(("['", '["')) for c in cells):
        return False
    lists = [
        as_list(cell) or [] for cell in cells if reply_text(cell) is None or _are_replies(cell)
    ]
    if len(lists) < len(cells) or max(map(len, lists)) < 2:
        return False
    for column in (name for name in others if likeness(name) <= SCORE):
        if values := table.values(column):
            return as_list(values[0]) is not None
    are_parts = any(item.select_all for _, item in questions.outlines) or (
        len(set(map(len, lists))) > 1
        and all(len(as_text(each)) == 1 for cell in lists for each in cell)
    )
    return not are_parts


def _are_replies(cell: Any) -> bool:
    return all(
        isinstance(each, dict) and each.get("role") == "assistant" for each in as_list(cell) or [0]
    )


def _extracted(questions: Questions, response: str, others: list[str], listed: bool) -> str:
    """The column of what the harness read in the response."""
    table = questions.table
    if "extracted" in table.source.options.mapping:
        return table.column("extracted")
    by_name = {
        simple_name(column.removeprefix(response.rpartition(".")[0])): column for column in others
    }
    found = [table.column("extracted")] if table.column("extracted") in others else []
    found += [by_name[name] for name in _READINGS if name in by_name]
    return next((column for column in found if _is_reading(questions, column, listed)), "")


def _is_reading(questions: Questions, column: str, listed: bool) -> bool:
    fitting = []
    for row, item in questions.outlines:
        cell = questions.table.cell(row, column)
        if text := questions.response((as_list(cell) or [None])[0] if listed else cell, item):
            is_open = item.kind not in ("choice", "yes_no")
            fits = is_open or parse_keys(text, item.kind, item.options)
            fitting.append(bool(fits) and len(text) <= _LONGEST_READING)
    return bool(fitting) and fmean(fitting) >= 0.5


def _report_unused(table: Table, found: list[Answers], passed_over: list[str]) -> None:
    source = table.source
    free = [
        c
        for c in table.free(table.header + table.nested)
        if likeness(c) != UNLIKE or _looks_like_a_response(c)
    ]
    verdicts = [column for column in free if looks_like_a_verdict(column, table.values(column))]
    texts = [
        c
        for c in free
        if _looks_like_a_response(c) and isinstance(_first(_first(table.values(c))), str | int)
    ]
    source.account.unused = [column for column in free if column in verdicts + texts]
    if len(found) > 1 and passed_over:
        source.warn(
            f"not read as a model's answers: {', '.join(passed_over[:20])}. "
            "To choose the models, pass --map response=COLUMN,COLUMN."
        )
    if "verdict" in source.options.mapping or any(answers.verdict for answers in found):
        return
    if source.options.verdicts:
        raise RegradeError(
            f"{source.path}: no column has only the values that --verdicts names. "
            "Name the column with --map verdict=COLUMN.",
            remedies=("map", "verdicts"),
        )
    if verdicts:
        source.warn(
            f"not taken for a verdict: {', '.join(verdicts[:20])}. If one is the harness's, "
            "pass --map verdict=COLUMN."
        )
