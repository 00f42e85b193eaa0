"""The published JSON Schemas, made from the records that read graphs and programs."""

from typing import Any

from core.geosketch.actions import PROGRAM
from core.geosketch.graph import Graph

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def graph_schema() -> dict[str, Any]:
    return _DIALECT | Graph.model_json_schema() | {"title": "GeoSketch Graph Schema v2"}


def program_schema() -> dict[str, Any]:
    return _DIALECT | PROGRAM.json_schema() | {"title": "GeoSketch action program"}
