"""The actions that a construction is written in."""

from typing import Annotated, get_args

from pydantic import Field, TypeAdapter, ValidationError

from core.geosketch.actions import choices, circles, lines, marks
from core.geosketch.actions.base import BaseAction
from core.geosketch.draft import RefusalError
from core.geosketch.graph import explain

AnyAction = (
    marks.Draw
    | marks.Highlight
    | marks.MarkRelation
    | lines.Midpoint
    | lines.Intersection
    | lines.Foot
    | lines.Parallel
    | lines.Perpendicular
    | lines.CopyLength
    | lines.Extend
    | lines.AngleBisector
    | lines.PerpendicularBisector
    | lines.Reflect
    | circles.Center
    | circles.Radius
    | circles.Chord
    | circles.Diameter
    | circles.TangentAt
    | choices.TangentFrom
    | choices.IntersectCircle
    | choices.IntersectCircles
    | circles.Circumcircle
    | circles.DrawCircle
    | circles.PointOnArc
    | circles.InscribedAngle
)
Action = Annotated[AnyAction, Field(discriminator="type")]

ACTIONS: dict[str, type[BaseAction]] = {
    name: action
    for action in get_args(AnyAction)
    for name in get_args(action.model_fields["type"].annotation)
}
"""Each action's class, by its `type`."""

PROGRAM = TypeAdapter(list[Action])


def parse_action(value: object) -> BaseAction:
    """Read one action from its JSON, refusing unknown types and fields."""
    if not isinstance(value, dict):
        raise RefusalError('An action is a JSON object, such as {"id": "a1", "type": …}.')
    kind = value.get("type")
    if not isinstance(kind, str) or kind not in ACTIONS:
        raise RefusalError(f"Unknown action type {kind!r}. Use one of {', '.join(ACTIONS)}.")
    try:
        return ACTIONS[kind].model_validate(value)
    except ValidationError as error:
        fields = ", ".join(ACTIONS[kind].model_fields)
        raise RefusalError(f"In {kind}, {explain(error)}. Its fields are {fields}.") from error
