"""Moves a figure until its residuals vanish, without letting it turn over.

This is Levenberg-Marquardt whose damping is the change of shape: each distance and each drawn
corner resists in inverse proportion to what is left of it. So the figure stays as like the drawing
as the givens allow, and no corner can pass through zero.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from core.geosketch import plane
from core.geosketch.givens import Given
from core.geosketch.givens.layout import Layout, turned
from core.geosketch.parts import Triple
from core.geosketch.relations import OnCircle, collinear_rows
from core.geosketch.solver.system import Array, Row, System

EXACT = 1e-8
ROUNDING = 0.01
"""How far one number may be from what the other givens make it: a share, or radians."""
_STEP = 1e-7
_MOST_STEPS = 80
_CLEAR = (math.radians(4), math.radians(155))
"""A corner that is drawn outside these may lie either way: drawings are not to scale."""
_RUNAWAY = 1e6


@dataclass(frozen=True)
class Fit:
    state: Array
    residuals: Array
    misfit: float
    """How much the one likeliest number would have to change for every given to hold."""
    sound: bool
    """False if the figure has collapsed, or an unknown has run away."""

    @property
    def holds(self) -> bool:
        return self.sound and self.misfit <= ROUNDING


def _corners(layout: Layout, givens: Sequence[Given]) -> Iterator[Triple]:
    """The triples of points whose arrangement the drawing shows."""
    for vertex in layout.at:
        yield from ((a, vertex, b) for a, b in combinations(layout.arms(vertex), 2))
    on = [fact for given in givens for fact in given.facts if isinstance(fact, OnCircle)]
    for circle in {fact.circle for fact in on}:
        rim = {fact.point for fact in on if fact.circle == circle}
        center = layout.at[layout.center(circle)]
        ring = sorted(sorted(rim), key=lambda name: plane.turn(center, center + 1, layout.at[name]))
        yield from ((p[1], p[0], p[2]) for p in turned(ring) if len(ring) > 2)
    for quantity in (quantity for given in givens for quantity in given.quantities):
        if quantity.kind in ("angle", "distance"):
            a, vertex, b = quantity.points
            yield a, vertex, b
        elif quantity.kind == "area":
            yield from ((p[0], p[1], p[2]) for p in turned(quantity.points))


class Descent:
    def __init__(self, system: System, givens: Sequence[Given], *, guarded: bool = True) -> None:
        self.system = system
        layout, index = system.layout, {name: n for n, name in enumerate(system.points)}
        guards: dict[Triple, complex] = {}
        rows = collinear_rows(fact for given in givens for fact in given.facts)
        for a, vertex, b in _corners(layout, givens) if guarded else ():
            if min(layout.length((a, vertex)), layout.length((b, vertex))) < 0.02 * layout.size:
                continue
            turn = plane.turn(layout.at[vertex], layout.at[a], layout.at[b])
            if any(row >= {a, vertex, b} for row in rows):
                if layout.angle((a, vertex, b)) > math.radians(120):
                    guards[a, vertex, b] = -1
            elif _CLEAR[0] < layout.angle((a, vertex, b)) < _CLEAR[1]:
                guards[a, vertex, b] = -1j if turn < math.pi else 1j
            elif layout.is_between(a, vertex, b):
                guards[a, vertex, b] = -1
        self._corners = np.array([index[n] for names in guards for n in names], int).reshape(-1, 3)
        self._turns = np.array(list(guards.values()), complex)[:, None]
        self._joined = np.zeros((len(index), len(index)), bool)
        lengths = [q.points for given in givens for q in given.quantities if q.kind == "length"]
        for a, b in (*layout.segments, *lengths):
            apart = layout.length((a, b)) > 0.02 * layout.size
            self._joined[index[a], index[b]] = self._joined[index[b], index[a]] = apart

    def _evaluate(self, rows: Sequence[Row], state: Array) -> tuple[Array, Array, Array, Array]:
        """The residuals and the guards, which stay positive, each with its Jacobian."""
        steps = _STEP * np.maximum(1, abs(state))
        states = np.column_stack([state, state[:, None] + np.diag(steps)])
        values = self.system.state(states)
        residuals = np.empty((len(rows), len(state) + 1))
        for line, row in zip(residuals, rows, strict=True):
            line[:] = row.term(values)
        a, vertex, b = self.system.spots(states)[self._corners.T]
        turns = (b - vertex) / (a - vertex)
        guards = (turns * self._turns).real / abs(turns)
        slopes = [(part[:, 1:] - part[:, :1]) / steps for part in (residuals, guards)]
        return residuals[:, 0], slopes[0], guards[:, 0], slopes[1]

    def _gaps(self, state: Array) -> Array:
        spots = self.system.spots(state)
        return np.asarray(abs(spots[:, None] - spots))

    def _stiffness(self, state: Array, guards: Array, slopes: Array) -> Array:
        count, scale = len(self.system.points), self.system.scale_index
        springs = 1 / (self._gaps(state) + np.where(self._joined, 1e-9, 0.3)) ** 2
        springs = (np.diag(springs.sum(axis=1) + 1e-3) - springs) / max(1, count / 3)
        loose = np.ones(len(state))
        loose[scale:] = [0.1, *(0.1 / (1 + abs(state[scale + 1 :])) ** 2)]
        stiffness = np.diag(loose)
        stiffness[:count, :count] = stiffness[count : 2 * count, count : 2 * count] = springs
        relative = slopes / guards[:, None]
        return np.asarray(stiffness + 0.3 * relative.T @ relative)

    def run(
        self, rows: Sequence[Row], state: Array, free: Array | None = None, steps: int = _MOST_STEPS
    ) -> Fit:
        """`free` has the indices of the state that may change; by default all do."""
        free = np.arange(len(state)) if free is None else free
        block = np.ix_(free, free)
        residuals, slopes, guards, guard_slopes = self._evaluate(rows, state)
        cost, damping, stalled = residuals @ residuals, 0.1, 0
        for _ in range(steps if math.isfinite(cost) and (guards > 0).all() else 0):
            if cost < EXACT**2 * 1e-4 or stalled > 2 or damping > 1e6:
                break
            normal = slopes.T @ slopes + damping * self._stiffness(state, guards, guard_slopes)
            trial = state.copy()
            try:
                trial[free] -= np.linalg.solve(normal[block], (slopes.T @ residuals)[free])
            except np.linalg.LinAlgError:
                break
            found = self._evaluate(rows, trial)
            reached = found[0] @ found[0]
            if reached < cost and (found[2] > 0.2 * guards).all() and np.isfinite(found[1]).all():
                stalled = stalled + 1 if reached > cost * (1 - 1e-4) else 0
                state, cost, damping = trial, reached, max(damping / 6, 1e-11)
                residuals, slopes, guards, guard_slopes = found
            else:
                damping *= 5
        return self._fit(rows, state, residuals, guards)

    def _fit(self, rows: Sequence[Row], state: Array, residuals: Array, guards: Array) -> Fit:
        cost = float(residuals @ residuals)
        worst = abs(residuals[[row.rounded for row in rows]]).max(initial=0)
        misfit = 0.0 if cost < EXACT**2 else cost / worst if worst > 0 else math.inf
        # A figure can come near to any givens by collapsing, so an inexact one must stay clear.
        least = 0.03 if misfit > 1e-6 else 0.004
        gaps = self._gaps(state)[self._joined]
        sound = (
            (guards > least).all()
            and (gaps > least * gaps.max(initial=0)).all()
            and abs(state[self.system.scale_index]) < math.log(_RUNAWAY)
            and abs(state).max() < _RUNAWAY
        )
        return Fit(state, residuals, float(misfit), bool(sound))

    def shaken(self, state: Array, random: np.random.Generator, force: float) -> Array:
        """A state of another shape, with every corner on the side that it was on."""
        for _ in range(8):
            _, _, guards, slopes = self._evaluate((), state)
            if not (guards > 0).all():
                break
            stiffness = self._stiffness(state, guards, slopes)
            soft = np.linalg.cholesky(stiffness + np.diag(stiffness.diagonal() * 1e-9))
            move = np.linalg.solve(soft.T, random.normal(size=len(state))) * force
            for axis in move[: 2 * len(self.system.points)].reshape(2, -1):
                axis -= axis.mean()
            if (self._evaluate((), state + move)[2] > 0.2 * guards).all():
                return np.asarray(state + move)
            force /= 2
        return state
