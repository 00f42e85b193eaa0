"""The Sketch tab: correct a figure's points, edit its actions, and run the result again.

Its page is `static/studio.js`. Geometry is imported when it is first called for.
"""

import importlib
from collections.abc import Callable
from typing import Any

import gradio as gr

from annotations.store.lookups import has_notes
from annotations.study.snapshot import Snapshot
from review.access.site import Site, Visit
from review.live_page import scripted


def _late(name: str) -> Callable[[Visit, dict[str, Any]], Any]:
    return lambda visit, body: getattr(importlib.import_module("tracks.geometry.sketching"), name)(
        visit, body
    )


API = {
    f"sketch/{name}": _late(name)
    for name in ("problems", "open_problem", "upload", "preview", "suggest", "export", "save")
}


def has_data(study: Snapshot) -> bool:
    ran = any(run.details.get("track") == "geometry" for run in study.runs.values())
    return ran or has_notes(study.workspace, "mended_sketches")


def build(site: Site, tab: gr.Tab) -> None:
    scripted("studio.js", "rg-studio", track="geometry")
