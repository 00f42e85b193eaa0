"""The demo's recorded trials, by the model that made its runs."""

from pathlib import Path

from annotations.experiments.trial_plans import Planner
from annotations.experiments.trials import Asker
from annotations.store.workspace import Workspace
from annotations.study.study import Study
from core.models.caller import Models
from scripts.demo.video import RUN


def make(workspace: Workspace, scratch: Path) -> None:
    study = Study(workspace)
    for name in (RUN, "geometry/scratchpad"):
        run, models = study.snapshot().runs[name], Models(workspace.media, workspace.cache_dir)
        Asker(study, run, run.model, models).ask(Planner(study.snapshot(), run).for_run(()))
