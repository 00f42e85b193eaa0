"""Writes `docs/commands.md` from the commands' own help."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from typer import Context
from typer.main import get_command

from cli.main import app
from cli.model_flags import ModelFlags
from core.about import ROOT

REFERENCE = ROOT / "docs" / "commands.md"
_MAIN = get_command(app)
_EVERYWHERE = ("--workspace", "--json")
_MODEL_FLAGS = {field.name for field in dataclasses.fields(ModelFlags)}
_OPENING = """# Commands

`python -m scripts.commands` makes this page from `--help`.

Every command takes `--workspace DIR`, else `REGRADE_WORKSPACE`, else `./regrade-workspace`. With
`--json`, standard output is one JSON value and nothing else. A mistake in the input exits 2, names
its cause, and changes nothing. `regrade --demo COMMAND` works on the demo.
"""


def _commands(group: Any, words: str) -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{words} {name}")
        else:
            yield f"{words} {name}", command


def _table(parameters: list[Any]) -> list[str]:
    def row(parameter: Any) -> str:
        name, said = parameter.get_help_record(Context(_MAIN))
        name = name.removesuffix(" <str>") if parameter.param_type_name == "argument" else name
        cells = (f"`{name}`", " ".join(said.split()))
        return "| {} | {} |".format(*(cell.replace("|", "\\|") for cell in cells))

    return ["| | |", "|---|---|", *map(row, parameters), ""] if parameters else []


def reference() -> str:
    lines, shared = [_OPENING], []
    for words, command in _commands(_MAIN, "regrade"):
        parameters = [one for one in command.params if one.opts[0] not in _EVERYWHERE]
        about = " ".join((command.help or "").split())
        if {one.name for one in parameters} >= _MODEL_FLAGS:
            shared = [one for one in parameters if one.name in _MODEL_FLAGS]
            parameters = [one for one in parameters if one not in shared]
            about += " Takes the [model flags](#model-flags)."
        lines += [f"## {words}", "", about, "", *_table(parameters)]
    return "\n".join([*lines, "## Model flags", "", *_table(shared)])


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
