"""The spellings and the parts of speech that the clauses of an auxiliary text share."""

import re
import unicodedata
from collections.abc import Callable

from core.geosketch.auxiliary_text.writer import Strand, UnclearError, Writer

Match = re.Match[str]
Write = Callable[[Writer, Match], None]

POINT = r"[A-Z]\d?'*"
_SPELLINGS = (
    (r"\\(perp|bot)|丄|垂直于", "⊥"),
    (r"\\parallel|//|‖|\|\||平行于", "∥"),
    (r"\\odot|☉|Θ|(?<![半接切作画])圆(?=[A-Z])", "⊙"),
    (r"\\angle", "∠"),
    (r"\\triangle|Rt△|三角形|Δ", "△"),
    (r"[’′]", "'"),
    (r"[\s${}_]|^辅助线:|如[上下右左]?图\d*(所示)?", ""),
    # A Q that stands before a statement is the ∵ of an equation editor's font.
    (r"(?<![A-Z])Q(?=[A-Z]为)", "∵"),
    (r"连结|联结|连(?=[A-Z])", "连接"),
    (r"[做画]", "作"),
    (r"经过", "过"),
    (r"相交", "交"),
    (r"使得", "使"),
    (
        r"(?<=[A-Z'])边(?=[上的中于])|线段|(?<=[在交取作与、和])(?:边|[斜底]边|对角线|弦)(?=[A-Z]{2}[^⊥∥])",
        "",
    ),
    (r"(?<![中交切称端顶分])(?:另?一|两)?点为?(?=[A-Z])|(?<=[A-Z'])[两三]?点", ""),
    (r"(?<=[A-Z'])(?:和|及|以及)(?=[A-Z])", "、"),
    (r"作半径([A-Z])([A-Z])⊥([A-Z]{2}),?(?:于|垂足为)([A-Z])", r"作\1\2⊥\3于\4,交⊙\1于\2"),
)
_PARTS = {
    "P": POINT,
    "L": r"(?:<P>){2}(?![A-Z])",
    "Ps": r"<P>(?![A-Z])(?:[、,]<P>(?![A-Z为是]))*",
    "Ls": r"<L>(?:[、,]<L>(?![⊥∥=]))*",
    "C": r"(?:半?⊙(?P<circle><P>)|半?圆(?P<half><P>)?)",
    "T": r"(?:直线|射线)?<L>(?:的?(?:反向)?延长线)?",
}
FILLER = re.compile(
    r"(?:则|∵|∴|因为|所以|此时|易[知得证]|可[知得]|即)[^,;。]*|[,、;。.:]|并且?|且|再|然后|分别|设|记|它们?"
)
"""Words that ask for nothing, among them remarks on what follows from the construction."""


def normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.replace("″", "''"))
    for pattern, plain in _SPELLINGS:
        text = re.sub(pattern, plain, text)
    return text


def _expand(pattern: str) -> str:
    return re.sub(r"(?<!\?P)<(\w+)>", lambda part: f"(?:{_expand(_PARTS[part[1]])})", pattern)


class Clauses(list[tuple[re.Pattern[str], Write]]):
    """Patterns, tried in order. <P> is a point, <L> two, <C> a circle, <T> a line that is met."""

    def add(self, *patterns: str) -> Callable[[Write], Write]:
        def register(write: Write) -> Write:
            self.extend((re.compile(_expand(pattern)), write) for pattern in patterns)
            return write

        return register


def points_in(match: Match, group: str) -> list[str]:
    return re.findall(POINT, match.groupdict().get(group) or "")


def lines_in(match: Match, group: str) -> list[list[str]]:
    names = points_in(match, group)
    return [names[index : index + 2] for index in range(0, len(names), 2)]


def circle_in(match: Match) -> str | None:
    return match.groupdict().get("circle") or match.groupdict().get("half")


def last_strands(writer: Writer, count: int = 1) -> list[Strand]:
    if len(writer.strands) < count:
        raise UnclearError("the lines it speaks of are not named before it")
    return writer.strands[-count:]


def paired(lines: list[list[str]], names: list[str]) -> list[tuple[list[str], str]]:
    if len(lines) != len(names):
        raise UnclearError(f"it has {len(lines)} lines for {len(names)} points")
    return list(zip(lines, names, strict=True))


def start_and_end(writer: Writer, pair: list[str], line: list[str]) -> tuple[str, str]:
    """Which of a new line's two letters is the point it is drawn through."""
    for is_start in (writer.through.__contains__, line.__contains__, writer.is_known):
        if is_start(pair[0]) != is_start(pair[1]):
            return (pair[0], pair[1]) if is_start(pair[0]) else (pair[1], pair[0])
    return pair[0], pair[1]


def starts(writer: Writer, pair: list[str], line: list[str]) -> list[tuple[str, str | None]]:
    """The point and the end of each new line. 过E作MN passes through E and ends at N."""
    if pair and (len(writer.through) != 1 or writer.through[0] in pair):
        return [start_and_end(writer, pair, line)]
    if not writer.through:
        raise UnclearError("it does not say which point the line passes through")
    return [(point, pair[1] if pair else None) for point in writer.through]
