"""The spatial diagnosis as HTML, for the app and for `regrade report`."""

from collections.abc import Sequence

from markupsafe import Markup

from annotations.study.snapshot import Snapshot
from review.markup import render
from tracks.spatial.reports import Report, spatial_reports


def report_html(report: Report) -> Markup:
    return render("spatial.html", report=report)


def section(study: Snapshot, runs: Sequence[str]) -> Markup | None:
    """The spatial experiments among `runs`, if there are any."""
    reports = spatial_reports(study, runs)
    return Markup("\n").join(map(report_html, reports)) if reports else None
