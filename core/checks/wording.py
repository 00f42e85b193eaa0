"""Phrases that make a question unanswerable: pointers to nothing, and the index's own terms.

Each function returns the offending phrase, or None. English and Chinese.
"""

import re

_PART = r"(?:segment|frame|clip|scene|shot|snippet|sequence|excerpt|keyframe)s?"
_FILM_PART = r"(?:segment|frame|clip|shot|keyframe)s?"
_PICTURE = r"(?:image|picture|photo|photograph|screenshot|still)s?"
_HERE = r"this|these|those|(?:current|given|provided|attached|above|selected|aforementioned)"
_BESIDE = r"previous|preceding|prior|next|following|subsequent|earlier|later"
_WITHIN = r"(?:in|during|from|across|within|throughout|of|at)"
_BETWEEN = r"(?:(?:particular|specific|short|brief|video|same|two|three|few) )*"
# "This segment of the market" and "segment AB" name their own referent.
_UNNAMED = r"\b(?! of (?!(?:the |this )?(?:video|film|movie|footage|clip)))(?! (?-i:[A-Z]{2})\b)"


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.IGNORECASE)


_POINTER = _pattern(
    rf"\b(?:{_HERE}) {_BETWEEN}(?:{_PART}|{_PICTURE}){_UNNAMED}",
    rf"\b{_WITHIN} that {_BETWEEN}{_PART}{_UNNAMED}",
    rf"\bthe (?:{_PART}|{_PICTURE}) (?:(?:shown |displayed )?(?:above|below)|shown|provided|given)"
    r"\b(?! (?:the|an?|his|her|their|its|on|in|at|by|to)\b)",
    r"\b(?:at|in|during) (?:this|the current|the given) "
    r"(?:very |exact )?(?:moment|instant|point|time ?stamp|time|interval|period)\b(?! of)",
    r"\b(?:this|the current|the given) (?:part|section|portion) of the (?:video|film|movie|clip)",
    r"(?:[这這此那]|(?<![应應])[该該]|(?<![日基课課剧劇根])本|当前|當前|目前|上述|给定|給定|所给|所給)(?:一|[个個些张張段幅组組几幾])*的?"
    r"(?:(?:视频|視頻|影片)(?=片段|[画畫]面|[帧幀]))?"
    r"(?:片段|[帧幀]|[画畫]面|[场場]景|(?:镜头|鏡頭)(?![盖蓋])|[图圖][片像]|截[图圖])",
    r"此[时時刻]|[这這]一刻|[这這]一幕|[上下][图圖]中",
)
_FILM_POINTER = _pattern(
    rf"\b{_WITHIN} (?:this|these|the current) {_BETWEEN}{_FILM_PART}{_UNNAMED}",
    r"(?:[这這该該]|当前|當前)(?:一|[个個])*(?:[帧幀]|(?:镜头|鏡頭)(?![盖蓋])|(?:视频|視頻)片段)",
)
_NEIGHBOUR = _pattern(
    rf"\bthe (?:{_BESIDE}) (?:segment|frame|clip|scene)s?{_UNNAMED}",
    rf"\b(?:in|from) the (?:{_BESIDE}) shots?{_UNNAMED}",
    r"[上下前后後]一[个個段]?(?:片段|[帧幀]|[场場]景|镜头|鏡頭|[画畫]面)",
)
_TIME = _pattern(
    r"(?<![\d:])\d{1,3}:[0-5]\d(?::[0-5]\d)?(?!\d)(?! ?[ap]\.?m\b| o'clock)",
    r"\b(?:at|from|between|around|to|and|until|near|first|last|final) (?:about |around |the )?"
    r"(?:t ?= ?)?\d+(?:\.\d+)?(?: ?[-–] ?\d+(?:\.\d+)?)?(?:th|st|nd|rd)?[ -]?"
    r"(?:m ?\d+ ?s|s|secs?|seconds?|mins?|minutes?)\b",
    r"\b\d+ (?:seconds?|minutes?) (?:in|into)\b|\b(?:second|minute) \d+",
    r"(?:第|在|从|從|至|到|^)[\d.一二两三四五六七八九十百]+ ?(?:分|秒)",
    r"\b(?:start|beginning|end|opening|close) of the (?:video|film|movie)",
    r"(?:视频|視頻|影片)的?(?:开头|開頭|开始|開始|结尾|結尾|最后|最後)",
)
# A time that something in the picture displays says nothing about where in the video to look.
_DISPLAYED = _pattern(
    r"\b(?:reads?|reading|shows?|showing|says?|saying|displays?|displaying|marked|set (?:to|for)"
    r"|score(?: is| of| was)?|ratio(?: of| is)?) [\"'“]?$",
    r"(?:显示|顯示|写着|寫著|指向|指着|比分)[为為是着著]?[\"“]?$",
)
_SENTENCE_END = re.compile(r"[.!?](?= )|[。！？]")
_SETTING = _pattern(
    r"\b(?:when|while|where|after|before|as|in which) (?:the|an?|two|three) [^,.?]{8,}",
    r"[当當](?!前)[^，,]{5,}[时時]",
)
_META = _pattern(
    r"\b(?:frame|scene|event|segment|node|card)(?:-level|'s)?[ _]"
    r"(?:summar(?:y|ies)|descriptions?)\b",
    r"\b(?:spatial_layout|visible_text|key_entities|time_range|source_nodes?|children_ids)\b",
    r"(?<![a-z0-9])L[123]_\d{2,}",
    r"[帧幀]的?(?:摘要|描述)|[场場]景的?摘要|L[123] ?[层層级級]?(?:节点|節點)",
)
_VIDEO_META = _pattern(
    r"\bL[123](?:-level)? (?:node|scene|event|frame|segment|card|summary)s?\b",
    r"\b(?:source|tree|parent|child) nodes?\b(?= (?:summary|text|card|says?|describes?))",
    r"\bnode (?:id|text|card)\b|\bvideo tree\b|\b(?:spatial layout|visible text) field\b",
    r"\b(?:according to|based on|(?:mentioned|described|listed|stated) in) the "
    r"(?:provided |given )?(?:summar(?:y|ies)|descriptions?|annotations?|nodes?)\b"
    r"(?! (?:of|on|by))",
    r"事件描述|[场場]景描述|(?:节点|節點)的?(?:摘要|描述|文本)|根[据據](?:摘要|描述)",
)
_FILM_WORDS = ("segment", "frame", "clip", "shot", "帧", "幀", "镜头", "鏡頭", "片段")
_META_WORDS = ("summar", "descriptio", "_", "摘要", "描述", "节点", "節點")


def time_anchor(stem: str) -> str | None:
    """A time in the video, as opposed to one on a clock or a scoreboard in the picture."""
    for match in _TIME.finditer(stem):
        if not _DISPLAYED.search(stem, max(0, match.start() - 20), match.start()):
            return match.group()
    return None


def dangling_phrase(stem: str, options: tuple[str, ...], *, video: bool) -> str | None:
    """A pointer such as "this segment" that neither a time nor a described scene resolves.

    Unless the question is known to be about a `video`, only the words of film count.
    """
    if not video and not _mentions(stem, _FILM_WORDS):
        return None
    stem = _plain(stem)
    pointer = _POINTER if video else _FILM_POINTER
    match = pointer.search(stem) or (video and _NEIGHBOUR.search(stem))
    if match and not _is_located(stem, match.start()):
        return match.group()
    for option in map(_plain, options) if video else ():
        if match := _NEIGHBOUR.search(option):
            return match.group()
        if (match := pointer.search(option)) and not _is_located(stem, len(stem)):
            return match.group()
    return None


def meta_phrase(text: str, *, video: bool) -> str | None:
    """A name for a part of the index, such as "the frame summary", which no viewer sees."""
    if not video and not _mentions(text, _META_WORDS):
        return None
    text = _plain(text)
    match = _META.search(text) or (video and _VIDEO_META.search(text))
    return match.group() if match else None


def _mentions(text: str, words: tuple[str, ...]) -> bool:
    return any(map(text.lower().__contains__, words))


def _plain(text: str) -> str:
    return " ".join(text.replace("：", ":").replace("’", "'").split())


def _is_located(stem: str, pointer: int) -> bool:
    """Whether the stem gives a time, or describes the scene before it points at it."""
    if time_anchor(stem) or _SETTING.search(stem):
        return True
    ends = [end.start() for end in _SENTENCE_END.finditer(stem, 0, pointer)]
    before = stem[: ends[-1]] if ends else ""
    if re.match(r"(?i)(?:please|look|watch|select|choose|answer|consider)\b|[请請]", before):
        return False
    return len(before.split()) >= 6 if before.isascii() else len(before) >= 10
