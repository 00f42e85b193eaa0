"""Checks on a question that need a judge. Each gives a finding, and the table behind it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from core.checks.gates import check_item, defect
from core.checks.wording import time_anchor
from core.errors import RegradeError
from core.records import LETTERS, Evidence, Finding, Item
from core.video.claims import affirmative, asks_for_absence
from core.video.verifying.blind import BlindTrial, blind_trial
from core.video.verifying.judges import Panel
from core.video.verifying.material import Material, key_index
from core.video.verifying.weighing import (
    TRUE,
    Support,
    frame_support,
    missing_subject,
    text_support,
)

VERIFIERS = ("key_check", "multi_truth", "text_leak", "blind_answer")
TITLE = "Verifiers"


@dataclass(frozen=True)
class Verification:
    findings: tuple[Finding, ...]
    evidence: Evidence | None = None


async def verify(
    item: Item,
    material: Material,
    panel: Panel,
    checks: Sequence[str] = VERIFIERS,
    *,
    thorough: bool = True,
) -> Verification:
    """Run the verifiers. One whose judge breaks down reports `error`, which is not a pass.

    Unless `thorough`, those after the first to fail are skipped.
    """
    key = key_index(item)
    unfit = {"too_few_options", "empty_option"} & {finding.check for finding in check_item(item)}
    if key is None or unfit:
        message = "Needs a choice with one key and no empty option."
        return Verification(tuple(_skipped(check, message) for check in checks))
    trial = _Trial(item, key, material, panel)
    verifiers: dict[str, Callable[[], Awaitable[Finding]]] = {
        "key_check": trial.key_check,
        "multi_truth": trial.multi_truth,
        "text_leak": trial.text_leak,
        "blind_answer": trial.blind_answer,
    }
    findings: list[Finding] = []
    for check in checks:
        if not thorough and any(finding.status == "failed" for finding in findings):
            findings.append(_skipped(check, "Not run, since an earlier check failed."))
            continue
        try:
            findings.append(await verifiers[check]())
        except RegradeError:
            raise
        except Exception as error:  # A judge is other people's code, or another machine.
            message = f"The judge broke down: {str(error) or type(error).__name__}"
            findings.append(Finding(check=check, status="error", message=message))
    return Verification(tuple(findings), trial.table())


def _skipped(check: str, message: str) -> Finding:
    return Finding(check=check, status="skipped", message=message)


def _passed(check: str, message: str, score: float) -> Finding:
    return Finding(check=check, status="passed", message=message, score=score, evidence=TITLE)


def _failed(check: str, message: str, score: float, tag: str, keys: Sequence[int] = ()) -> Finding:
    finding = defect(check, message, tag, keys=[LETTERS[key] for key in sorted(keys)])
    return finding.model_copy(update={"score": score, "evidence": TITLE})


def _best(*readings: Sequence[Support]) -> list[Support]:
    return [max(supports, key=lambda s: s.score) for supports in zip(*readings, strict=True)]


class _Trial:
    """One question before one panel. What several verifiers need is judged once."""

    def __init__(self, item: Item, key: int, material: Material, panel: Panel) -> None:
        self.item, self.key, self.material, self.panel = item, key, material, panel
        self.letter = LETTERS[key]
        self.others = [place for place in range(len(item.options)) if place != key]
        self.absence = asks_for_absence(item.question)
        self.stem = affirmative(item.question)
        self._readings: dict[str, list[Support]] = {}
        self._blind: BlindTrial | None = None

    async def _read(self, scope: str) -> list[Support]:
        if scope not in self._readings:
            if scope == "frames":
                found = await frame_support(self.stem, self.item.options, self.material, self.panel)
            else:
                passages = getattr(self.material, scope)
                found = await text_support(self.stem, self.item.options, passages, self.panel)
            self._readings[scope] = found
        return self._readings[scope]

    async def _in_scope(self) -> list[Support]:
        """What is shown where the question points. An absence with no time is one everywhere."""
        everywhere = self.absence and not time_anchor(self.item.question)
        text = await self._read("everything" if everywhere else "anchored")
        return _best(text, await self._read("frames"))

    def _true_among(self, supports: Sequence[Support]) -> list[int]:
        """The options that answer the stem: those shown or, for an absence, those not shown."""
        return [at for at, found in enumerate(supports) if (found.score >= TRUE) != self.absence]

    def _names(self, places: Sequence[int]) -> str:
        return " and ".join(f'{LETTERS[at]} ("{self.item.options[at]}")' for at in places)

    async def key_check(self) -> Finding:
        check = "key_check"
        if not self.material.anchored and not self.material.frames:
            return _skipped(check, "No text or frame to check it against.")
        if missing := await missing_subject(self.material, self.panel):
            message = f"No {missing.text} is seen in {missing.where}."
            return _failed(check, message, missing.score, "none true")
        supports = await self._in_scope()
        true, found = self._true_among(supports), supports[self.key]
        score = 1 - found.score if self.absence else found.score
        if self.key in true:
            seen = "Nothing shows the key" if self.absence else f"The key is shown in {found.where}"
            return _passed(check, f"{seen}.", score)
        if self.absence:
            message = f"The key, {self._names([self.key])}, does appear, in {found.quote}"
        else:
            message = f"The evidence does not bear out the key, {self._names([self.key])}."
        if not true:
            return _failed(check, f"{message} None of the options is true.", score, "none true")
        return _failed(check, f"{message} It fits {self._names(true)}.", score, "wrong key", true)

    async def multi_truth(self) -> Finding:
        check = "multi_truth"
        if not self.material.everything and not self.material.frames:
            return _skipped(check, "No text or frame to check it against.")
        scoped = await self._in_scope()
        supports = scoped if self.absence else _best(scoped, await self._read("everything"))
        truths = [1 - s.score if self.absence else s.score for s in supports]
        score = max(truths[at] for at in self.others)
        also = [at for at in self._true_among(supports) if at != self.key]
        if not also:
            return _passed(check, "No distractor is true in the material.", score)
        strongest = supports[max(also, key=truths.__getitem__)]
        reason = "nothing shows it" if self.absence else f"see {strongest.quote}"
        message = f"{self._names(also)} would also be right: {reason}"
        here = self._true_among(scoped)
        if self.key not in here:
            return _failed(check, message.replace(" also", "", 1), score, "wrong key")
        return _failed(check, message, score, "several true", here if len(here) > 1 else ())

    async def text_leak(self) -> Finding:
        check = "text_leak"
        if not self.material.exceeds_cards:
            return _skipped(check, "The cards are the only evidence, so they must answer it.")
        cards = await self._read("cards")
        if not self.absence and set(self.material.anchored) <= set(self.material.cards):
            cards = self._readings["cards"] = _best(cards, await self._read("anchored"))
        found = cards[self.key]
        if self._true_among(cards) != [self.key]:
            return _passed(check, "The cards alone do not single out the key.", found.score)
        source = "they show every distractor." if self.absence else f"see {found.quote}"
        return _failed(check, f"The cards alone give the key away: {source}", found.score, "leaked")

    async def blind_answer(self) -> Finding:
        check = "blind_answer"
        blind = self._blind = await blind_trial(self.item, self.key, self.panel)
        message = f"With no video, the key won in {blind.wins} of {blind.orders} option orders."
        if blind.stands_out:
            message += f" Less plausible than the key: {self._names(blind.implausible)}."
        if blind.picked or blind.stands_out:
            return _failed(check, message, blind.shares[self.key], "guessable")
        return _passed(check, message, blind.shares[self.key])

    def table(self) -> Evidence:
        columns = {"anchored": "Anchored text", "frames": "Frames", "everything": "All text"}
        shown = {
            title: self._readings[scope]
            for scope, title in columns.items()
            if scope in self._readings and getattr(self.material, scope)
        }
        best = _best(*shown.values()) if shown else []
        rows = [
            [
                f"{LETTERS[at]}. {option}" + " (key)" * (at == self.key),
                *(f"{supports[at].score:.2f}" for supports in shown.values()),
                f"{self._blind.shares[at]:.2f}" if self._blind else "",
                f"{self._blind.plausibility[at]:.2f}" if self._blind else "",
                best[at].quote if best and best[at].score >= TRUE else "",
            ]
            for at, option in enumerate(self.item.options)
        ]
        data = {"columns": ["Option", *shown, "Blind", "Plausible", "Shown in"], "rows": rows}
        return Evidence(kind="table", title=TITLE, data=data | {"judges": self.panel.name})
