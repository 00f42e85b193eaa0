"""From a key press to the next case painted, in Chromium, beside plain Gradio components.

Both apps show the same cases, each with a picture, and save the label through the same store. The
clock runs from the key's event to the frame after the next case and its picture are in the page.
"""

import argparse
import multiprocessing
import os
import shutil
import socket
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import Browser, sync_playwright

from annotations.store.workspace import Workspace
from annotations.study.study import Study
from core.records import Item, Label, Record, Run
from core.scoring.answers import score_response

PRESSES = 60

_STOPWATCH = """([caseSelector, pictureSelector]) => {
  const state = () => [document.querySelector(caseSelector)?.textContent,
                       document.querySelector(pictureSelector)];
  window.times = [];
  window.addEventListener("keydown", (event) => {
    const [text, picture] = state(), source = picture.src;
    const check = () => {
      const [newText, newPicture] = state();
      if (newText === text || !newPicture?.complete || newPicture.src === source) {
        return requestAnimationFrame(check);
      }
      setTimeout(() => window.times.push(performance.now() - event.timeStamp));
    };
    requestAnimationFrame(check);
  }, true);
}"""
_KEY_CLICKS_BUTTON = """<script>
document.addEventListener("keydown", () => document.getElementById("label").click());
</script>"""


def make_cases(folder: Path) -> None:
    with Workspace(folder) as workspace:
        records: list[Record] = [Run(name="run")]
        for n in range(3 * PRESSES):
            picture = Image.linear_gradient("L").resize((640, 480)).convert("RGB")
            ImageDraw.Draw(picture).text((200, 150), str(n), fill="red", font_size=160)
            item = Item(
                id=str(n),
                question=f"Which number is in picture {n}?",
                kind="choice",
                options=(str(n), "none", "many", "another"),
                media=(workspace.media.add_image(picture),),
                keys={"dataset": ("A",)},
            )
            records += [item, score_response(item, "run", "Answer: B")]
        workspace.write_whole(records)


def serve_regrade(folder: Path, port: int) -> None:
    from review.server import serve

    serve(folder, port=port)


def serve_plain(folder: Path, port: int) -> None:
    import gradio as gr

    study = Study(Workspace(folder))
    items = list(study.workspace.items().values())

    def view(n: int) -> tuple[Any, ...]:
        return n, str(study.workspace.media.path(items[n].media[0])), items[n].question

    def label(n: int) -> tuple[Any, ...]:
        name, now = str(uuid.uuid4()), time.time()
        study.add_labels(
            [Label(uuid=name, item=items[n].uid, reviewer="r", cause="unsure", time=now)]
        )
        return view(n + 1)

    with gr.Blocks(analytics_enabled=False) as blocks:
        shown = [gr.State(0), gr.Image(elem_id="picture"), gr.Markdown(elem_id="question")]
        gr.Button(elem_id="label").click(label, shown[0], shown, show_progress="hidden")
        blocks.load(lambda: view(0), None, shown)
    blocks.launch(server_port=port, head=_KEY_CLICKS_BUTTON, quiet=True, ssr_mode=False)


@contextmanager
def running(server: Callable[[Path, int], None]) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        make_cases(Path(scratch))
        spawn = multiprocessing.get_context("spawn")
        process = spawn.Process(target=server, args=(Path(scratch), port))
        process.start()
        try:
            while process.is_alive():
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
            process.join()


def p95(browser: Browser, url: str, selectors: list[str], delay: int) -> float:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(url)
    page.wait_for_selector(selectors[1])
    page.wait_for_timeout(2000)
    network = {"offline": False, "latency": delay, "downloadThroughput": -1, "uploadThroughput": -1}
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    session.send("Network.emulateNetworkConditions", network)
    page.evaluate(_STOPWATCH, selectors)
    for count in range(1, PRESSES + 1):
        page.keyboard.press("4")
        page.wait_for_function(f"window.times.length >= {count}", polling=50)
        page.wait_for_timeout(200)
    times = page.evaluate("window.times")
    page.close()
    return float(np.percentile(times, 95))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    apps = {
        serve_regrade: [".rg-question", ".rg-evidence-view :is(img, image)"],
        serve_plain: ["#question", "#picture img"],
    }
    path = os.environ.get("REGRADE_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        figures = []
        for server, selectors in apps.items():
            with running(server) as url:
                figures.append([p95(browser, url, selectors, delay) for delay in (0, 100)])
    print("network delay  Regrade p95  plain Gradio p95  ratio")
    for delay, ours, plain in zip((0, 100), *figures, strict=True):
        print(f"{delay:>10} ms {ours:>9.1f} ms {plain:>14.1f} ms {plain / ours:>6.1f}")


if __name__ == "__main__":
    main()
