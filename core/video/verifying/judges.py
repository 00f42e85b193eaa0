"""What the verifiers ask of a judge, and a panel that joins several judges' views."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal, Protocol

from core.records import Item
from core.video.asking import together
from core.video.claims import asks_for_absence
from core.video.verifying.material import Frame, Material, Passage

TRUE = 0.5
"""The support from which an option counts as a right answer."""

Check = Literal["key_check", "multi_truth", "text_leak"]


@dataclass(frozen=True)
class Support:
    """How likely it is that one option answers the question. None if the judge cannot tell."""

    score: float | None = None
    cited: Sequence[Frame | Passage] = ()

    @property
    def is_true(self) -> bool:
        return self.score is not None and self.score >= TRUE

    @property
    def rank(self) -> float:
        """Doubt outranks any no, and no yes."""
        return TRUE - 1e-9 if self.score is None else self.score

    @property
    def quote(self) -> str:
        return " and ".join(exhibit.quote for exhibit in self.cited)


@dataclass(frozen=True)
class Weighing:
    options: Sequence[Support]
    reason: str = ""
    fits_type: bool | None = None


@dataclass(frozen=True)
class Guess:
    """What a question gives away to a judge who has no video."""

    found_key: bool
    message: str
    shares: Sequence[float]
    """How often, or how surely, each option was picked."""


class Judge(Protocol):
    name: str
    calls: tuple[int, int]
    """About the fewest and the most for a question that passes."""


class Weigher(Judge, Protocol):
    async def weigh(self, check: Check, item: Item, material: Material) -> Weighing: ...


class Guesser(Judge, Protocol):
    async def guess(self, item: Item, key: int) -> Guess: ...


def passages_for(check: Check, material: Material) -> Sequence[Passage]:
    return {
        "key_check": material.anchored,
        "multi_truth": material.everything,
        "text_leak": material.cards,
    }[check]


def answering(item: Item, shown: Sequence[Support]) -> Weighing:
    """From how well each option is shown: "Which never appears?" is answered by what is not."""
    if not asks_for_absence(item.question):
        return Weighing(shown)
    return Weighing([s if s.score is None else replace(s, score=1 - s.score) for s in shown])


@dataclass(frozen=True)
class Panel:
    """Who judges what. A reader who is also the viewer weighs text and frames together."""

    readers: Sequence[Weigher]
    guessers: Sequence[Guesser]
    viewer: Weigher

    @property
    def _judges(self) -> list[Judge]:
        return list(dict.fromkeys([*self.readers, *self.guessers, self.viewer]))

    @property
    def name(self) -> str:
        return ", ".join(dict.fromkeys(judge.name for judge in self._judges))

    @property
    def calls(self) -> tuple[int, int]:
        fewest, most = zip(*(judge.calls for judge in self._judges), strict=True)
        return sum(fewest), sum(most)

    async def weigh(self, check: Check, item: Item, material: Material) -> Weighing:
        """The readers' mean, unless the frames show more than the text does."""
        text = replace(material, frames=(), frames_elsewhere=(), probes=())
        sees = bool(material.frames) and check != "text_leak"
        views = []
        if sees:
            frames = replace(material, cards=(), anchored=())
            given = material if self.viewer in self.readers else frames
            views.append(await self.viewer.weigh(check, item, given))
        others = [reader for reader in self.readers if not (sees and reader is self.viewer)]
        # Probes settle a question from its frames, whatever a card believes it saw.
        if others and (not sees or (passages_for(check, text) and not material.probes)):
            views.append(_mean(await together(r.weigh(check, item, text) for r in others)))
        most_shown = min if asks_for_absence(item.question) else max
        columns = zip(*(view.options for view in views), strict=True)
        return _joined(views, [most_shown(column, key=lambda s: s.rank) for column in columns])

    async def guess(self, item: Item, key: int) -> Guess:
        guesses = await together(guesser.guess(item, key) for guesser in self.guessers)
        return Guess(
            fmean(guess.found_key for guess in guesses) >= TRUE,
            " ".join(guess.message for guess in guesses),
            [fmean(column) for column in zip(*(guess.shares for guess in guesses), strict=True)],
        )


def _mean(views: Sequence[Weighing]) -> Weighing:
    options = []
    for column in zip(*(view.options for view in views), strict=True):
        scores = [support.score for support in column if support.score is not None]
        strongest = max(column, key=lambda support: support.rank)
        options.append(replace(strongest, score=fmean(scores) if scores else None))
    return _joined(views, options)


def _joined(views: Sequence[Weighing], options: Sequence[Support]) -> Weighing:
    fits = [view.fits_type for view in views if view.fits_type is not None]
    reason = " ".join(view.reason for view in views if view.reason)
    return Weighing(options, reason, fmean(fits) >= TRUE if fits else None)
