"""Parses Inter-GPS logic forms, such as `Equals(LengthOf(Line(A, B)), 13)`, into nested tuples."""

import re
from collections.abc import Iterator
from typing import TypeAlias

Form: TypeAlias = "str | tuple[Form, ...]"
"""An atom, or a predicate's name followed by its arguments."""

POINT_NAME = re.compile(r"[A-Z]\d*'*")
_CALL = re.compile(r"([A-Z][A-Za-z]+)\s*\((.*)\)", re.DOTALL)
_MAX_DEPTH = 12
_SIGNS = {
    "angle": "∠",
    "triangle": "△",
    "parallelogram": "▱",
    "odot": "⊙",
    "widehat": "arc ",
    "overrightarrow": "ray ",
    "overline": "",
    "sqrt": "√",
    "pi": "π",
    "circ": "°",
    "cong": "≅ ",
    "sim": "∼ ",
    "perp": "⊥ ",
    "parallel": "∥ ",
    "cdot": "·",
    "times": "×",
}


def parse(text: str, depth: int = 0) -> Form:
    """Anything that is not a call stays an atom, so no text is an error. `$` is the unnamed."""
    text = text.strip() or "$"
    if number := re.fullmatch(r"angle[\s_]*(\w+)", text):
        return ("Angle", number[1])
    call = _CALL.fullmatch(text)
    if not call or depth > _MAX_DEPTH:
        return text
    return (call[1], *(parse(part, depth + 1) for part in _arguments(call[2])))


def _arguments(text: str) -> Iterator[str]:
    depth = start = 0
    for index, sign in enumerate(text):
        depth += (sign in "({") - (sign in ")}")
        if sign == "," and depth == 0:
            yield text[start:index]
            start = index + 1
    yield text[start:]


def names_in(form: Form) -> list[str]:
    """The points that a form mentions, in order."""
    if isinstance(form, str):
        return [form] if POINT_NAME.fullmatch(form) else []
    if form[0] in ("Equals", "Find"):
        return [name for part in form[1:] if isinstance(part, tuple) for name in names_in(part)]
    return [name for part in form[1:] for name in names_in(part)]


def plain_math(latex: str) -> str:
    r"""`\frac{1}{2}\sqrt{3}` as `(1/2)√3`: the little LaTeX that Geometry3K uses, as plain text."""

    def group(text: str) -> str:
        text = text.strip()
        return text if re.fullmatch(r"√?[\w.]+", text) else f"({text})"

    def atom(text: str) -> str:
        """Under a root or a bar, `2x` needs its brackets."""
        return f"({text.strip()})" if re.fullmatch(r"\s*[\d.]+[a-z]\s*", text) else group(text)

    def command(match: re.Match[str]) -> str:
        return _SIGNS.get(match[1], f"{match[1]} ")

    mixed = r"(?<=\d)(?=\\frac\s*\{\s*\d+\s*\}\s*\{\s*\d+\s*\})"
    text, before = re.sub(mixed, " ", latex), None
    while text != before:
        before = text
        text = re.sub(r"\\sqrt\s*\{([^{}]*)\}", lambda m: f"√{atom(m[1])}", text)
        text = re.sub(
            r"\\frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}(?=\s*(\\sqrt|\\pi|[a-z√](?![a-z]))?)",
            lambda m: ("({}/{})" if m[3] else "{}/{}").format(group(m[1]), atom(m[2])),
            text,
        )
        text = re.sub(r"\^\s*(\{\s*2\s*\}|2(?!\d))", "²", text)
        text = re.sub(r"\^\s*(\{\s*\\circ\s*\}|\\circ)", "°", text)
        text = re.sub(r"\^\s*\{([^{}]*)\}", lambda m: f"^{group(m[1])}", text)
    text = re.sub(r"\\([a-zA-Z]+) ?", command, text)
    return " ".join(text.replace("{", "").replace("}", "").split())
