"""What the verifiers ask of a judge, and how any model is asked it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol

from core.models.base import Model, Request
from core.records import LETTERS, Call, Kind, Media
from core.scoring.answers import read_answer
from core.video.claims import without_anchor
from core.video.embedding import Embed
from core.video.verifying.material import Passage

_REPLY_TOKENS = 1024
"""Room for a server's model to reason. A local model is scored, and writes nothing."""
_ODDS_MARGIN = 3


class JudgeError(Exception):
    """One call failed, or its reply says nothing. Other calls may still succeed."""


class Reader(Protocol):
    """Judges an option against text."""

    @property
    def name(self) -> str: ...

    @property
    def reach(self) -> int:
        """How many passages it can be given for one option."""
        ...

    async def support(
        self, passages: Sequence[Passage], stem: str, option: str
    ) -> tuple[float, Sequence[Passage]]:
        """The probability that the passages bear the option out, and those that it rests on."""
        ...


async def ask(model: Model, request: Request) -> Call:
    call = await model.complete(request)
    if call.error:
        raise JudgeError(f"{model.spec}: {call.error}")
    return call


def _beside(score: float, best: float) -> float:
    """Over a half if `score` has at least 1/`_ODDS_MARGIN` of the odds of `best`."""
    ours, theirs = _ODDS_MARGIN * score * (1 - best), best * (1 - score)
    return 1.0 if score == best else ours / (ours + theirs)


@dataclass(frozen=True)
class ModelJudge:
    """A chat model as a judge. A local one gives probabilities; a server's reply counts as sure."""

    model: Model
    reach: int = 3

    @property
    def name(self) -> str:
        return self.model.spec

    async def support(
        self, passages: Sequence[Passage], stem: str, option: str
    ) -> tuple[float, Sequence[Passage]]:
        notes = "\n".join(passage.text for passage in passages)
        prompt = (
            f"Notes on a video:\n{notes}\n\n"
            "Answer Yes only if the notes say so, and No otherwise.\n"
            f'Question: {without_anchor(stem)}\nIs the answer "{option}"?'
        )
        return await self._yes(prompt), passages

    async def look(self, picture: Media, question: str, answers: Sequence[str]) -> list[float]:
        """For each answer, the probability that the picture bears it out.

        A small model leans to yes for anything plausible, so an answer counts only if its odds
        are near those of the best one.
        """
        prompts = (f'{question} Is the answer "{answer}"? Reply Yes or No.' for answer in answers)
        scores = await asyncio.gather(*(self._yes(prompt, (picture,)) for prompt in prompts))
        return [min(score, _beside(score, max(scores))) for score in scores]

    async def sees(self, picture: Media, subject: str) -> float:
        """The probability that the picture shows such a thing."""
        return await self._yes(f"Is any {subject} visible? Reply Yes or No.", (picture,))

    async def count(self, picture: Media, question: str, counts: Sequence[str]) -> list[float]:
        """How likely each count is."""
        prompt = f"{question} Answer with a number."
        return await self._shares(prompt, counts, "number", (picture,))

    async def guess(self, stem: str, options: Sequence[str]) -> list[float]:
        """How likely each option seems with no video at all."""
        letters = LETTERS[: len(options)]
        listed = "\n".join(
            f"{letter}. {text}" for letter, text in zip(letters, options, strict=True)
        )
        prompt = (
            f"Question: {without_anchor(stem)}\nOptions:\n{listed}\n"
            "Answer with the letter of the likeliest option."
        )
        return await self._shares(prompt, letters, "choice", options=options)

    async def plausible(self, stem: str, option: str) -> float:
        """The probability that the option could answer the stem, in some video or other."""
        return await self._yes(
            f"Question: {without_anchor(stem)}\nAnswer: {option}\n"
            "Is this a plausible answer to the question? Reply Yes or No."
        )

    async def _yes(self, prompt: str, images: tuple[Media, ...] = ()) -> float:
        return (await self._shares(prompt, ("Yes", "No"), "yes_no", images))[0]

    async def _shares(
        self,
        prompt: str,
        choices: Sequence[str],
        kind: Kind,
        images: tuple[Media, ...] = (),
        options: Sequence[str] = (),
    ) -> list[float]:
        request = Request(
            prompt=prompt,
            images=images,
            purpose="judge",
            choices=tuple(choices),
            max_tokens=_REPLY_TOKENS,
        )
        call = await ask(self.model, request)
        if call.scores:
            return [call.scores.get(choice, 0.0) for choice in choices]
        reading = read_answer(call.response, kind, tuple(options))
        if reading.answer is not None:
            return [float(choice.lower() == reading.answer.lower()) for choice in choices]
        if reading.abstained and kind == "choice":
            return [1 / len(choices)] * len(choices)
        raise JudgeError(f"{self.name} gave no answer: {call.response[:80]!r}")


@dataclass(frozen=True)
class Panel:
    """Who judges what. Where there are several, their probabilities are averaged."""

    readers: Sequence[Reader]
    guessers: Sequence[ModelJudge]
    viewer: ModelJudge
    embed: Embed | None = None

    @property
    def name(self) -> str:
        judges: list[Reader] = [*self.readers, *self.guessers, self.viewer]
        return ", ".join(dict.fromkeys(judge.name for judge in judges))

    @property
    def reach(self) -> int:
        return min(reader.reach for reader in self.readers)

    async def support(
        self, passages: Sequence[Passage], stem: str, option: str
    ) -> tuple[float, Sequence[Passage]]:
        verdicts = [await reader.support(passages, stem, option) for reader in self.readers]
        return fmean(score for score, _ in verdicts), min((read for _, read in verdicts), key=len)

    async def guess(self, stem: str, options: Sequence[str]) -> list[float]:
        guesses = [await guesser.guess(stem, options) for guesser in self.guessers]
        return [fmean(shares) for shares in zip(*guesses, strict=True)]

    async def plausible(self, stem: str, option: str) -> float:
        return fmean([await guesser.plausible(stem, option) for guesser in self.guessers])
