"""Puts the tabs together and serves them."""

import importlib
import importlib.util
import os
from pathlib import Path
from typing import Any

import gradio as gr

from annotations.queue import set_overlap
from annotations.workspace import Workspace
from core.errors import RegradeError
from review.markup import STATIC, stylesheet
from review.routes import Api, routes
from review.site import Site
from review.space import Space
from review.theme import theme
from review.users import Users

TABS = {
    "review": "Review",
    "cases": "Cases",
    "metrics": "Metrics",
    "compare": "Compare",
    "agreement": "Agreement",
    "importing": "Import",
    "runs": "Runs",
    "sketch": "Sketch",
    "questions": "Questions",
    "spatial": "Spatial",
}
"""Each module of `review.tabs`, with its title."""


def build(site: Site) -> tuple[gr.Blocks, Api]:
    api: dict[str, Any] = {}
    with gr.Blocks(title="Regrade", analytics_enabled=False, fill_width=True) as blocks:
        with gr.Tabs(elem_id="rg-tabs"):
            for name, title in TABS.items():
                if not importlib.util.find_spec(f"review.tabs.{name}"):
                    continue
                with gr.Tab(title, elem_id=f"tab-{name}") as tab:
                    try:
                        module = importlib.import_module(f"review.tabs.{name}")
                        module.build(site, tab)
                    except Exception:
                        import traceback

                        traceback.print_exc()
                        continue
                api |= getattr(module, "API", {})
        if site.space and site.space.oauth:
            # Its presence makes Gradio add the sign-in routes; the review screen links to them.
            gr.LoginButton(visible=False)
    return blocks, api


def serve(
    folder: Path,
    *,
    host: str | None = None,
    port: int | None = None,
    users: Path | None = None,
    overlap: float | None = None,
) -> None:
    """Serve a workspace until interrupted."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    space = Space.from_environment()
    host = host or ("0.0.0.0" if space else "127.0.0.1")
    roster = Users(users) if users else None
    with Workspace(folder) as workspace:
        if overlap is not None:
            set_overlap(workspace, overlap)
        site = Site(workspace, host=host, users=roster, space=space)
        blocks, api = build(site)
        try:
            blocks.launch(
                server_name=host,
                server_port=port,
                share=False,
                auth=roster.accepts if roster else None,
                ssr_mode=False,
                theme=theme(),
                css=stylesheet(),
                head=f"<script>{(STATIC / 'visitor.js').read_text(encoding='utf-8')}</script>",
                favicon_path=STATIC / "icon.svg",
                footer_links=[],
                enable_monitoring=False,
                max_file_size="2gb" if site.trusted else "100mb",
                blocked_paths=[str(folder.resolve()), *([str(users.resolve())] if users else [])],
                app_kwargs={"routes": routes(site, api)},
            )
        except OSError as error:
            raise RegradeError(
                f"Cannot listen on {host}, port {port or 'from 7860'}. "
                "Choose another with --port or --host."
            ) from error
