import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.tracks.video.test_question_commands import add_calibration_runs
from tests.tracks.video.test_questions import generate_on_yard

pytestmark = pytest.mark.browser

STEM = "At 00:05, what is <img src=x onerror=alert(1)> ${1 + 1}?"


def test_a_person_rejects_edits_exports_and_reads_the_reports(workspace, monkeypatch, serve, page):
    with ThreadPoolExecutor(1) as thread:  # Playwright holds this thread's event loop.
        thread.submit(generate_on_yard, workspace, monkeypatch).result()
    add_calibration_runs(workspace)
    page.goto(serve().url + "/?reviewer=ana")
    page.click("#tab-questions-button")
    tab = page.locator(".rg-questions")

    def press(name):
        tab.get_by_role("button", name=name, exact=True).click()

    expect(tab.locator("[data-question]")).to_have_count(3)
    ids = [row.get_attribute("data-question") for row in tab.locator("[data-question]").all()]
    press("Reject")
    expect(tab.locator("[data-question-id]")).to_have_attribute("data-question-id", ids[1])
    expect(tab.locator('[data-stage="person"]')).to_contain_text("−1")

    press("Edit")
    tab.get_by_label("Question", exact=True).fill("What is in this frame?")
    press("Save and accept")
    expect(tab.get_by_role("alert")).to_contain_text("this frame")
    tab.get_by_label("Question", exact=True).fill(STEM)
    press("Save and accept")
    expect(tab.locator(".rg-q-question h3")).to_have_text(STEM)

    with page.expect_download() as download:
        press("Export 2 admitted")
    rows = map(json.loads, download.value.path().read_text().splitlines())
    exported = {row["id"]: row["question"] for row in rows}
    assert exported.keys() == set(ids[1:])
    assert exported[ids[1]] == STEM

    press("Audit")
    expect(tab.locator("[data-measure]")).to_have_count(7)
    press("Calibration")
    expect(tab.locator('[data-group="spatial"]')).to_contain_text("0.028")
