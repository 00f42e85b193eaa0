"""Short English commands, such as "join AC" or "perpendicular from A to BC", as actions.

A pattern's slots are named after the action's fields. The steps' own wording reads back.
"""

import itertools
import re
from typing import Any

from core.geosketch.actions import ACTIONS
from core.geosketch.auxiliary_text.writer import UnclearError, Writer
from core.geosketch.givens import read_givens, relations_of
from core.geosketch.givens.expressions import CIRCLE, POINT, plain
from core.geosketch.givens.layout import Layout
from core.geosketch.graph import tagged_json

EXAMPLES = '"join AC", "midpoint of AB", "perpendicular from A to BC" or "tangent at P"'

_NEW = "(?: (?:at|as|to|called|with (?:its )?foot(?: at)?) <name>)?"
_MEETING = f"(?: (?:meeting|to meet|which meets|cutting) <meets>)?{_NEW}"
_OF_CIRCLE = "(?: (?:of|to) <circle>)?"
_CHOSEN = r"(?: \((?:not <other_than>|nearer to <nearest>|farther from <farthest>)\))?"
_LET = "(?:(?:let )?<name> (?:be|is|=) )?"
_EQUAL = "(?:so that|such that|with) <equal> = <length>"
_TANGENT = f"tangent(?: <point><name>)?{_OF_CIRCLE}"
_COMMANDS = (
    ("draw_line", "line <points>"),
    ("draw_ray", "ray <points>"),
    ("highlight", "(?:highlight|look at) (?:<segment>|∠<angle>)"),
    ("midpoint", f"{_LET}midpoint (?:of )?<segment>{_NEW}"),
    ("midpoint", f"bisect <segment>{_NEW}"),
    ("median", f"median from <point> to <segment>{_NEW}"),
    ("midpoint", "(?:midpoint <name> of|<name> midpoint(?: of)?) <segment>"),
    ("intersection", f"(?:let )?(?:lines )?<lines> (?:meet|cross|intersect){_NEW}"),
    ("intersection", f"{_LET}intersect(?:ion of)? <lines>{_NEW}"),
    ("perpendicular_bisector", "perpendicular bisector (?:<name><end> )?(?:of )?<segment>"),
    ("foot", "<point><name> ⊥ <line> (?:with (?:its )?foot )?at <name>"),
    ("foot", f"{_LET}foot (?:of ⊥ )?from <point> (?:to|on) <line>{_NEW}"),
    ("foot", f"(?:⊥|altitude|height|foot) (?:from )?<point> (?:(?:to|on|onto) )?<line>{_NEW}"),
    ("perpendicular", f"(?:line )?⊥ <line> (?:through|at|from) <point>{_MEETING}"),
    ("perpendicular", f"(?:through <point> draw )?<point><name> ⊥ <line>{_MEETING}"),
    ("parallel", f"(?:line )?∥ <line> (?:through|from) <point>{_MEETING}"),
    ("parallel", f"(?:line |∥ )?through <point> (?:draw a )?(?:line )?(?:∥|to) <line>{_MEETING}"),
    ("parallel", f"(?:through <point> draw )?<point><name> ∥ <line>{_MEETING}"),
    ("copy_length", f"<name> on (?:ray )?<ray> {_EQUAL}"),
    ("copy_length", f"copy <length> (?:onto|on|along|to) (?:ray )?<ray>{_NEW}"),
    ("extend", f"extend <segment>{_NEW} {_EQUAL}"),
    ("extend", f"extend <segment>{_MEETING}"),
    ("angle_bisector", f"(?:bisect|∠?bisector(?: of)?) ∠?<angle>{_MEETING}"),
    ("reflect", f"{_LET}reflect(?:ion of)? <point> (?:in|over|across) (?:<line>|<center>){_NEW}"),
    ("circumcircle", "(?:circle through|circumcircle(?: of)?) △?<points>(?: with centre <name>)?"),
    ("draw_circle", "(?:circle (?:about|with centre) |⊙)<center> through <through>"),
    ("center", f"{_LET}centre{_OF_CIRCLE}{_NEW}"),
    ("radius", f"radius(?:{_OF_CIRCLE} to | {POINT})<point>"),
    ("chord", "chord <points>"),
    ("diameter", f"diameter (?:(?:from|through) <point>{_NEW}|<point><name>)"),
    ("tangent_at", f"{_TANGENT} (?:at|from) <point>{_OF_CIRCLE}{_MEETING}{_CHOSEN}"),
    ("tangent_at", f"tangent <point><name>{_OF_CIRCLE}"),
    ("intersect_circle", f"(?:let )?(?:line )?<line> meets? <circle>{_NEW}{_CHOSEN}"),
    ("point_on_arc", f"{_LET}midpoint of (?:(?P<side>minor|major) ?)?arc <arc>{_NEW}"),
)
_PAIR = f"(?:{POINT}){{2}}"
_SLOTS = {
    **dict.fromkeys(("segment", "line", "meets", "ray", "length", "equal", "arc"), _PAIR),
    "angle": f"(?:{POINT}){{3}}",
    "points": f"(?:{POINT}(?: and | )?){{2,3}}",
    "lines": f"{_PAIR} (?:and |with )?{_PAIR}",
    "circle": f"⊙{CIRCLE}|circle",
}
_VERB = r"(?:(?:draw|drop|construct|take|make|add|mark|find|name) )?(?:an? )?"
_JOIN = re.compile(
    rf"(?:(?:join|connect|draw) )?(?:(?:segment|diagonal)s? )?((?:{POINT}(?: and | to | )?)+)"
)
_BREAK = re.compile(
    r"[.;\n]|,? (?:and |then )+(?=[a-z]{3})|, (?=(?!meeting|with|which|so )[a-z]{3})"
)


def _compiled(pattern: str) -> re.Pattern[str]:
    """A slot may stand twice, so each group's name ends in a number."""
    numbers = itertools.count()

    def group(slot: re.Match[str]) -> str:
        return f"(?P<{slot[1]}{next(numbers)}>{_SLOTS.get(slot[1], POINT)})"

    return re.compile(_VERB + re.sub(r"(?<!\?P)<(\w+)>", group, pattern))


_PATTERNS = [(kind, _compiled(pattern)) for kind, pattern in _COMMANDS]


def write_english(writer: Writer, text: str) -> None:
    for clause in filter(str.strip, _BREAK.split(text)):
        writer.rest = clause.strip()
        _write(writer, " ".join(plain(clause).replace(",", " ").split()))
    writer.rest = ""


def _write(writer: Writer, clause: str) -> None:
    if (joined := _JOIN.fullmatch(clause)) and len(names := re.findall(POINT, joined[1])) % 2 == 0:
        for start, end in zip(names[::2], names[1::2], strict=True):
            writer.connect(start, end)
        return
    claim = re.fullmatch("(?:mark|note that) (.+)", clause)
    layout = Layout.of(writer.graph) if writer.graph else Layout({}, (), {})
    if claim and (relations := relations_of(read_givens([claim[1]], layout))):
        for relation in relations:
            writer.add("mark_relation", relation=tagged_json(relation))
        return
    for kind, pattern in _PATTERNS:
        if found := pattern.fullmatch(clause):
            fields = dict(_field(*group) for group in found.groupdict().items() if group[1])
            _add(writer, kind, fields)
            return
    raise UnclearError("it is not a construction that Regrade knows")


def _field(group: str, text: str) -> tuple[str, Any]:
    field, names = group.rstrip("0123456789"), re.findall(POINT, text)
    if field == "circle":
        return field, text.partition("⊙")[2]
    if field == "lines":
        return field, [names[:2], names[2:]]
    return field, names if field in _SLOTS else text


def _add(writer: Writer, kind: str, fields: dict[str, Any]) -> None:
    if kind == "tangent_at" and writer.is_outside(fields["point"], fields.get("circle")):
        kind = "tangent_from"
    if kind == "median":
        name = fields.get("name") or writer.spare_name()
        writer.add("midpoint", segment=fields["segment"], name=name)
        writer.connect(fields["point"], name)
        return
    if "name" in ACTIONS[kind].model_fields and "name" not in fields:
        fields["name"] = writer.spare_name()
    if equal := fields.pop("equal", None):
        start = fields["ray"][0] if "ray" in fields else fields["segment"][1]
        if set(equal) != {start, fields["name"]}:
            raise UnclearError(f"the length is laid off from {start}, as {start}{fields['name']}")
    writer.add(kind, **fields)
