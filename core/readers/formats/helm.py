"""A HELM run: `scenario_state.json` has the requests, and `per_instance_stats.json` the scores."""

from collections.abc import Iterator
from typing import Any

from core.readers.attempts import imported_attempt
from core.readers.columns.table import plain_value
from core.readers.harnesses import Scores, amount_of, harness_item
from core.readers.source import Format, Head, Result, Source
from core.readers.transcripts import list_of, mapping_of
from core.records import LETTERS, Call, Item
from core.tables.columns import value_at
from core.tables.json_files import read_document
from core.tables.rows import NotUnderstood, as_id, as_text

_STATE, _STATS = "scenario_state.json", "per_instance_stats.json"
_OF_A_TASK = (
    *("chain_of_thought_correctness", "final_number_exact_match", "math_equiv_chain_of_thought"),
    *("math_equiv", "exact_match_indicator", "ifeval_strict_accuracy", "omni_math_accuracy"),
    *("pass", "test_avg"),
)
_OF_CHOICES = (*_OF_A_TASK, "exact_match", "quasi_prefix_exact_match")
_OF_GENERATION = (*_OF_A_TASK, "f1_score", "quasi_exact_match", "exact_match")
_COLUMNS = {
    "id": "instance.id",
    "question": "instance.input",
    "answer": "instance.references",
    "response": "result.completions",
}

Slot = tuple[str, int]
"""An instance's id, and which draw of training examples it was asked with."""


def _recognises(head: Head) -> bool:
    if head.container == "folder":
        return (head.path / _STATE).is_file()
    return (
        head.container == "json"
        and head.has("train_trial_index")
        and (head.has("instance", "request") or head.path.name == _STATS)
    )


def _read(source: Source) -> Iterator[Result]:
    folder = source.path if source.path.is_dir() else source.path.parent
    path = folder / _STATE if source.path.is_dir() or source.path.name == _STATS else source.path
    if not path.is_file():
        raise NotUnderstood(f"{source.path} holds only scores. Give it together with {_STATE}.")
    state = source.file.document if path == source.path else read_document(path, source.options)
    method = as_text(value_at(state, "adapter_spec.method"))
    if method == "language_modeling":
        raise NotUnderstood(f"{path}: a perplexity task has no answers to review.")
    is_choice = method.startswith("multiple_choice")
    if (folder / _STATS).is_file():
        stats = _stats(read_document(folder / _STATS, source.options))
    else:
        stats = {}
        source.warn(f"HELM's scores are in {_STATS}, which is not beside it. Regrade scores it.")
    source.account.mapping = dict(_COLUMNS)
    verdicts = Scores(source, list(stats.values()), _OF_CHOICES if is_choice else _OF_GENERATION)
    run = source.run_name("", as_text(value_at(state, "adapter_spec.model")))
    for slot, request in _requests(source, state).items():
        where, scores = f"{path}, instance {slot[0]}", stats.get(slot, {})
        item, call = _item(source, where, request, is_choice), _call(request)
        response, extracted = None if call.error else call.response, None
        if "separate" in method and (best := scores.get("predicted_index")) is not None:
            response = LETTERS[int(amount_of(best)) :][:1]
        elif verdicts.name == "exact_match" and request.get("output_mapping"):
            # HELM looks the whole completion up among the options' labels.
            labels = list(mapping_of(request["output_mapping"]))
            said = call.response.strip()
            extracted = LETTERS[labels.index(said) :][:1] if said in labels else ""
        attempt = imported_attempt(
            item,
            run,
            response,
            verdicts.grade(scores, where),
            extracted,
            repeat=slot[1],
            calls=(call,),
            details=plain_value(scores, where),
            latency=call.latency,
            prompt_tokens=int(amount_of(scores.get("num_prompt_tokens"))),
            completion_tokens=int(amount_of(scores.get("num_completion_tokens"))),
        )
        yield Result(where, item, (attempt,))


def _slot(name: Any, holder: dict[str, Any]) -> Slot:
    return as_id(name), int(amount_of(holder.get("train_trial_index")))


def _stats(document: Any) -> dict[Slot, dict[str, Any]]:
    stats: dict[Slot, dict[str, Any]] = {}
    for entry in map(mapping_of, list_of(document)):
        for stat in map(mapping_of, list_of(entry.get("stats"))):
            name = mapping_of(stat.get("name"))
            if "mean" in stat and not entry.get("perturbation") and not name.get("perturbation"):
                scores = stats.setdefault(_slot(entry.get("instance_id"), entry), {})
                scores[as_text(name.get("name"))] = stat["mean"]
    return stats


def _requests(source: Source, state: Any) -> dict[Slot, dict[str, Any]]:
    """The first of each instance: where likelihoods are compared, every option has its own."""
    requests: dict[Slot, dict[str, Any]] = {}
    perturbed = 0
    for request in map(mapping_of, list_of(value_at(state, "request_states"))):
        if value_at(request, "instance.perturbation"):
            perturbed += 1
        else:
            requests.setdefault(_slot(value_at(request, "instance.id"), request), request)
    if perturbed:
        source.warn(f"perturbed copies, which HELM scores apart, are left out: {perturbed:,}.")
    return requests


def _item(source: Source, where: str, request: dict[str, Any], is_choice: bool) -> Item:
    instance = mapping_of(request.get("instance"))
    references = [mapping_of(reference) for reference in list_of(instance.get("references"))]
    texts = [as_text(value_at(reference, "output.text")).strip() for reference in references]
    right = ["correct" in list_of(reference.get("tags")) for reference in references]
    lettered = is_choice and len(texts) <= len(LETTERS)
    keys = [LETTERS[n] if lettered else text for n, text in enumerate(texts) if right[n]]
    parts = list_of(value_at(instance, "input.multimedia_content.media_objects"))
    words = [value_at(instance, "input.text"), *(value_at(part, "text") for part in parts)]
    files = [value_at(part, "location") for part in parts]
    others = ("split", "sub_split", "extra_data")
    return harness_item(
        where,
        as_id(instance.get("id")),
        "\n".join(filter(None, map(as_text, words))),
        texts if is_choice else (),
        list(filter(None, keys)),
        found=source.attachments.carried(files, where, joined=True),
        provenance=plain_value(
            {name: instance[name] for name in others if name in instance}, where
        ),
    )


def _call(request: dict[str, Any]) -> Call:
    result = mapping_of(request.get("result"))
    completion = mapping_of(value_at(result, "completions.0"))
    return Call(
        prompt=as_text(value_at(request, "request.prompt")),
        response=as_text(completion.get("text")),
        reasoning=as_text(value_at(completion, "thinking.text")),
        error=None if result.get("success") else as_text(result.get("error")) or "No result.",
        latency=amount_of(result.get("request_time")),
    )


FORMAT = Format("HELM", _recognises, _read)
