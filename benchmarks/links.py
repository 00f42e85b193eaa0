"""How many of MMLU-Redux's questions are found again in another harness's form, and how wrongly.

They come shuffled, under new ids, inside a prompt and with their options reversed. Among them are
look-alikes that differ in one number or by a negation, and keep the key.
"""

import argparse
import random
import re
from collections.abc import Iterator
from pathlib import Path

from annotations.exchange.importing import import_results
from annotations.exchange.links import offers
from annotations.study.study import Study
from benchmarks import DATASETS
from benchmarks.simulation import mmlu_redux
from core.readers.results import ImportOptions
from core.records import LETTERS, Item
from core.tables.writing import write_table

PROMPT = (
    "The following are multiple choice questions about {subject}.\n\nQuestion:  {question}\n"
    "Answer with the option's letter only. Do not explain."
)


def look_alikes(question: str) -> Iterator[str]:
    changed = (
        re.sub(r"\d+", lambda found: str(int(found[0]) + 1), question, count=1),
        re.sub(r"\b(is|are|does|can) ", r"\1 not ", question, count=1),
        re.sub(r" (?:not|NOT) ", " ", question, count=1),
    )
    return (text for text in changed if text != question)


def reworded(item: Item, question: str) -> dict[str, object]:
    key = LETTERS[len(item.options) - 1 - LETTERS.index(item.accepted[0])]
    prompt = PROMPT.format(subject=item.tags["group"].replace("_", " "), question=question)
    return {"question": prompt, "options": list(item.options[::-1]), "answer": key, "response": key}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    chance = random.Random(0)
    with mmlu_redux(parser.parse_args().datasets) as (workspace, _):
        items = list(workspace.items().values())
        real = {(item.question, item.options) for item in items}
        planted = [
            (item, text)
            for item in items
            for text in look_alikes(item.question)
            if (text, item.options) not in real
        ]
        sources = [(item.id, reworded(item, item.question)) for item in items]
        sources += [("", reworded(*one)) for one in chance.sample(planted, 600)]
        chance.shuffle(sources)
        rows = [{"id": f"new-{n}"} | row for n, (_, row) in enumerate(sources)]
        write_table(path := workspace.folder.with_name("other.jsonl"), list(rows[0]), rows)
        import_results(workspace, path, ImportOptions(run="other"))
        found = offers(Study(workspace).snapshot(), ["other"])
    pairs = [(sources[int(one.own.id.removeprefix("new-"))][0], one.other.id) for one in found]
    right, alike = sum(a == b for a, b in pairs), sum(not source for source, _ in pairs)
    print(f"Linked rightly: {right} of {len(items)} ({right / len(items):.1%})")
    print(f"Linked wrongly: {len(pairs) - right - alike}; of 600 look-alikes: {alike}")
    print("Not linked:", *sorted({item.id for item in items} - {other for _, other in pairs}))


if __name__ == "__main__":
    main()
