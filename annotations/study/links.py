"""Items that are one question in other words, and so share their verdict."""

from collections import defaultdict
from collections.abc import Mapping

from pydantic import BaseModel

from annotations.store.lookups import LINK_TOPIC
from core.records import Label
from core.topics import Topic

Letters = dict[str, tuple[str, ...]]


class Link(BaseModel, frozen=True):
    same_as: str
    """The uid of the item that stands for the question. That item has no link of its own."""
    letters: Letters = {}
    """For each of its option letters, this item's; empty where they are the same."""


LINKS = Topic[Link | None](LINK_TOPIC, Link | None)
"""By item uid. None withdraws a link."""


def relettered(keys: tuple[str, ...], letters: Letters) -> tuple[str, ...]:
    return tuple(dict.fromkeys(own for key in keys for own in letters.get(key, (key,))))


class Links:
    def __init__(self, stored: Mapping[str, Link | None]) -> None:
        self.by_item = {item: link for item, link in stored.items() if link}
        self._twins: dict[str, list[str]] = defaultdict(list)
        for item, link in self.by_item.items():
            self._twins[link.same_as].append(item)

    def question(self, item: str) -> str:
        return link.same_as if (link := self.by_item.get(item)) else item

    def family(self, item: str) -> list[str]:
        """All the items that are this one's question, itself among them."""
        question = self.question(item)
        return [question, *self._twins.get(question, ())]

    def keys(self, keys: tuple[str, ...], source: str, target: str) -> tuple[str, ...]:
        """Answers to one item of a family, in the letters of another."""
        if source != target and (link := self.by_item.get(source)) and link.letters:
            keys = tuple(key for key, own in link.letters.items() if set(own) & set(keys))
        if source != target and (link := self.by_item.get(target)):
            keys = relettered(keys, link.letters)
        return keys

    def answer(self, answer: str, source: str, target: str) -> str:
        """As `keys`, for an attempt's answer, which may be several letters."""
        if not any(link.letters for one in (source, target) if (link := self.by_item.get(one))):
            return answer
        return ",".join(sorted(self.keys(tuple(answer.split(",")), source, target)))

    def as_on(self, item: str, label: Label) -> Label:
        """A label on any item of a family, with its keys in this item's letters."""
        if label.item == item or not (label.keys or label.shown_keys):
            return label
        names = ("keys", "shown_keys")
        return label.model_copy(
            update={name: self.keys(getattr(label, name), label.item, item) for name in names}
        )
