"""Reads a Chinese textbook's auxiliary construction, as in GeoLaux, into an action program."""

from core.errors import RegradeError
from core.geosketch.auxiliary_text import circles, lines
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
    writer = Writer(normalise(text), graph)
    try:
        while rest := writer.rest:
            for pattern, write in (*lines.CLAUSES, *circles.CLAUSES):
                if match := pattern.match(rest):
                    write(writer, match)
                    break
            else:
                if not (match := FILLER.match(rest)):
                    raise UnclearError("it is not a construction that Regrade knows")
            writer.rest = rest[match.end() :]
        if actions := writer.finish():
            return actions
        raise UnclearError("it asks for no construction")
    except UnclearError as error:
        raise RegradeError(
            f'Cannot read the auxiliary text "{writer.rest or text}": {error}. '
            "Reword it as in docs/geometry-data.md, or write the actions as JSON."
        ) from error
