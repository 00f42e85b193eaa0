"""How well a question's material bears out each of its options, in the judges' view."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from core.video.claims import as_number, numbers_in, statement, without_anchor
from core.video.verifying.judges import Panel
from core.video.verifying.material import THEN, Frame, Material, Passage, shortlist

TRUE = 0.5
"""The support from which an option counts as shown."""
COUNTS = tuple(str(count) for count in range(10))
_MOST_STATED_NUMBERS = 4
_QUOTED_CHARACTERS = 240


@dataclass(frozen=True)
class Support:
    score: float = 0.0
    where: str = ""
    text: str = ""

    @property
    def quote(self) -> str:
        text = self.text[:_QUOTED_CHARACTERS] + "…" * (len(self.text) > _QUOTED_CHARACTERS)
        return f'{self.where}: "{text}"' if text else f"{self.where}."


async def text_support(
    stem: str, options: Sequence[str], passages: Sequence[Passage], panel: Panel
) -> list[Support]:
    """Each option's best passage."""
    if not passages:
        return [Support()] * len(options)
    return await asyncio.gather(*(_read(stem, option, passages, panel) for option in options))


async def _read(stem: str, option: str, passages: Sequence[Passage], panel: Panel) -> Support:
    claim = statement(stem, option)
    listed = shortlist(passages, option, claim, panel.reach, panel.embed)
    score, read = await panel.support(listed, stem, option)
    if score >= TRUE and await _is_displaced(stem, option, score, read, panel):
        score = 0.0
    [best] = shortlist(read, option, claim, 1, None)
    return Support(score, best.name, best.text)


async def _is_displaced(
    stem: str, option: str, score: float, read: Sequence[Passage], panel: Panel
) -> bool:
    """Whether the text answers the stem with another number: 41 is not true for being near 42."""
    number = as_number(option)
    stated = numbers_in(" ".join(passage.text for passage in read)) - numbers_in(stem)
    if number is None or number in stated:
        return False
    _, *unit = option.split()
    for rival in sorted(stated, key=lambda value: abs(value - number))[:_MOST_STATED_NUMBERS]:
        other, _ = await panel.support(read, stem, " ".join([f"{rival:.12g}", *unit]))
        if other >= max(TRUE, score - 0.1):
            return True
    return False


async def frame_support(
    stem: str, options: Sequence[str], material: Material, panel: Panel
) -> list[Support]:
    """Each option's best frame; or, for a question with probes, all the frames together."""
    probes = [(f, probe.ask) for f, probe in zip(material.frames, material.probes, strict=False)]
    if probes and (scores := await _probe(probes, options, panel)):
        where = " and ".join(frame.name for frame in material.frames)
        return [Support(score, where) for score in scores]
    best = [Support()] * len(options)
    for frame in material.frames:
        shown = await panel.viewer.look(frame.picture, without_anchor(stem), options)
        best = [
            Support(score, frame.name) if score > known.score else known
            for known, score in zip(best, shown, strict=True)
        ]
    return best


async def missing_subject(material: Material, panel: Panel) -> Support | None:
    """A subject that its frame lacks. Asked what it holds, a judge would still name something."""
    for frame, probe in zip(material.frames, material.probes, strict=False):
        if (
            probe.subject
            and (score := await panel.viewer.sees(frame.picture, probe.subject)) < TRUE
        ):
            return Support(score, frame.name, probe.subject)
    return None


async def _probe(
    probes: Sequence[tuple[Frame, str]], options: Sequence[str], panel: Panel
) -> list[float] | None:
    """Scores for options that are sums or lists of the probes' answers; else None."""
    numbers = [number for option in options if (number := as_number(option)) is not None]
    if len(numbers) == len(options):
        totals = await _totals(probes, panel)
        return [totals.get(number, 0.0) for number in numbers]
    rows = [option.lower().split(THEN) for option in options]
    if any(len(row) != len(probes) for row in rows):
        return None
    scores = [1.0] * len(options)
    for (frame, ask), column in zip(probes, zip(*rows, strict=True), strict=True):
        answers = sorted(set(column))
        shown = await panel.viewer.look(frame.picture, ask, answers)
        scores = [min(s, shown[answers.index(a)]) for s, a in zip(scores, column, strict=True)]
    return scores


async def _totals(probes: Sequence[tuple[Frame, str]], panel: Panel) -> dict[float, float]:
    """The probability of each sum of the frames' counts."""
    totals = {0.0: 1.0}
    for frame, ask in probes:
        shares = await panel.viewer.count(frame.picture, ask, COUNTS)
        sums: dict[float, float] = {}
        for total, weight in totals.items():
            for count, share in enumerate(shares):
                sums[total + count] = sums.get(total + count, 0.0) + weight * share
        totals = sums
    return totals
