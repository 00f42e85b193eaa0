"""The records that every track and every reader produces. They are also the journal's format."""

import hashlib
import json
import string
from json.encoder import encode_basestring_ascii as _quoted
from typing import Any, Literal

from pydantic import BaseModel, Field

Kind = Literal["choice", "yes_no", "number", "text"]
Outcome = Literal["correct", "wrong", "abstained", "invalid", "failed", "unsupported", "unscored"]
Cause = Literal[
    "question_defect",
    "retrieval_miss",
    "construction_error",
    "model_error",
    "scoring_error",
    "no_fault",
    "unsure",
]
EvidenceKind = Literal["image", "image_pair", "trace", "passage", "table", "json", "video_span"]

LETTERS = string.ascii_uppercase
FAILURES: tuple[Outcome, ...] = ("wrong", "abstained", "invalid", "failed")
ATTEMPTED: tuple[Outcome, ...] = ("correct", *FAILURES)
"""The outcomes in an accuracy's denominator."""

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def fingerprint(*parts: object) -> str:
    """A stable 128-bit name for JSON values. Workspaces store these, so it can never change."""
    return _hashed(_canonical(parts))


def _hashed(canonical: str) -> str:
    return hashlib.blake2b(canonical.encode(), digest_size=16).hexdigest()


class Media(BaseModel, frozen=True, extra="forbid"):
    """A picture or a clip in a workspace's `media/`."""

    digest: str
    """SHA-256 of the bytes that the source gave."""
    suffix: Literal["png", "jpg", "webp", "gif", "mp4", "webm", "mkv", "mov", "avi"]
    width: int = 0
    height: int = 0
    joined: bool = False
    """Added beside a source that did not carry it, and so no part of the item's identity."""

    @property
    def name(self) -> str:
        return f"{self.digest}.{self.suffix}"

    @property
    def is_image(self) -> bool:
        return self.suffix in ("png", "jpg", "webp", "gif")


class Evidence(BaseModel, frozen=True, extra="forbid"):
    """Something to look at. `review/static/evidence/KIND.js` draws it and describes `data`."""

    kind: EvidenceKind
    title: str
    media: tuple[Media, ...] = ()
    data: dict[str, Any] = Field(default_factory=dict)
    reveals_arm: bool = False
    """Left out while an experiment is reviewed with its arms hidden."""


class Finding(BaseModel, frozen=True, extra="forbid"):
    """What one automatic check saw. It never changes a score."""

    check: str
    status: Literal["passed", "failed", "skipped", "error"]
    message: str = ""
    version: int = 1
    score: float | None = None
    cause: Cause | None = None
    """The cause that a failed check suggests, with any tags, keys or answer below."""
    tags: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    answer: str | None = None
    evidence: str | None = None
    """The title of the evidence that shows it."""


class Item(BaseModel, frozen=True, extra="forbid"):
    """One question."""

    id: str
    """The source's own id."""
    question: str
    kind: Kind
    options: tuple[str, ...] = ()
    """Option texts without their letters."""
    media: tuple[Media, ...] = ()
    keys: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Accepted answers for each reference: `dataset`, and `visual` where there is one."""
    tags: dict[str, str] = Field(default_factory=dict)
    """Slices; `group` is the one that metrics are split by."""
    cluster: str | None = None
    """The picture or video that it shares with other items."""
    context: dict[str, Any] = Field(default_factory=dict)
    """What a solver may use besides the question. Never a key or source nodes."""
    findings: tuple[Finding, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    provenance: dict[str, Any] = Field(default_factory=dict)
    """Where it came from, with the source's unknown fields. For reviewers, never for solvers."""
    parent: str | None = None
    """The uid of the item that this one is an edit or a shuffle of."""
    unsupported: str | None = None
    """Why the workflow that loaded it cannot attempt it."""

    @property
    def uid(self) -> str:
        """The source's id together with the content. Keys are no part of it."""
        # `fingerprint` of these four, spelt out since every imported row pays for it.
        digests = ",".join([_quoted(media.digest) for media in self.media if not media.joined])
        options = ",".join(map(_quoted, self.options))
        return _hashed(f"[{_quoted(self.id)},{_quoted(self.question)},[{options}],[{digests}]]")

    @property
    def accepted(self) -> tuple[str, ...]:
        """The keys that score it: the dataset's, else the visual ones."""
        return self.keys.get("dataset") or self.keys.get("visual", ())


class Run(BaseModel, frozen=True, extra="forbid"):
    """One model under one condition. An experiment's arms are named `EXPERIMENT/ARM`."""

    name: str
    model: str = ""
    workflow: str = ""
    workflow_version: int = 0
    workflow_hash: str = ""
    seed: int = 0
    """Also shuffles the run's review queue."""
    code_version: str = ""
    status: Literal["running", "stopped", "finished"] = "finished"
    source: str = ""
    """The name, without folders, of the dataset or of the imported file."""
    details: dict[str, Any] = Field(default_factory=dict)
    generation: int = 0
    """Writing a run with a higher generation retires the attempts of the lower ones."""


def experiment_of(run: str) -> str:
    """The experiment in a run's name; empty if it has none."""
    return run.rpartition("/")[0]


def arm_of(run: str) -> str:
    return run.rpartition("/")[2]


class Call(BaseModel, frozen=True, extra="forbid"):
    """One request to a model, and what came back."""

    purpose: str = "answer"
    prompt: str = ""
    images: tuple[Media, ...] = ()
    response: str = ""
    reasoning: str = ""
    scores: dict[str, float] = Field(default_factory=dict)
    """Each closed answer's probability, where the model gives them."""
    truncated: bool = False
    error: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    latency: float = 0.0
    """Seconds."""
    cost: float = 0.0
    cached: bool = False


class Attempt(BaseModel, frozen=True, extra="forbid"):
    """One answer to one item in one run. A later one replaces it in its slot, as after a retry."""

    run: str
    item: str
    """The item's uid."""
    outcome: Outcome
    repeat: int = 0
    generation: int = 0
    response: str = ""
    """The text that the answer was read from."""
    span: tuple[int, int] | None = None
    """Where in `response` it was read, in code points."""
    answer: str | None = None
    """An option's letter, `yes` or `no`, a decimal number, or text."""
    keys: tuple[str, ...] = ()
    """The accepted answers that it was scored against."""
    flagged: bool = False
    """Whether a check failed on it or on its item. Frozen here, since the queue's strata use it."""
    calls: tuple[Call, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    findings: tuple[Finding, ...] = ()
    details: dict[str, Any] = Field(default_factory=dict)
    latency: float = 0.0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0

    @property
    def uid(self) -> str:
        """Includes the result, so a label never passes to a different answer in the same slot."""
        answer = "null" if self.answer is None else _quoted(self.answer)
        slot = f"{_quoted(self.run)},{_quoted(self.item)},{self.repeat}"
        return _hashed(f'[{slot},{answer},"{self.outcome}"]')


class Label(BaseModel, frozen=True, extra="forbid"):
    """One reviewer's judgement of an attempt, or of an item that has none."""

    uuid: str
    item: str
    """The item's uid."""
    attempt: str | None = None
    """The attempt's uid; `run` and `repeat` name it for people."""
    run: str | None = None
    repeat: int = 0
    reviewer: str
    cause: Cause
    time: float
    """Seconds since 1970. A reviewer's latest label on a subject counts."""
    tags: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    """Corrected keys, for a `question_defect`. Without them the item is dropped."""
    shown_keys: tuple[str, ...] = ()
    """The keys on screen, where they were corrected ones and not the source's."""
    answer: str | None = None
    """For a `scoring_error`: the answer that the model really gave."""
    note: str = ""
    seconds: float | None = None
    suggested: Cause | None = None
    """The suggestion that was on screen, if any."""
    adjudication: bool = False
    by_model: bool = False
    """Model-labelled: a second opinion that changes no verdict or score."""
    undoes: str | None = None
    """The UUID of the label that this row withdraws. Such a row is no judgement itself."""

    @property
    def subject(self) -> str:
        return self.attempt or self.item


class Note(BaseModel, frozen=True, extra="forbid"):
    """A named JSON document, such as a setting or a ledger entry. The latest of a name counts."""

    topic: str
    name: str
    value: Any
    author: str = ""


Record = Item | Run | Attempt | Label | Note
