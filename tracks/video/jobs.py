"""What the Questions tab sets going. Each job has a thread, so that an API key stays in memory."""

import asyncio
import threading
import traceback
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from annotations.store.workspace import Workspace
from core.errors import RegradeError
from core.models import hub
from core.models.caller import Models
from tracks.video.work import Work

_KEPT = 5
"""Finished jobs that stay listed."""

State = Literal["running", "stopping", "finished", "cancelled", "failed"]


class Job:
    def __init__(self, title: str, models: Models, steps: Callable[[Work], str]) -> None:
        """`steps` returns a sentence on what came of it."""
        self.id, self.title = uuid.uuid4().hex, title
        self.state: State = "running"
        self.doing, self.done, self.total = "Starting", 0, 0
        self.notes: list[str] = []
        self._work = Work(models, self.notes.append, self._advance)
        threading.Thread(target=self._run, args=(steps,), name="questions", daemon=True).start()

    @property
    def is_live(self) -> bool:
        return self.state in ("running", "stopping")

    @property
    def shown(self) -> dict[str, Any]:
        names = ("id", "title", "state", "doing", "done", "total", "notes")
        return {name: getattr(self, name) for name in names}

    def cancel(self) -> None:
        if self.state == "running":
            self.state = "stopping"
            self._work.cancel()

    def _advance(self, doing: str, done: int, total: int) -> None:
        self.doing, self.done, self.total = doing, done, total

    def _run(self, steps: Callable[[Work], str]) -> None:
        hub.notices.set(self.notes.append)
        try:
            with self._work:
                outcome = steps(self._work)
            self.doing, self.state = outcome, "finished"
        except asyncio.CancelledError:
            self.doing, self.state = "The replies so far are kept: start it again.", "cancelled"
        except RegradeError as error:
            self.doing, self.state = str(error), "failed"
        except Exception as error:  # A bug: the page must not show the job as running for ever.
            traceback.print_exc()
            self.doing = f"Regrade failed ({type(error).__name__}). The app's log has the details."
            self.state = "failed"


_jobs: dict[Path, list[Job]] = {}
_lock = threading.Lock()


def jobs_of(home: Workspace) -> list[Job]:
    """Newest first."""
    return list(_jobs.get(home.folder, ()))


def start(home: Workspace, title: str, models: Models, steps: Callable[[Work], str]) -> None:
    with _lock:
        live = [job for job in jobs_of(home) if job.is_live]
        if any(job.title == title for job in live):
            raise RegradeError(f"{title} is under way. Wait for it, or cancel it.")
        over = [job for job in jobs_of(home) if job not in live and job.title != title]
        _jobs[home.folder] = [Job(title, models, steps), *live, *over[:_KEPT]]
