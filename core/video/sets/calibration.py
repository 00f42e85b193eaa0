"""Generated questions against a benchmark's, type by type, and what else could explain a gap."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel

from core.records import Run
from core.stats import binomial_test, fisher_test, holm, wilson

ALPHA = 0.05
FEW = 30
"""Below this many questions an accuracy's 95% interval is wider than about ±17 points."""
UNGROUPED = "ungrouped"


class Answered(NamedTuple):
    """One attempt, as calibration sees it."""

    item: str
    group: str
    video: str | None
    key: str | None
    """The key's letter, for a choice with one key."""
    options: int
    correct: bool
    empty: bool
    """No answer came back, or none could be read."""


@dataclass(frozen=True)
class Side:
    run: Run
    answers: Sequence[Answered]


class GroupGap(BaseModel, frozen=True, extra="forbid"):
    """One type. An accuracy is None where that side has no such question, as are the p-values."""

    group: str
    generated: float | None
    benchmark: float | None
    p_binomial: float | None = None
    """Takes the benchmark's accuracy as exact, so it overstates a gap from a small benchmark."""
    p_fisher: float | None = None
    p_holm: float | None = None
    """Fisher's, adjusted for testing every group."""
    generated_correct: int
    generated_total: int
    benchmark_correct: int
    benchmark_total: int
    verdict: Literal["easier", "harder", "no clear gap", "one side only"]
    warning: str | None = None


class Confounder(BaseModel, frozen=True, extra="forbid"):
    name: str
    status: Literal["clear", "suspect", "unknown"]
    message: str


def _score(answers: Iterable[Answered]) -> tuple[int, int]:
    results = [answer.correct for answer in answers]
    return sum(results), len(results)


def _share(score: tuple[int, int]) -> str:
    return f"{score[0]}/{score[1]} ({score[0] / score[1]:.1%})"


def group_gaps(generated: Side, benchmark: Side) -> list[GroupGap]:
    sides = [_by(side.answers, lambda answer: answer.group) for side in (generated, benchmark)]
    groups = sorted(sides[0].keys() | sides[1].keys())
    gaps = [_gap(group, sides[0].get(group, []), sides[1].get(group, [])) for group in groups]
    adjusted = iter(holm([gap.p_fisher for gap in gaps if gap.p_fisher is not None]))
    return [
        gap if gap.p_fisher is None else gap.model_copy(update={"p_holm": next(adjusted)})
        for gap in gaps
    ]


def _by(answers: Iterable[Answered], name: Callable[[Answered], str]) -> dict[str, list[Answered]]:
    groups: dict[str, list[Answered]] = {}
    for answer in answers:
        groups.setdefault(name(answer), []).append(answer)
    return groups


def _gap(group: str, generated: list[Answered], benchmark: list[Answered]) -> GroupGap:
    (right, total), (other_right, other_total) = _score(generated), _score(benchmark)
    gap = GroupGap(
        group=group,
        generated=right / total if total else None,
        benchmark=other_right / other_total if other_total else None,
        generated_correct=right,
        generated_total=total,
        benchmark_correct=other_right,
        benchmark_total=other_total,
        verdict="one side only",
    )
    if gap.generated is None or gap.benchmark is None:
        return gap
    p_fisher = fisher_test(right, total, other_right, other_total)
    direction = "easier" if gap.generated > gap.benchmark else "harder"
    warnings = []
    for name, answers in (("generated", generated), ("benchmark", benchmark)):
        if len(answers) < FEW:
            low, high = wilson(*_score(answers))
            warnings.append(
                f"Too few {name} questions (n = {len(answers)}): "
                f"their accuracy could be anywhere from {low:.0%} to {high:.0%}."
            )
        if len({answer.item for answer in answers}) < len(answers):
            warnings.append(
                f"The {name} run repeats questions, which makes the p-values too small."
            )
    if gap.benchmark in (0, 1):
        warnings.append(
            "The benchmark is all right or all wrong: read Fisher's p, not the binomial."
        )
    return gap.model_copy(
        update={
            "p_binomial": binomial_test(right, total, gap.benchmark),
            "p_fisher": p_fisher,
            "verdict": direction if p_fisher < ALPHA else "no clear gap",
            "warning": " ".join(warnings) or None,
        }
    )


def confounders(generated: Side, benchmark: Side) -> list[Confounder]:
    checks = (_video_subset, _position_bias, _empty_predictions, _versions)
    return [check(generated, benchmark) for check in checks]


def _verdict(name: str, suspect: bool, message: str) -> Confounder:
    return Confounder(name=name, status="suspect" if suspect else "clear", message=message)


def _video_subset(generated: Side, benchmark: Side) -> Confounder:
    """Are the generated questions' videos easier or harder than the benchmark's others?"""
    name = "video subset"
    videos = {answer.video for answer in generated.answers} - {None}
    known = [answer for answer in benchmark.answers if answer.video]
    if not videos or not known:
        return Confounder(name=name, status="unknown", message="A run does not name its videos.")
    shared = _score(answer for answer in known if answer.video in videos)
    rest = _score(answer for answer in known if answer.video not in videos)
    if not shared[1]:
        return _verdict(name, True, "The runs share no video, so a gap may come from the videos.")
    if extra := videos - {answer.video for answer in known}:
        message = (
            f"{len(extra)} of the generated run's {len(videos)} videos are not in the benchmark."
        )
        return _verdict(name, True, message)
    if not rest[1]:
        return _verdict(name, False, f"Both runs use the same {len(videos)} videos.")
    p = fisher_test(*shared, *rest)
    message = f"The benchmark scores {_share(shared)} on the shared videos and {_share(rest)}"
    return _verdict(name, p < ALPHA, f"{message} on its others (p = {p:.3f}).")


def _position_bias(generated: Side, benchmark: Side) -> Confounder:
    """Keys that crowd on one letter matter only if the solver does better or worse there."""
    name = "position bias"
    keyed = [answer for answer in generated.answers if answer.key and answer.options]
    if not keyed:
        return Confounder(name=name, status="unknown", message="No question has a lettered key.")
    letter, count = max(sorted(Counter(str(a.key) for a in keyed).items()), key=lambda row: row[1])
    chance = sum(1 / answer.options for answer in keyed) / len(keyed)
    crowded = (
        count / len(keyed) > chance and binomial_test(count, len(keyed), chance) < ALPHA * chance
    )
    message = f"The commonest generated key is {letter}: {_share((count, len(keyed)))}."
    there = _score(answer for answer in benchmark.answers if answer.key == letter)
    elsewhere = _score(answer for answer in benchmark.answers if answer.key not in (letter, None))
    if not there[1] or not elsewhere[1]:
        status: Literal["unknown", "clear"] = "unknown" if crowded else "clear"
        return Confounder(name=name, status=status, message=message)
    p = fisher_test(*there, *elsewhere)
    message += (
        f" On the benchmark the solver scores {_share(there)} when the key is {letter}"
        f" and {_share(elsewhere)} otherwise (p = {p:.3f})."
    )
    return _verdict(name, crowded and p < ALPHA, message)


def _empty_predictions(generated: Side, benchmark: Side) -> Confounder:
    ours, theirs = (
        (sum(answer.empty for answer in side.answers), len(side.answers))
        for side in (generated, benchmark)
    )
    message = (
        f"No answer was read in {_share(ours)} of the generated run and {_share(theirs)} of the "
        "benchmark run; these count as wrong."
    )
    return _verdict(
        "empty predictions", abs(ours[0] / ours[1] - theirs[0] / theirs[1]) > 0.02, message
    )


def _versions(generated: Side, benchmark: Side) -> Confounder:
    name = "code versions"
    fields = {"code_version": "code version", "model": "model", "workflow_hash": "workflow hash"}
    differences = [
        f"{label} {ours} against {theirs}"
        for field, label in fields.items()
        if (ours := getattr(generated.run, field))
        and (theirs := getattr(benchmark.run, field))
        and ours != theirs
    ]
    if differences:
        return _verdict(name, True, f"The runs differ: {'; '.join(differences)}.")
    if not (generated.run.code_version and benchmark.run.code_version):
        return Confounder(name=name, status="unknown", message="A run records no code version.")
    return _verdict(name, False, f"Both runs used version {generated.run.code_version}.")
