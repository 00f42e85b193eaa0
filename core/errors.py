"""Errors that a user can act on. Anything else that is raised is a bug."""

import importlib.util
from typing import Self


class RegradeError(Exception):
    """Says where, what, and what to do. Shown without a traceback; the command exits 2."""

    def __init__(self, message: str = "", *, remedies: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.remedies = remedies
        """The options that would settle it, named as their flags are: `map`, `key-base`."""

    def reworded(self, message: str) -> Self:
        self.args = (message,)
        return self


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse `purpose`, naming the install command, unless all `modules` are installed."""
    if missing := [name for name in modules if importlib.util.find_spec(name) is None]:
        raise RegradeError(
            f"{purpose} needs {', '.join(missing)}. "
            f'In a clone of Regrade, run: pip install ".[{extra}]"'
        )
