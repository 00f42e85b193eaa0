"""The server's side of the Sketch tab. Each public function is one of its calls."""

import base64
import binascii
from pathlib import PurePath
from typing import Any, Literal

from PIL import Image
from pydantic import BaseModel, Field

from annotations.store.workspace import Workspace
from core.errors import RegradeError
from core.geosketch.actions import ACTIONS
from core.geosketch.auxiliary_text import read_auxiliary_text
from core.geosketch.datasets import Problem
from core.geosketch.drawing.files import sketch_files
from core.geosketch.editing import Edit, apply_edit
from core.geosketch.evidence import construction_json, relation_table
from core.geosketch.graph import Graph, parse_graph
from core.geosketch.items import Mended, to_item
from core.geosketch.perception import perceive
from core.geosketch.program import MAX_ACTIONS, execute
from core.geosketch.proposers import rules
from core.records import Item, Media
from core.scoring.answers import parse_keys
from review.access.site import Visit
from tracks.geometry import sketches


class _Subject(BaseModel):
    """A problem of the workspace by its uid, or an uploaded picture by its digest."""

    uid: str | None = None
    digest: str | None = Field(default=None, pattern=r"^[0-9a-f]{64}$")


class _Work(_Subject):
    graph: dict[str, Any] | None = None
    """None has it read from the picture."""
    actions: list[Any] = Field(default=[], max_length=2 * MAX_ACTIONS)
    edit: Edit | None = None
    text: str = Field(default="", max_length=2000)
    file: Literal["svg", "png"] = "svg"


class _Saving(_Work):
    name: str = Field(default="upload", max_length=200)
    question: str = Field(default="", max_length=10_000)
    options: tuple[str, ...] = Field(default=(), max_length=26)
    key: str = ""
    model: str | None = None
    """If given, it answers from the saved sketch."""
    base_url: str = ""


class _Upload(BaseModel):
    name: str
    data: str


def _item(visit: Visit, uid: str) -> Item:
    if found := visit.workspace.items([uid]).get(uid):
        return found
    if saved := sketches.mended_sketches(visit.home).get(uid):
        return saved.item
    raise RegradeError("That problem is not in this workspace. Pick another.")


def _picture(visit: Visit, subject: _Subject) -> tuple[Media, Workspace]:
    """The subject's figure, and the workspace that stores it."""
    if subject.uid:
        candidates = [media for media in _item(visit, subject.uid).media if media.is_image][:1]
    else:
        stored = visit.home.media.folder.glob(f"{subject.digest}.*")
        candidates = [
            Media.model_validate({"digest": path.stem, "suffix": path.suffix[1:]})
            for path in stored
        ]
    for media in (media for media in candidates if media.is_image):
        for workspace in (visit.workspace, visit.home):
            if workspace.media.path(media).is_file():
                return media, workspace
    raise RegradeError("The problem's picture is not in this workspace. Upload it again.")


def _figure(visit: Visit, work: _Work) -> tuple[Graph, Image.Image]:
    media, workspace = _picture(visit, work)
    picture = workspace.media.image(media)
    if work.graph is None:
        return perceive(picture, _item(visit, work.uid).question if work.uid else ""), picture
    graph = parse_graph(work.graph)
    return apply_edit(graph, work.edit) if work.edit else graph, picture


def _forms() -> dict[str, Any]:
    """Each action's summary and fields, from which the page builds its editor."""

    def shape(schema: dict[str, Any]) -> str:
        schema = schema.get("anyOf", [schema])[0]
        if "prefixItems" in schema:
            return "pairs" if "prefixItems" in schema["prefixItems"][0] else "names"
        return "name" if schema.get("type") == "string" else "json"

    forms = {}
    for kind, action in ACTIONS.items():
        schema = action.model_json_schema()
        fields = [
            {"name": name, "shape": shape(field), "required": name in schema["required"]}
            for name, field in schema["properties"].items()
            if name not in ("id", "type")
        ]
        fields.sort(key=lambda field: (not field["required"], field["name"] == "name"))
        forms[kind] = {"about": schema["description"], "fields": fields}
    return forms


_FORMS = _forms()


def problems(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    saved = sketches.mended_sketches(visit.home)
    rows = {uid: (id, text) for uid, id, text in sketches.geometry_problems(visit.workspace)}
    rows |= {uid: (mended.item.id, mended.item.question) for uid, mended in saved.items()}
    listed = [
        {"uid": uid, "id": id, "question": text[:80], "saved": uid in saved}
        for uid, (id, text) in rows.items()
    ]
    return {"problems": listed, "forms": _FORMS, "trusted": visit.trusted}


def open_problem(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    subject = _Subject.model_validate(body)
    item = _item(visit, subject.uid or "")
    saved = sketches.mended_sketches(visit.home).get(item.uid)
    run = sketches.last_run(visit.workspace, item.uid)
    return {
        "uid": item.uid,
        "picture": _picture(visit, subject)[0],
        "question": item.question,
        "options": item.options,
        "key": "|".join(item.accepted),
        "graph": saved.graph if saved else item.context.get("graph"),
        "actions": saved.actions if saved else None,
        "model": run.model if run else "",
    }


def upload(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    sent = _Upload.model_validate(body)
    try:
        data = base64.b64decode(sent.data, validate=True)
    except (binascii.Error, ValueError) as error:
        raise RegradeError(f"{sent.name} did not arrive whole. Upload it again.") from error
    media = visit.home.media.add_bytes(data, where=sent.name)
    return {"digest": media.digest, "picture": media, "name": PurePath(sent.name).stem}


def preview(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    work = _Work.model_validate(body)
    graph, picture = _figure(visit, work)
    result = execute(graph, work.actions, visit.reviewer)
    return {
        "graph": graph.to_json(),
        "points": graph.points,
        "segments": [stroke.points for stroke in graph.segments],
        "circles": [(c.center, graph.disc(c.id)[1]) for c in graph.circles],
        "construction": construction_json(result, picture),
        "relations": relation_table(result),
    }


def suggest(visit: Visit, body: dict[str, Any]) -> list[dict[str, Any]]:
    """The rules' ranking; with `text`, only what that auxiliary text says."""
    work = _Work.model_validate(body)
    graph, _ = _figure(visit, work)
    item = _item(visit, work.uid) if work.uid else None
    if work.text:
        return [{"actions": read_auxiliary_text(work.text, graph)}]
    text = item.context.get("auxiliary_text") if item else None
    return [
        {"text": found.result.text, "reason": found.reason, "actions": found.result.actions}
        for found in rules.propose(graph, item.question if item else "", text)
        if found.result.text
    ]


def export(visit: Visit, body: dict[str, Any]) -> dict[str, str]:
    work = _Work.model_validate(body)
    graph, picture = _figure(visit, work)
    if (result := execute(graph, work.actions)).error:
        raise RegradeError("A refused program has no picture. Mend it first.")
    files = sketch_files(result, picture)
    name = next(n for n in (f"overlay.{work.file}", f"sketch.{work.file}") if n in files)
    return {"name": name, "data": base64.b64encode(files[name]).decode()}


def save(visit: Visit, body: dict[str, Any]) -> dict[str, Any]:
    work = _Saving.model_validate(body)
    if work.model is not None and not visit.trusted:
        raise RegradeError("Only the owner, on the server's own machine, can run a model.")
    graph, _ = _figure(visit, work)
    if work.model is not None and (error := execute(graph, work.actions).error):
        raise RegradeError(f"Step {error.id} is refused. Only a verified sketch reaches a model.")
    item = _item(visit, work.uid) if work.uid else _uploaded_item(visit, work, graph)
    mended = Mended(item=item, graph=graph.to_json(), actions=work.actions, author=visit.reviewer)
    like = sketches.last_run(visit.workspace, item.uid)
    sketches.save_mended(visit.home, mended, visit.workspace)
    if work.model is None:
        return {"uid": item.uid}
    attempt = sketches.run_again(
        visit.home, mended, work.model.strip(), like=like, base_url=work.base_url.strip() or None
    )
    shown = attempt.model_dump(include={"run", "answer", "outcome"})
    return {"uid": item.uid, "attempt": shown | {"uid": attempt.uid}}


def _uploaded_item(visit: Visit, work: _Saving, graph: Graph) -> Item:
    key = work.key.strip()
    if key and work.options and not parse_keys(key, "choice", work.options):
        raise RegradeError(f"The key {key!r} is not an option. Give an option's letter.")
    media, workspace = _picture(visit, work)
    problem = Problem(
        id=work.name or "upload",
        text=work.question.strip(),
        options=work.options,
        key=key or None,
        image=workspace.media.path(media),
        graph=graph,
    )
    return to_item(problem, visit.home.media)
