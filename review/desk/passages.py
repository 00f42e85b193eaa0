"""Retrieved passages as the page draws them: the key's words marked, the gold ones named."""

import re
from collections.abc import Sequence
from typing import Any

from core.checks.retrieval import TITLE, holders
from core.records import LETTERS, Attempt, Item, Passage
from review.typeset.prose import verbatim

_WORD = re.compile(r"[\u3040-\u9fff]|\d+(?:[.,]\d+)*|\w+")
_FILLERS = "that this with from which were have been their they there also into"
_PHRASE = 3
_SHORT_KEY = 6


def passages(item: Item, attempt: Attempt) -> dict[str, Any]:
    options = dict(zip(LETTERS, item.options, strict=False))
    keys = [options.get(key, key) for key in attempt.keys or item.accepted]
    found = [(gold, holders(gold, attempt.passages)) for gold in item.gold_passages]

    def card(passage: Passage, gold: Sequence[str] = ()) -> dict[str, Any]:
        marked = verbatim(passage.text, *_key_words(passage.text, keys, item.question))
        return {"id": passage.id, "html": marked, "gold": gold}

    return {
        "title": TITLE,
        "ranked": [
            card(passage, [gold.id for gold, ranks in found if rank in (ranks or ())])
            for rank, passage in enumerate(attempt.passages)
        ],
        "missed": [card(gold) for gold, ranks in found if not ranks],
        "gold": len(found),
        # A file without retrieved passages does not say that the gold ones were missed.
        "compared": (bool(attempt.passages) and all(ranks is not None for _, ranks in found))
        or any(finding.evidence == TITLE for finding in attempt.findings),
    }


def _key_words(text: str, keys: Sequence[str], question: str) -> list[tuple[int, int]]:
    """Where a text has a key's telling words. Of a key that is a sentence, only whole phrases."""
    found = list(_WORD.finditer(text))
    words, common = _words(text), set(_words(f"{question} {_FILLERS}"))
    marked: set[int] = set()
    for key in map(_words, keys):
        telling = {word for word in key if len(word) > 3 or not word.isalpha()} - common or set(key)
        for size in {min(len(key), _PHRASE), 1 if len(key) <= _SHORT_KEY else _PHRASE} - {0}:
            phrases = {tuple(key[at : at + size]) for at in range(len(key) - size + 1)}
            for at in range(len(words)):
                if (phrase := tuple(words[at : at + size])) in phrases and telling & set(phrase):
                    marked.update(range(at, at + size))
    starts = [found[at].start() for at in sorted(marked) if at - 1 not in marked]
    ends = [found[at].end() for at in sorted(marked) if at + 1 not in marked]
    return list(zip(starts, ends, strict=True))


def _words(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]
