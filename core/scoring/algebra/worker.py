"""The process behind `equivalence.py`: a line of `[answer, key]` in, true, false or null out."""

import faulthandler
import json
import logging
import re
import signal
import sys
from functools import lru_cache
from typing import Any

from latex2sympy2_extended import NormalizationConfig
from math_verify import LatexExtractionConfig, parse, verify

# math-verify's own list of units holds t, c, d and ab, and so makes 4t equal to 4.
_SPELLING = NormalizationConfig(units=False, malformed_operators=True, nits=True, boxed="none")
_LATEX = [LatexExtractionConfig(normalization_config=_SPELLING, boxed_match_priority=-1)]
_UNIT = re.compile(r"(?<=\S)\s*\\(?:text|mathrm|mbox)\{(?![ei]\})[a-zA-Z ./]+\}(?:\^\{?\d\}?)?$")
_NEVER = 0


@lru_cache(maxsize=1024)
def _parsed(latex: str) -> Any:
    text = f"$${_UNIT.sub('', latex)}$$"
    return parse(text, _LATEX, "no_fallback", "first_match", parsing_timeout=_NEVER)


def _equal(answer: str, key: str) -> bool | None:
    given, wanted = _parsed(answer), _parsed(key)
    if not (given and wanted):
        return None
    return bool(verify(wanted, given, allow_set_relation_comp=True, timeout_seconds=_NEVER))


def _end_after(seconds: float) -> None:
    """Or never, for 0. Neither way needs the interpreter's lock, which sympy may be holding."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def serve(seconds: float) -> None:
    logging.disable()
    print(json.dumps(_equal(r"\frac{x}{\sqrt{2}}", r"\sin(x)^2 + 1")), flush=True)  # A warm-up.
    for line in sys.stdin:
        _end_after(seconds)
        equal = _equal(*json.loads(line))
        _end_after(_NEVER)
        print(json.dumps(equal), flush=True)


if __name__ == "__main__":
    serve(float(sys.argv[1]))
