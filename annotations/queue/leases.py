"""Who has which cases open, so that two reviewers don't do the same one."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass

LEASE_SECONDS = 15.0


@dataclass(frozen=True)
class _Lease:
    reviewer: str
    runs: frozenset[str]
    subjects: frozenset[str]
    expires: float


class Leases:
    """Each open page renews its lease as it polls. One person's pages never block each other."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._by_page: dict[str, _Lease] = {}

    def hold(self, page: str, reviewer: str, runs: Iterable[str], subjects: Iterable[str]) -> None:
        expires = self._clock() + LEASE_SECONDS
        self._by_page[page] = _Lease(reviewer, frozenset(runs), frozenset(subjects), expires)

    def release(self, page: str) -> None:
        self._by_page.pop(page, None)

    def others(self, reviewer: str, runs: Set[str]) -> set[str]:
        """The other people who are reviewing any of `runs` now."""
        return {lease.reviewer for lease in self._live() if lease.runs & runs} - {reviewer}

    def taken(self, reviewer: str) -> Counter[str]:
        """For each subject, how many other people hold it."""
        pairs = {(lease.reviewer, s) for lease in self._live() for s in lease.subjects}
        return Counter(subject for holder, subject in pairs if holder != reviewer)

    def _live(self) -> Iterable[_Lease]:
        now = self._clock()
        self._by_page = {page: held for page, held in self._by_page.items() if held.expires > now}
        return self._by_page.values()
