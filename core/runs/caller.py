"""The one way from a run to its model: through the cache, the caps and the concurrency bound."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from core.models.base import Model, Request
from core.models.cache import ResponseCache, cache_key
from core.records import Call


class CapReachedError(Exception):
    """The run may start no further call."""


class Caller:
    """A model with a durable cache. Identical requests in flight together share one call."""

    def __init__(
        self,
        model: Model,
        identity: str,
        cache_dir: Path,
        *,
        concurrency: int = 16,
        max_calls: int | None = None,
        max_cost: float | None = None,
    ) -> None:
        """`identity` is `registry.cache_identity`. `aclose` closes `model` too."""
        self.spec = model.spec
        self.calls = 0
        self.cached = 0
        self.cost = 0.0
        self._model = model
        self._identity = identity
        self._cache = ResponseCache(cache_dir)
        self._slots = asyncio.Semaphore(concurrency)
        self._max_calls = max_calls
        self._max_cost = max_cost
        self._in_flight: dict[str, asyncio.Event] = {}

    async def complete(self, request: Request, repeat: int = 0) -> Call:
        key = cache_key(self._identity, request, repeat)
        while key in self._in_flight:
            await self._in_flight[key].wait()
        if found := self._cache.get(key, request):
            self.cached += 1
            return found
        self._in_flight[key] = asyncio.Event()
        try:
            async with self._slots:
                self._count_call()
                call = await self._model.complete(request)
                self.cost += call.cost
                if call.error is None:
                    self._cache.put(key, call)
                return call
        finally:
            self._in_flight.pop(key).set()

    async def aclose(self) -> None:
        self._cache.close()
        await self._model.aclose()

    def _count_call(self) -> None:
        if self._max_calls is not None and self.calls >= self._max_calls:
            raise CapReachedError(f"reached the cap of {self._max_calls:,} calls")
        if self._max_cost is not None and self.cost >= self._max_cost:
            raise CapReachedError(f"reached the cost cap of {self._max_cost:g}")
        self.calls += 1


def totals(calls: Sequence[Call]) -> dict[str, float]:
    """An attempt's sums. A cached call counts as what it first took, so arms stay comparable."""
    fields = ("latency", "prompt_tokens", "completion_tokens", "cost")
    return {field: sum(getattr(call, field) for call in calls) for field in fields}
