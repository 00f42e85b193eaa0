"""The Agreement tab: how far reviewers agree, their disputes, and the guidelines."""

from typing import Any

import gradio as gr
from pydantic import BaseModel, Field

from annotations import agreement_disputes as disputes
from annotations.agreement import CAUSES, agreement
from annotations.guidelines import edit_guideline, guidelines
from core.errors import RegradeError
from core.records import Cause
from review.live_page import live_page
from review.markup import render
from review.report_cases import cases
from review.site import Site, Visit

MAX_SHOWN = 10


class Ruling(BaseModel, frozen=True):
    label: str
    """The UUID of the label to uphold or withdraw, or of any label of the case to overrule."""
    cause: Cause | None = None
    value: str = Field("", max_length=500)
    note: str = Field("", max_length=5000)


class Rewording(BaseModel, frozen=True):
    cause: str
    text: str = Field(max_length=5000)


def build(site: Site, tab: gr.Tab) -> None:
    live_page("agreement/view")


def view(visit: Visit, body: dict[str, Any]) -> str:
    study = visit.study
    with study.lock:
        found = agreement(study)
        shown = found.disputes[:MAX_SHOWN]
        sides = [cases(study, [(one.item, one.attempt) for one in d.labels]) for d in shown]
        rulings = disputes.rulings(study)[:MAX_SHOWN]
    return render(
        "agreement.html",
        agreement=found,
        disputes=list(zip(shown, sides, strict=True)),
        rulings=rulings,
        ruled_items=study.workspace.items([label.item for label in rulings]),
        causes=CAUSES,
        guidelines=guidelines(visit.workspace),
        may_adjudicate=visit.may_adjudicate,
        reviewer=visit.reviewer,
    )


def rule(visit: Visit, body: dict[str, Any]) -> str:
    ruling, name = Ruling.model_validate(body), _adjudicator(visit)
    if ruling.cause:
        disputes.overrule(visit.study, ruling.label, name, ruling.cause, ruling.value, ruling.note)
    else:
        disputes.uphold(visit.study, ruling.label, name)
    return view(visit, {})


def withdraw(visit: Visit, body: dict[str, Any]) -> str:
    disputes.withdraw(visit.study, Ruling.model_validate(body).label, _adjudicator(visit))
    return view(visit, {})


def reword(visit: Visit, body: dict[str, Any]) -> dict[str, str]:
    change = Rewording.model_validate(body)
    edit_guideline(visit.workspace, change.cause, change.text, _adjudicator(visit))
    [saved] = (one for one in guidelines(visit.workspace) if one.cause == change.cause)
    return {"message": f"Saved the guideline for {saved.title.lower()}.", "value": saved.text}


def _adjudicator(visit: Visit) -> str:
    if not visit.may_adjudicate:
        raise RegradeError("Only an adjudicator can do that. Ask whoever runs this study.")
    return visit.reviewer


API = {
    "agreement/view": view,
    "agreement/rule": rule,
    "agreement/withdraw": withdraw,
    "agreement/reword": reword,
}
