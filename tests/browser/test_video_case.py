import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from annotations.experiments.running import run_workflow
from core.video.trees.clip import store_clip
from core.video.trees.tree import tree_note
from tests.core.video.clips import KITCHEN, frame_id, make_tree, write_clip
from tests.scripted import ScriptedModel

MARKUP = "The cook pours milk into a <img src=x onerror=boom()> jug."


@pytest.mark.browser
def test_a_missed_case_plays_at_its_anchor_and_shows_what_the_agent_saw(
    workspace, tmp_path, serve, page
):
    clip = write_clip(tmp_path / "v.webm", [("red", 30, 1), ("blue", 30, 1)], codec="libvpx")
    cards = [*KITCHEN[:3], MARKUP, *KITCHEN[4:]]
    workspace.write([tree_note(make_tree(cards, clip=store_clip(clip, workspace.media)))])
    question = {
        "id": "q1",
        "question": "What does the waiter's colleague add?",
        "options": ["two plates", "milk"],
        "answer": "B",
        "source_nodes": [frame_id(3)],
    }
    dataset = tmp_path / "questions.jsonl"
    dataset.write_text(json.dumps(question))
    settings = {"embedder": "none", "hits": 1}
    model = ScriptedModel("A")
    options = {"dataset": dataset, "model": model, "name": "r", "settings": settings}
    with ThreadPoolExecutor() as pool:  # Playwright already has this thread's event loop.
        pool.submit(run_workflow, workspace, "video-read", **options).result()

    page.goto(f"{serve().url}/?run=r&reviewer=ana")

    video = page.locator(".rg-video video")
    expect(video).to_have_js_property("currentTime", 30)
    expect(page.locator("[data-node][data-source]")).to_have_attribute(
        "title", f"Frame 00:30–00:40\n{MARKUP}"
    )
    expect(page.locator("[data-node][data-seen]")).to_have_attribute("data-node", frame_id(4)[2:])
    expect(page.locator('[data-option="B"]')).to_contain_text(MARKUP)
    expect(page.get_by_text("The agent never saw").first).to_be_visible()

    page.locator('[data-option="A"]').click()
    expect(video).to_have_js_property("currentTime", 40)
    expect(page.locator(".rg-video-card mark")).to_have_text(KITCHEN[4])

    page.keyboard.press("x")
    page.wait_for_function(
        "t => t.currentTime > 30.1 && t.currentTime < 40", arg=video.element_handle()
    )
