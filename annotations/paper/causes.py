"""Why a run fails, as exhibits: by cause, by tag, and by cause within slices."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from annotations.paper.exhibit import Chart, Exhibit, Point, in_percent
from annotations.scores import shares
from annotations.scores.projection import Estimate
from annotations.slices.slicing import CROSS, shown, slice_alike
from annotations.study.board import Board
from annotations.study.snapshot import Snapshot
from core.causes import faults

MOSTLY_SAMPLED = 0.8
"""With less of the labelled failures in the random sample, a projection would waste the rest."""
_UNSETTLED = "Unsure, disputed or no fault"

Members = Mapping[str, NDArray[np.bool_]]


def causes(study: Snapshot, boards: Sequence[Board], by: Sequence[str]) -> Exhibit | None:
    def projected(board: Board) -> dict[str, Estimate]:
        found = shares.cause_shares(board, faults(study.causes))
        return {_title(study, name): estimate for name, estimate in found.items()}

    return _shares("cause", boards, [_by_cause(study, board) for board in boards], projected)


def tags(study: Snapshot, boards: Sequence[Board], by: Sequence[str]) -> Exhibit | None:
    tagged = [shares.tagged_failures(study, board) for board in boards]
    return _shares("tag", boards, tagged, lambda board: shares.tag_shares(study, board))


def causes_by_slice(study: Snapshot, boards: Sequence[Board], by: Sequence[str]) -> Exhibit | None:
    slicings, several = slice_alike(study, boards, by), len(boards) > 1
    members = [_by_cause(study, board) for board in boards]
    titles, records, rows, labels = _commonest(members), [], [], []
    for board, slicing, own in zip(boards, slicings, members, strict=True):
        counts = {title: slicing.count(chosen) for title, chosen in own.items()}
        failed, labelled = slicing.count(shares.failures(board)), slicing.count(_labelled(board))
        for code in np.flatnonzero(labelled).tolist():
            numbers = {"failures": int(failed[code]), "labelled": int(labelled[code])}
            numbers |= {title: int(counts[title][code]) if title in own else 0 for title in titles}
            names = (*[board.run.name] * several, *shown(slicing.values[code]))
            records.append({"run": board.run.name} | slicing.fields(code) | numbers)
            rows.append((*names, *(f"{number:,}" for number in numbers.values())))
            labels.append((CROSS.join(names), numbers))
    if not rows:
        return None
    series: dict[str, list[Point | None]] = {
        title: [Point(numbers[title] / numbers["labelled"]) for _, numbers in labels]
        for title in titles
    }
    notes = [[f"n = {numbers['labelled']:,}"] for _, numbers in labels]
    headings, axis = (*["Run"] * several, *slicings[0].headings), "Share of labelled failures (%)"
    chart = Chart("stack", axis, [name for name, _ in labels], series, notes, CROSS.join(headings))
    whose = "" if several else f" of {boards[0].run.name}"
    caption = f"The labelled failures{whose}, by cause and by {slicings[0].subject}."
    header = (*headings, "Failures", "Labelled", *titles)
    return Exhibit("causes-by-slice", caption, header, rows, records, chart, len(headings))


def is_sampled(board: Board) -> bool:
    """Whether the labelled failures are, on the whole, the random sample."""
    enough = shares.sampled_failures(board).sum() >= MOSTLY_SAMPLED * _labelled(board).sum()
    return bool(enough and shares.cause_shares(board, ["any"]))


def _shares(
    kind: str,
    boards: Sequence[Board],
    members: Sequence[Members],
    project: Callable[[Board], Mapping[str, Estimate]],
) -> Exhibit | None:
    runs = [
        (board, own) for board, own in zip(boards, members, strict=True) if _labelled(board).any()
    ]
    if not (names := _commonest(members)):
        return None
    whole = all(board.reviewed[shares.failures(board)].all() for board, _ in runs)
    sampled = not whole and all(is_sampled(board) for board, _ in runs)
    series: dict[str, list[Point | None]] = {}
    header, columns, records = [kind.capitalize()], [], []
    for board, own in runs:
        counts = [int(own[name].sum()) if name in own else 0 for name in names]
        if sampled:
            found = project(board)
            points = [Point(e.value, e.low, e.high) if (e := found.get(n)) else None for n in names]
        else:
            points = [Point(count / _labelled(board).sum()) for count in counts]
        series[run := board.run.name] = points
        header += [run] if runs[1:] else ["Labelled", "Share (%)"]
        columns += [] if runs[1:] else [[f"{count:,}" for count in counts]]
        columns.append(list(map(in_percent, points)))
        records += [
            {"run": run, kind: name, "labelled": count}
            | dict(zip(("share", "low", "high"), point or (None, None, None), strict=True))
            for name, count, point in zip(names, counts, points, strict=True)
        ]
    caption, axis = _basis(kind, [board for board, _ in runs], sampled)
    drawn = [n for n in range(len(names)) if any(points[n] for points in series.values())]
    bars = {run: [points[n] for n in drawn] for run, points in series.items()}
    chart = Chart("bars", axis, [names[n] for n in drawn], bars)
    rows = list(zip(names, *columns, strict=True))
    return Exhibit(f"{kind}s", caption, header, rows, records, chart) if drawn else None


def _basis(kind: str, boards: Sequence[Board], sampled: bool) -> tuple[str, str]:
    """A caption and an axis title that say what the shares are shares of."""
    failed = sum(int(shares.failures(board).sum()) for board in boards)
    labelled = sum(int(_labelled(board).sum()) for board in boards)
    lead = f"Each {kind}'s share (%) of the"
    whose = "" if boards[1:] else f" of {boards[0].run.name}"
    if labelled == failed:
        return f"{lead} {failed:,} failures{whose}, all of them reviewed.", "Share of failures (%)"
    if sampled:
        sample = sum(int(shares.sampled_failures(board).sum()) for board in boards)
        return (
            f"{lead} {failed:,} failures{whose}, projected from a stratified random sample of "
            f"{sample:,}, with 95% intervals.",
            "Share of failures (%), with 95% intervals",
        )
    return (
        f"{lead} {labelled:,} labelled failures{whose}. They were not drawn at random by the "
        f"review's queue, so they may not stand for all {failed:,}.",
        "Share of labelled failures (%)",
    )


def _labelled(board: Board) -> NDArray[np.bool_]:
    return board.reviewed & shares.failures(board)


def _title(study: Snapshot, name: str) -> str:
    return study.causes[name].title if name in faults(study.causes) else _UNSETTLED


def _by_cause(study: Snapshot, board: Board) -> Members:
    """The labelled failures under each cause's title."""
    blamed, labelled = shares.blamed(board), _labelled(board)
    members: dict[str, NDArray[np.bool_]] = {}
    for name in dict.fromkeys(blamed[labelled]):
        title = _title(study, name)
        members[title] = members.get(title, False) | (labelled & (blamed == name))
    return members


def _commonest(members: Sequence[Members]) -> list[str]:
    names = {name for own in members for name in own}
    counts = {name: sum(int(own[name].sum()) for own in members if name in own) for name in names}
    return sorted(names, key=lambda name: (name == _UNSETTLED, -counts[name], name))
