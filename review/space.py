"""The settings of a Hugging Face Space, which come from its variables and secrets."""

import os
import re
from dataclasses import dataclass

from starlette.requests import Request


def _names(variable: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^,\s]+", os.environ.get(variable, "").lower()))


@dataclass(frozen=True)
class Space:
    reviewers: frozenset[str]
    adjudicators: frozenset[str]
    repository: str
    """The private dataset repository that keeps the shared study."""
    oauth: bool

    @classmethod
    def from_environment(cls) -> "Space | None":
        if not os.environ.get("SPACE_ID"):
            return None
        return cls(
            reviewers=_names("REGRADE_REVIEWERS"),
            adjudicators=_names("REGRADE_ADJUDICATORS"),
            repository=os.environ.get("REGRADE_STUDY_REPO", ""),
            # Off a real Space, Gradio would sign everybody in as a mock user.
            oauth=bool(os.environ.get("OAUTH_CLIENT_ID")) and os.environ.get("SYSTEM") == "spaces",
        )

    def admits(self, name: str) -> bool:
        """Whether a signed-in user writes to the shared study."""
        return name.lower() in self.reviewers | self.adjudicators

    def adjudicates(self, name: str) -> bool:
        return name.lower() in self.adjudicators

    def signed_in_name(self, request: Request) -> str:
        session = request.scope.get("session", {}) if self.oauth else {}
        return str(session.get("oauth_info", {}).get("userinfo", {}).get("preferred_username", ""))
