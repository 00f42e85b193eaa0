"""A leaderboard in words, the same for the command, the app and the report."""

from annotations.scores.disagreement import Reviewers
from annotations.scores.intervals import Span
from annotations.scores.leaderboard import Gap, Leaderboard, Standing
from annotations.scores.metrics import Projected

HEADER = ("", "run", "raw", "corrected", "projected", "rank", "moved", "lead over the next")


def rows(found: Leaderboard) -> list[tuple[object, ...]]:
    return [
        (
            one.place,
            one.run,
            *(_percent(score.accuracy) for score in (one.raw, one.corrected)),
            _projected(one),
            one.rank,
            f"{one.moved:+}" if one.moved else "",
            one.next and f"{100 * one.next.gap:+.1f}, {verdict(one.next)}",
        )
        for one in found.standings
    ]


def verdict(gap: Gap) -> str:
    p_value = "p < 0.001" if gap.p_holm < 0.001 else f"p = {gap.p_holm:.3f}"
    return f"{'told apart' if gap.apart else 'not told apart'} ({p_value})"


def margin(span: Span | Projected | Reviewers) -> str:
    return f"±{50 * (span.high - span.low):.1f}"


def notes(found: Leaderboard) -> list[str]:
    """What the table rests on, and what it leaves out."""
    projections = [one.projected for one in found.standings if one.projected]
    grounds = list(dict.fromkeys(one.describe() for one in projections))
    lines = [f"Projected {text}." for text in grounds] if len(grounds) < 3 else [_VARIOUS]
    if len(found.standings) > 1:
        lines.append(_RANKS[found.projected])
    if twice := [one.reviewers for one in projections if one.reviewers]:
        widest = max(twice, key=lambda one: one.high - one.low)
        lines.append(
            f"With reviewers' disagreement too, the widest interval is {margin(widest)} points: "
            f"they differ on {widest.differing:,} of {widest.twice:,} cases reviewed twice."
        )
    return lines


_VARIOUS = "The projections rest on different samples; each run's metrics say which."
_RANKS = {
    True: "The order is by projected score. Ranks allow for the unreviewed cases and for the "
    "choice of questions, at 95% over all pairs.",
    False: "The order is by corrected score. Ranks allow for the choice of questions, at 95% over "
    "all pairs, but not for faults that a review has yet to find.",
}


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def _projected(one: Standing) -> str | None:
    return f"{one.projected.accuracy:.1%} {margin(one.projected)}" if one.projected else None
