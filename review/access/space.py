"""The settings of a Hugging Face Space, which come from its variables and secrets."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from starlette.requests import Request

from annotations.store.hub_backup import HubBackup
from core.errors import RegradeError

STUDY_REPOSITORY = "REGRADE_STUDY_REPO"
REVIEWERS = "REGRADE_REVIEWERS"
ADJUDICATORS = "REGRADE_ADJUDICATORS"


def _names(variable: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^,\s]+", os.environ.get(variable, "").lower()))


@dataclass(frozen=True)
class Space:
    reviewers: frozenset[str]
    adjudicators: frozenset[str]
    repository: str
    """The private dataset repository that keeps the shared study."""
    sync_seconds: int
    oauth: bool

    @classmethod
    def from_environment(cls) -> "Space | None":
        if not os.environ.get("SPACE_ID"):
            return None
        if not (seconds := os.environ.get("REGRADE_SYNC_SECONDS", "60")).isdecimal():
            raise RegradeError(f"REGRADE_SYNC_SECONDS is {seconds!r}. Give a whole number.")
        return cls(
            reviewers=_names(REVIEWERS),
            adjudicators=_names(ADJUDICATORS),
            repository=os.environ.get(STUDY_REPOSITORY, ""),
            sync_seconds=max(1, int(seconds)),
            # Off a real Space, Gradio would sign everybody in as a mock user.
            oauth=bool(os.environ.get("OAUTH_CLIENT_ID")) and os.environ.get("SYSTEM") == "spaces",
        )

    def backup(self, folder: Path) -> HubBackup | None:
        """What keeps the shared study. Without one, nobody can be let in to write to it."""
        if self.repository:
            return HubBackup(folder, self.repository, self.sync_seconds)
        if self.reviewers or self.adjudicators:
            raise RegradeError(
                "This Space has reviewers, but their labels would be lost at its next restart. "
                "Set REGRADE_STUDY_REPO to a private dataset repository, such as you/study."
            )
        return None

    def admits(self, name: str) -> bool:
        """Whether a signed-in user writes to the shared study."""
        return name.lower() in self.reviewers | self.adjudicators

    def adjudicates(self, name: str) -> bool:
        return name.lower() in self.adjudicators

    def signed_in_name(self, request: Request) -> str:
        session = request.scope.get("session", {}) if self.oauth else {}
        return str(session.get("oauth_info", {}).get("userinfo", {}).get("preferred_username", ""))
