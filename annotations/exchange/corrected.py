"""A benchmark's questions after review, with the source's other columns but no model's answers."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from annotations.store.lookups import attempt_details, scored_keys
from annotations.study.snapshot import Snapshot
from core.records import LETTERS, Item
from core.tables.rows import as_text

_ABOUT_A_MODEL = re.compile(
    r"\b(?:pred\w*|responses?|resps?|outputs?|completions?|generat(?:ed|ions?)|extract\w+|parsed"
    r"|models?|llms?|gpt\w*|judge\w*|verdicts?|grades?|scores?|hit|acc|is correct|reward|entropy"
    r"|agreement|majority|confidence|log\w*prob\w*|logits?|log|probs?|tokens?|latency|cost|usage"
    r"|epoch|trace|reasoning|thinking|prompts?|temperature|finish)\b"
)

_Cell = tuple[Item, tuple[str, ...], str]
"""A question, its keys before the review, and its text in some column."""


@dataclass(frozen=True)
class Question:
    item: Item
    keys: tuple[str, ...]
    source_keys: tuple[str, ...]
    extras: dict[str, Any]
    """The source's columns that fed no field."""


@dataclass(frozen=True)
class Corrected:
    questions: list[Question]
    left_out: dict[str, str]
    """The source's columns that are not passed on, each with the reason."""


def source_keys(study: Snapshot, items: dict[str, Item]) -> dict[str, tuple[str, ...]]:
    """The keys from before the review. A run on the corrected dataset rewrites an item's own."""
    found = {uid: item.accepted for uid, item in items.items()}
    rewritten = [uid for uid in items if set(study.keys_in_force(uid) or "") == set(found[uid])]
    for uid, scored in scored_keys(study.workspace, rewritten).items():
        known = (set(found[uid]), set(items[uid].keys.get("visual", ())), set[str]())
        found[uid] = next((keys for keys in scored if set(keys) not in known), found[uid])
    return found


def corrected(
    study: Snapshot, runs: Sequence[str], *, keep: Collection[str] = (), omit: Collection[str] = ()
) -> Corrected:
    """The questions of some runs, each once; with no runs, of all, and those that a track wrote."""
    asked = dict.fromkeys(uid for run in runs or study.runs for uid in study.board(run).rows)
    every = study.workspace.items()
    uids = [uid for uid, item in every.items() if uid in asked or (item.context and not runs)]
    present, links = set(uids), study.book.links
    once = (uid for uid in uids if uid == next(one for one in links.family(uid) if one in present))
    items = {uid: every[uid] for uid in once}
    imported = [run for run in runs or study.runs if study.runs[run].workflow == "import"]
    extras, left_out = _extras(study, items, imported)
    before = source_keys(study, items)
    rekeyed = any(map(study.keys_in_force, items))
    for name in {name: None for row in extras.values() for name in row}:
        cells = [
            (items[uid], before[uid], as_text(row[name]).strip())
            for uid, row in extras.items()
            if name in row
        ]
        if _repeats_the_key(cells) or name == "corrected_from":
            if rekeyed:
                left_out.setdefault(name, "repeats the old key")
        elif imported and (reason := _of_a_model(name, cells)):
            left_out.setdefault(name, reason)
    left_out = {name: why for name, why in left_out.items() if name not in keep}
    left_out |= dict.fromkeys(omit, "was named with --omit")
    questions = [
        Question(
            item,
            keys or item.accepted,
            before[uid],
            {name: value for name, value in extras[uid].items() if name not in left_out},
        )
        for uid, item in items.items()
        if (keys := study.keys_in_force(uid)) != ()
    ]
    return Corrected(questions, left_out)


def _extras(
    study: Snapshot, items: dict[str, Item], runs: Sequence[str]
) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    """A file with a row for each answer keeps the question's other columns with its attempts."""
    extras: dict[str, dict[str, Any]] = defaultdict(dict)
    left_out = {}
    for uid, details, response in attempt_details(study.workspace, runs):
        for name, value in details.items() if uid in items else ():
            if extras[uid].setdefault(name, value) != value:
                left_out[name] = "differs between answers to one question"
            elif len(response) > 20 and response in as_text(value):
                left_out[name] = "holds a model's response"
    return {uid: extras[uid] | item.provenance for uid, item in items.items()}, left_out


def _repeats_the_key(cells: Sequence[_Cell]) -> bool:
    return all(text in _spellings(item, keys) for item, keys, text in cells)


def _of_a_model(name: str, cells: Sequence[_Cell]) -> str | None:
    """What gives away a column of a result file that is no part of the dataset."""
    if _ABOUT_A_MODEL.search(re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).casefold()):
        return "is named like a model's output"
    if len(cells) > 4 and all(text in tuple(LETTERS[: len(i.options)]) for i, _, text in cells):
        return "holds chosen options"
    return None


def _spellings(item: Item, keys: tuple[str, ...]) -> set[str]:
    places = [LETTERS.index(key) for key in keys if key in tuple(LETTERS[: len(item.options)])]
    return {*keys, *(text for n in places for text in (item.options[n], str(n), str(n + 1)))}
