"""GeoLaux's layout: one JSON object of problems, beside folders of pictures."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from core.errors import RegradeError
from core.geosketch.datasets.problem import Entry, Problem, confined, read_object
from core.records import LETTERS
from core.scoring.answers import parse_keys

_MARK = b"original_image_name"


def find_file(path: Path) -> Path | None:
    """The problems' file: `path` itself, or one at most two folders below it."""
    files = [path] if path.is_file() else [*path.glob("*.json"), *path.glob("*/*.json")]
    files += path.glob("*/data/*.json")
    for file in sorted(files):
        if file.suffix.lower() == ".json" and file.is_file() and not file.name.startswith("."):
            with file.open("rb") as stream:
                if _MARK in stream.read(1 << 16).replace(b"\0", b""):
                    return file
    return None


def entries(file: Path, root: Path | None) -> Iterator[Entry]:
    for problem, row in read_object(file, root).items():
        if not isinstance(row, dict) or not isinstance(row.get("problem_text"), str):
            raise RegradeError(f"{file}, problem {problem}: `problem_text` is missing. Add it.")
        yield problem, partial(_load, file, problem, row, root)


def _value(row: dict[str, Any], field: str) -> str | None:
    """GeoLaux writes the text "null" for an absent value."""
    text = "" if row.get(field) is None else str(row[field]).strip()
    return None if text in ("", "null") else text


def _picture(file: Path, row: dict[str, Any], kind: str, root: Path | None) -> Path | None:
    name = _value(row, f"{kind}_image_name")
    folders = sorted(file.parent.glob(f"*{kind}_images"))
    if name is None or Path(name).name != name:
        return None
    found = (folder / f"{name}{end}" for folder in folders for end in (".png", ".jpg", ""))
    return next((confined(path, root) for path in found if path.is_file()), None)


def _load(file: Path, problem: str, row: dict[str, Any], root: Path | None) -> Problem:
    choices = row.get("choices") if isinstance(row.get("choices"), list) else []
    options = tuple(
        re.sub(rf"^\s*{letter}\s*[.．、:：]\s*", "", str(choice)).strip()
        for letter, choice in zip(LETTERS, choices or (), strict=False)
    )
    key, unit = _value(row, "number_answer"), _value(row, "unit") or ""
    if key and options:
        same = [LETTERS[i] for i, text in enumerate(options) if text in (key, key + unit)]
        key = "|".join(same or parse_keys(key, "choice", options)) or key
    image = _picture(file, row, "original", root)
    return Problem(
        id=problem,
        text=row["problem_text"].strip(),
        options=options,
        key=key,
        image=image,
        reason=None if image else f"Its picture, {row.get('original_image_name')}, is not there.",
        auxiliary_text=_value(row, "auxiliary_text"),
        auxiliary_image=_picture(file, row, "auxiliary", root),
        tags={"group": kind} if (kind := _value(row, "type")) else {},
        provenance={"dataset": "GeoLaux"}
        | {name: text for name in ("unit", "solution") if (text := _value(row, name))},
    )
