"""The Review tab: one component that the page's own script fills, so keys never wait on Gradio."""

import json

import gradio as gr

from review.desk.dealer import answer_poll, choose_overlap, leave
from review.site import Site

API = {"poll": answer_poll, "leave": leave, "overlap": choose_overlap}

_MOUNT = """
const root = new URL(window.gradio_config.root).pathname.replace(/\\/$/, "");
import(`${location.origin}${root}/regrade/static/desk/main.js`)
    .then((desk) => desk.mount(element.querySelector(".rg-desk"), %s));
"""


def build(site: Site, tab: gr.Tab) -> None:
    options = {"oauth": bool(site.space and site.space.oauth), "login": bool(site.users)}
    gr.HTML(
        html_template='<div class="rg-desk"></div>',
        js_on_load=_MOUNT % json.dumps(options),
        apply_default_css=False,
    )
