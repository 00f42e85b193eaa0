import base64

import pytest

from core.errors import RegradeError
from review.access.site import Visit
from scripts.demo.geometry import write_dataset
from tracks.geometry import sketching

JOIN = [{"id": "a1", "type": "midpoint", "segment": ["B", "C"], "name": "M"}]


@pytest.fixture
def guest(study):
    return Visit(study, study.workspace, "guest")


@pytest.fixture
def work(guest, tmp_path):
    data = write_dataset(tmp_path, count=1).with_name("geo-01.png").read_bytes()
    sent = sketching.upload(guest, {"name": "mine.png", "data": base64.b64encode(data).decode()})
    return {"digest": sent["digest"], "name": sent["name"], "actions": JOIN}


def test_an_upload_is_perceived_saved_and_listed(guest, work):
    question = {"question": "Find BM.", "options": ["3", "4"], "key": "A"}

    uid = sketching.save(guest, work | question)["uid"]

    (listed,) = sketching.problems(guest, {})["problems"]
    opened = sketching.open_problem(guest, {"uid": uid})
    assert (listed["id"], listed["saved"]) == ("mine", True)
    assert (opened["actions"], opened["key"], set(opened["graph"]["points"])) == (
        JOIN,
        "A",
        {*"ABC"},
    )


def test_a_guest_cannot_run_a_model(guest, work):
    with pytest.raises(RegradeError, match="Only the owner"):
        sketching.save(guest, work | {"model": "hf:some/model"})

    assert sketching.problems(guest, {})["problems"] == []


def test_a_refused_program_is_neither_run_nor_exported(study, work):
    owner = Visit(study, study.workspace, "ana", trusted=True)
    refused = work | {"actions": [JOIN[0] | {"name": "A"}], "model": "hf:some/model"}

    with pytest.raises(RegradeError, match="Only a verified sketch"):
        sketching.save(owner, refused)
    with pytest.raises(RegradeError, match="no picture"):
        sketching.export(owner, refused)


def test_a_file_that_is_no_picture_is_refused_by_name(guest):
    with pytest.raises(RegradeError, match=r"notes\.png: not a readable picture"):
        sketching.upload(guest, {"name": "notes.png", "data": "aGVsbG8="})
