"""A workspace's causes: the built-in ones, whose guidelines it can reword, and its own."""

from dataclasses import replace

from annotations.store.workspace import Workspace
from core.causes import Causes
from core.taxonomy import Taxonomy
from core.topics import Topic

GUIDELINES = Topic[str]("guidelines", str)
"""By the name of a built-in cause."""
TAXONOMY = Topic[Taxonomy]("taxonomy", Taxonomy)
"""One note, with an empty name. The view `labels` reads it too."""


def taxonomy_of(workspace: Workspace) -> Taxonomy:
    return workspace.notes(TAXONOMY).get("", Taxonomy())


def causes_of(workspace: Workspace) -> Causes:
    edited = workspace.notes(GUIDELINES)
    return {
        name: replace(cause, guideline=edited.get(name) or cause.guideline)
        for name, cause in taxonomy_of(workspace).offered().items()
    }
