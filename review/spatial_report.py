"""The spatial diagnosis as HTML, for the app and for `regrade report`."""

from markupsafe import Markup

from annotations.spatial import Report, spatial_reports
from annotations.study import Study
from review.markup import render


def report_html(report: Report) -> Markup:
    return render("spatial.html", report=report)


def section(study: Study) -> Markup | None:
    """Every spatial experiment of a study, or None if it has none."""
    reports = spatial_reports(study)
    return Markup("\n").join(map(report_html, reports)) if reports else None
