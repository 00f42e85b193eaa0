"""Reads a construction into actions: a Chinese textbook's, as in GeoLaux, or English commands."""

import re

from core.errors import RegradeError
from core.geosketch.auxiliary_text import circles, english, lines
from core.geosketch.auxiliary_text.grammar import FILLER, normalise
from core.geosketch.auxiliary_text.writer import Action, UnclearError, Writer
from core.geosketch.graph import Graph

_MAX_LENGTH = 2000


def read_auxiliary_text(text: str, graph: Graph | None = None) -> list[Action]:
    """The actions that `text` asks for. A clause that is not understood is an error.

    `graph` settles what the words leave open, such as which of two crossings is meant.
    """
    if len(text) > _MAX_LENGTH:
        raise RegradeError(f"The auxiliary text has over {_MAX_LENGTH} characters. Shorten it.")
    in_chinese = bool(re.search("[一-鿿]", text))
    writer = Writer(normalise(text) if in_chinese else text, graph)
    try:
        if in_chinese:
            _write_chinese(writer)
        else:
            english.write_english(writer, text)
        if actions := writer.finish():
            return actions
        raise UnclearError("it asks for no construction")
    except UnclearError as error:
        like = '"连接AC" or "过A作AH⊥BC于H"' if in_chinese else english.EXAMPLES
        raise RegradeError(
            f'Cannot read "{writer.rest or text}": {error}. Word it like {like}.'
        ) from error


def _write_chinese(writer: Writer) -> None:
    while rest := writer.rest:
        for pattern, write in (*lines.CLAUSES, *circles.CLAUSES):
            if match := pattern.match(rest):
                write(writer, match)
                break
        else:
            if not (match := FILLER.match(rest)):
                raise UnclearError("it is not a construction that Regrade knows")
        writer.rest = rest[match.end() :]
