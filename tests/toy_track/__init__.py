"""A whole track in one folder. `REGRADE_TRACKS=tests.toy_track` registers it."""

from pathlib import Path

from core.tracks import Section, Tab, Track, View

TRACK = Track(
    name="toy",
    folder=Path(__file__).parent,
    engine="tests.toy_track.parts:ENGINE",
    commands=("tests.toy_track.parts:app",),
    tab=Tab("toy", "Toy", "tests.toy_track.tab", "tests.toy_track.tab:has_data"),
    section=Section("Toy runs", "tests.toy_track.parts:section"),
    views=(View("letters.js"),),
)
