"""The Import tab: drop a file, see how it reads, import it; and download the exports."""

import shutil
import tempfile
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import gradio as gr

from annotations.exchange.errata import apply_errata
from annotations.exchange.export import What, export
from annotations.exchange.importing import import_results
from annotations.exchange.label_files import LabelOptions, import_labels
from annotations.exchange.preview import Layout, Upload, gathered, kind_of, layout_of, preview
from annotations.study.study import Study
from core.errors import RegradeError
from core.names import groupings
from core.readers.results import ImportOptions
from review.access.site import Site, Visit, handler
from review.markup import render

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
}
_SEVERAL = ("options", "response", "image")
_UNCLEAR_FLAGS = ("questions", "key-base", "duplicates", "sheet", "encoding", "skip", "replace")
_NONE = ("(none)", "")
_EXPORTS: dict[What, str] = {"labels": "labels", "dataset": "corrected dataset", "errata": "errata"}
_SAVE = (
    "(file) => Object.assign(document.createElement('a'), "
    "{href: file.url, download: file.orig_name}).click()"
)


class _Form:
    """The controls. Each setting shows its flag, which is how the readers' messages name it."""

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
                show_label=False,
            )
        self.layout = gr.State(Layout())

    def add_columns(self) -> None:
        """The menus of the mapping, which need a wider place than the other controls."""
        with gr.Accordion("Columns (--map)", open=False, visible=False) as self.accordion, gr.Row():
            self.columns = {
                field: gr.Dropdown(
                    label=title,
                    multiselect=field in _SEVERAL,
                    allow_custom_value=True,
                    interactive=True,
                    min_width=280 if field in _SEVERAL else 160,
                    elem_id=f"rg-map-{field}",
                )
                for field, title in _FIELDS.items()
            }

    @property
    def settings(self) -> list[Any]:
        return [self.key_base, self.duplicates, self.switches]

    @property
    def inputs(self) -> set[Any]:
        texts = (self.run, self.sheet, self.encoding)
        files = (self.files, self.questions)
        return {*files, self.layout, *texts, *self.settings, *self.columns.values()}

    def upload(self, values: Values) -> AbstractContextManager[Upload]:
        questions = Path(values[self.questions]) if values[self.questions] else None
        return gathered([Path(file) for file in values[self.files]], questions)

    def options(self, values: Values, upload: Upload, warnings: list[str]) -> ImportOptions:
        layout: Layout = values[self.layout]
        chosen = {field: _as_columns(values[menu]) for field, menu in self.columns.items()}
        return ImportOptions(
            run=values[self.run].strip() or upload.name,
            mapping={
                field: ",".join(columns)
                for field, columns in chosen.items()
                if layout.header and columns != layout.found.get(field, ())
            },
            questions=upload.questions,
            key_base=values[self.key_base] or None,
            sheet=values[self.sheet].strip() or None,
            encoding=values[self.encoding].strip() or None,
            duplicates=values[self.duplicates],
            skip_cut_off="skip_cut_off" in values[self.switches],
            merge="merge" in values[self.switches],
            media_dir=upload.root if upload.has_media else None,
            root=upload.root,
            warn=lambda message: warnings.append(upload.tidy(message)),
        )

    def menus(self, layout: Layout) -> Values:
        updates: Values = {self.layout: layout}
        for field, menu in self.columns.items():
            found = list(layout.found.get(field, ()))
            if field in _SEVERAL:
                updates[menu] = gr.update(choices=list(layout.header), value=found)
            else:
                updates[menu] = gr.update(choices=[_NONE, *layout.header], value="".join(found))
        return updates


def _as_columns(value: str | list[str] | None) -> tuple[str, ...]:
    return tuple(value) if isinstance(value, list) else (value,) if value else ()


def _page(**values: Any) -> str:
    defaults: Values = {"error": "", "preview": None, "done": "", "report": None, "warnings": []}
    return render("importing.html", **(defaults | values))


def _merge_labels(visit: Visit, upload: Upload, options: LabelOptions, kind: str) -> str:
    study = visit.study if visit.workspace is visit.home else Study(visit.home)
    if kind == "errata":
        return apply_errata(study, upload.path, options.only_reviewer, options).describe()
    return import_labels(study, upload.path, options).describe()


def _import(visit: Visit, form: _Form, values: Values) -> str:
    warnings: list[str] = []
    with form.upload(values) as upload:
        options = form.options(values, upload, warnings)
        if (kind := kind_of(upload, options)) != "results":
            as_labels = LabelOptions(
                *(options.sheet, options.encoding, options.skip_cut_off, options.warn),
                key_base=options.key_base,
                root=upload.root,
                run=values[form.run].strip() or None,
                reviewer=visit.reviewer,
                only_reviewer=visit.reviewer if visit.signed_in and not visit.demo else None,
                skip_unknown="skip_unknown" in values[form.switches],
            )
            return _page(done=_merge_labels(visit, upload, as_labels, kind), warnings=warnings)
        replacing = "replace" in values[form.switches]
        if replacing and not visit.may_adjudicate:
            raise RegradeError("Only an adjudicator may replace a run. Give it another name.")
        report = import_results(visit.home, upload.path, options, replace=replacing)
    is_new = report.updated or any(run.status != "unchanged" for run in report.runs.values())
    done = "Imported." if is_new else "These results are already here; nothing changed."
    return _page(done=done, report=report.summary(), warnings=warnings)


def build(site: Site, tab: gr.Tab) -> None:
    with gr.Row():
        with gr.Column(scale=2, min_width=380):
            form = _Form()
        with gr.Column(scale=5):
            page = gr.HTML(_page(), apply_default_css=False, elem_id="rg-import-page")
            form.add_columns()
            _build_exports(site, tab)

    def look(values: Values, request: gr.Request, *, is_new: bool) -> Values:
        site.visit(request, refresh=False)
        updates: Values = {form.button: gr.update(interactive=False), page: _page()}
        if is_new:
            updates |= form.menus(Layout()) | {form.accordion: gr.update(visible=False)}
            values = values | {form.layout: Layout()}
        if not values[form.files]:
            return updates
        warnings: list[str] = []
        try:
            with form.upload(values) as upload:
                options = form.options(values, upload, warnings)
                if is_new:
                    layout = layout_of(upload, replace(options, warn=lambda message: None))
                    updates |= form.menus(layout)
                    updates[form.accordion] = gr.update(visible=bool(layout.header))
                    updates[form.run] = gr.update(placeholder=upload.name)
                updates[page] = _page(preview=preview(upload, options), warnings=warnings)
            updates[form.button] = gr.update(interactive=True)
        except RegradeError as error:
            updates |= refusal(error)
        return updates

    def refusal(error: RegradeError) -> Values:
        """The message, with the controls that it names laid open."""
        updates: Values = {page: _page(error=str(error))}
        if "--map" in str(error):
            updates[form.accordion] = gr.update(visible=True, open=True)
        if any(f"--{flag}" in str(error) for flag in _UNCLEAR_FLAGS):
            updates[form.unclear] = gr.update(open=True)
        return updates

    @handler
    def opened(values: Values, request: gr.Request) -> Values:
        return look(values, request, is_new=True)

    @handler
    def adjusted(values: Values, request: gr.Request) -> Values:
        return look(values, request, is_new=False)

    @handler
    def confirmed(values: Values, request: gr.Request) -> Values:
        visit = site.visit(request)
        try:
            if not values[form.files]:
                raise RegradeError("Drop a file first.")
            return {page: _import(visit, form, values)}
        except RegradeError as error:
            return refusal(error)

    outputs = [page, form.button, form.accordion, form.unclear, form.layout, form.run]
    event: dict[str, Any] = {
        "inputs": form.inputs,
        "outputs": [*outputs, *form.columns.values()],
        "show_progress_on": page,
        "show_progress": "minimal",
    }
    texts = [trigger for box in (form.sheet, form.encoding) for trigger in (box.submit, box.blur)]
    dropped = [form.files.change, form.questions.change]
    gr.on([*dropped, *texts], opened, trigger_mode="always_last", **event)
    controls = [*form.settings, *form.columns.values()]
    gr.on([control.input for control in controls], adjusted, trigger_mode="always_last", **event)
    form.button.click(confirmed, **event)


def _build_exports(site: Site, tab: gr.Tab) -> None:
    everything = ("All runs", "")
    with gr.Column(elem_id="rg-exports"):
        gr.HTML(render("importing_exports.html"), apply_default_css=False)
        with gr.Row():
            run = gr.Dropdown([everything], value="", label="Questions of", allow_custom_value=True)
            suffix = gr.Radio(
                [("CSV", "csv"), ("JSONL", "jsonl"), ("Parquet", "parquet"), ("Excel", "xlsx")],
                value="csv",
                label="Format",
                scale=2,
            )
        with gr.Row():
            buttons = {what: gr.Button(f"Download {_EXPORTS[what]}") for what in get_args(What)}
        saved = gr.File(visible="hidden", interactive=False)

    def offer(what: What) -> None:
        @handler
        def download(name: str, file_format: str, request: gr.Request) -> str | None:
            study = site.visit(request).study
            with tempfile.TemporaryDirectory(prefix="regrade-export-") as scratch:
                path = Path(scratch) / what / f"{what}.{file_format}"
                export(study, what, path, run=name or None)
                if len(list(path.parent.iterdir())) > 1:
                    path = Path(shutil.make_archive(str(path.parent), "zip", path.parent))
                return saved.move_resource_to_block_cache(path)

        buttons[what].click(download, [run, suffix], saved).success(None, saved, js=_SAVE)

    @handler
    def list_runs(request: gr.Request) -> Any:
        runs = site.visit(request).study.snapshot().runs
        return gr.update(choices=[everything, *groupings(runs.values())])

    for what in buttons:
        offer(what)
    gr.on([tab.select, run.focus], list_runs, None, run, show_progress="hidden")
