"""What every model offers, wherever it runs."""

from typing import Any, Protocol

from pydantic import BaseModel

from core.records import Call, Media


class Request(BaseModel, frozen=True, extra="forbid"):
    """One question to a model."""

    prompt: str
    images: tuple[Media, ...] = ()
    purpose: str = "answer"
    """Names the step for reviewers. The model never sees it."""
    choices: tuple[str, ...] = ()
    """A closed set of replies. A local model is scored on them and fills `Call.scores`; a server
    may reply with any text."""
    json_schema: dict[str, Any] | None = None
    max_tokens: int = 512
    temperature: float = 0.0
    seed: int = 0

    def call(self, **result: Any) -> Call:
        """The record of this request, with the fields of what came back."""
        return Call(purpose=self.purpose, prompt=self.prompt, images=self.images, **result)


class Model(Protocol):
    """Requests that are in flight together and share their images may be batched."""

    spec: str

    async def complete(self, request: Request) -> Call:
        """Answer. A failed call comes back with `error` set.

        Raises:
            RegradeError: no call can succeed, as with a wrong key or model name.
        """
        ...

    async def aclose(self) -> None: ...
