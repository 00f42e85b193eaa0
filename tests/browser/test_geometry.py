import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from annotations.experiments.running import run_workflow
from scripts.demo.geometry import write_dataset
from tests.scripted import ScriptedModel, ScriptedServer
from tracks.geometry.sketches import mended_sketches

pytestmark = pytest.mark.browser

PROGRAM = [
    {"type": "midpoint", "segment": ["B", "C"], "name": "M"},
    {"type": "draw_segment", "points": ["A", "<b>Z"]},
]


def test_a_refused_construction_is_inspected_mended_and_run_again(workspace, serve, page, tmp_path):
    model = ScriptedModel(lambda r: json.dumps(PROGRAM) if r.json_schema else "I do not know.")
    dataset = write_dataset(tmp_path / "figures", count=1)
    with ThreadPoolExecutor() as thread:  # Playwright holds this thread's event loop.
        options = {"dataset": dataset, "model": model, "name": "geo"}
        thread.submit(run_workflow, workspace, "verified-scratchpad", **options).result()
    page.goto(serve().url + "/?run=geo&reviewer=ana")

    case = page.locator(".rg-geo").first
    expect(case).to_contain_text("There is no point <b>Z")
    panes = case.locator(".rg-geo-pane")
    whole = panes.first.get_attribute("viewBox")
    case.get_by_label("Zoom in").click()
    assert panes.first.get_attribute("viewBox") == panes.last.get_attribute("viewBox") != whole
    page.keyboard.press("[")
    expect(case).to_contain_text("M is the midpoint of BC: exact")
    expect(case.locator("[data-step='2']")).to_have_count(0)
    case.get_by_role("button", name="Overlay").click()
    page.keyboard.press("x")
    expect(case.locator("figure").last).to_have_css("opacity", "0")

    case.get_by_role("button", name="Mend in Sketch").click()
    studio = page.locator(".rg-studio")
    studio.locator("input[name=points]").fill("AM")
    expect(studio.get_by_role("button", name="✓ a2")).to_be_visible()
    handle = studio.locator("[data-point=A]").bounding_box()
    page.mouse.move(handle["x"] + 8, handle["y"] + 8)
    page.mouse.down()
    page.mouse.move(handle["x"] + 60, handle["y"] + 60)
    page.mouse.up()
    with ScriptedServer(lambda body: "A") as server:
        studio.get_by_label(re.compile("^Model")).fill("openai:mock")
        studio.get_by_label("Base URL").fill(server.url)
        studio.get_by_role("button", name="Save and run again").click()
        expect(studio.get_by_role("status")).to_contain_text("the model answered A")
    assert "Draw segment AM." in json.dumps(server.bodies[-1])
    workspace.refresh()
    (mended,) = mended_sketches(workspace).values()
    assert mended.graph["points"]["A"]["source"] == "edited"

    studio.locator("input[type=file]").set_input_files(dataset.with_name("geo-01.png"))
    expect(studio.get_by_placeholder("Question")).to_be_visible()
    expect(studio.locator("[data-point]")).to_have_count(3)
    expect(studio.get_by_role("button", name="✓ a1")).to_be_visible()
