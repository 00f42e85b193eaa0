"""From specs to the models that write and judge questions, with their replies cached."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from core.media import MediaStore
from core.models.base import Model, Request
from core.models.cache import ResponseCache, cache_key
from core.models.registry import DEFAULT_SETTINGS, ModelSettings, cache_identity, open_model
from core.questions.embedding import Embed, Embedder
from core.questions.entailment import EntailmentJudge
from core.questions.judges import ModelJudge, Panel, Reader
from core.records import Call

DEFAULT_READER = "nli:MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
DEFAULT_GUESSER = "hf:google/flan-t5-base"
DEFAULT_VIEWER = "hf:HuggingFaceTB/SmolVLM-500M-Instruct"
DEFAULT_WRITER = DEFAULT_VIEWER
_SERVER_REACH = 60


def installed_embedder(cache_dir: Path) -> Embed | None:
    """The embedder, if it is installed. Without it, questions are matched by their words alone."""
    return Embedder(cache_dir) if importlib.util.find_spec("sentence_transformers") else None


class _Cached:
    """A model whose successful replies are kept, so that a second run asks only what is new."""

    def __init__(self, spec: str, models: "Models") -> None:
        self._model = open_model(spec, models.media, models.settings)
        self.spec = self._model.spec
        self._cache, self._identity = models.cache, cache_identity(spec, models.settings)

    async def complete(self, request: Request) -> Call:
        key = cache_key(self._identity, request, 0)
        if not (call := self._cache.get(key, request)):
            call = await self._model.complete(request)
            if not call.error:
                self._cache.put(key, call)
        return call

    async def aclose(self) -> None:
        await self._model.aclose()


class Models:
    """Opens each spec once, and closes them all. No weights load until they are needed."""

    def __init__(
        self, media: MediaStore, cache_dir: Path, settings: ModelSettings = DEFAULT_SETTINGS
    ) -> None:
        self.media, self.settings = media, settings
        self.cache = ResponseCache(cache_dir)
        self.embed = installed_embedder(cache_dir)
        self._open: dict[str, Model] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        for model in self._open.values():
            await model.aclose()
        self.cache.close()

    def model(self, spec: str) -> Model:
        if spec not in self._open:
            self._open[spec] = _Cached(spec, self)
        return self._open[spec]

    def panel(self, judges: Sequence[str] = (), frame_judge: str | None = None) -> Panel:
        """`judges` read the text. Chat models among them guess blind; a server's sees frames."""
        specs = [DEFAULT_READER if spec == "default" else spec for spec in judges or ["default"]]
        chat = [spec for spec in specs if not spec.startswith("nli:")]
        served = [spec for spec in chat if spec.startswith("openai:")]
        return Panel(
            readers=[self._reader(spec) for spec in specs],
            guessers=[self._judge(spec) for spec in chat or [DEFAULT_GUESSER]],
            viewer=self._judge(frame_judge or next(iter(served), DEFAULT_VIEWER)),
            embed=self.embed,
        )

    def _reader(self, spec: str) -> Reader:
        if spec.startswith("nli:"):
            return EntailmentJudge(spec.removeprefix("nli:"), self.cache, self.settings)
        return self._judge(spec)

    def _judge(self, spec: str) -> ModelJudge:
        model = self.model(spec)
        return ModelJudge(model, _SERVER_REACH) if spec.startswith("openai:") else ModelJudge(model)
