"""A workspace's causes: the built-in ones, whose guidelines it can reword."""

from dataclasses import replace

from annotations.store.workspace import Workspace
from core.causes import BUILT_IN, Causes, require_cause
from core.topics import Topic

GUIDELINES = Topic[str]("guidelines", str)


def causes_of(workspace: Workspace) -> Causes:
    edited = workspace.notes(GUIDELINES)
    return {
        name: replace(cause, guideline=edited.get(name) or cause.guideline)
        for name, cause in BUILT_IN.items()
    }


def edit_guideline(workspace: Workspace, cause: str, text: str, author: str) -> None:
    """Reword a cause's guideline. Empty text brings back the default."""
    require_cause(causes_of(workspace), cause)
    workspace.write([GUIDELINES.note(cause, text.strip(), author)])
