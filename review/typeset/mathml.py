"""LaTeX as MathML that is safe to put in a page."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

_LONGEST = 4000
_WRAPS_FROM = 40
_RELATIONS = frozenset("=<>≤≥≈≠≡⇒⟹")
_READ = "rg-read"
_OVERLINE = "\u2015"

# `\href`, `\style` and `\color` give attributes too, which a response must not be able to set.
_ATTRIBUTES = frozenset({
    "accent", "accentunder", "columnalign", "columnlines", "displaystyle", "fence", "form",
    "largeop", "linebreak", "linethickness", "mathvariant", "maxsize", "minsize", "movablelimits",
    "notation", "rowlines", "scriptlevel", "stretchy", "width",
})  # fmt: skip
_MACRO = re.compile(r"\\(?:(?:re)?newcommand|newenvironment|def|DeclareMathOperator)\b")
_RESPELLINGS = [
    # The converter takes the rest of the line after a percentage for a comment.
    (re.compile(r"(?<!\\)%"), r"\\%"),
    (re.compile(r"\\(begin|end)\{(?:align(?:ed)?|eqnarray|gather(?:ed)?)\*?\}"), r"\\\1{align*}"),
    (re.compile(r"\\(begin|end)\{tabular\}"), r"\\\1{array}"),
    (re.compile(r"(?<=\d)(?:,(?:\\!)?|\{,\})(?=\d{3}(?!\d))"), r"\\text{,}"),
    (re.compile(r"\\(?:begin|end)\{equation\*?\}"), ""),
    (re.compile(r"\^\s*(?:\\circ\b|\{\s*\\circ\s*\})|\\degree\b"), r"\\text{°}"),
]


@lru_cache(maxsize=4096)
def mathml(tex: str, block: bool = False, span: tuple[int, int] | None = None) -> str | None:
    """None where the source says more than the converter could. `span` is highlighted."""
    if (row := _converted(tex, block)) is None:
        return None
    if span:
        start, end = span
        marked = _converted(
            rf"{tex[:start]}{{\class{{{_READ}}}{{{tex[start:end]}}}}}{tex[end:]}", block
        )
        # A span can cut through a command or a group, and then the whole formula is highlighted.
        if marked is not None and _shape(marked) == _shape(row):
            row = marked
        else:
            row.set("class", _READ)
    style = ' displaystyle="true"' if block else ""
    parts = _lines(row) if len(tex) > _WRAPS_FROM and not row.get("class") else [_markup(row)]
    return "<wbr>".join(f"<math{style}>{part}</math>" for part in parts)


def _converted(tex: str, block: bool) -> Element | None:
    if len(tex) > _LONGEST or _MACRO.search(tex) or not _is_balanced(tex):
        return None
    for pattern, spelling in _RESPELLINGS:
        tex = pattern.sub(spelling, tex)
    try:
        return convert_to_element(tex, display="block" if block else "inline")[0]
    except Exception:  # Its errors share no base class, and include IndexError and StopIteration.
        return None


def _is_balanced(tex: str) -> bool:
    bare = re.sub(r"\\.", "", tex)
    return bare.count("{") == bare.count("}")


def _shape(row: Element) -> list[tuple[str, str | None]]:
    return [(element.tag, element.text) for element in row.iter() if element.tag != "mrow"]


def _lines(row: Element) -> list[str]:
    """Browsers never break a formula, so a long one is cut after each of its relations."""
    parts = [""]
    for element in row:
        parts[-1] += _markup(element)
        if element.tag == "mo" and html.unescape(element.text or "") in _RELATIONS:
            parts.append("")
    return [part for part in parts if part]


def _markup(element: Element) -> str:
    shown = {name: value for name, value in element.items() if name in _ATTRIBUTES}
    if element.get("class") == _READ:
        shown["class"] = _READ
    text = html.unescape(element.text or "")
    if element.tag == "mi" and text in _RELATIONS:
        element.tag = "mo"
    elif element.tag == "mi" and len(text) > 1:
        shown["class"] = "rg-function"
    elif element.tag == "mo" and text == "|":
        shown |= {"lspace": "0", "rspace": "0"}
    elif element.tag == "mover" and html.unescape(element[-1].text or "") == _OVERLINE:
        # Few fonts can stretch the bar, and a short one over AB reads as an arc or a hat.
        return f'<mrow class="rg-overline">{_markup(element[0])}</mrow>'
    attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in shown.items())
    inside = html.escape(text) + "".join(map(_markup, element))
    return f"<{element.tag}{attributes}>{inside}</{element.tag}>"
