"""Makes a Hugging Face Space out of this installation, and seeds its study."""

import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError

from annotations.store.hub_backup import HubBackup
from core.about import ROOT, VERSION
from core.errors import RegradeError
from review.access.space import ADJUDICATORS, REVIEWERS, STUDY_REPOSITORY

PACKAGES = ("annotations", "cli", "core", "data", "review", "tracks")
SET_UP = ("app.py", "packages.txt", "requirements.txt")
_PLANS = "A Gradio Space needs a paid plan: PRO, or for an organization Team or Enterprise."


@dataclass(frozen=True)
class SharedStudy:
    repository: str
    folder: Path
    """The workspace that goes along."""
    reviewers: Sequence[str] = ()
    adjudicators: Sequence[str] = ()
    token: str | None = None
    """What the Space writes to the repository with. By default, the deployer's own."""


@dataclass(frozen=True)
class Deployment:
    url: str
    files: int
    study_files: int
    variables: dict[str, str]


def deploy(space: str, study: SharedStudy | None, *, private: bool) -> Deployment:
    """Create or update a Space. What is not given stays as it was."""
    for name in (space, *([study.repository] if study else [])):
        if name.count("/") != 1:
            raise RegradeError(f"{name!r} is not a name on the Hub. Write it as OWNER/NAME.")
    if not (token := get_token()):
        raise RegradeError("Sign in to Hugging Face first: run `hf auth login`, or set HF_TOKEN.")
    hub, study_files = HfApi(), 0
    with _explained(), tempfile.TemporaryDirectory() as folder:
        url = hub.create_repo(
            space, repo_type="space", space_sdk="gradio", private=private, exist_ok=True
        )
        variables = {key: found.value for key, found in hub.get_space_variables(space).items()}
        if study:
            backup = HubBackup(study.folder, study.repository)
            backup.connect()
            study_files = backup.send()
            hub.add_space_secret(space, "HF_TOKEN", study.token or token)
            for key, value in _variables(hub, study, variables).items():
                if value != variables.get(key):
                    hub.add_space_variable(space, key, value)
                    variables[key] = value
        files = _stage(Path(folder))
        hub.upload_folder(
            repo_id=space,
            repo_type="space",
            folder_path=folder,
            delete_patterns=[f"{package}/*" for package in PACKAGES],
            commit_message=f"Deploy Regrade {VERSION}",
        )
        if study_files:
            # A Space reads its study when it starts, and unchanged code would not restart it.
            hub.restart_space(space)
    own = {key: value for key, value in variables.items() if key.startswith("REGRADE_")}
    return Deployment(str(url), files, study_files, own)


def _variables(hub: HfApi, study: SharedStudy, before: dict[str, str]) -> dict[str, str]:
    """Where nobody else is named, the deployer adjudicates."""
    adjudicators = ",".join(study.adjudicators) or before.get(ADJUDICATORS) or hub.whoami()["name"]
    reviewers = {REVIEWERS: ",".join(study.reviewers)} if study.reviewers else {}
    return {STUDY_REPOSITORY: study.repository, ADJUDICATORS: adjudicators, **reviewers}


def _stage(folder: Path) -> int:
    """Copy what a Space needs, and count it."""
    paths = [*_product_files(), *(ROOT / name for name in SET_UP)]
    for path in paths:
        target = folder / path.relative_to(ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    settings = (ROOT / "README.md").read_text(encoding="utf-8").split("---")[1]
    card = f"---{settings}---\n\nRegrade {VERSION}, put here by `regrade space deploy`.\n"
    (folder / "README.md").write_text(card, encoding="utf-8")
    binary = sorted({path.suffix for path in paths if b"\0" in path.read_bytes()})
    rules = [f"*{suffix} filter=lfs diff=lfs merge=lfs -text\n" for suffix in binary]
    (folder / ".gitattributes").write_text("".join(rules), encoding="utf-8")
    return len(paths) + 2


def _product_files() -> Iterator[Path]:
    """A clone's `data/` may also hold its user's own files, which must not be published."""
    untracked: set[Path] = set()
    if (ROOT / ".git").exists():
        command = ["git", "ls-files", "--others", "-z", "data"]
        listed = subprocess.check_output(command, cwd=ROOT, encoding="utf-8")
        untracked = {ROOT / name for name in listed.split("\0")}
    for package in PACKAGES:
        for path in (ROOT / package).rglob("[!.]*"):
            if path.is_file() and path.suffix != ".pyc" and path not in untracked:
                yield path


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RegradeError:
        raise
    except Exception as error:  # The hub's errors share no base class with its HTTP client's.
        refused = error if isinstance(error, HfHubHTTPError) else None
        cause = (refused and refused.server_message) or str(error).strip().partition("\n")[0]
        advice = "Check the names, the network, and that your token may write there."
        if refused and refused.response.status_code == 402:
            advice = _PLANS
        raise RegradeError(f"The Space was not deployed ({cause}). {advice}") from error
