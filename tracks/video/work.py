"""One command's or background job's models: its event loop, its progress, and its bill."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from typing import Any, Self, TypeVar

from core.models.caller import Models

T = TypeVar("T")

Progress = Callable[[str, int, int], object]
"""Is told what is being done, how many steps of it are finished, and how many there are."""


class Work:
    """Leaving `with` closes the models, and says how many calls they took."""

    def __init__(
        self,
        models: Models,
        say: Callable[[str], None] = lambda message: None,
        progress: Progress = lambda doing, done, total: None,
    ) -> None:
        self.models, self.say, self.progress = models, say, progress
        self.expected = (0, 0)
        self._runner = asyncio.Runner()
        self._task: asyncio.Task[Any] | None = None
        self._cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        models = self.models
        if self.expected[1]:
            cost = f", costing {models.cost:.4g}" if models.cost else ""
            self.say(f"Made {models.calls:,} calls{cost}; {models.cached:,} replies were cached.")
        with self._runner:
            self._runner.run(models.__aexit__(kind, error, traceback))

    @property
    def bill(self) -> dict[str, object]:
        models = self.models
        counts = {"made": models.calls, "cached": models.cached, "cost": models.cost}
        return {"expected": list(self.expected), **counts}

    def expect(self, fewest: int, most: int, purpose: str) -> None:
        self.expected = self.expected[0] + fewest, self.expected[1] + most
        if most:
            count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
            self.say(f"Expect about {count} calls {purpose}.")

    def run(self, steps: Coroutine[Any, Any, T]) -> T:
        async def cancellable() -> T:
            self._task = asyncio.current_task()
            if self._cancelled:
                steps.close()
                raise asyncio.CancelledError
            return await steps

        return self._runner.run(cancellable())

    def cancel(self) -> None:
        """From any thread. `run` then raises `asyncio.CancelledError`."""
        self._cancelled = True
        if task := self._task:
            with contextlib.suppress(RuntimeError):  # The loop has closed meanwhile.
                task.get_loop().call_soon_threadsafe(task.cancel)
