"""The spatial relations that boxes can decide, and the logic that links them."""

from typing import Literal, get_args

from pydantic import BaseModel

Group = Literal["containment", "distance", "horizontal", "vertical"]
GROUPS: tuple[Group, ...] = get_args(Group)


class Relation(BaseModel, frozen=True, extra="forbid"):
    """One row of the relation table."""

    name: str
    """Spelt as in captions."""
    group: Group
    opposite: str
    """False whenever this one is true. Both can be false at once."""
    converse: str
    """Says the same with the nouns exchanged."""
    aliases: tuple[str, ...] = ()
    is_verb: bool = False
    """Takes no "is" in a sentence."""


def _row(
    name: str, group: Group, opposite: str, converse: str, *aliases: str, is_verb: bool = False
) -> tuple[str, Relation]:
    return name, Relation(
        name=name,
        group=group,
        opposite=opposite,
        converse=converse,
        aliases=aliases,
        is_verb=is_verb,
    )


RELATIONS: dict[str, Relation] = dict(
    [
        _row("left of", "horizontal", "right of", "right of", "at the left side of",
             "to the left of", "on the left of", "on the left side of"),
        _row("right of", "horizontal", "left of", "left of", "at the right side of",
             "to the right of", "on the right of", "on the right side of"),
        _row("above", "vertical", "below", "below", "over", "on top of"),
        _row("below", "vertical", "above", "above", "under", "beneath", "underneath"),
        _row("inside", "containment", "outside", "contains", "inside of"),
        _row("outside", "containment", "inside", "does not contain", "outside of"),
        _row("contains", "containment", "does not contain", "inside", is_verb=True),
        _row("does not contain", "containment", "contains", "outside", is_verb=True),
        _row("near", "distance", "far from", "near", "next to", "close to", "near to"),
        _row("far from", "distance", "near", "far from", "far away from"),
    ]
)  # fmt: skip

SPELLINGS: dict[str, Relation] = {
    spelling: relation
    for relation in RELATIONS.values()
    for spelling in (relation.name, *relation.aliases)
}


class Triple(BaseModel, frozen=True, extra="forbid"):
    """A graph of two nouns and the relation between them."""

    subject: str
    relation: str
    """A name in `RELATIONS`."""
    object: str

    @property
    def group(self) -> Group:
        return RELATIONS[self.relation].group

    @property
    def sentence(self) -> str:
        verb = "" if RELATIONS[self.relation].is_verb else "is "
        return f"The {self.subject} {verb}{self.relation} the {self.object}."

    def as_list(self) -> list[str]:
        return [self.subject, self.relation, self.object]

    def flipped(self) -> "Triple":
        """The opposite claim about the same nouns."""
        return self.model_copy(update={"relation": RELATIONS[self.relation].opposite})

    def swapped(self) -> "Triple":
        """The same claim with the nouns exchanged."""
        converse = RELATIONS[self.relation].converse
        return Triple(subject=self.object, relation=converse, object=self.subject)
