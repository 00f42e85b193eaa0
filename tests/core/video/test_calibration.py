from core.records import Run
from core.video.sets.calibration import Answered, Side, confounders, group_gaps


def answers(right, total, *, video="v", key=None, empty=0, group="g"):
    return [
        Answered(
            f"{video}{key}{at}",
            group,
            video,
            key or "ABCD"[at % 4],
            4,
            at < right,
            at >= total - empty,
        )
        for at in range(total)
    ]


def side(answered, version="1"):
    return Side(Run(name="run", code_version=version), answered)


def suspects(generated, benchmark):
    return [c.name for c in confounders(generated, benchmark) if c.status == "suspect"]


def test_like_runs_raise_no_suspicion():
    benchmark = side(answers(60, 80) + answers(58, 80, video="other"))
    assert suspects(side(answers(30, 40)), benchmark) == []


def test_each_confounder_is_found_alone():
    plain = side(answers(30, 40))
    easy_videos = side(answers(75, 80) + answers(40, 80, video="other"))
    assert suspects(plain, easy_videos) == ["video subset"]
    assert suspects(plain, side(answers(30, 40, video="other"))) == ["video subset"]
    assert suspects(plain, side(answers(30, 40, empty=8))) == ["empty predictions"]
    assert suspects(plain, side(answers(30, 40), version="2")) == ["code versions"]


def test_crowded_keys_matter_only_if_the_solver_favours_that_letter():
    crowded = side(answers(30, 40, key="A"))
    assert suspects(crowded, side(answers(60, 80))) == []
    biased = side(answers(38, 40, key="A") + answers(20, 40, key="B"))
    assert suspects(crowded, biased) == ["position bias"]


def test_a_group_on_one_side_only_is_listed_without_a_test():
    ours, theirs = group_gaps(side(answers(3, 4, group="a")), side(answers(1, 2, group="b")))
    assert (ours.generated, ours.benchmark, ours.p_fisher) == (0.75, None, None)
    assert theirs.verdict == "one side only"


def test_only_a_small_side_is_warned_of():
    [small] = group_gaps(side(answers(13, 20)), side(answers(24, 48)))
    [large] = group_gaps(side(answers(26, 40)), side(answers(24, 48)))
    assert "generated questions (n = 20)" in small.warning
    assert large.warning is None
