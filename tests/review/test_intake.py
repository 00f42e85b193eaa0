import os
import time
from unittest.mock import Mock

import pytest

from core.errors import RegradeError
from review.access.site import Visit
from review.desk.intake import take_labels


def send(study, uuid, **fields):
    board = study.board("r")
    label = {"uuid": uuid, "subject": board.uid[0], "item": board.item[0], "cause": "model_error"}
    receipt = take_labels(Visit(study, study.workspace, "ana"), [label | fields])
    study.refresh()
    return receipt


def test_a_label_sent_twice_is_stored_once(study):
    study.add_run("r", q1="wrong")

    receipts = [send(study, "first-label") for _ in range(2)]

    assert [receipt.saved for receipt in receipts] == [["first-label"]] * 2
    assert len(study.workspace.labels()) == 1


def test_a_new_label_outranks_one_from_a_clock_that_ran_ahead(study):
    study.add_run("r", q1="wrong")
    old = study.label("r", "q1", "question_defect")
    study.add_labels([old.model_copy(update={"uuid": "ahead", "time": time.time() + 3600})])

    send(study, "later-label")

    assert study.workspace.query("SELECT cause FROM labels") == [("model_error",)]
    assert study.corrected("r").total == 1


def test_a_label_that_the_disk_refuses_stays_with_the_page(study, monkeypatch):
    study.add_run("r", q1="wrong")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(28, "No space left on device")))

    with pytest.raises(RegradeError, match="No space"):
        send(study, "first-label")


def test_nobody_can_undo_anothers_label(study):
    study.add_run("r", q1="wrong")
    theirs = study.label("r", "q1", "question_defect", reviewer="ben")

    assert "your own" in send(study, "undo-label", undoes=theirs.uuid).refused["undo-label"]


def test_a_label_from_another_workspace_is_left_with_the_page(study):
    study.add_run("r", q1="wrong")

    receipt = send(study, "stray-label", item="0" * 32)

    assert (receipt.saved, receipt.foreign) == ([], ["stray-label"])
