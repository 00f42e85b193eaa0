"""What each cause means, as reviewers read it. A workspace can reword any of them."""

from dataclasses import dataclass, replace

from annotations.workspace import Workspace
from core.errors import RegradeError
from core.records import Cause, Note

TOPIC = "guidelines"


@dataclass(frozen=True)
class Guideline:
    cause: Cause
    key: str
    title: str
    effect: str
    tags: tuple[str, ...]
    text: str


GUIDELINES = (
    Guideline(
        "question_defect",
        "1",
        "Question defect",
        "With a corrected key the question is scored again in every run; without, it is dropped.",
        ("wrong key", "several true", "none true", "scope not stated", "guessable", "leaked",
         "about the index", "wrong type"),
        "A careful expert could not be sure of the key from what the question gives. Choose this "
        "even if the model matched the key.\nExample: the key says three cups and the picture "
        "shows four. Mark the right option first, if there is one.",
    ),
    Guideline(
        "retrieval_miss",
        "2",
        "Retrieval miss",
        "No change to the score; counts toward the headroom.",
        ("never retrieved", "retrieved but denied", "scope drift", "not in the index"),
        "The question is sound, but the agent never reached the evidence, or had it and said it "
        "wasn't there.\nExample: the answer is at 01:05 and the trace only visits the first "
        "30 seconds.",
    ),
    Guideline(
        "construction_error",
        "3",
        "Construction error",
        "No change to the score; counts toward the headroom.",
        ("perception", "detector box", "invalid action", "circle semantics",
         "valid but misleading", "rendering"),
        "The pipeline built something wrong or misleading and the model relied on it.\n"
        "Example: the box for “cup” surrounds the lamp, or a tangent cuts through its circle.",
    ),
    Guideline(
        "model_error",
        "4",
        "Model error",
        "No change to the score.",
        ("grounding", "reasoning", "prompt following"),
        "The question is sound, the model had what it needed, and it still failed.\n"
        "Example: the mug is plainly on the left and the model says right.",
    ),
    Guideline(
        "scoring_error",
        "5",
        "Scoring error",
        "That attempt is scored again with the answer you mark.",
        (),
        "The response gives one answer and the scorer read another. Mark the answer that the "
        "model really gave first.\nExample: “Answer: C” was read as A, from the word “Answer”.",
    ),
    Guideline(
        "no_fault",
        "0",
        "No fault",
        "No change to the score.",
        (),
        "You checked: the question is sound and a correct answer really is correct.\n"
        "Example: the key, the picture and the response all say four cups.",
    ),
    Guideline(
        "unsure",
        "u",
        "Unsure",
        "No change to the score; the case stays open for someone else.",
        (),
        "You can't decide. Leave a note that says what is missing.\n"
        "Example: the question needs knowledge of a field that isn't yours.",
    ),
)  # fmt: skip

TITLES: dict[str, str] = {guideline.cause: guideline.title for guideline in GUIDELINES}


def guidelines(workspace: Workspace) -> list[Guideline]:
    edited = workspace.notes(TOPIC)
    return [replace(entry, text=edited.get(entry.cause) or entry.text) for entry in GUIDELINES]


def edit_guideline(workspace: Workspace, cause: str, text: str, author: str) -> None:
    """Reword a cause's guideline. Empty text brings back the default."""
    if cause not in TITLES:
        raise RegradeError(f"{cause!r} is not a cause. Use one of {', '.join(TITLES)}.")
    workspace.write([Note(topic=TOPIC, name=cause, value=text.strip(), author=author)])
