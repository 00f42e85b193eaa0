"""The Sketch tab: correct a figure's points, edit its actions, and run the result again.

Its page is `review/static/sketch/studio.js`. Geometry is imported when it is first called for.
"""

import importlib
from collections.abc import Callable
from typing import Any

import gradio as gr

from review.live_page import scripted
from review.site import Site, Visit


def _late(name: str) -> Callable[[Visit, dict[str, Any]], Any]:
    return lambda visit, body: getattr(importlib.import_module("review.sketching"), name)(
        visit, body
    )


API = {
    f"sketch/{name}": _late(name)
    for name in ("problems", "open_problem", "upload", "preview", "suggest", "export", "save")
}


def build(site: Site, tab: gr.Tab) -> None:
    scripted("sketch/studio.js", "rg-studio")
