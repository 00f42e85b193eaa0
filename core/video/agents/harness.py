"""A video agent's `harness.db`, joined to the questions and trees that it ran on."""

import functools
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from core.errors import RegradeError
from core.readers.source import Result, Source
from core.records import LETTERS, Attempt, Finding, Item
from core.scoring.answers import parse_keys, score_response
from core.tables.json_files import parse_json
from core.tables.rows import NotUnderstood, as_id, as_text
from core.video.agents.diagnose import diagnosed, trace_evidence
from core.video.agents.steps import Step
from core.video.agents.support import Sentences
from core.video.question_files import video_names, video_questions
from core.video.trees.tree import strings_in, tree_note
from core.video.trees.tree_files import TREE_FILE, read_tree
from core.video.video_item import with_video

Row = dict[str, Any]

_REQUIRED = ("run_id", "video_id", "question_id", "prediction", "answer")
_PLACED = (*_REQUIRED, "task_type", "prompt_tokens", "completion_tokens", "steps_json")
_LEVELS_UP = 3
"""`workspaces/default/harness.db` finds `store/` in the third folder up, counting its own."""
_BROKE_OFF = ("error", "exception", "timeout", "failed")


def read_harness(source: Source) -> Iterator[Result]:
    # SQLite keeps recent rows in a `-wal` file, which `immutable` would pass over.
    mode = "mode=ro" if Path(f"{source.path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{source.path.resolve().as_uri()}?{mode}", uri=True)) as db:
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            yield from _results(db, source)
    except sqlite3.Error as error:
        raise RegradeError(
            f"{source.path}: the database cannot be read ({error}). "
            "Copy it again when its harness has stopped."
        ) from error


def _results(database: sqlite3.Connection, source: Source) -> Iterator[Result]:
    tables = database.execute("SELECT lower(name) FROM sqlite_master WHERE type = 'table'")
    if ("predictions",) not in list(tables):
        raise NotUnderstood(f"{source.path} has no table `predictions`. Give a harness.db.")
    columns = [row[1].lower() for row in database.execute("PRAGMA table_info(predictions)")]
    if missing := [name for name in _REQUIRED if name not in columns]:
        raise RegradeError(
            f"{source.path}: the table `predictions` lacks {', '.join(missing)}. "
            f"It needs {', '.join(_REQUIRED)}."
        )
    [(runs,)] = database.execute("SELECT count(DISTINCT coalesce(run_id, '')) FROM predictions")
    store = _Store(source)
    repeats: Counter[tuple[str, str]] = Counter()
    # A video's rows come together, so that only one tree is in memory at a time.
    order = database.execute("SELECT rowid FROM predictions ORDER BY video_id, rowid").fetchall()
    for (number,) in order:
        values = database.execute("SELECT * FROM predictions WHERE rowid = ?", (number,)).fetchone()
        row = {name: _plain(value) for name, value in zip(columns, values, strict=True)}
        where = f"{source.path}, row {number}"
        run = source.run_name((as_id(row["run_id"]) or "unnamed") if runs > 1 else "", "")
        video = as_id(row["video_id"])
        item, index = store.question(row, where), store.sentences(video)
        item = with_video(item, index.tree) if index else item
        attempt = _attempt(item, run, row, repeats[run, item.id])
        repeats[run, item.id] += 1
        steps = _steps(row.get("steps_json"), where, source)
        if index:
            attempt = diagnosed(item, attempt, steps, index)
        elif steps:
            attempt = attempt.model_copy(update={"evidence": (trace_evidence(steps),)})
        notes = (tree_note(index.tree),) if index and video not in store.noted else ()
        store.noted.add(video)
        yield Result(where, item, (attempt,), notes)
    store.report()
    if again := sum(count - 1 for count in repeats.values()):
        source.options.warn(
            f"{source.path}: rows that answer a question again in the same run, "
            f"kept as repeats: {again:,}."
        )


def _plain(value: object) -> object:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else value


def _attempt(item: Item, run: str, row: Row, repeat: int) -> Attempt:
    """Scored against the row's own key, as the harness did."""
    response: str | None = as_text(row["prediction"])
    if not response and any(word in as_text(row.get("stop_reason")).lower() for word in _BROKE_OFF):
        response = None
    keys = parse_keys(as_text(row["answer"]), item.kind, item.options) or item.accepted
    findings = []
    if item.accepted and set(keys) != set(item.accepted):
        theirs, ours = "|".join(keys), "|".join(item.accepted)
        message = f"The harness scored against {theirs}, but the question's file says {ours}."
        findings.append(Finding(check="harness_key", status="failed", message=message))
    tokens = {name: as_id(row.get(name)) for name in ("prompt_tokens", "completion_tokens")}
    return score_response(
        item,
        run,
        response,
        keys=keys,
        repeat=repeat,
        findings=tuple(findings),
        details={k: v for k, v in row.items() if k not in _PLACED and v not in (None, "")},
        **{name: int(count) for name, count in tokens.items() if count.isdecimal()},
    )


def _steps(text: object, where: str, source: Source) -> list[Step]:
    """A trace that cannot be read costs its row only the trace."""
    try:
        found = parse_json(as_text(text), f"{where}, steps_json") if as_text(text).strip() else []
    except RegradeError as error:
        source.options.warn(f"{error} The row is kept without its trace.")
        return []
    return [_step(step) for step in found] if isinstance(found, list) else []


def _step(step: object) -> Step:
    if not isinstance(step, dict):
        return Step(thought=as_text(step))
    call = step.get("tool_call")
    call = call if isinstance(call, dict) else {}
    args, output = call.get("args"), step.get("tool_output")
    return Step(
        thought=as_text(step.get("thought")),
        tool=as_text(call.get("tool")),
        args=args if isinstance(args, dict) else {"args": args} if args else {},
        output="\n".join(strings_in(output))
        if isinstance(output, dict | list)
        else as_text(output),
    )


class _Store:
    """The `questions/` and `videos/` folders that go with a database."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.noted: set[str] = set()
        self.sentences = functools.lru_cache(maxsize=1)(self._sentences)
        self._no_question: set[str] = set()
        self._no_tree: set[str] = set()
        options = source.options
        near = list(source.path.resolve().parents)[:_LEVELS_UP]
        near += list(options.questions.resolve().parents)[:_LEVELS_UP] if options.questions else []
        near = [*filter(None, [options.media_dir]), *near]
        self._near = [inner for folder in near for inner in (folder, folder / "store")]
        videos = [*self._found("videos"), *filter(None, [options.media_dir])]
        files = (file for folder in videos[::-1] for file in folder.glob(f"*/{TREE_FILE}"))
        self._trees = {file.parent.name: file for file in files if self._allowed(file)}
        self._questions: dict[tuple[str, str], list[Item]] = {}
        for path in [options.questions] if options.questions else self._found("questions")[:1]:
            for item in video_questions(path, source.media, options.root, options.warn):
                for video in {"", *video_names(item)}:
                    self._questions.setdefault((video, item.id), []).append(item)

    def _allowed(self, path: Path) -> bool:
        root = self.source.options.root
        return not root or path.resolve().is_relative_to(root.resolve())

    def _found(self, name: str) -> list[Path]:
        paths = (folder / name for folder in self._near)
        return [path for path in paths if self._allowed(path) and path.is_dir()]

    def _sentences(self, video: str) -> Sentences | None:
        if video not in self._trees:
            self._no_tree.add(video)
            return None
        media, root = self.source.media, self.source.options.root
        return Sentences(read_tree(self._trees[video], media, video_id=video, root=root))

    def question(self, row: Mapping[str, Any], where: str) -> Item:
        video, name = as_id(row["video_id"]), as_id(row["question_id"])
        if not name:
            raise RegradeError(f"{where}: `question_id` is empty. Fill it in, or delete the row.")
        key, group = as_text(row["answer"]).strip(), as_text(row.get("task_type"))
        anywhere = self._questions.get(("", name), [])
        found = self._questions.get((video, name)) or (anywhere if len(anywhere) == 1 else [])
        # Two sets may share ids; the row's key and type then tell which question it was.
        if item := max(
            found,
            key=lambda item: (key in item.accepted, item.tags.get("group") == group),
            default=None,
        ):
            tags = ({"group": group} if group else {}) | item.tags
            return item.model_copy(update={"tags": tags})
        self._no_question.add(name)
        letters = LETTERS[: max(4, LETTERS.find(key.upper()) + 1 if len(key) == 1 else 0)]
        options = tuple(f"Option {letter}" for letter in letters)
        keys = parse_keys(key, "choice", options)
        return Item(
            id=name,
            question=f"Question {name} on video {video}. Its text was not imported.",
            kind="choice" if keys else "text",
            options=options if keys else (),
            keys={"dataset": keys or (key,)} if key else {},
            tags={"group": group} if group else {},
            cluster=video or None,
            context={"video_id": video},
        )

    def report(self) -> None:
        for missing, what, way_out in (
            (self._no_question, "Questions without their text", "--questions FILE_OR_FOLDER"),
            (self._no_tree, "Videos without a tree", f"--media DIR, holding ID/{TREE_FILE}"),
        ):
            if missing:
                self.source.options.warn(
                    f"{self.source.path}: {what}: {len(missing):,}, such as {min(missing)!r}. "
                    f"To add them, import again with --replace and {way_out}."
                )
