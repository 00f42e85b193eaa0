"""The Sketch tab: correct a figure's points, edit its actions, and run the result again.

Its page is `review/static/sketch/studio.js`. Geometry is imported when it is first called for.
"""

import importlib
from collections.abc import Callable
from typing import Any

import gradio as gr

from review.site import Site, Visit

_MOUNT = """
const root = new URL(window.gradio_config?.root ?? location.origin).pathname.replace(/\\/$/, "");
import(`${location.origin}${root}/regrade/static/sketch/studio.js`)
    .then((studio) => studio.mount(element.querySelector(".rg-studio")));
"""


def _late(name: str) -> Callable[[Visit, dict[str, Any]], Any]:
    return lambda visit, body: getattr(importlib.import_module("review.sketching"), name)(
        visit, body
    )


API = {
    f"sketch/{name}": _late(name)
    for name in ("problems", "open_problem", "upload", "preview", "suggest", "export", "save")
}


def build(site: Site, tab: gr.Tab) -> None:
    gr.HTML(
        html_template='<div class="rg-studio"></div>', js_on_load=_MOUNT, apply_default_css=False
    )
