"""The Metrics tab: one run's scores in full, and all runs side by side."""

from typing import Any

import gradio as gr

from annotations.metrics import progress, run_metrics
from annotations.study import Study
from review.markup import render
from review.site import Site, handler

MOST_GROUPS = 200


def page(study: Study, run: str | None) -> str:
    with study.lock:
        metrics = run_metrics(study, run) if run else None
        scores = {name: progress([study.board(name)]) for name in study.runs}
    return render("metrics.html", m=metrics, scores=scores, most_groups=MOST_GROUPS)


def build(site: Site, tab: gr.Tab) -> None:
    with gr.Row():
        run = gr.Dropdown(
            [], label="Run", interactive=True, scale=0, min_width=420, elem_id="metrics-run"
        )
    results = gr.HTML(apply_default_css=False)

    @handler
    def show(chosen: str | None, request: gr.Request) -> list[Any]:
        study = site.visit(request).study
        names = list(study.runs)
        if chosen not in names:
            labelled = (label.run for label in reversed(list(study.book.by_uuid.values())))
            chosen = next((name for name in (*labelled, *names) if name in study.runs), None)
        return [gr.update(choices=names, value=chosen), page(study, chosen)]

    gr.on([tab.select, run.input], show, run, [run, results], show_progress="hidden")
