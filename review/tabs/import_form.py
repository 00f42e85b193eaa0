"""The Import tab's controls. Each shows its flag, which is how the readers' messages name it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr

from annotations.exchange.preview import Upload, gathered
from core.readers.grades import parse_verdicts
from core.readers.results import ImportOptions
from core.readers.source import Account
from core.tables.columns import join_columns, split_columns

Values = dict[Any, Any]

_FIELDS = {
    "id": "Id",
    "question": "Question",
    "answer": "Key",
    "group": "Group",
    "verdict": "Harness's verdict",
    "options": "Options",
    "response": "Response, or each model's",
    "image": "Pictures",
    "extracted": "Harness's answer",
    "credit": "Credit",
    "model": "Model",
    "repeat": "Repeat",
    "kind": "Kind",
}
_SEVERAL = ("options", "response", "image")
_NONE = "(none)"


@dataclass
class Dropped:
    """What one page knows of its upload."""

    tables: str = ""
    """The `Upload.identity` of the last one."""
    is_there: bool = False
    mapping: dict[str, str] = field(default_factory=dict)
    """The columns that the user chose for it."""
    menus: dict[str, Any] = field(default_factory=dict)
    """What each menu was last set to."""
    shown: str = ""
    """The settings that the page now shows the result of."""


class Form:
    def __init__(self) -> None:
        self.files = gr.File(
            label="Results, labels or errata", file_count="multiple", height=150, elem_id="rg-drop"
        )
        self.run = gr.Textbox("", label="Run name (--run)", elem_id="rg-import-run")
        self.button = gr.Button("Import", variant="primary", interactive=False, elem_id="rg-import")
        with gr.Accordion("Settings for an unclear file", open=False) as self.unclear:
            self.questions = gr.File(
                label="Questions for bare ids (--questions)",
                height=110,
                elem_id="rg-drop-questions",
            )
            self.key_base = gr.Radio(
                [("Find out", ""), ("From 0", "0"), ("From 1", "1"), ("Option text", "text")],
                value="",
                label="Number keys count (--key-base)",
            )
            self.duplicates = gr.Radio(
                [("Refuse", "refuse"), ("Keep the first", "first"), ("Keep as repeats", "repeats")],
                value="refuse",
                label="Repeated ids (--duplicates)",
            )
            self.verdicts = gr.Textbox(
                "",
                label="What the verdicts mean (--verdicts)",
                placeholder="A=correct,B=wrong,C=abstained",
            )
            with gr.Row():
                self.sheet = gr.Textbox("", label="Sheet (--sheet)", min_width=190)
                self.encoding = gr.Textbox("", label="Encoding (--encoding)", min_width=190)
            self.switches = gr.CheckboxGroup(
                [
                    ("Leave out a cut-off last row (--skip-cut-off)", "skip_cut_off"),
                    ("The files are parts of one run (--merge)", "merge"),
                    ("Replace a run of this name (--replace)", "replace"),
                    ("Leave out labels on unknown ids (--skip-unknown)", "skip_unknown"),
                ],
                value=[],
                show_label=False,
            )
        self.dropped = gr.State(Dropped())
        self.texts = [self.run, self.verdicts, self.sheet, self.encoding]
        self.choices: list[Any] = [self.key_base, self.duplicates, self.switches]
        controls: list[Any] = [self.questions, *self.texts, *self.choices]
        self.defaults: Values = {control: control.value for control in controls}
        """The settings that belong to one file."""

    def add_columns(self) -> None:
        """The menus of the mapping, which need a wider place than the other controls."""
        with gr.Accordion("Columns (--map)", open=False, visible=False) as self.accordion, gr.Row():
            self.columns = {
                name: gr.Dropdown(
                    label=title,
                    multiselect=name in _SEVERAL,
                    allow_custom_value=True,
                    interactive=True,
                    min_width=280 if name in _SEVERAL else 160,
                    elem_id=f"rg-map-{name}",
                )
                for name, title in _FIELDS.items()
            }

    @property
    def inputs(self) -> set[Any]:
        return {self.files, self.dropped, *self.defaults, *self.columns.values()}

    @property
    def outputs(self) -> list[Any]:
        return [self.button, self.accordion, self.unclear, *self.defaults, *self.columns.values()]

    def settings(self, values: Values) -> str:
        """All that a preview depends on."""
        controls = (self.files, *self.defaults)
        return repr([values[self.dropped].mapping, *(values[control] for control in controls)])

    def upload(self, values: Values) -> AbstractContextManager[Upload]:
        return gathered([Path(file) for file in values[self.files]])

    def options(self, values: Values, upload: Upload) -> ImportOptions:
        questions, verdicts = values[self.questions], values[self.verdicts].strip()
        return ImportOptions(
            run=values[self.run].strip() or upload.name,
            mapping=values[self.dropped].mapping,
            questions=upload.add(Path(questions)) if questions else None,
            key_base=values[self.key_base] or None,
            verdicts=parse_verdicts(verdicts) if verdicts else None,
            sheet=values[self.sheet].strip() or None,
            encoding=values[self.encoding].strip() or None,
            duplicates=values[self.duplicates],
            skip_cut_off="skip_cut_off" in values[self.switches],
            merge="merge" in values[self.switches],
            media_dir=upload.root if upload.has_media else None,
            root=upload.root,
        )

    def choose(self, values: Values, name: str) -> None:
        """Take a menu's value into the mapping. Emptied, a menu leaves the column to Regrade."""
        dropped, value = values[self.dropped], values[self.columns[name]]
        if (value or None) == (dropped.menus.get(name) or None):
            return  # Gradio also reports a menu that was only opened and left.
        if isinstance(value, list):
            dropped.mapping[name] = join_columns(value)
        elif value:
            dropped.mapping[name] = "" if value == _NONE else value
        else:
            dropped.mapping.pop(name, None)

    def menus(self, account: Account, dropped: Dropped) -> Values:
        """Each shows the column that was asked for, or else the one that was used."""
        updates: Values = {}
        for name, menu in self.columns.items():
            wanted = dropped.mapping.get(name, account.mapping.get(name))
            found, choices = split_columns(wanted or ""), account.columns
            if name in _SEVERAL:
                dropped.menus[name] = found
            else:
                choices = [_NONE, *choices]
                dropped.menus[name] = (
                    _NONE if wanted == "" else found[0] if len(found) == 1 else wanted
                )
            is_offered = account.is_table or name == "verdict"
            updates[menu] = gr.update(
                choices=choices, value=dropped.menus[name], visible=is_offered
            )
        return updates

    def laid_open(self, remedies: tuple[str, ...]) -> Values:
        """The controls that would settle an error."""
        updates: Values = {}
        if "map" in remedies:
            updates[self.accordion] = gr.update(visible=True, open=True)
        if set(remedies) - {"map", "run"}:
            updates[self.unclear] = gr.update(open=True)
        return updates
