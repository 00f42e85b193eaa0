"""The app's frame: the host's tabs, then the tracks'."""

from pkgutil import resolve_name
from typing import Any

import gradio as gr

from core.tracks import Tab, installed
from review.access.site import Site, handler
from review.routes import Api

TABS = {
    "review": "Review",
    "cases": "Cases",
    "metrics": "Metrics",
    "leaderboard": "Leaderboard",
    "compare": "Compare",
    "agreement": "Agreement",
    "importing": "Import",
    "exports": "Export",
    "runs": "Runs",
}
"""Each module of `review.tabs`, with its title."""


def build(site: Site) -> tuple[gr.Blocks, Api]:
    api: dict[str, Any] = {}

    def add(name: str, title: str, module: Any, *, visible: bool) -> gr.Tab:
        tab = gr.Tab(title, id=name, elem_id=f"tab-{name}", visible=visible)
        with tab:
            module.build(site, tab)
        api.update(getattr(module, "API", {}))
        return tab

    with gr.Blocks(title="Regrade", analytics_enabled=False, fill_width=True) as blocks:
        with gr.Tabs(elem_id="rg-tabs") as bar:
            for name, title in TABS.items():
                add(name, title, resolve_name(f"review.tabs.{name}"), visible=True)
            optional = {
                tab: add(tab.name, tab.title, resolve_name(tab.module), visible=False)
                for track in installed()
                if (tab := track.tab)
            }
        _offer(site, blocks, bar, optional)
        if site.space and site.space.oauth:
            # Its presence makes Gradio add the sign-in routes; the review screen links to them.
            gr.LoginButton(visible=False)
    return blocks, api


def _offer(site: Site, blocks: gr.Blocks, bar: gr.Tabs, tabs: dict[Tab, gr.Tab]) -> None:
    """A track's tab shows once the workspace has its data, and a button shows the others."""
    more = gr.Button("More tabs", size="sm", visible=False, elem_id="rg-more-tabs")
    shown = gr.State(frozenset())
    outputs = [shown, more, *tabs.values()]

    def show(names: frozenset[str], before: frozenset[str]) -> list[Any]:
        new = [gr.update(visible=True) if t.name in names - before else gr.skip() for t in tabs]
        return [names, gr.update(visible=len(names) < len(tabs)), *new]

    @handler
    def with_data(before: frozenset[str], request: gr.Request) -> list[Any]:
        study = site.visit(request).study.snapshot()
        new = {t.name for t in tabs if t.name not in before and resolve_name(t.has_data)(study)}
        return show(before | new, before)

    def every(before: frozenset[str]) -> list[Any]:
        return show(frozenset(tab.name for tab in tabs), before)

    quiet: dict[str, Any] = {"show_progress": "hidden", "concurrency_id": "tabs"}
    gr.on([blocks.load, bar.change], with_data, shown, outputs, **quiet)
    more.click(every, shown, outputs, **quiet)
