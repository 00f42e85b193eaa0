"""A capable model as a judge: one call for each verifier, with numbered evidence and JSON back."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator

from core.checks.shuffle import reorder_options
from core.models.base import Model, Request
from core.records import LETTERS, Call, Item
from core.scoring.answers import read_answer
from core.video.asking import REPLY_TOKENS, Reply, ask, prompt, shaped, unusable
from core.video.embedding import Embed
from core.video.tasks import task_of
from core.video.verifying.judges import Check, Guess, Support, Weighing, passages_for
from core.video.verifying.material import Frame, Material, Passage, within_reach

BLIND_ORDERS = 3
"""A pick at random among four options finds the key in all of them once in 64 times."""
_SCORES = {"true": 1.0, "false": 0.0, "cannot tell": None}


def _spelt(verdict: object) -> str:
    return str(verdict).strip().lower().replace("_", " ")


class _Verdict(Reply):
    option: str
    verdict: Annotated[Literal["true", "false", "cannot tell"], BeforeValidator(_spelt)]
    evidence: tuple[int, ...] = ()


class _Verdicts(Reply):
    reason: str = ""
    options: list[_Verdict]


class _TypedVerdicts(_Verdicts):
    fits_type: bool | None = None


class _Pick(Reply):
    reason: str = ""
    answer: str


class StructuredJudge:
    """It is never told the key."""

    calls = (4, 3 + BLIND_ORDERS)

    def __init__(self, model: Model, embed: Embed | None, max_tokens: int = REPLY_TOKENS) -> None:
        self.name, self._model = model.spec, model
        self._embed, self._max_tokens = embed, max_tokens

    async def weigh(self, check: Check, item: Item, material: Material) -> Weighing:
        frames = material.all_frames if check == "multi_truth" else material.frames
        about = " ".join([item.question, *item.options])
        passages = within_reach(passages_for(check, material), material, about, self._embed)
        task = task_of(item) if check == "key_check" else None
        shape = _TypedVerdicts if task else _Verdicts
        shown = {"frames": frames, "passages": passages, "material": material}
        request = Request(
            prompt=prompt("weigh", check=check, item=item, task=task, **shown),
            images=tuple(frame.picture for frame in frames),
            purpose=check,
            json_schema=shape.asked(),
            max_tokens=self._max_tokens,
        )
        exhibits: dict[int, Frame | Passage] = dict(enumerate((*frames, *passages), start=1))

        def read(call: Call) -> Weighing:
            reply = shaped(call, shape, "its verdicts")
            verdicts = {_place(verdict.option, item): verdict for verdict in reply.options}
            places = range(len(item.options))
            if set(verdicts) != set(places) or len(reply.options) != len(places):
                raise unusable(call, "one verdict for each option")
            options = [_support(verdicts[place], exhibits) for place in places]
            return Weighing(options, reply.reason.strip(), getattr(reply, "fits_type", None))

        return await ask(self._model, request, read)

    async def guess(self, item: Item, key: int) -> Guess:
        """Only a hit is put to the test again, with the key in another place."""
        count, picks = len(item.options), []
        for turn in range(min(BLIND_ORDERS, count)):
            order = [(place + turn) % count for place in range(count)]
            place, reason = await self._pick(reorder_options(item, order))
            picks.append(None if place is None else order[place])
            if picks[-1] != key:
                break
        hits = picks.count(key)
        if found_key := hits == len(picks):
            message = (
                f"With no video, the judge found the key in all {hits} option orders. {reason}"
            )
        else:
            message = f"With no video, the judge found the key in {hits} of {len(picks)} tries."
        return Guess(
            found_key, message.strip(), [picks.count(at) / len(picks) for at in range(count)]
        )

    async def _pick(self, item: Item) -> tuple[int | None, str]:
        def read(call: Call) -> tuple[int | None, str]:
            reply = shaped(call, _Pick, "its answer")
            place = _place(reply.answer, item)
            if place is None and _spelt(reply.answer) != "cannot tell":
                raise unusable(call, "an option's letter")
            return place, reply.reason

        request = Request(
            prompt=prompt("blind", item=item),
            purpose="blind_answer",
            json_schema=_Pick.asked(),
            max_tokens=self._max_tokens,
        )
        return await ask(self._model, request, read)


def _place(named: str, item: Item) -> int | None:
    letter = read_answer(named, "choice", item.options).answer
    return LETTERS.index(letter) if letter in tuple(LETTERS) else None


def _support(verdict: _Verdict, exhibits: Mapping[int, Frame | Passage]) -> Support:
    cited = [exhibits[number] for number in sorted(exhibits.keys() & set(verdict.evidence))]
    return Support(_SCORES[verdict.verdict], cited)
