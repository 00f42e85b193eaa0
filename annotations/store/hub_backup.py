"""Keeps a workspace's journal and media in a private dataset repository on the Hugging Face Hub.

A Space's disk is lost at each restart. The database file is never sent: it is rebuilt.
"""

import json
import logging
import tempfile
import threading
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, RepoFile
from huggingface_hub.errors import HfHubHTTPError

from annotations.store.workspace import MARKER
from core.errors import RegradeError
from core.media import spread_name

log = logging.getLogger(__name__)

FILES_PER_COMMIT = 100
DOWNLOADS_AT_ONCE = 16
MOST_REFUSALS = 16
"""In one round of uploads. It is enough to single out two files that the Hub will not take."""
_REFUSED = (400, 403, 413, 422)


class MediaRefusedError(RegradeError):
    """The journal was saved, and some of the media was not."""


class HubBackup:
    """Files are only ever added or lengthened, so neither side can undo the other's work."""

    def __init__(self, folder: Path, repository: str, interval: float = 60) -> None:
        self._folder, self._repository, self._interval = folder, repository, interval
        self._hub = HfApi()
        self._sent: dict[str, int] = {}
        """Sizes by file name alone, since earlier repositories keep all media in one folder."""
        self._format = 0
        self._refused: set[Path] = set()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_sending, daemon=True)
        self.trouble: str | None = None
        """Why the latest upload failed, if it did."""

    def __enter__(self) -> "HubBackup":
        try:
            self.connect()
            self._restore()
        except RegradeError:
            raise
        except Exception as error:
            raise RegradeError(
                f"The study could not be restored from {self._repository} "
                f"({type(error).__name__}). Check REGRADE_STUDY_REPO, and that the HF_TOKEN "
                "secret may write to it."
            ) from error
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join()

    def connect(self) -> None:
        """Make the repository if it is missing, and learn what it holds."""
        hub, repository = self._hub, self._repository
        hub.create_repo(repository, repo_type="dataset", private=True, exist_ok=True)
        if not hub.dataset_info(repository).private:
            raise RegradeError(f"{repository} is public. Make it private, or name another.")
        entries = hub.list_repo_tree(repository, recursive=True, repo_type="dataset")
        self._sent = {Path(e.path).name: e.size for e in entries if isinstance(e, RepoFile)}
        if MARKER in self._sent:
            self._format = _format(
                Path(hub.hf_hub_download(repository, MARKER, repo_type="dataset"))
            )

    def send(self) -> int:
        """Upload what is new, and count it. Labels go first, and never wait long for media."""
        count, saved = self._send_journal(), time.monotonic()
        media = self._unsent("media")
        batches = deque(_batches([path for path in media if path not in self._refused]))
        batches.extend([path] for path in media if path in self._refused)
        refusals = 0
        while batches and refusals < MOST_REFUSALS:
            batch = batches.popleft()
            try:
                self._commit(batch)
            except HfHubHTTPError as error:
                if error.response.status_code not in _REFUSED:
                    raise
                refusals += 1
                if half := len(batch) // 2:
                    batches.extendleft((batch[half:], batch[:half]))
                else:
                    self._refused.update(batch)
            if self._stop.is_set() or time.monotonic() - saved > self._interval:
                count, saved = count + self._send_journal(), time.monotonic()
        if left := [path for path in media if path.name not in self._sent]:
            raise MediaRefusedError(
                f"Labels are backed up, but the Hub refuses {len(left):,} of the pictures and "
                f"clips, such as {left[0].name}. Check the storage that {self._repository} has."
            )
        return count + len(media)

    def _send_journal(self) -> int:
        journal = self._unsent("journal")
        for batch in _batches(journal) or [[]]:
            self._commit(batch)
        return len(journal)

    def _unsent(self, part: str) -> list[Path]:
        paths = _files(self._folder / part)
        return [path for path in paths if path.stat().st_size > self._sent.get(path.name, 0)]

    def _commit(self, paths: Sequence[Path]) -> None:
        operations = [_addition(path) for path in paths]
        # Read after the journal, since the marker rises before a line of its format is written.
        marked = _format(self._folder / MARKER)
        if marked > self._format:
            operations.append(CommitOperationAdd(MARKER, (self._folder / MARKER).read_bytes()))
        if operations:
            sizes = {Path(one.path_in_repo).name: one.upload_info.size for one in operations}
            self._hub.create_commit(
                self._repository, operations, commit_message="Save the study", repo_type="dataset"
            )
            self._sent |= sizes
            self._format = max(marked, self._format)

    def _restore(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as scratch:
            self._hub.snapshot_download(
                self._repository,
                repo_type="dataset",
                local_dir=scratch,
                allow_patterns=[MARKER, "journal/*", "media/*"],
                max_workers=DOWNLOADS_AT_ONCE,
            )
            if _format(marker := Path(scratch, MARKER)) > _format(self._folder / MARKER):
                marker.replace(self._folder / MARKER)
            for part in ("media", "journal"):
                for copy in _files(Path(scratch, part)):
                    target = self._folder / part / copy.name
                    if not target.exists() or copy.stat().st_size > target.stat().st_size:
                        target.parent.mkdir(exist_ok=True)
                        copy.replace(target)

    def _keep_sending(self) -> None:
        stopping = False
        while not stopping:
            stopping = self._stop.wait(self._interval)
            try:
                self.send()
            except MediaRefusedError as error:
                self.trouble = str(error)
            except Exception as error:
                self.trouble = f"The backup to the Hub is failing ({type(error).__name__})."
            else:
                self.trouble = None
            if self.trouble:
                log.warning("%s It is tried again in %s s.", self.trouble, self._interval)


def _files(folder: Path) -> list[Path]:
    """A name that starts with a dot is a file still being written."""
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())


def _batches(paths: list[Path]) -> list[list[Path]]:
    return [paths[at : at + FILES_PER_COMMIT] for at in range(0, len(paths), FILES_PER_COMMIT)]


def _addition(path: Path) -> CommitOperationAdd:
    if path.parent.name == "journal":
        # It may grow during the upload, so it is sent as it stands now.
        return CommitOperationAdd(f"journal/{path.name}", path.read_bytes())
    return CommitOperationAdd(f"media/{spread_name(path.name)}", path)


def _format(marker: Path) -> int:
    return int(json.loads(marker.read_bytes())["format"]) if marker.exists() else 0
