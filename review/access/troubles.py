"""What every reviewer should be told of the served workspace."""

import contextlib
import logging
import time
from collections.abc import Iterator

from filelock import FileLock, Timeout

from annotations.store.hub_backup import HubBackup
from annotations.store.workspace import Workspace

log = logging.getLogger(__name__)

_LOOK_SECONDS = 1.0
_SECOND_APP = (
    "Another Regrade app is serving this workspace. The two deal the same cases to their "
    "reviewers, and no label is lost. Stop one, and share the other's address."
)


class Troubles:
    def __init__(self, workspace: Workspace, backup: HubBackup | None) -> None:
        self._workspace, self._backup = workspace, backup
        self._claim = FileLock(workspace.cache_dir / "serving.lock", timeout=0, thread_local=False)
        self._is_second = False
        self._found: str | None = None
        self._looked = -_LOOK_SECONDS

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        self._is_second = not self._claimed()
        if trouble := self.first():
            log.warning("Warning: %s", trouble)
        try:
            yield
        finally:
            self._claim.release(force=True)

    def first(self) -> str | None:
        if (now := time.monotonic()) - self._looked >= _LOOK_SECONDS:
            self._looked = now
            self._is_second = self._is_second and not self._claimed()
            self._found = self._workspace.warning() or (_SECOND_APP if self._is_second else None)
        return (self._backup and self._backup.trouble) or self._found

    def _claimed(self) -> bool:
        try:
            self._claim.acquire()
        except Timeout:
            return False
        except OSError:  # A folder that cannot be written has no second reviewer to fear.
            return True
        return True
