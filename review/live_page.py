"""A tab whose HTML comes from one of the app's calls; `static/live_page.js` keeps it current."""

import json

import gradio as gr


def live_page(call: str) -> None:
    mount = (
        "import(new URL('regrade/static/live_page.js', document.baseURI).href)"
        f".then((page) => page.mount(element, {json.dumps(call)}));"
    )
    gr.HTML('<div class="rg-live"></div>', js_on_load=mount, apply_default_css=False)
