"""Finds circles and large arcs: RANSAC on triples of pixels whose tangents agree."""

from dataclasses import replace

import numpy as np

from core.geosketch.perception.ink import Spots, sample
from core.geosketch.perception.shapes import Ring, Trace, runs
from core.geosketch.perception.sheet import SIZE, Sheet

_TRIPLES = 9000
_LEAST_RADIUS = 0.04 * SIZE
_LEAST_ARC_RADIUS = 0.075 * SIZE
_LEAST_SWEEP = np.radians(85)
_STEPS = 180
_MOST_RINGS = 12
_ROUND = (0.04, 0.02, 0.005)
_OVAL = (0.3, 0.15, 0.08, 0.04, 0.02, 0.005)
"""How far from the ring, in radii, each round of fitting looks for its pixels."""


def find_rings(sheet: Sheet, trace: Trace) -> list[Ring]:
    rings: list[Ring] = []
    free = trace.only(trace.straight)
    while len(rings) < _MOST_RINGS and len(free.spots) > 40:
        ring = _best(sheet, free)
        if ring is None:
            break
        rings.append(ring)
        free = free.only(ring.gaps(free.spots) > 3.5)
    return rings


def _best(sheet: Sheet, trace: Trace) -> Ring | None:
    """The first whole circle among the guesses, or else the longest arc."""
    arcs = []
    for guess in _guesses(trace):
        for slacks in (_ROUND, _OVAL):
            if ring := _confirm(sheet, trace, _refine(guess, trace, slacks)):
                if ring.is_whole:
                    return ring
                arcs.append(ring)
    return max(arcs, key=lambda arc: arc.length, default=None)


def _slant(offsets: Spots, directions: Spots) -> Spots:
    """The sine of each stroke's angle with the tangent, given its offset from the centre."""
    return np.asarray(np.abs((offsets * directions.conj()).real) / (np.abs(offsets) + 1e-9))


def _guesses(trace: Trace) -> list[Ring]:
    picks = np.random.default_rng(0).integers(len(trace.spots), size=(3, _TRIPLES))
    a, b, c = trace.spots[picks]
    u, v = b - a, c - a
    area = (u.conj() * v).imag
    centers = a - 0.5j * (np.abs(u) ** 2 * v - np.abs(v) ** 2 * u) / np.where(area, area, 1e-9)
    radii = np.abs(centers - a)
    likely = (radii > _LEAST_RADIUS) & (radii < SIZE) & (np.abs(area) > 0.15 * radii**2)
    picks, centers, radii = picks[:, likely], centers[likely], radii[likely]
    slant = _slant(trace.spots[picks] - centers, trace.directions[picks]).max(axis=0)
    best = np.argsort(slant)[:150]
    centers, radii = centers[best], radii[best]
    step = max(1, len(trace.spots) // 500)
    offsets = trace.spots[::step] - centers[:, None]
    close = np.abs(np.abs(offsets) - radii[:, None]) < 1.5 + radii[:, None] / 100
    turns = (close & (_slant(offsets, trace.directions[::step]) < 0.15)).sum(axis=1) * step / radii
    guesses: list[Ring] = []
    for index in np.argsort(-turns):
        center, radius = complex(centers[index]), float(radii[index])
        if turns[index] < 0.8 or len(guesses) == 4:
            break
        if all(abs(g.center - center) + abs(g.radius - radius) > 0.15 * radius for g in guesses):
            guesses.append(Ring(center, radius))
    return guesses


def _refine(ring: Ring, trace: Trace, slacks: tuple[float, ...]) -> Ring:
    for slack in slacks:
        offsets = trace.spots - ring.center
        near = ring.gaps(trace.spots) < 1.5 + slack * ring.radius
        offsets = offsets[near & (_slant(offsets, trace.directions) < 0.22 + slack / 2)]
        if len(offsets) < 20:
            break
        turns = offsets / np.abs(offsets)
        terms = [np.ones(len(turns)), turns.real, turns.imag]
        if len(np.unique(np.floor(np.angle(turns) * 8 / np.pi))) >= 12:
            terms += [(turns**2).real, (turns**2).imag]
        radius, x, y, *oval = np.linalg.lstsq(np.transpose(terms), np.abs(offsets))[0].tolist()
        ring = Ring(ring.center + complex(x, y), radius, complex(*oval))
    return ring


def _confirm(sheet: Sheet, trace: Trace, ring: Ring) -> Ring | None:
    """The part of `ring` that is drawn, if a curve and not a polygon's sides draws it."""
    if not _LEAST_RADIUS < ring.radius < SIZE or abs(ring.oval) > 0.08 * ring.radius:
        return None
    step = 2 * np.pi / _STEPS
    path = ring.at(np.arange(_STEPS, dtype=np.float32) * step)
    outward = (path - ring.center) / ring.radius
    inked = np.any([sample(sheet.ink, path + outward * off) for off in (-1, 0, 1)], axis=0)
    offsets = trace.spots - ring.center
    near = ring.gaps(trace.spots) < 2.5
    turns = offsets / (np.abs(offsets) + 1e-9)
    lean = 2j * (ring.oval.conjugate() * turns**2).imag / ring.radius
    slants = _slant(offsets * (1 + lean), trace.directions)
    following = near & (slants < 0.2)
    if inked.mean() < 0.9:
        first, last = max(runs(np.tile(inked, 2), 2), key=lambda r: r[1] - r[0], default=(0, 0))
        ring = replace(ring, start=first * step, sweep=min(last - first, _STEPS) * step)
        following &= ring.gaps(trace.spots) < 2.5
        if ring.sweep < _LEAST_SWEEP or ring.radius < _LEAST_ARC_RADIUS:
            return None
    share = following.sum() / (0.9 * ring.length)
    if share < (0.3 if ring.is_whole else 0.55) or np.median(slants[following]) > 0.06:
        return None
    return replace(ring, confidence=min(1.0, 0.5 + share / 2))
