"""The places where a response declares its answer: JSON, tags, boxes and cues like "Answer:"."""

import re
from typing import NamedTuple

from core.scoring.text import clause_before, is_conditional, sentence_end


class Declaration(NamedTuple):
    start: int
    end: int
    firm: bool
    """Set off as the answer by a label or a mark, where the others are phrases of a sentence."""


_THOUGHT = r"(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_THOUGHT_END = re.compile(
    rf"</{_THOUGHT}>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>", re.I
)
_THOUGHT_START = re.compile(
    rf"<{_THOUGHT}>|◁think▷|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|>analysis", re.I
)
_FIELD = re.compile(
    r"""[{,]\s{0,40}["']?(?P<name>final[_ ]?answer|answer(?:_letter|_choice|_label)?|choice"""
    r"""|option|selected_(?:option|choice|answer)|correct_(?:option|answer)"""
    r"""|prediction|result|letter|答案)["']?\s{0,9}:\s{0,40}"""
    r"""(?:"(?P<double>(?:[^"\\]|\\.){0,2000}+)"|'(?P<single>[^']{0,2000}+)'"""
    r"""|\[\s{0,40}["']?(?P<list>[^\]]{0,200}?)["']?\s{0,40}\]"""
    r"""|(?P<bare>[\w.+/-]{1,40}+)(?=\s{0,40}[,}]))?""",
    re.I,
)
_ABSTAIN_FIELD = re.compile(
    r"""["'](?:abstain(?:ed)?["']\s{0,9}:\s{0,9}true"""
    r"""|(?:decision|status|action|type|kind|answer)["']\s{0,9}:\s{0,9}["']abstain(?:ed)?["'])""",
    re.I,
)
_TEMPLATE = re.compile(r"\s{0,3}(?:or\b|[|/]|或)")
_OBJECT = re.compile(r"""\{\s{0,40}["']?\w[\w ]{0,30}["']?\s{0,3}:""")
_TAG = re.compile(r"<(?:final_)?answer>|<\|begin_of_box\|>|\[answer\]|\[\[(?=\w{1,3}\]\])")
_TAG_END = re.compile(r"</(?:final_)?answer>|<\|end_of_box\|>|\[/answer\]|\]\]")
_BOX = re.compile(r"\\(?:boxed|fbox)\s?\{")
_BRACE = re.compile(r"[{}]")
_CUE = re.compile(
    r"(?P<firm>(?:\b(?:answer|ans|(?:correct|best|final|my|selected) (?:option|choice)|conclusion"
    r"|verdict)|答案|答|结论|正确选项)[ \"'\]]{0,4}(?:[:=]|-(?= ))|^ {0,9}(?:final )?answer {0,4}$"
    r"|^####(?= [-\d])|\[答案\]|\bfinal answer {1,4}is\b|最终答案(?:应该|应)?[是为]?)"
    r"|\b(?:answer(?: (?:to|for) [^.\n]{1,60}?| here)?|(?:correct|best|right|final|my|closest"
    r"|likely|appropriate|accurate|suitable|plausible) (?:option|choice|one|letter|response))"
    r"(?:,? (?:\w+ly|therefore|then|thus),?)? {1,4}(?:is|(?:would|should|must|will|has to|seems to"
    r"|appears to) be|remains)\b"
    r"|\b(?:i|we)(?:'ll|'d| will| would| should)?(?: now| still| therefore)?"
    r" (?:choose|pick|select|go with|answer|say)\b"
    r"|\b(?:going with|answer to(?= {1,3}\(?\w\b\)?[.\s]*$))"
    r"|(?:答案|正确选项|正确的选项|正确的)(?:应该|应当|应|就)?[是为选]"
    r"|(?<![不别])(?:选择|选)(?![项择])",
    re.M,
)
_NOT_A_CUE = re.compile(
    r"(?:\b(?:wrong|incorrect|tempting|previous|earlier|initial|first|original|format|not the"
    r"|next|second|other|another|alternative|common"
    r"|think|thought|say|says|whether|what|which|why)\b(?<!i think)(?: the| that the)?(?: best)?"
    r"|不应该?|不能|不会"
    r"|错误的?|不) {0,3}$"
)
_NEXT_QUESTION = re.compile(r"\n(?:Question ?\d{0,3}|Q\d{0,3}|User|Human|问题|题目)[:：]")
_LEAD = re.compile(r"[\s:]{0,200}")


def visible(response: str) -> tuple[int, int]:
    """The part of a response that lies outside its thinking."""
    ends = [match.end() for match in _THOUGHT_END.finditer(response)]
    start = ends[-1] if ends else 0
    if ends and not response[start:].strip():
        first = _THOUGHT_START.search(response)
        return 0, first.start() if first else 0
    unclosed = _THOUGHT_START.search(response, start)
    return start, unclosed.start() if unclosed else len(response)


def json_abstention(text: str) -> tuple[int, int] | None:
    match = _ABSTAIN_FIELD.search(text)
    return match.span() if match else None


def json_field(text: str) -> Declaration | None:
    """The answer field of a JSON object, even a cut-off one; empty if it holds no single value."""
    if not (opening := _OBJECT.search(text)):
        return None
    if not (fields := list(_FIELD.finditer(text, opening.start()))):
        return None
    field = max(reversed(fields), key=lambda match: _rank(match["name"].lower()))
    if field.lastgroup in (None, "name") or _TEMPLATE.match(text, field.end()):
        return Declaration(field.end(), field.end(), True)
    if field["bare"] in ("null", "None"):
        return Declaration(field.end(), field.end(), True)
    return Declaration(*field.span(field.lastgroup or 0), True)


def _rank(name: str) -> tuple[bool, bool]:
    return "final" in name, "answer" in name


def is_json(text: str) -> bool:
    """Whether the text opens with a JSON object, fenced or not."""
    return bool(_OBJECT.match(text.lstrip().removeprefix("```").removeprefix("json").lstrip()))


def run_on(text: str) -> int | None:
    """Where a model that was not stopped goes on to ask itself the next question."""
    match = _NEXT_QUESTION.search(text)
    return match.start() if match else None


def declarations(lower: str) -> list[Declaration]:
    """The declarations of a cleaned, lower-cased response, the last first."""
    found = []
    for tag in _TAG.finditer(lower):
        close = _TAG_END.search(lower, tag.end(), tag.end() + 2000)
        end = close.start() if close else sentence_end(lower, tag.end())
        found.append(Declaration(tag.end(), end, True))
    for box in _BOX.finditer(lower):
        depth = 1
        for brace in _BRACE.finditer(lower, box.end(), box.end() + 400):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                found.append(Declaration(box.end(), brace.start(), True))
                break
    for cue in _CUE.finditer(lower):
        firm = bool(cue["firm"])
        if _NOT_A_CUE.search(clause_before(lower, cue.start())):
            continue
        if firm or not is_conditional(lower, cue.start()):
            lead = _LEAD.match(lower, cue.end())
            start = lead.end() if lead else cue.end()
            end = sentence_end(lower, start)
            if lower[end : end + 1] != "?":
                found.append(Declaration(start, end, firm))
    return sorted(found, reverse=True)
