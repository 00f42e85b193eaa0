"""Runs that the app starts. Each has a thread, so that an API key stays in memory."""

import contextlib
import threading
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from annotations.exchange.preview import gathered
from annotations.experiments.running import run_workflow
from annotations.store.workspace import Workspace
from core.errors import RegradeError
from core.runs.progress import Progress

START_SECONDS = 5.0


class Launch:
    """One run of a workflow in the background."""

    def __init__(
        self, workspace: Workspace, options: Mapping[str, Any], uploads: Sequence[Path]
    ) -> None:
        self.progress: Progress | None = None
        self.error: str | None = None
        self._begun = threading.Event()
        arguments = (workspace, dict(options), uploads)
        threading.Thread(target=self._run, args=arguments, name="run", daemon=True).start()

    def wait_for_start(self) -> None:
        """Raises the run's refusal, if one comes soon."""
        self._begun.wait(START_SECONDS)
        if self.error is not None:
            raise RegradeError(self.error)

    def _run(self, workspace: Workspace, options: dict[str, Any], uploads: Sequence[Path]) -> None:
        try:
            with contextlib.ExitStack() as stack:
                if uploads:
                    upload = stack.enter_context(gathered(uploads))
                    options |= {"dataset": upload.path, "root": upload.root}
                run_workflow(workspace, watch=self._watch, **options)
        except RegradeError as error:
            self.error = str(error)
        except Exception as error:  # A bug: the page must not show the run as merely stopped.
            traceback.print_exc()
            self.error = f"Regrade failed ({type(error).__name__}). The app's log has the details."
        finally:
            self._begun.set()

    def _watch(self, progress: Progress) -> None:
        self.progress = progress
        if progress.status != "loading":
            self._begun.set()
