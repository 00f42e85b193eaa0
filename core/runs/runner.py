"""Runs a workflow's arms over items. The unit of work is one repeat of an item, in all arms."""

import asyncio
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from core.models.caller import Caller, CapReachedError, all_of
from core.records import Attempt, Item
from core.runs.job import ArmJob, attempt
from core.runs.method import Diagnose, ItemSource, Question
from core.runs.workflow import Arm, Workflow
from core.scoring.rescoring import Rescorer

Slot = tuple[str, str, int]
"""A run's name, an item's uid and a repeat."""


@dataclass(frozen=True)
class Plan:
    workflow: Workflow
    source: ItemSource
    items: Mapping[str, Item]
    """The eligible items, by uid."""
    runs: Mapping[str, str]
    """The run's name for each arm."""
    repeats: int
    kept: Mapping[Slot, Attempt]
    """Attempts that are done already and are not made again."""


def needs_retry(attempt: Attempt) -> bool:
    return any(call.error is not None for call in attempt.calls)


class Runner:
    def __init__(
        self,
        plan: Plan,
        caller: Caller,
        emit: Callable[[list[Attempt]], None],
        rescorer: Rescorer | None = None,
    ) -> None:
        """`emit` gets each item's attempts as soon as they are all made."""
        self._stopped_by = ""
        self._plan = plan
        self._caller = caller
        self._emit = emit
        self._rescorer = rescorer
        engine = plan.workflow.engine
        self._diagnose: Diagnose | None = (
            engine.make_diagnose(plan.source) if engine.make_diagnose else engine.diagnose
        )

    async def run(self, concurrency: int) -> str:
        """Work to the end, or to a cap, which is returned. An error cancels the calls in flight."""
        plan = self._plan
        queue = itertools.product(_by_picture(plan.items), range(plan.repeats))
        workers = min(concurrency, len(plan.items) * plan.repeats)
        await all_of([self._work(queue) for _ in range(workers)])
        return self._stopped_by

    async def _work(self, queue: Iterator[tuple[tuple[str, Item], int]]) -> None:
        for (uid, item), repeat in queue:
            try:
                await self._attempt_arms(uid, item, repeat)
            except CapReachedError as cap:
                self._stopped_by = str(cap)
                return
            # Cached replies never wait, and would otherwise starve the writer and Ctrl-C.
            await asyncio.sleep(0)

    async def _attempt_arms(self, uid: str, item: Item, repeat: int) -> None:
        plan = self._plan
        slots = {arm: plan.kept.get((run, uid, repeat)) for arm, run in plan.runs.items()}
        kept = {arm: found for arm, found in slots.items() if found is not None}
        arms = [arm for arm in plan.workflow.arms if arm.name not in kept]
        if not arms:
            return
        made = await all_of([self._attempt(arm, uid, item, repeat) for arm in arms])
        new = {arm.name: result for arm, result in zip(arms, made, strict=True)}
        if self._diagnose is not None:
            every = {arm: kept.get(arm) or new[arm] for arm in plan.runs}
            for arm, result in self._diagnose(item, every).items():
                if arm in new:
                    failed = any(finding.status == "failed" for finding in result.findings)
                    new[arm] = result.model_copy(update={"flagged": result.flagged or failed})
                elif (amended := _amend(kept[arm], result)) != kept[arm]:
                    new[arm] = amended
        self._emit(list(new.values()))

    async def _attempt(self, arm: Arm, uid: str, item: Item, repeat: int) -> Attempt:
        plan = self._plan
        job = ArmJob(
            question=Question.of(item),
            settings=arm.settings,
            media=plan.source.media,
            cache_dir=plan.source.cache_dir,
            seed=plan.source.seed + repeat,
            repeat=repeat,
            arm=arm,
            templates=plan.workflow.templates,
            caller=self._caller,
        )
        made = await attempt(job, item, plan.runs[arm.name])
        return await self._rescorer.rescore(item, made) if self._rescorer else made


def _amend(kept: Attempt, diagnosed: Attempt) -> Attempt:
    """A finished attempt with the findings that a retried arm's result adds, each check once."""
    findings = {(f.check, f.message): f for f in diagnosed.findings}
    evidence = {piece.title: piece for piece in diagnosed.evidence}
    added = {"findings": tuple(findings.values()), "evidence": tuple(evidence.values())}
    return kept.model_copy(update=added | {"details": diagnosed.details})


def _by_picture(items: Mapping[str, Item]) -> list[tuple[str, Item]]:
    """The dataset's order, but with the items that share pictures side by side."""
    groups: dict[object, list[tuple[str, Item]]] = {}
    for uid, item in items.items():
        shared = tuple(media.digest for media in item.media) or item.cluster or uid
        groups.setdefault(shared, []).append((uid, item))
    return [entry for group in groups.values() for entry in group]
