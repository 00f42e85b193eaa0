"""Checks on a question that need a judge. Each gives a finding, and the table behind it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from core.checks.gates import check_item, defect
from core.records import LETTERS, Evidence, Finding, Item
from core.video.asking import ReplyError
from core.video.claims import asks_for_absence
from core.video.tasks import task_of
from core.video.verifying.judges import Check, Guess, Panel, Support, Weighing
from core.video.verifying.material import Material, key_index

VERIFIERS = ("key_check", "question_type", "multi_truth", "text_leak", "blind_answer")
TITLE = "Verifiers"
_COLUMNS: dict[Check, str] = {
    "key_check": "At the anchor",
    "multi_truth": "Whole video",
    "text_leak": "Cards alone",
}
_NOTHING_TO_GO_BY = "No text or frame to check it against."


@dataclass(frozen=True)
class Verification:
    findings: tuple[Finding, ...]
    evidence: Evidence | None = None


def is_sound(findings: Sequence[Finding]) -> bool:
    return all(finding.status in ("passed", "skipped") for finding in findings)


async def verify(
    item: Item,
    material: Material,
    panel: Panel,
    checks: Sequence[str] = VERIFIERS,
    *,
    thorough: bool = True,
) -> Verification:
    """Run the verifiers. One whose judge breaks down reports `error`, which is not a pass.

    Unless `thorough`, those after the first that it does not pass are skipped.
    """
    key = key_index(item)
    unfit = {"too_few_options", "empty_option"} & {finding.check for finding in check_item(item)}
    if key is None or unfit:
        message = "Needs a choice with one key and no empty option."
        return Verification(tuple(_skipped(check, message) for check in checks))
    hearing = _Hearing(item, key, material, panel)
    findings: list[Finding] = []
    for check in checks:
        if not thorough and not is_sound(findings):
            findings.append(_skipped(check, "Not run, since an earlier check stopped it."))
            continue
        verifier: Callable[[], Awaitable[Finding]] = getattr(hearing, check)
        try:
            findings.append(await verifier())
        except ReplyError as error:
            message = f"The judge broke down: {error}."
            findings.append(Finding(check=check, status="error", message=message))
    return Verification(tuple(findings), hearing.table())


def _skipped(check: str, message: str) -> Finding:
    return Finding(check=check, status="skipped", message=message)


def _passed(check: str, message: str, score: float | None = None) -> Finding:
    return Finding(check=check, status="passed", message=message, score=score, evidence=TITLE)


def _failed(
    check: str, message: str, score: float | None, *tags: str, keys: Sequence[int] = ()
) -> Finding:
    """Without a tag it keeps the question out, but suggests no defect."""
    finding = defect(check, message.strip(), *tags, keys=[LETTERS[key] for key in sorted(keys)])
    cause = finding.cause if tags else None
    return finding.model_copy(update={"score": score, "evidence": TITLE, "cause": cause})


def _true_in(weighing: Weighing) -> list[int]:
    return [at for at, support in enumerate(weighing.options) if support.is_true]


class _Hearing:
    """One question before one panel. What several verifiers need is judged once."""

    def __init__(self, item: Item, key: int, material: Material, panel: Panel) -> None:
        self.item, self.key, self.material, self.panel = item, key, material, panel
        self.absence = asks_for_absence(item.question)
        self._weighed: dict[Check, Weighing | ReplyError] = {}
        self._guess: Guess | None = None

    async def _weigh(self, check: Check) -> Weighing:
        if check not in self._weighed:
            try:
                self._weighed[check] = await self.panel.weigh(check, self.item, self.material)
            except ReplyError as error:
                self._weighed[check] = error
        if isinstance(found := self._weighed[check], ReplyError):
            raise found
        return found

    def _names(self, places: Sequence[int]) -> str:
        return " and ".join(f'{LETTERS[at]} ("{self.item.options[at]}")' for at in places)

    def _grounds(self, support: Support) -> str:
        """What the judge cited. An option that is right for being absent rests on nothing."""
        return f" See {support.quote}." if support.cited and support.is_true != self.absence else ""

    @property
    def _is_bare(self) -> bool:
        return not self.material.anchored and not self.material.frames

    async def key_check(self) -> Finding:
        check: Check = "key_check"
        if self._is_bare:
            return _skipped(check, _NOTHING_TO_GO_BY)
        weighing = await self._weigh(check)
        true, found = _true_in(weighing), weighing.options[self.key]
        if found.is_true:
            return _passed(check, f"The key is borne out.{self._grounds(found)}", found.score)
        key, reason = self._names([self.key]), weighing.reason
        if found.score is None and not true:
            message = f"The judge cannot tell from the evidence whether the key, {key}, is right."
            return _failed(check, f"{message} {reason}", None)
        message = f"The evidence does not bear out the key, {key}.{self._grounds(found)}"
        if true:
            message += f" It fits {self._names(true)}.{self._grounds(weighing.options[true[0]])}"
            return _failed(check, f"{message} {reason}", found.score, "wrong key", keys=true)
        if any(support.score is None for support in weighing.options):
            return _failed(check, f"{message} {reason}", found.score, "wrong key")
        message += " None of the options is true."
        return _failed(check, f"{message} {reason}", found.score, "none true")

    async def question_type(self) -> Finding:
        check, task = "question_type", task_of(self.item)
        fits = (await self._weigh("key_check")).fits_type if task and not self._is_bare else None
        if not task or fits is None:
            return _skipped(check, "")
        if fits:
            return _passed(check, f"It is of the type {task.group}.")
        return _failed(check, f"It is not of the type {task.group}. {task.definition}", None)

    async def multi_truth(self) -> Finding:
        check: Check = "multi_truth"
        if self._is_bare:
            return _skipped(check, _NOTHING_TO_GO_BY)
        near, wide = await self._weigh("key_check"), await self._weigh(check)
        distractors = {
            at: max(pair, key=lambda support: support.rank)
            for at, pair in enumerate(zip(wide.options, near.options, strict=True))
            if at != self.key
        }
        strongest = max(distractors.values(), key=lambda support: support.rank)
        if not strongest.is_true:
            open_ = [at for at, support in distractors.items() if support.score is None]
            doubt = f" The judge cannot rule out {self._names(open_)}." if open_ else ""
            return _passed(check, f"No distractor is shown to be true.{doubt}", strongest.score)
        also = self._names([at for at, support in distractors.items() if support.is_true])
        grounds, here = f"{self._grounds(strongest)} {wide.reason}", _true_in(near)
        if self.key not in here:
            return _failed(check, f"{also} would be right.{grounds}", strongest.score, "wrong key")
        message, keys = f"{also} would also be right.{grounds}", here if len(here) > 1 else ()
        return _failed(check, message, strongest.score, "several true", keys=keys)

    async def text_leak(self) -> Finding:
        check: Check = "text_leak"
        material = self.material
        if not material.cards or not (material.exceeds_cards or material.is_synopsis):
            message = "The cards are the only evidence, so they must answer it."
            return _skipped(check, message if material.cards else "There are no cards.")
        weighing = await self._weigh(check)
        found = weighing.options[self.key]
        singled_out = _true_in(weighing) == [self.key]
        if material.is_synopsis and not (singled_out and len({c.name for c in found.cited}) == 1):
            return _passed(check, "No one card is enough to find the key.", found.score)
        if not singled_out:
            return _passed(check, "The cards alone do not single out the key.", found.score)
        grounds = " They show every distractor." if self.absence else self._grounds(found)
        return _failed(check, f"The cards alone give the key away.{grounds}", found.score, "leaked")

    async def blind_answer(self) -> Finding:
        guess = self._guess = await self.panel.guess(self.item, self.key)
        if guess.found_key:
            return _failed("blind_answer", guess.message, guess.shares[self.key], "guessable")
        return _passed("blind_answer", guess.message, guess.shares[self.key])

    def table(self) -> Evidence:
        columns = {
            title: weighing.options
            for check, title in _COLUMNS.items()
            if isinstance(weighing := self._weighed.get(check), Weighing)
        }
        rows = []
        for at, option in enumerate(self.item.options):
            supports = [column[at] for column in columns.values()]
            shown = [s.quote for s in supports if s.cited and s.is_true != self.absence]
            rows.append(
                [
                    f"{LETTERS[at]}. {option}" + " (key)" * (at == self.key),
                    *("?" if s.score is None else f"{s.score:.2f}" for s in supports),
                    f"{self._guess.shares[at]:.2f}" if self._guess else "",
                    "".join(shown[:1]),
                ]
            )
        data = {"columns": ["Option", *columns, "Blind", "Shown in"], "rows": rows}
        return Evidence(kind="table", title=TITLE, data=data | {"judges": self.panel.name})
