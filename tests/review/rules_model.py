"""The rules of docs/reviewing.md, as plainly as they can be put."""

from collections import Counter
from dataclasses import dataclass

DROP, KEEP, DISPUTED = "drop", "keep", "disputed"


@dataclass
class Said:
    who: str
    item: str
    subject: str
    cause: str
    vote: str
    """`DROP`, `KEEP`, or the corrected key."""
    note: str = ""
    ruling: bool = False


def last(rows):
    """The row that counts: the last ruling, else the last row."""
    return ([row for row in rows if row.ruling] or rows or [None])[-1]


def decided(rows, field):
    if not rows or last(rows).ruling:
        return getattr(last(rows), field, None)
    [(winner, count)] = Counter(getattr(row, field) for row in rows).most_common(1)
    return winner if 2 * count > len(rows) else DISPUTED


class Rules:
    def __init__(self, twice):
        self.twice = twice
        self.rows = []
        """What has reached the server and has not been withdrawn, oldest first."""

    def withdraw(self, said):
        self.rows = [row for row in self.rows if row is not said]

    def label_of(self, who, subject):
        return last([row for row in self.rows if (row.who, row.subject) == (who, subject)])

    def current(self):
        return [row for row in self.rows if row is self.label_of(row.who, row.subject)]

    def judgements(self, **same):
        rows = (row for row in self.current() if row.cause != "unsure")
        return [row for row in rows if all(getattr(row, k) == v for k, v in same.items())]

    def cause(self, subject):
        return decided(self.judgements(subject=subject), "cause")

    def verdict(self, item, **same):
        rows = self.judgements(item=item, **same)
        votes = [row for row in rows if row is last([one for one in rows if one.who == row.who])]
        return decided(votes, "vote")

    def is_blind(self, who, item):
        """Whether some case of the item has others' labels and still wants one from `who`."""
        for subject in {row.subject for row in self.current() if row.item == item and self.twice}:
            rows = [row for row in self.current() if row.subject == subject]
            closed = any(row.who == who or row.ruling for row in rows)
            if not closed and len(self.judgements(subject=subject)) < 2:
                return True
        return False
