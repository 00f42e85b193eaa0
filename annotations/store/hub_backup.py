"""Keeps a workspace's journal and media in a private dataset repository on the Hugging Face Hub.

A Space's disk is lost at each restart. The database file is never sent: it is rebuilt.
"""

import logging
import shutil
import tempfile
import threading
from pathlib import Path, PurePosixPath

from huggingface_hub import CommitOperationAdd, HfApi

from annotations.store.workspace import MARKER
from core.errors import RegradeError
from core.files import whole_file

log = logging.getLogger(__name__)

_FILES_PER_COMMIT = 200


def _belongs(name: str) -> bool:
    path = PurePosixPath(name)
    inside = len(path.parts) == 2 and path.parts[0] in ("journal", "media")
    return name == MARKER or (inside and not path.name.startswith("."))


class HubBackup:
    """Files are only ever added or lengthened, so neither side can undo the other's work."""

    def __init__(self, folder: Path, repository: str, interval: float) -> None:
        self._folder, self._repository, self._interval = folder, repository, interval
        self._hub = HfApi()
        self._sent: dict[str, int] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_sending, daemon=True)
        self.trouble: str | None = None
        """Why the latest upload failed, if it did."""

    def __enter__(self) -> "HubBackup":
        try:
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

    def send(self) -> None:
        """Upload what is new. Journal files go last, so that no record precedes its picture."""
        paths = [self._folder / MARKER, *self._folder.glob("media/*")]
        paths += self._folder.glob("journal/*")
        sizes = {p.relative_to(self._folder).as_posix(): _size(p) for p in paths}
        new = [name for name in sizes if _belongs(name) and sizes[name] > self._sent.get(name, 0)]
        for start in range(0, len(new), _FILES_PER_COMMIT):
            names = new[start : start + _FILES_PER_COMMIT]
            self._hub.create_commit(
                self._repository,
                [CommitOperationAdd(name, self._content(name)) for name in names],
                commit_message="Save the study",
                repo_type="dataset",
            )
            self._sent |= {name: sizes[name] for name in names}

    def _content(self, name: str) -> bytes | Path:
        """A journal file may grow during the upload, so it is sent as it stands now."""
        path = self._folder / name
        return path.read_bytes() if name.startswith("journal/") else path

    def _restore(self) -> None:
        hub, repository = self._hub, self._repository
        hub.create_repo(repository, repo_type="dataset", private=True, exist_ok=True)
        info = hub.dataset_info(repository, files_metadata=True)
        if not info.private:
            raise RegradeError(f"{repository} is public. Make it private, or name another.")
        for entry in info.siblings or ():
            if _belongs(name := entry.rfilename):
                if (entry.size or 0) > _size(self._folder / name):
                    self._download(name, info.sha)
                self._sent[name] = entry.size or 0

    def _download(self, name: str, revision: str | None) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            copy = self._hub.hf_hub_download(
                self._repository, name, repo_type="dataset", revision=revision, local_dir=scratch
            )
            with Path(copy).open("rb") as source, whole_file(self._folder / name) as target:
                shutil.copyfileobj(source, target)

    def _keep_sending(self) -> None:
        stopping = False
        while not stopping:
            stopping = self._stop.wait(self._interval)
            try:
                self.send()
            except Exception as error:
                self.trouble = f"The backup to the Hub is failing ({type(error).__name__})."
                log.warning("%s It is tried again in %s s.", self.trouble, self._interval)
            else:
                self.trouble = None


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
