"""The Questions tab's calls that run models: index a video, generate, and check questions."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, SecretStr

from annotations.exchange.preview import gathered
from annotations.store.workspace import Workspace
from annotations.study.study import Study
from core.errors import RegradeError
from core.media import VIDEO_SUFFIXES
from core.models.caller import Limits, Models
from core.models.settings import ModelSettings
from core.readers.attachments import is_media_name
from core.readers.source import ReadOptions
from core.video.asking import REPLY_TOKENS, is_served
from core.video.trees import subtitles
from core.video.trees.index import DEFAULT_FPS, DEFAULT_MODEL
from core.video.trees.tree import Trees
from core.video.trees.tree_files import TREE_FILE
from review.access.site import Visit
from tracks.video import checking, generation, jobs, questions
from tracks.video.generation import Generation
from tracks.video.indexing import IndexOptions, index_file
from tracks.video.work import Work

_OWNER_ONLY = "Only the owner, at this machine, can run models. Use `regrade questions` there."


class _Setup(BaseModel, str_strip_whitespace=True):
    """The form. An empty model is the small local default."""

    model: str = ""
    judge: str = ""
    base_url: str | None = None
    api_key: SecretStr | None = None
    count: int = Field(default=Generation.count, ge=1, le=1000)
    seed: int = 0
    fps: float = Field(default=DEFAULT_FPS, ge=0, le=30)
    max_calls: int | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    replace: bool = False

    def plan(self, videos: Sequence[str] = ()) -> Generation:
        return Generation(
            videos=videos,
            count=self.count,
            model=self.model or Generation.model,
            judges=[self.judge] * bool(self.judge),
            seed=self.seed,
            max_tokens=self.max_tokens or REPLY_TOKENS,
        )

    @property
    def indexing(self) -> IndexOptions:
        tokens = self.max_tokens if is_served(self.model) else None
        return IndexOptions(self.model or DEFAULT_MODEL, tokens, self.fps, replace=self.replace)


class _Asked(BaseModel):
    setup: _Setup = _Setup()
    paths: tuple[Path, ...] = ()
    """Where the app put the dropped files."""
    video: str = ""
    id: str = ""


def _start(
    visit: Visit, asked: _Asked, title: str, workspace: Workspace, steps: Callable[[Work], str]
) -> dict[str, Any]:
    if not visit.trusted:
        raise RegradeError(_OWNER_ONLY)
    settings = ModelSettings(base_url=asked.setup.base_url, api_key=asked.setup.api_key)
    limits = Limits(max_calls=asked.setup.max_calls)
    jobs.start(
        visit.home, title, Models(workspace.media, workspace.cache_dir, settings, limits), steps
    )
    return progress(visit, {})


def _tally(found: Sequence[questions.Entry]) -> str:
    return f"{len(questions.admitted(found))} of {len(found)} admitted."


def drop(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    """Index the videos and trees, with the subtitles beside them, and check any other file."""
    asked, home = _Asked.model_validate(body), visit.home
    study = Study(home) if visit.demo else visit.study
    if not asked.paths:
        raise RegradeError("Drop a video, or a file of questions.")

    def steps(work: Work) -> str:
        told = []
        with gathered(asked.paths) as upload:
            files = sorted(path for path in upload.root.rglob("[!.]*") if path.is_file())
            videos = [file for file in files if file.suffix[1:].lower() in VIDEO_SUFFIXES]
            for path in [file for file in files if file.name == TREE_FILE] or videos:
                tree = index_file(home, path, asked.setup.indexing, work)
                told.append(f"Indexed {tree.video_id}.")
            for path in filter(_may_hold_questions, files):
                items = checking.questions_in(path, home.media, ReadOptions(), upload.root)
                # The gates and the audit need not wait for the judges.
                checking.check_file(study, path.name, items, None, work)
                judges = asked.setup.plan().judging
                found = checking.check_file(study, path.name, items, judges, work)
                told.append(f"{path.name}: {_tally(found)}")
        if not told:
            raise RegradeError("No video or question file is among them. Drop one with them.")
        return " ".join(told)

    return _start(visit, asked, ", ".join(path.name for path in asked.paths), home, steps)


def _may_hold_questions(file: Path) -> bool:
    is_subtitles = file.suffix.lower() in subtitles.SUFFIXES
    return not (is_media_name(file.name) or is_subtitles or file.name == TREE_FILE)


def generate(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    asked = _Asked.model_validate(body)

    def steps(work: Work) -> str:
        return _tally(generation.generate(visit.home, asked.setup.plan([asked.video]), work))

    return _start(visit, asked, f"Generating on {asked.video}", visit.home, steps)


def verify(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    asked = _Asked.model_validate(body)
    entry = questions.question(visit.study.snapshot(), asked.id)

    def steps(work: Work) -> str:
        found = checking.check_again(visit.study, asked.id, asked.setup.plan().judging, work)
        return f"It is {found.status}."

    title = f"Checking draft {len(entry.drafts)} of {entry.item.id}"
    return _start(visit, asked, title, visit.workspace, steps)


def cancel(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    if not visit.trusted:
        raise RegradeError(_OWNER_ONLY)
    for job in jobs.jobs_of(visit.home):
        if job.id == body.get("id"):
            job.cancel()
    return progress(visit, {})


def progress(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    # In this order, a job that is shown as finished has its video listed.
    shown = [job.shown for job in jobs.jobs_of(visit.home) if visit.trusted]
    return {"jobs": shown, "videos": list(Trees(visit.home.notes)), "trusted": visit.trusted}
