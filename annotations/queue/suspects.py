"""The items most likely to be defective, going by all runs' answers and by the findings."""

from pydantic import BaseModel

from annotations.study.snapshot import Snapshot
from core.topics import Topic


class KeyCheck(BaseModel, frozen=True):
    """A model's own answer to a suspect."""

    item: str
    model: str
    answer: str
    agrees: bool


KEY_CHECKS = Topic[KeyCheck]("key_checks", KeyCheck)

KEY_CHECK_VOTES = 2
PRIOR_VOTES = 2
"""Imaginary votes for the key, so that few runs make a weak case."""
PROOF = 0.9
HINT = 0.25
"""The weights of a finding that leaves no single right option, and of any other."""
_PROVING_CHECKS = ["key_out_of_range", "duplicate_options", "too_few_options", "empty_option"]

_RANK = f"""
WITH ballots AS (
    SELECT item, outcome = 'wrong' AS against, answer, NULL AS checker,
        1 / count(*) OVER (PARTITION BY item, run) AS weight
    FROM live_attempts WHERE outcome IN ('correct', 'wrong', 'abstained', 'invalid')
    UNION ALL
    SELECT body->>'$.value.item', NOT (body->>'$.value.agrees')::BOOLEAN, body->>'$.value.answer',
        body->>'$.value.model', {KEY_CHECK_VOTES}
    FROM note_records WHERE topic = '{KEY_CHECKS.name}'),
tallies AS (
    SELECT item, CASE WHEN against THEN answer END AS rival, sum(weight) AS votes,
        coalesce(sum(weight) FILTER (checker IS NULL), 0) AS runs
    FROM ballots GROUP BY ALL),
polls AS (
    SELECT item, round(sum(votes), 6) AS turnout, sum(runs) AS runs,
        max({{'votes': round(votes, 6), 'runs': runs, 'answer': rival}})
            FILTER (rival IS NOT NULL) AS lead
    FROM tallies GROUP BY item),
found AS (
    SELECT uid AS item, unnest(body->'$.findings[*]') AS f FROM item_records
    WHERE contains(body, '"question_defect"')
    UNION ALL
    SELECT item, unnest(body->'$.findings[*]') FROM live_attempts
    WHERE flagged AND contains(body, '"question_defect"')),
checks AS (
    SELECT item, f->>'check' AS name, min(coalesce(f->>'message', f->>'check')) AS message,
        max((f->'keys')::VARCHAR[]) AS keys,
        CASE WHEN list_contains(?, name) THEN {PROOF} ELSE {HINT} END AS weight
    FROM found WHERE (f->>'status') = 'failed' AND (f->>'cause') = 'question_defect'
    GROUP BY item, name),
flags AS (
    SELECT item, product(1 - weight::DOUBLE) AS sound,
        list(message ORDER BY weight DESC, name) AS messages,
        first(keys ORDER BY weight DESC, name) FILTER (len(keys) > 0) AS keys
    FROM checks GROUP BY item)
SELECT item, i.id,
    round(1 - (1 - coalesce(lead.votes / (turnout + {PRIOR_VOTES}), 0)) * coalesce(sound, 1), 6)
        AS score,
    lead.answer, lead.runs, runs, 2 * lead.votes > turnout, messages, flags.keys
FROM polls FULL JOIN flags USING (item) JOIN item_records i ON i.uid = item
WHERE score > 0 AND item NOT IN (SELECT unnest(string_split(?, ',')))
ORDER BY score DESC, length(i.question), i.question, item LIMIT ?"""


class Suspect(BaseModel, frozen=True):
    item: str
    """The item's uid."""
    id: str
    score: float
    """From 0 to 1. It orders items and is no probability."""
    reason: str
    keys: tuple[str, ...]
    """The likely keys; empty if nothing points to any."""


def rank_suspects(
    study: Snapshot, limit: int | None = 50, *, reviewed: bool = False
) -> list[Suspect]:
    """The suspects, worst first; of equals, the shorter question, which is quicker to check.

    Items that people have voted on are left out unless `reviewed`.
    """
    settled = "" if reviewed else ",".join(study.book.item_verdicts)
    rows = study.workspace.query(_RANK, _PROVING_CHECKS, settled, limit)
    checks: dict[str, list[str]] = {}
    for check in study.workspace.notes(KEY_CHECKS).values():
        said = "agrees with the key" if check.agrees else f"answers {check.answer}"
        checks.setdefault(check.item, []).append(f"Key check: {check.model} {said}.")
    suspects = []
    for item, id, score, rival, votes, runs, majority, messages, keys in rows:
        poll = [_poll(rival, votes, round(runs))] if votes else []
        reason = " ".join([*(messages or ()), *poll, *checks.get(item, ())])
        likely = tuple(keys or ([rival] if majority else []))
        suspects.append(Suspect(item=item, id=id, score=score, reason=reason, keys=likely))
    return suspects


def _poll(rival: str, votes: float, runs: int) -> str:
    answer = rival if len(rival) <= 40 else f"{rival[:39]}…"
    if runs == 1 and round(votes, 6) == 1:
        return f"The only run answers {answer}, which is not the key."
    return f"{round(votes, 1):g} of {runs} runs answer {answer}, which is not the key."
