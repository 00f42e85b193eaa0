"""Text as it is compared with a key."""

import re
import unicodedata
from functools import lru_cache

from core.scoring.text import clean

_PUNCTUATION = re.compile(
    r"(?<!\d)[.,:/]|[.,:/](?!\d)|(?<=\S)-(?!\d)|-(?![\w\\])|[!?;\"'`*()\[\]。、“”‘’]"
)


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Without case, markup, punctuation or a leading article."""
    words = _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", clean(text)).casefold()).split()
    return (
        " ".join(words[1:] if len(words) > 1 and words[0] in ("a", "an", "the") else words) or text
    )
