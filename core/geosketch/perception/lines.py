"""Finds straight strokes, solid and dashed, by growing them from pieces of the skeleton."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.geosketch.perception.ink import Mask, Spots, sample
from core.geosketch.perception.shapes import Line, Ring, Trace, runs
from core.geosketch.perception.sheet import SIZE, Sheet

_MOST_TRIES = 160
_LEAST_LENGTH = 18
_STEPS = np.arange(-1.5 * SIZE, 1.5 * SIZE)
_MIDDLE = len(_STEPS) // 2


def find_solid_lines(sheet: Sheet, trace: Trace, rings: Sequence[Ring]) -> list[Line]:
    free = trace.straight.copy()
    for ring in rings:
        free &= ring.gaps(trace.spots) > 2.2
    trace = trace.only(free)
    lines: list[Line] = []
    free = np.ones(len(trace.spots), dtype=bool)
    untried = free.copy()
    tries = 0
    for seed in _seeds(trace):
        if not untried[seed] or (tries := tries + 1) > _MOST_TRIES:
            continue
        line, support = _grow(sheet, trace, free, seed)
        untried &= ~support & (np.abs(trace.spots - trace.spots[seed]) > 5)
        if line.length >= _LEAST_LENGTH and support.sum() >= max(7, 0.12 * line.length):
            free &= line.gaps(trace.spots) > max(2.2, sheet.pen / 2)
            untried &= free
            lines.append(_measured(sheet, line, trace.spots[support]))
    return lines


def _seeds(trace: Trace) -> list[int]:
    """Pixels in order of how far their stroke runs straight."""
    step = max(4, len(trace.spots) // 400)
    spots, directions = trace.spots[::step], trace.directions[::step]
    local = (spots - spots[:, None]) * directions[:, None].conj()
    reach = np.abs(local.real)
    scores = ((np.abs(local.imag) < 1 + reach / 30) & (reach < 60)).sum(axis=1)
    return [int(index) * step for index in np.argsort(-scores, kind="stable")]


def _fit(spots: Spots) -> tuple[complex, complex]:
    """A point on the total least squares line, and its direction."""
    middle = complex(spots.mean())
    return middle, complex(np.exp(0.5j * np.angle(((spots - middle) ** 2).sum())))


def _inked_span(ink: Mask, origin: complex, direction: complex, bridge: int) -> tuple[float, float]:
    """How far ink runs each way from `origin`."""
    path = origin + _STEPS * direction
    side = 0.9j * direction
    inked = sample(ink, path - side) + sample(ink, path) + sample(ink, path + side) > 0
    inked[_MIDDLE] = True
    first, last = next(run for run in runs(inked, bridge) if run[0] <= _MIDDLE <= run[1])
    return float(_STEPS[first]), float(_STEPS[last])


def _grow(sheet: Sheet, trace: Trace, free: Mask, seed: int) -> tuple[Line, Mask]:
    origin, direction = complex(trace.spots[seed]), complex(trace.directions[seed])
    low, high = -16.0, 16.0
    for attempt in range(5):
        local = (trace.spots - origin) * direction.conjugate()
        support = free & (np.abs(local.imag) < 1.6) & (local.real >= low) & (local.real <= high)
        support &= np.abs((trace.directions * direction.conjugate()).imag) < 0.22
        if support.sum() < 4:
            return Line(origin, origin), support
        middle, direction = _fit(trace.spots[support])
        origin = middle + direction * ((trace.spots[seed] - middle) / direction).real
        before = high - low
        low, high = _inked_span(sheet.ink, origin, direction, 2)
        if attempt and abs(high - low - before) < 3:
            break
    return Line(origin + low * direction, origin + high * direction), support


def _measured(sheet: Sheet, line: Line, support: Spots) -> Line:
    """Adds the stroke's width at half its height, and its colour."""
    depths = sample(sheet.depth, support)
    support = support[depths <= np.percentile(depths, 25) + 1]  # Not within an arrowhead.
    spots = support[:: max(1, len(support) // 24)]
    across = spots[:, None] + 1j * line.direction * np.arange(-7, 7.1, 0.5)
    profile = np.median(sample(sheet.strength, across), axis=0)
    width = float(profile.sum() / 2 / max(profile.max(), 1e-3))
    rows, columns = spots.imag.astype(int), spots.real.astype(int)
    tint = 256 - np.median(sheet.colours[:, rows, columns], axis=1)
    confidence = min(1.0, 0.5 + len(support) / line.length / 1.4)
    colour = tuple((tint / np.linalg.norm(tint)).tolist())
    return replace(line, width=width, colour=colour, confidence=confidence)


def find_dashed_lines(sheet: Sheet, ink: Mask, dashes: Sequence[Line]) -> list[Line]:
    """Lines through rows of dashes; `ink` leaves out the letters, which are not part of a row."""
    lines: list[Line] = []
    middles = np.array([(dash.start + dash.end) / 2 for dash in dashes])
    directions = np.array([dash.direction for dash in dashes])
    free = np.ones(len(dashes), dtype=bool)
    for index in np.argsort([-dash.length for dash in dashes]):
        dash = dashes[index]
        origin, direction = complex(middles[index]), dash.direction
        local = (middles - origin) * direction.conjugate()
        parallel = free & (np.abs((directions * direction.conjugate()).imag) < 0.25)
        row = parallel & (np.abs(local.imag) < 1.5 + 0.1 * np.abs(local.real))
        row &= np.abs(local.real) < 3.5 * dash.length + 8
        if not free[index] or row.sum() < 2:
            continue
        bridge = round(0.9 * dash.length + 3)
        for _ in range(3):
            origin, direction = _fit(middles[row])
            low, high = _inked_span(ink, origin, direction, bridge)
            local = (middles - origin) * direction.conjugate()
            row = parallel & (np.abs(local.imag) < 2.5) & (local.real > low) & (local.real < high)
            if row.sum() < 2:
                break
        else:
            ends = origin + low * direction, origin + high * direction
            line = Line(*ends, dashes=tuple(middles[row].tolist()))
            inked = sample(ink, line.path()) > 0
            if len(runs(inked, 1)) >= 3 + (row.sum() < 3) and inked.mean() > 0.4:
                free &= ~row
                lines.append(_measured(sheet, line, line.path()[inked]))
    return lines
