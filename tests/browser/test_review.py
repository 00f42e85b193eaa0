import json
import re

import pytest
from playwright.sync_api import expect

from core.records import Attempt, Evidence, Finding, Run
from tests.browser.conftest import Server
from tests.conftest import HandyStudy, Workspace, make_item

pytestmark = pytest.mark.browser

CAUSES = {"2": "retrieval_miss", "3": "construction_error", "4": "model_error", "0": "no_fault"}
AWKWARD = "<think>x</think><script>window.hit=1</script><img src=x onerror='window.hit=1'> "
AWKWARD += "${7*7} {{7}} 2*3*4 `a`  😀\n  Answer: B"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """One app for the module; each test reviews a run of its own, with items of its own."""
    with Workspace(tmp_path_factory.mktemp("review") / "workspace") as workspace:
        server = Server(workspace.folder)
        server.study = HandyStudy(workspace)
        yield server
        server.kill()


def start(app, page, run, count=3, outcome="wrong", query=""):
    if count:
        app.study.add_run(run, **{f"{run}-{n}": outcome for n in range(count)})
    page.goto(f"{app.url}/?run={run}&reviewer=ana{query}")
    return on_screen(page)


def on_screen(page):
    return page.locator("[data-case-id]").get_attribute("data-case-id")


def stored(app, page, run, columns="id, cause"):
    expect(page.locator("[data-save-state]")).to_have_attribute("data-save-state", "saved")
    app.study.refresh()
    return app.study.workspace.query(
        f"SELECT {columns} FROM labels WHERE run = ? ORDER BY time", run
    )


def press_fast(page, count):
    """Press keys 50 ms apart, noting the case that was on screen as each went down."""
    page.evaluate(
        """() => { window.seen = []; window.addEventListener("keydown", (event) => window.seen.push(
            [document.querySelector("[data-case-id]")?.dataset.caseId, event.key]), true); }"""
    )
    for key in ("2340" * count)[:count]:
        page.keyboard.press(key)
        page.wait_for_timeout(50)
    return [(id, CAUSES[key]) for id, key in page.evaluate("window.seen")]


def test_thirty_fast_keys_label_the_thirty_cases_that_were_on_screen(app, page):
    start(app, page, "fast", 70)

    pressed = press_fast(page, 30)

    assert len(dict(pressed)) == 30
    assert stored(app, page, "fast") == pressed


def test_labels_given_while_the_server_is_away_are_saved_when_it_is_back(app, page):
    start(app, page, "away", 70)
    app.kill()

    pressed = press_fast(page, 30)
    expect(page.locator("[data-save-state]")).to_contain_text("30 labels not saved yet")
    app.start()

    assert len(dict(pressed)) == 30
    assert stored(app, page, "away") == pressed


def test_unsaved_labels_outlive_a_reload(app, page):
    first = start(app, page, "reload")
    page.route("**/api/poll", lambda route: route.abort())
    page.keyboard.press("4")
    expect(page.locator(".rg-last")).to_contain_text("not saved yet")
    page.goto("about:blank")
    page.unroute("**/api/poll")

    assert start(app, page, "reload", 0) != first
    assert stored(app, page, "reload") == [(first, "model_error")]


def test_a_changed_label_is_shown_and_stored_after_a_reload(app, page):
    first = start(app, page, "change")
    for key in ("4", "ArrowLeft", "1"):
        page.keyboard.press(key)
    assert stored(app, page, "change") == [(first, "question_defect")]

    page.reload()
    on_screen(page)
    page.keyboard.press("ArrowLeft")

    assert on_screen(page) == first
    expect(page.locator(".rg-cause[aria-pressed=true]")).to_contain_text("Question defect")


def test_undo_withdraws_the_label_and_brings_its_case_back(app, page):
    first = start(app, page, "undo")
    page.keyboard.press("1")
    second = on_screen(page)
    expect(page.locator("[data-score=corrected]")).to_contain_text("0/2")

    page.keyboard.press("z")

    assert on_screen(page) == first
    expect(page.locator("[data-score=corrected]")).to_contain_text("0/3")
    assert stored(app, page, "undo") == []
    page.keyboard.press("4")
    assert on_screen(page) == second


def test_digits_typed_in_a_box_or_on_another_tab_label_nothing(app, page):
    first = start(app, page, "typing")
    page.keyboard.press("n")
    page.keyboard.type("seen at 12:40")
    page.keyboard.press("Enter")
    page.click("#tab-metrics-button")
    expect(page.locator(".rg-metrics")).to_be_visible()
    page.keyboard.press("4")
    page.click("#tab-review-button")
    assert on_screen(page) == first
    expect(page.locator("[data-case-id]")).to_be_visible()

    page.keyboard.press("3")

    assert stored(app, page, "typing", "cause, note") == [("construction_error", "seen at 12:40")]


def test_a_key_a_tag_and_a_note_can_be_given_by_mouse_before_or_after(app, page):
    start(app, page, "mouse")
    page.click(".rg-option[data-value=B]")
    page.get_by_label("Note", exact=True).fill("two, plainly")
    page.click("[data-cause=question_defect]")
    page.locator(".rg-last").get_by_text("wrong key").click()

    assert stored(app, page, "mouse", "keys, tags, note") == [
        (["B"], ["wrong key"], "two, plainly")
    ]
    expect(page.locator("[data-score=corrected]")).to_contain_text("1/3")


def test_a_key_that_is_no_answer_is_refused_with_its_reason(app, page):
    start(app, page, "refused")
    page.get_by_label("Corrected key").fill("violin")
    page.keyboard.press("Enter")
    page.keyboard.press("1")

    expect(page.get_by_role("alert")).to_contain_text("'violin' is no answer")
    assert stored(app, page, "refused") == []


def test_a_skipped_case_comes_back_last(app, page):
    first = start(app, page, "skip")
    for key in ("ArrowRight", "4", "4"):
        page.keyboard.press(key)

    assert on_screen(page) == first
    page.keyboard.press("4")
    expect(page.locator(".rg-stage")).to_contain_text("This queue is done")


def add_case(app, run, item, **fields):
    attempt = Attempt(run=run, item=item.uid, outcome="wrong", answer="B", keys=("A",), **fields)
    app.study.workspace.write([Run(name=run), item, attempt])


def test_text_is_shown_letter_for_letter_on_one_screen(app, page):
    item = make_item("<b>id</b>", question=AWKWARD * 30, options=(AWKWARD, "two"))
    add_case(app, "text", item, response=AWKWARD, span=(len(AWKWARD) - 1, len(AWKWARD)))

    assert start(app, page, "text", 0) == "<b>id</b>"

    assert page.locator(".rg-evidence-view .rg-text").text_content() == AWKWARD
    assert page.locator("mark").text_content() == "B"
    assert page.evaluate("document.documentElement.scrollHeight") <= 768
    page.click("#tab-cases-button")
    page.get_by_placeholder("Id, question").fill("${7*7}")
    expect(page.locator(".rg-cases tbody tr")).to_have_count(1)
    assert AWKWARD in page.locator(".rg-cases tbody").text_content()
    assert page.evaluate("window.hit") is None


def test_enter_accepts_a_suggestion_unless_suggestions_are_hidden(app, page):
    finding = Finding(check="key", status="failed", cause="question_defect", keys=("B",))
    add_case(app, "hint", make_item("hint", findings=(finding,)))
    start(app, page, "hint", 0)

    for key in ("s", "Enter"):
        page.keyboard.press(key)
    assert stored(app, page, "hint") == []
    for key in ("s", "Enter"):
        page.keyboard.press(key)

    assert stored(app, page, "hint", "keys, suggested") == [(["B"], "question_defect")]


def test_an_experiments_queue_hides_the_arm_and_carries_a_corrected_key_across(app, page):
    telling = Evidence(kind="json", title="Telltale", reveals_arm=True)
    for arm in ("trial/control", "trial/treated"):
        add_case(app, arm, make_item("shared"), evidence=(telling,))
    with page.expect_response("**/api/poll") as poll:
        start(app, page, "trial", 0)
    assert not re.search("trial/|Telltale", json.dumps(poll.value.json()["cases"]))

    for key in "b10":
        page.keyboard.press(key)

    expect(page.locator("[data-score=corrected]")).to_contain_text("2/2")
    expect(page.locator("[data-score=progress]")).to_contain_text("2 of 2")


def test_a_filter_on_the_cases_tab_becomes_a_queue(app, page):
    app.study.add_run("sieve", kept="invalid", passed="wrong")
    start(app, page, "before-sieve")
    page.click("#tab-cases-button")
    page.select_option("#cases-run", "sieve")
    expect(page.locator(".rg-cases tbody tr")).to_have_count(2)
    page.select_option("#cases-outcome", "invalid")
    expect(page.locator(".rg-cases tbody tr")).to_have_count(1)

    page.get_by_role("button", name="Review these").click()

    expect(page.locator("[data-case-id]")).to_have_attribute("data-case-id", "kept")
    page.keyboard.press("4")
    expect(page.locator(".rg-stage")).to_contain_text("This queue is done")


def test_a_row_of_the_cases_table_opens_its_case(app, page):
    app.study.add_run("table", needle="correct", hay="wrong")
    start(app, page, "elsewhere")
    page.click("#tab-cases-button")
    page.get_by_placeholder("Id, question").press_sequentially("NEEDLE", delay=150)
    expect(page.locator(".rg-cases tbody tr")).to_have_count(1)

    page.click(".rg-cases tbody tr")

    expect(page.locator("[data-case-id]")).to_have_attribute("data-case-id", "needle")
    page.keyboard.press("?")
    expect(page.locator("dialog.rg-dialog")).to_contain_text("Accept the suggestion")
    page.keyboard.press("Escape")
    page.keyboard.press("0")
    assert stored(app, page, "table") == [("needle", "no_fault")]
