"""The Spatial tab, and the calls that a spatial case makes to change a box."""

from typing import Any

import gradio as gr
from pydantic import BaseModel

from annotations.study.snapshot import Snapshot
from core.boxes import Corners
from review.access.site import Site, Visit, handler
from review.markup import render
from tracks.spatial.boxes import redraw_box, remove_box, restore_box
from tracks.spatial.reports import spatial_experiments, spatial_report
from tracks.spatial.section import report_html


class _Noun(BaseModel, frozen=True):
    item: str
    noun: str


class _Drawn(_Noun, frozen=True):
    corners: Corners


def _redraw(visit: Visit, body: dict[str, Any]) -> dict[str, int]:
    box = _Drawn.model_validate(body)
    return {"changed": redraw_box(visit.study, box.item, box.noun, box.corners, visit.reviewer)}


def _remove(visit: Visit, body: dict[str, Any]) -> dict[str, int]:
    box = _Noun.model_validate(body)
    return {"changed": remove_box(visit.study, box.item, box.noun, visit.reviewer)}


def _restore(visit: Visit, body: dict[str, Any]) -> dict[str, int]:
    box = _Noun.model_validate(body)
    return {"changed": restore_box(visit.study, box.item, box.noun, visit.reviewer)}


API = {"spatial/redraw": _redraw, "spatial/remove": _remove, "spatial/restore": _restore}


def has_data(study: Snapshot) -> bool:
    return bool(spatial_experiments(study))


def build(site: Site, tab: gr.Tab) -> None:
    with gr.Row():
        experiment = gr.Dropdown(
            [], label="Experiment", interactive=True, visible=False, scale=0, min_width=420
        )
    report = gr.HTML(apply_default_css=False)

    @handler
    def show(chosen: str | None, request: gr.Request) -> tuple[gr.Dropdown, str]:
        study = site.visit(request).study.snapshot()
        names = list(spatial_experiments(study))
        if not names:
            return gr.Dropdown(visible=False), render("spatial_empty.html")
        name = chosen if chosen in names else names[0]
        choice = gr.Dropdown(choices=names, value=name, visible=len(names) > 1)
        return choice, report_html(spatial_report(study, name))

    gr.on(
        [tab.select, experiment.input],
        show,
        experiment,
        [experiment, report],
        show_progress="hidden",
    )
