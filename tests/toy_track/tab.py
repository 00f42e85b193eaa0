from review.live_page import live_page
from review.markup import render
from tests.toy_track.parts import own_runs


def has_data(study):
    return bool(own_runs(study, study.runs))


def view(visit, body):
    study = visit.study.snapshot()
    return render("toy.html", runs=own_runs(study, study.runs))


API = {"toy/view": view}


def build(site, tab):
    live_page("toy/view")
