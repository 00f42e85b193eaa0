"""The Import tab: drop a file, see how it reads, and import it."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from annotations.exchange.errata import apply_errata, holds_errata
from annotations.exchange.importing import described, import_results
from annotations.exchange.label_files import LabelOptions, import_labels
from annotations.exchange.preview import Upload, preview
from annotations.study.causes import causes_of
from annotations.study.study import Study
from core.errors import RegradeError
from core.readers.formats.label_files import HoldsLabels
from core.readers.results import ImportOptions
from review.access.site import Site, Visit, handler
from review.markup import render
from review.tabs.import_form import Dropped, Form, Values


def _page(**values: Any) -> str:
    defaults: Values = {"error": "", "preview": None, "done": "", "report": None, "warnings": []}
    return render("importing.html", **(defaults | values))


def _merge_labels(
    visit: Visit, form: Form, values: Values, upload: Upload, read: ImportOptions
) -> str:
    warnings: list[str] = []
    options = LabelOptions(
        *(read.sheet, read.encoding, read.skip_cut_off, warnings.append),
        key_base=read.key_base,
        root=upload.root,
        run=values[form.run].strip() or None,
        reviewer=visit.reviewer,
        only_reviewer=visit.reviewer if visit.signed_in and not visit.demo else None,
        skip_unknown="skip_unknown" in values[form.switches],
    )
    study = visit.study if visit.workspace is visit.home else Study(visit.home)
    if holds_errata(upload.path, options):
        done = apply_errata(study, upload.path, options.only_reviewer, options).describe()
    else:
        done = import_labels(study, upload.path, options).describe()
    return _page(done=done, warnings=list(map(upload.tidy, warnings)))


def _import(visit: Visit, form: Form, values: Values, upload: Upload) -> str:
    options, replacing = form.options(values, upload), "replace" in values[form.switches]
    if replacing and not visit.may_adjudicate:
        raise RegradeError("Only an adjudicator may replace a run. Give it another name.")
    try:
        report = import_results(visit.home, upload.path, options, replace=replacing)
    except HoldsLabels:
        return _merge_labels(visit, form, values, upload, options)
    statuses = {run.status for run in report.runs.values()}
    done = "These results are already here; nothing changed."
    if replaced := [repr(run.name) for run in report.runs.values() if run.status == "replaced"]:
        done = f"Imported. This replaced the run {', '.join(replaced)}."
    elif "imported" in statuses:
        done = "Imported."
    elif report.updated:
        done = f"Imported. The results were here; questions updated: {report.updated:,}."
    return _page(
        done=done, report=report.summary(), warnings=list(map(upload.tidy, report.warnings))
    )


def _look(visit: Visit, form: Form, values: Values, upload: Upload) -> tuple[str, Values]:
    """The preview, and the controls as they should then be."""
    seen = preview(upload, form.options(values, upload), causes_of(visit.home))
    account = seen.report.account
    updates = form.menus(account, values[form.dropped]) | {
        form.accordion: gr.update(visible=bool(account.columns)),
        form.button: gr.update(interactive=not seen.error),
        form.run: gr.update(placeholder=upload.name if seen.kind == "results" else ""),
    }
    warnings = list(map(upload.tidy, seen.report.warnings))
    if seen.error:
        page = _page(error=str(seen.error), warnings=warnings)
        return page, updates | form.laid_open(seen.error.remedies)
    existing = described(visit.home, seen.report.runs)
    replacing, run = "replace" in values[form.switches], values[form.run].strip()
    page = _page(preview=seen, warnings=warnings, existing=existing, replacing=replacing, run=run)
    return page, updates


def _settle(form: Form, values: Values, tables: str) -> Values:
    """The settings to put back, when the file that they were for has gone or given way."""
    dropped: Dropped = values[form.dropped]
    is_over = dropped.is_there and tables != dropped.tables
    if tables and tables != dropped.tables:
        dropped.tables, dropped.mapping = tables, {}
    dropped.is_there = bool(tables)
    return form.defaults if is_over else {}


def build(site: Site, tab: gr.Tab) -> None:
    with gr.Row():
        with gr.Column(scale=2, min_width=380):
            form = Form()
        with gr.Column(scale=5):
            page = gr.HTML(_page(), apply_default_css=False, elem_id="rg-import-page")
            form.add_columns()

    def respond(values: Values, visit: Visit, *, confirmed: bool = False) -> Values:
        dropped, reset = values[form.dropped], {}
        if not confirmed and dropped.shown == form.settings(values):
            return {page: gr.skip()}
        updates: Values = {form.button: gr.update(interactive=False), page: _page()}
        try:
            if not values[form.files]:
                reset = _settle(form, values, "")
                updates[form.accordion] = gr.update(visible=False)
                updates[form.run] = gr.update(placeholder="")
            else:
                with form.upload(values) as upload:
                    reset = _settle(form, values, upload.identity)
                    if confirmed and not reset:
                        updates = {page: _import(visit, form, values, upload)}
                        reset = {
                            form.switches: [s for s in values[form.switches] if s != "replace"]
                        }
                    else:
                        shown, updates = _look(visit, form, values | reset, upload)
                        updates[page] = shown
        except RegradeError as error:
            updates = {page: _page(error=str(error))} | form.laid_open(error.remedies)
        dropped.shown = form.settings(values | reset)
        for control, value in reset.items():
            updates[control] = updates.get(control, gr.update()) | {"value": value}
        return updates

    @handler
    def adjusted(values: Values, request: gr.Request) -> Values:
        return respond(values, site.visit(request, refresh=False))

    @handler
    def confirmed(values: Values, request: gr.Request) -> Values:
        return respond(values, site.visit(request), confirmed=True)

    def mapper(field: str) -> Callable[[Values, gr.Request], Values]:
        @handler
        def mapped(values: Values, request: gr.Request) -> Values:
            form.choose(values, field)
            return respond(values, site.visit(request, refresh=False))

        return mapped

    event: dict[str, Any] = {
        "inputs": form.inputs,
        "outputs": [page, *form.outputs],
        "show_progress_on": page,
        "show_progress": "minimal",
        # In one line, so that a late preview never covers the result of an import.
        "concurrency_id": "import",
        "concurrency_limit": 1,
    }
    triggers = [form.files.change, form.questions.change, *(each.input for each in form.choices)]
    triggers += [trigger for box in form.texts for trigger in (box.submit, box.blur)]
    gr.on(triggers, adjusted, trigger_mode="always_last", **event)
    for field, menu in form.columns.items():
        menu.input(mapper(field), trigger_mode="always_last", **event)
    form.button.click(confirmed, **event)
