"""The toy track asks how many letters each word of a text file has."""

from pathlib import Path

import typer

from core.models.base import Request
from core.records import Evidence, Item
from core.runs.method import Engine, Solution
from review.markup import render

app = typer.Typer()


@app.command()
def toy_words(out: Path):
    out.write_text("cat zebra")


def load(source):
    for word in source.path.read_text().split():
        shown = Evidence(kind="json", view="toy/letters.js", title="Word", data={"word": word})
        keys = {"dataset": (str(len(word)),)}
        yield Item(id=word, question=word, kind="number", keys=keys, evidence=(shown,))


async def count(job):
    return Solution(response=(await job.ask(Request(prompt=job.render("answer")))).response)


ENGINE = Engine(load=load, methods={"count": count})


def own_runs(study, names):
    return [name for name in names if study.runs[name].details.get("track") == "toy"]


def section(study, runs):
    return render("toy.html", runs=own) if (own := own_runs(study, runs)) else None
