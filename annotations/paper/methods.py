"""A paragraph on how some runs were reviewed, with this study's own figures."""

from collections import Counter
from collections.abc import Sequence

from annotations.paper.causes import is_sampled
from annotations.scores import shares
from annotations.scores.metrics import Projected, progress
from annotations.study.board import Board, attempted
from annotations.study.earlier import labelled_before
from annotations.study.snapshot import Snapshot
from annotations.study.verdicts import sure
from core.about import VERSION
from core.causes import NAMED, decided, faults
from core.stats import krippendorff_alpha


def methods(study: Snapshot, boards: Sequence[Board]) -> str:
    whole = progress(boards)
    items = {item for board in boards for item in board.item[attempted(board.raw)]}
    subjects = [*(uid for board in boards for uid in board.uid[board.reviewed]), *items]
    reviewers = {label.reviewer for item in items for label in study.book.on_item(item)}
    runs = boards[0].run.name if len(boards) == 1 else _count(len(boards), "run")
    scope = f"{_count(whole.raw.total, 'answer')} of {runs} to {_count(len(items), 'question')}"
    if not reviewers:
        return f"The {scope} have not been reviewed yet."
    failed = [shares.failures(board) for board in boards]
    labelled = sum(
        int((board.reviewed & own).sum()) for board, own in zip(boards, failed, strict=True)
    )
    failures = sum(int(own.sum()) for own in failed)
    titles = [_in_a_sentence(study.causes[name].title) for name in faults(study.causes)]
    sentences = [
        f"We audited the {scope} with Regrade {VERSION}.",
        f"The labels of {_count(len(reviewers), 'reviewer')} settled {whole.reviewed:,} of the "
        f"answers, including {labelled:,} of the {_count(failures, 'failure')}.",
        f"The causes on offer were {', '.join(titles[:-1])} and {titles[-1]}.",
        *_late_causes(study, boards),
        _sample(boards, whole.projected, whole.reviewed),
        _agreement(study, subjects),
        _corrections(study, boards, items, whole.disputed),
        _limits(whole.projected),
    ]
    return " ".join(filter(None, sentences))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _in_a_sentence(title: str) -> str:
    return title.lower() if title[1:].islower() else title


def _late_causes(study: Snapshot, boards: Sequence[Board]) -> list[str]:
    counts = {
        study.causes[name].title: sum(int(labelled_before(study, b, name).sum()) for b in boards)
        for name in study.taxonomy.causes
    }
    late = [f"{_in_a_sentence(title)} ({count:,})" for title, count in counts.items() if count]
    if not late:
        return []
    return [
        "Some failures were labelled before a cause was added, and not looked at again, so its "
        f"share may be too low: {', '.join(late)}."
    ]


def _sample(boards: Sequence[Board], projected: Projected | None, reviewed: int) -> str:
    if all(board.reviewed[attempted(board.raw)].all() for board in boards):
        return "Every answer was reviewed, so nothing is extrapolated."
    picked = ""
    if not all(is_sampled(board) for board in boards if board.reviewed.any()):
        picked = " Causes are given as shares of the labelled failures, which are no random sample."
    if projected is None:
        return (
            "The labels do not cover a random sample of both failures and correct answers, so no "
            "score is projected; correcting failures alone favours the model." + picked
        )
    drawn = (
        f"{_count(projected.sample, 'question')}, stratified by the share of runs that fail them"
        if projected.basis == "questions"
        else f"{_count(projected.sample, 'answer')}, stratified by outcome and by automatic checks"
    )
    return (
        f"The projected score is what a full review would give, estimated from a random sample of "
        f"{drawn}, with failures oversampled and each stratum weighted by its size.{picked}"
    )


def _agreement(study: Snapshot, subjects: Sequence[str]) -> str:
    judged = (sure(study.book.independent(subject)) for subject in subjects)
    twice = [Counter(label.cause for label in labels) for labels in judged if labels[1:]]
    if not twice:
        return "No case was labelled twice, so agreement between reviewers was not measured."
    agreed = sum(len(votes) == 1 for votes in twice)
    text = f"Of {_count(len(twice), 'case')} with two or more labels, {agreed:,} had the same cause"
    if alpha := krippendorff_alpha([[votes[c] for c in decided(study.causes)] for votes in twice]):
        figures = (f"{value:.2f}".replace("-", "−") for value in alpha)
        text += " (Krippendorff's α = {}, 95% interval {} to {})".format(*figures)
    return f"{text}; the verdict is an adjudicator's ruling, or else the majority's."


def _corrections(study: Snapshot, boards: Sequence[Board], items: set[str], disputed: int) -> str:
    keys = [keys for item in items if (keys := study.keys_in_force(item)) is not None]
    dropped = keys.count(())
    misread = sum(int(board.has_cause(NAMED["rescore"]).sum()) for board in boards)
    text = (
        f"The review dropped {_count(dropped, 'question')} as defective, corrected "
        f"{_count(len(keys) - dropped, 'key')} and found {_count(misread, 'scoring error')}"
    )
    return text + (
        f"; {_count(disputed, 'disputed answer')} stayed as scored." if disputed else "."
    )


def _limits(projected: Projected | None) -> str:
    text = (
        "Intervals on raw and corrected accuracy are 95% Wilson intervals, which treat answers as "
        "independent and take the labels as given."
    )
    if projected is None or projected.low == projected.high:
        return text
    unseen = "" if len(projected.covers) > 1 else ", scoring errors not yet found,"
    return (
        f"{text} Those on projected figures are about the cases not yet reviewed: they leave out "
        f"reviewer error{unseen} and the choice of questions, and hold for one look."
    )
