import csv

import pytest
from playwright.sync_api import expect

from tests.core.readers.files import csv_text, png, write

pytestmark = pytest.mark.browser

TRICKY = "<b>Which</b> is ${7*7}?"


def test_a_dropped_file_is_mapped_imported_labelled_and_exported(serve, page, tmp_path):
    rows = [["id", "Frage", "A", "B", "answer", "response", "image"]]
    rows += [
        ["q1", TRICKY, "x", "y", "A", "B", "images/1.png"],
        ["q2", "Why?", "x", "y", "A", "A", ""],
    ]
    files = [write(tmp_path / "mine.csv", csv_text(rows)), write(tmp_path / "1.png", png())]
    page.goto(serve().url)
    page.get_by_role("tab", name="Import").click()
    page.set_input_files("#rg-drop input[type=file]", files)
    refusal = page.locator(".rg-import [role=alert] p")
    expect(refusal).to_contain_text("no column holds the question")
    assert refusal.inner_text().startswith("mine.csv:")

    page.click("#rg-map-question input")
    page.get_by_role("option", name="Frage").click()
    expect(page.locator(".rg-import-cases")).to_contain_text(TRICKY)
    expect(page.locator(".rg-import-cases img")).to_have_count(1)
    expect(page.locator(".rg-import .rg-stats")).to_contain_text("50.0%")
    assert not list(tmp_path.glob("workspace/journal/*"))

    page.click("#rg-import")
    page.get_by_role("link", name="Start reviewing").click()
    expect(page.locator("[data-case-id=q1]")).to_be_visible()
    page.keyboard.press("1")
    expect(page.get_by_text("1 dropped")).to_be_visible()

    page.get_by_role("tab", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download errata").click()
    with download.value.path().open(newline="") as file:
        assert [(row["id"], row["action"]) for row in csv.DictReader(file)] == [("q1", "drop")]


def test_results_that_hold_only_ids_are_joined_to_a_dropped_dataset(serve, page, tmp_path):
    results = write(tmp_path / "mine.csv", csv_text([["id", "response"], ["q1", "B"]]))
    rows = [["id", "question", "A", "B", "answer"], ["q1", "Which side?", "x", "y", "B"]]
    page.goto(serve().url)
    page.get_by_role("tab", name="Import").click()
    page.set_input_files("#rg-drop input[type=file]", results)
    expect(page.locator(".rg-import [role=alert] p")).to_contain_text("--questions")
    expect(page.locator("#rg-drop-questions")).to_be_visible()

    dataset = write(tmp_path / "set.csv", csv_text(rows))
    page.set_input_files("#rg-drop-questions input[type=file]", dataset)
    expect(page.locator(".rg-import-cases")).to_contain_text("Which side?")
    page.click("#rg-import")

    expect(page.get_by_role("link", name="Start reviewing")).to_be_visible()
    expect(page.locator(".rg-import .rg-stats")).to_contain_text("100.0%")
