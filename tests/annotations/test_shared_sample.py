import random
import shutil
from itertools import islice
from pathlib import Path

import pytest

from annotations.queue.queue import Queue, set_overlap
from annotations.scores.compare import compare
from annotations.scores.metrics import progress, run_metrics
from annotations.store.workspace import Workspace
from annotations.study.gathering import gather, resample
from annotations.study.labels import new_label
from tests.conftest import HandyStudy

FORMAT_1 = Path(__file__).parents[1] / "workspaces" / "format-1.zip"


def add_models(study, names, questions=300):
    """Every tenth question is faulty: most runs answer it B."""
    for name in names:
        chance = random.Random(name)
        fails = (chance.random() < (0.15 if n % 10 else 0.8) for n in range(questions))
        study.add_run(name, **{f"q{n}": "AB"[failed] for n, failed in enumerate(fails)})


def label_all(study, tickets, cause=None, reviewer="ana"):
    def label(ticket):
        faulty = ticket.board.id[ticket.row].endswith("0")
        given = cause or ("question_defect" if faulty else "no_fault")
        place = {"attempt": ticket.subject, "run": ticket.board.run.name}
        return new_label(study, ticket.item, reviewer, given, **place)

    study.add_labels(list(map(label, tickets)))


def upcoming(study, name, count, order="sample", reviewer=""):
    boards = study.boards(name) if isinstance(name, str) else list(map(study.board, name))
    return list(islice(getattr(Queue(study, boards, reviewer), order)(), count))


def test_one_review_of_the_questions_serves_every_run_and_those_added_later(study):
    add_models(study, ["e/a", "e/b", "e/c"])
    listed = [ticket.subject for ticket in upcoming(study, "e", 2000)]
    assert len(listed) == len(set(listed)) == 900
    assert len({ticket.item for ticket in upcoming(study, "e", 300)}) == 300

    label_all(study, upcoming(study, "e", 80))
    before = run_metrics(study, "e/a").projected
    add_models(study, ["e/d", "late"])

    assert (before.sample, before.basis, before.covers) == (80, "questions", ("question_defect",))
    assert run_metrics(study, "e/a").projected == before
    assert run_metrics(study, "late").projected.sample == 80
    assert [ticket.subject for ticket in upcoming(study, "e", 20)] == listed[80:100]
    assert run_metrics(study, "e/a").cause_shares["question_defect"].share > 0

    label_all(study, upcoming(study, "e", 220))
    for run in ("e/a", "late"):
        found = run_metrics(study, run)
        ends = (found.projected.low, found.projected.high)
        assert ends == pytest.approx((found.corrected.accuracy,) * 2)
        assert found.corrected.total == 270
    assert before.low < run_metrics(study, "e/a").corrected.accuracy < before.high


def test_a_single_runs_review_projects_the_next_run_even_with_more_questions(study):
    add_models(study, ["first"])
    label_all(study, upcoming(study, "first", 60))
    add_models(study, ["second"], questions=305)

    assert gather(study, ["second"]) == {"second": "first-questions"}
    assert run_metrics(study, "first").projected.basis == "answers"
    assert run_metrics(study, "second").projected.sample == 60


def test_the_pairs_queue_settles_their_gap_with_fewer_labels(study):
    add_models(study, ["e/a", "e/b", "e/c"])
    differing = int((study.board("e/a").raw != study.board("e/b").raw).sum())

    label_all(study, upcoming(study, ("e/a", "e/b"), differing + 15, "pair"))

    [found] = compare(study, "e/a", ["e/b"])
    label_all(study, upcoming(study, "e", 300))
    truth = compare(study, "e/a", ["e/b"])[0].corrected.accuracy.gain
    assert found.projected.low <= truth <= found.projected.high < found.projected.low + 0.03


def test_scoring_errors_met_in_the_shared_sample_are_projected_for_their_own_run(study):
    add_models(study, ["e/a", "e/b"])
    tickets = upcoming(study, "e", 120)
    misread = [t for t in tickets if t.board.run.name == "e/a" and t.board.raw[t.row]]
    label_all(study, [ticket for ticket in tickets if ticket not in misread], "no_fault")
    study.add_labels(
        [
            new_label(study, t.item, "ana", "scoring_error", attempt=t.subject, answer="A")
            for t in misread
        ]
    )

    first, second = (run_metrics(study, run) for run in ("e/a", "e/b"))
    assert first.corrected.accuracy < 0.95
    assert first.projected.accuracy == pytest.approx(1)
    assert "scoring_error" in first.projected.covers
    assert second.projected.accuracy == pytest.approx(second.raw.accuracy)
    assert "scoring_error" not in second.projected.covers


def test_the_rule_stops_after_about_the_labels_that_it_asked_for(study):
    add_models(study, ["e/a", "e/b"], questions=1000)

    def projected():
        return progress([study.board("e/a")], 0.025).projected

    label_all(study, upcoming(study, "e", 100))
    early = projected()
    label_all(study, upcoming(study, "e", early.stop.needed))

    assert early.anytime.low < early.low < early.high < early.anytime.high
    assert early.stop.needed > 30
    assert projected().anytime.high - projected().anytime.low == pytest.approx(0.05, abs=0.01)


def test_disagreement_widens_the_interval_and_agreement_does_not(study):
    add_models(study, ["e/a", "e/b"])
    set_overlap(study.workspace, 0.5)
    label_all(study, upcoming(study, "e", 80))
    assert run_metrics(study, "e/a").projected.reviewers is None
    again = upcoming(study, "e", 30, reviewer="ben")
    assert all(ticket.board.reviewed[ticket.row] for ticket in again)

    label_all(study, again, reviewer="ben")
    agreed = run_metrics(study, "e/a").projected
    label_all(study, again, "no_fault", reviewer="ben")
    split = run_metrics(study, "e/a").projected

    assert (agreed.reviewers.twice, agreed.reviewers.differing) == (30, 0)
    assert (agreed.reviewers.low, agreed.reviewers.high) == (agreed.low, agreed.high)
    assert split.reviewers.differing == sum(t.board.id[t.row].endswith("0") for t in again)
    assert split.reviewers.low < split.low < split.high + 0.01 < split.reviewers.high


def test_a_review_from_before_shared_samples_goes_on_run_by_run_until_resampled(tmp_path):
    shutil.unpack_archive(FORMAT_1, tmp_path)
    with Workspace(tmp_path) as workspace:
        study = HandyStudy(workspace)
        waiting = upcoming(study, "trial", 20)
        assert waiting == upcoming(study, "trial", 20, "answers")

        label_all(study, waiting[:1], "no_fault")
        assert not Queue(study, study.boards("trial")).shared

        resample(study, "trial")
        assert Queue(study, study.boards("trial")).shared
