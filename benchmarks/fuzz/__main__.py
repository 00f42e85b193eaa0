"""Fuzzes one of Regrade's own parsers with atheris (`pip install atheris`).

    python -m benchmarks.fuzz answers -max_total_time=600

The targets are answers, tables, logic_forms, givens and solver. Anything raised but a
`RegradeError` is a fault, and so is an input that takes over 10 s. Flags go to libFuzzer.
"""

import gc
import inspect
import random
import re
import sys
from collections.abc import Callable

from benchmarks.fuzz import geometry, results

TARGETS: dict[str, tuple[Callable[[bytes], None], str, str]] = {
    "answers": (results.answers, results.REPLIES, "core.scoring"),
    "tables": (results.tables, results.ROWS, "core.tables core.readers"),
    "logic_forms": (geometry.logic_forms, geometry.FORMS, "core.geosketch"),
    "givens": (geometry.givens, geometry.GIVENS, "core.geosketch"),
    "solver": (geometry.solver, geometry.GIVENS, "core.geosketch"),
}
"""Each with its examples, and the packages whose coverage guides the search."""
_TOKEN = re.compile(r"[A-Z][a-z]\w*|[a-z]+|[\d.]+|.", re.DOTALL)


def spliced(data: bytes, examples: str, chance: random.Random) -> bytes:
    """Coverage can't see into a regular expression, so whole words and lines are swapped in."""
    lines = re.split("; |\n", examples.strip())
    tokens = _TOKEN.findall(data[1:].decode(errors="ignore"))
    donor = _TOKEN.findall(chance.choice(lines).replace("⏎", "\n"))
    start, first = chance.randint(0, len(tokens)), chance.randrange(len(donor))
    if not tokens or chance.random() < 0.2:
        tokens = [*donor, "\n", *tokens[: chance.choice((0, None))]]
    else:
        piece = donor[first : first + chance.choice((0, 1, 1, 2, 8))]
        tokens[start : start + chance.choice((0, 1, 1, 4))] = piece * chance.choice((1, 1, 1, 40))
    return bytes([chance.randrange(256)]) + "".join(tokens).encode()


def main() -> None:
    if sys.argv[1:2] not in ([name] for name in TARGETS):
        sys.exit(__doc__)
    import atheris

    target, examples, packages = TARGETS[sys.argv[1]]

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        if seed % 4 == 0:
            return bytes(atheris.Mutate(data, most))
        return spliced(data, examples, random.Random(seed))[:most]

    for function in gc.get_objects():
        if inspect.isfunction(function) and str(function.__module__).startswith(
            (*packages.split(),)
        ):
            atheris.instrument_func(function)
    flags = ["-max_len=2000", "-timeout=10", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], *flags], target, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
