"""Every import asks each format whether it knows the file, so the reader is loaded only then."""

from collections.abc import Iterator

from core.readers.source import Format, Result, Source


def _read(source: Source) -> Iterator[Result]:
    from core.video.agents.harness import read_harness

    return read_harness(source)


AGENT_DATABASE = Format("video agent database", lambda head: head.container == "sqlite", _read)
