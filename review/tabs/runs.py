"""The Runs tab: start a workflow, and watch or cancel any run, the command's too."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from annotations.experiments.listing import list_experiments
from core.errors import RegradeError
from core.runs.progress import Beacon, Progress
from core.runs.samples import PICTURES, SHAPES
from core.runs.workflow import built_in_workflows, parse_assignments
from review.access.site import Site, Visit, handler
from review.live_page import scripted
from review.markup import render
from review.run_launcher import Launch

Values = dict[Any, Any]

SMALL_MODEL = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
MOST_SHOWN = 30
_BUILT_IN, _UPLOAD, _PATH = "Built-in", "Upload", "On this machine"
_OWNER_ONLY = "Only the owner, at this machine, can start or cancel a run. Use `regrade run` there."

_launches: dict[tuple[Path, str], Launch] = {}
"""The latest launch of each name in each workspace, which knows why it ended."""


class _Form:
    """The controls. A setting shows its flag, which is how the runner's messages name it."""

    def __init__(self) -> None:
        self.workflows = built_in_workflows()
        self.workflow = gr.Dropdown(
            list(self.workflows),
            value="direct",
            label="Workflow",
            info=self.workflows["direct"].description,
            elem_id="rg-run-workflow",
        )
        self.arms = gr.CheckboxGroup(label="Arms (the first is the control)", visible=False)
        self.source = gr.Radio(
            [_BUILT_IN, _UPLOAD, _PATH], value=_BUILT_IN, label="Dataset", info=_about(_BUILT_IN)
        )
        self.files = gr.File(file_count="multiple", show_label=False, height=110, visible=False)
        self.path = gr.Textbox(label="File or folder (--dataset)", visible=False)
        self.model = gr.Textbox(SMALL_MODEL, label="Model (hf:NAME or openai:NAME)", max_lines=1)
        with gr.Row(visible=False) as self.server:
            self.base_url = gr.Textbox(
                label="Server (--base-url)", placeholder="http://HOST:PORT/v1"
            )
            self.key = gr.Textbox(label="API key (never saved)", type="password", min_width=120)
        with gr.Row():
            self.name = gr.Textbox(label="Name (--name)", placeholder="Automatic", scale=2)
            self.limit = gr.Textbox(label="Items (--limit)", placeholder="All", min_width=110)
        self.button = gr.Button("Start or resume", variant="primary", elem_id="rg-run-start")
        with gr.Accordion("Protocol, caps and settings", open=False):
            self.split = gr.Radio(
                [("All items", ""), ("Dev", "dev"), ("Confirm (once)", "confirm")],
                value="",
                label="Split (--split)",
            )
            self.force = gr.Checkbox(label="Use a spent confirm split again (--force)")
            with gr.Row():
                self.rule = {
                    "min_utility_gain": gr.Textbox(label="Least utility gain", placeholder="0.15"),
                    "max_invalid_rate": gr.Textbox(
                        label="Highest invalid rate", placeholder="0.02"
                    ),
                }
            with gr.Row():
                self.numbers = {
                    field: gr.Textbox(label=label, placeholder=default, min_width=120)
                    for field, label, default in (
                        ("repeats", "Repeats", "1"),
                        ("seed", "Seed", "0"),
                        ("concurrency", "Calls at once", "Automatic"),
                        ("max_calls", "Cap on calls", "No cap"),
                        ("max_cost", "Cap on cost", "No cap"),
                    )
                }
            with gr.Row():
                self.prices = {
                    f"{side}_price": gr.Textbox(
                        label=f"{side.title()} price", placeholder="Per 1M tokens"
                    )
                    for side in ("input", "output")
                }
            self.settings = gr.Textbox(
                label="Settings, one a line (--set)", placeholder="temperature=0.7", lines=2
            )

    @property
    def inputs(self) -> set[Any]:
        controls = (*vars(self).values(), *(self.rule | self.numbers | self.prices).values())
        kinds = (gr.Textbox, gr.Dropdown, gr.Radio, gr.CheckboxGroup, gr.Checkbox, gr.File)
        return {control for control in controls if isinstance(control, kinds)}

    def options(self, values: Values) -> dict[str, Any]:
        """`run_workflow`'s arguments. An empty box leaves its default."""

        def filled(boxes: dict[str, Any]) -> dict[str, str]:
            return {
                field: text for field, box in boxes.items() if (text := (values[box] or "").strip())
            }

        source, workflow = values[self.source], values[self.workflow]
        if source == _UPLOAD and not values[self.files]:
            raise RegradeError("Drop a dataset first: a table with its pictures, or a zip.")
        if source == _PATH and not filled({"path": self.path}):
            raise RegradeError("Give the dataset's file or folder.")
        if source == _BUILT_IN and self.workflows[workflow].track != "plain":
            raise RegradeError(
                f"{workflow} needs a dataset of its own kind. Upload one, or name it."
            )
        lines = [line for line in (values[self.settings] or "").splitlines() if line.strip()]
        server = {"base_url": self.base_url, "api_key": self.key, **self.prices}
        return {
            "workflow": workflow,
            "dataset": Path(values[self.path].strip()).expanduser() if source == _PATH else SHAPES,
            "model": values[self.model].strip(),
            "arms": values[self.arms] or (),
            "settings": parse_assignments(lines, "The setting"),
            "model_settings": filled(server),
            "split": {"part": values[self.split]} if values[self.split] else None,
            "acceptance": filled(self.rule),
            "force": values[self.force],
            **filled({"name": self.name, "limit": self.limit, **self.numbers}),
        }


def _about(source: str) -> str:
    return {
        _BUILT_IN: f"{3 * PICTURES} questions on drawn shapes: colour, position and count.",
        _UPLOAD: "A table with its pictures, or a zip of them.",
        _PATH: "Read where it lies.",
    }[source]


def _experiments(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    listed = list_experiments(visit.home)
    launches = {name: run for (at, name), run in list(_launches.items()) if at == visit.home.folder}
    known = {progress.name for progress, _ in listed}
    unborn = [name for name, launch in launches.items() if launch.error and name not in known]
    listed = [(Progress(name=name, status="stopped"), None) for name in reversed(unborn)] + listed
    page = render(
        "runs.html",
        experiments=listed[:MOST_SHOWN],
        hidden=max(0, len(listed) - MOST_SHOWN),
        launches=launches if visit.trusted else {},
        trusted=visit.trusted,
    )
    live = any(progress.status in ("loading", "running") for progress, _ in listed)
    return {"html": page, "live": live}


def _cancel(visit: Visit, body: dict[str, Any]) -> None:
    if not visit.trusted:
        raise RegradeError(_OWNER_ONLY)
    Beacon(visit.home.cache_dir, str(body.get("name"))).request_stop()


API: dict[str, Callable[[Visit, dict[str, Any]], Any]] = {
    "runs/list": _experiments,
    "runs/cancel": _cancel,
}


def build(site: Site, tab: gr.Tab) -> None:
    with gr.Row():
        if site.trusted:
            with gr.Column(scale=2, min_width=430, elem_id="rg-run-form"):
                form = _Form()
        with gr.Column(scale=5):
            refusal = gr.HTML(apply_default_css=False, visible=False)
            scripted("runs.js", "rg-runs")
    if site.trusted:
        _wire(site, form, refusal)


def _wire(site: Site, form: _Form, refusal: gr.HTML) -> None:
    def show_workflow(name: str) -> list[Any]:
        file = form.workflows[name]
        standing = [arm for arm, spec in file.arms.items() if not spec.optional]
        return [
            gr.update(info=file.description),
            gr.update(choices=list(file.arms), value=standing, visible=len(file.arms) > 1),
        ]

    def show_source(source: str) -> list[Any]:
        shown = [gr.update(visible=source == kind) for kind in (_UPLOAD, _PATH)]
        return [gr.update(info=_about(source)), *shown]

    @handler
    def start(values: Values, request: gr.Request) -> Any:
        visit = site.visit(request, refresh=False)
        if not visit.trusted:
            raise RegradeError(_OWNER_ONLY)
        try:
            files = values[form.files] if values[form.source] == _UPLOAD else None
            launch = Launch(visit.home, form.options(values), [Path(file) for file in files or ()])
            launch.wait_for_start()
        except RegradeError as error:
            return gr.update(value=render("runs_refusal.html", error=str(error)), visible=True)
        if launch.progress is not None:
            _launches[visit.home.folder, launch.progress.name] = launch
        return gr.update(value="", visible=False)

    quiet: dict[str, Any] = {"show_progress": "hidden"}
    form.workflow.input(show_workflow, form.workflow, [form.workflow, form.arms], **quiet)
    form.source.input(show_source, form.source, [form.source, form.files, form.path], **quiet)
    form.model.change(
        lambda model: gr.update(visible=model.strip().startswith("openai:")),
        form.model,
        form.server,
        trigger_mode="always_last",
        **quiet,
    )
    form.button.click(start, form.inputs, refusal, **quiet)
