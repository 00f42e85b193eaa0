"""A seeded shuffle of an item's options that keeps every option's meaning."""

from collections.abc import Sequence

from core.checks.gates import letter_references, refers_to_position
from core.records import LETTERS, Item, fingerprint


def shuffle_options(item: Item, seed: int) -> Item:
    """A child of `item` with its options in an order that only `seed` and the item decide.

    "All of the above" stays in its place, and no option crosses it.
    """
    order: list[int] = []
    free: list[int] = []
    uid = item.uid

    def flush() -> None:
        order.extend(sorted(free, key=lambda index: fingerprint(seed, uid, index)))
        free.clear()

    for index, option in enumerate(item.options):
        if refers_to_position(option):
            flush()
            order.append(index)
        else:
            free.append(index)
    flush()
    return reorder_options(item, order)


def reorder_options(item: Item, order: Sequence[int]) -> Item:
    """Put option `order[i]` at place i, remapping the keys and options such as "A and B".

    Findings name letters, so the child starts without any.
    """
    if list(order) == list(range(len(item.options))):
        return item
    moved = {LETTERS[old]: LETTERS[new] for new, old in enumerate(order)}
    options = []
    for old in order:
        text = list(item.options[old])
        for offset, other in letter_references(item, old):
            letter = moved[LETTERS[other]]
            text[offset] = letter.lower() if text[offset].islower() else letter
        options.append("".join(text))
    keys = {
        reference: tuple(sorted(moved.get(key, key) for key in accepted))
        for reference, accepted in item.keys.items()
    }
    changes = {"options": tuple(options), "keys": keys, "findings": (), "parent": item.uid}
    return item.model_copy(update=changes)
