"""SRT and WebVTT subtitles, and attaching them to a tree's nodes."""

import bisect
import html
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.errors import RegradeError
from core.tables.rows import TableOptions
from core.tables.text_files import open_text
from core.video.trees.tree import Node, Tree

SUFFIXES = (".srt", ".vtt")
_TIME = r"(?:(\d+):)?(\d+):(\d{1,2})(?:[.,:](\d{1,3}))?"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]+)>")
_MARKUP = re.compile(
    r"</?(?:b|i|u|s|c|v|lang|ruby|rt|font)(?:[\s.][^>]*)?>|<\d[\d:.]*>|\{\\[^}]*\}", re.IGNORECASE
)
_COMMENT = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str


def read_cues(path: Path, encoding: str | None = None) -> list[Cue]:
    try:
        with open_text(path, TableOptions(encoding=encoding)) as file:
            return parse_cues(file.read(), str(path))
    except OSError as error:
        raise RegradeError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def parse_cues(text: str, where: str) -> list[Cue]:
    """The cues in order of time, as plain text. A cue with no words is left out."""
    lines = text.split("\n")
    if not any(lines[1::2]):  # Line endings that were converted twice.
        lines = lines[::2]
    timed = [at for at, line in enumerate(lines) if re.match(r"\s*-?\d+:\S*\s*-+>", line)]
    if not timed and not text.lstrip().startswith("WEBVTT"):
        raise RegradeError(
            f"{where}: it has no cue such as `00:00:02.000 --> 00:00:04.500`. "
            "Give an SRT or WebVTT file."
        )
    cues = []
    for at, following in itertools.pairwise([*timed, len(lines)]):
        timing = _TIMING.match(lines[at])
        if not timing:
            raise RegradeError(
                f"{where}, line {at + 1}: {lines[at].strip()!r} is not a cue's time. "
                "Write it as `00:00:02.000 --> 00:00:04.500`."
            )
        start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
        if end < start:
            raise RegradeError(
                f"{where}, line {at + 1}: the cue ends before it starts. Correct its times."
            )
        if words := _payload(lines[at + 1 : following], is_last=following == len(lines)):
            cues.append(Cue(start, end, words))
    return sorted(cues, key=lambda cue: cue.start)


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _payload(lines: list[str], *, is_last: bool) -> str:
    """The words among the lines up to the next timing, which end with that cue's name."""
    if not is_last and lines and lines[-1].strip():
        named = len(lines) > 1 and (not lines[-2].strip() or lines[-1].strip().isdigit())
        lines = lines[:-1] if named else lines
    kept = []
    for at, line in enumerate(lines):
        if at and not lines[at - 1].strip() and _COMMENT.match(line):
            break
        kept.append(line)
    plain = _MARKUP.sub("", _VOICE.sub(r"\1: ", " ".join(kept)))
    return " ".join(html.unescape(plain).split())


def with_subtitles(tree: Tree, cues: Sequence[Cue]) -> Tree:
    """Give each node the cues that share time with it."""
    starts = [cue.start for cue in cues]
    longest = max((cue.end - cue.start for cue in cues), default=0.0)

    def spoken(node: Node) -> str:
        first = bisect.bisect_left(starts, node.start - longest - 1)
        near = cues[first : bisect.bisect_right(starts, node.end)]
        texts = [cue.text for cue in near if node.overlaps((cue.start, cue.end))]
        return " ".join(text for text, _ in itertools.groupby(texts))

    nodes = {
        name: node.model_copy(update={"subtitle": spoken(node)})
        for name, node in tree.nodes.items()
    }
    return tree.model_copy(update={"nodes": nodes})


def subtitles_beside(video: Path) -> Path | None:
    """`talk.srt` or `talk.vtt` next to `talk.mp4`; else the only one like `talk.en.vtt`."""
    found = sorted(
        path
        for path in video.parent.iterdir()
        if path.suffix.lower() in SUFFIXES and video.stem in (path.stem, Path(path.stem).stem)
    )
    exact = [path for path in found if path.stem == video.stem]
    return exact[0] if exact else found[0] if len(found) == 1 else None
