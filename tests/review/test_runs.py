import pytest

from core.errors import RegradeError
from core.runs.progress import Beacon
from review.access.site import Visit
from review.tabs.runs import API


def test_only_the_owner_can_cancel_a_run(study, workspace):
    beacon = Beacon(workspace.cache_dir, "r")
    with beacon.hold():
        with pytest.raises(RegradeError, match="Only the owner"):
            API["runs/cancel"](Visit(study, workspace, "guest"), {"name": "r"})
        assert not beacon.stop_requested()

        API["runs/cancel"](Visit(study, workspace, "me", trusted=True), {"name": "r"})
        assert beacon.stop_requested()
