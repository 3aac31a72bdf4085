"""Means, accuracy, and the counts of whatever was skipped or cut."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import pandas as pd

from spanex_dataset._reading.values import annotator_of
from spanex_dataset._schema import DANGLERS, Instance, scheme_order
from spanex_metric._accuracy import accuracy_and_f1
from spanex_metric._options import ANNOTATION, SCORES

GROUP_COLUMNS = ["model", "explainer", "baseline_of", "task", "annotator", "type", "level", "label"]

_INSIDE_A_WORD = re.compile(r"(?<=[a-z])(?!n['’]t|not\b)[a-z]", re.IGNORECASE)  # spaCy parts "don't" and "cannot".
_COUNT_MEANINGS = {
    "instances_without_interactions": "instances have no interaction and were skipped",
    "instances_past_the_limit": "instances lie past the limit and were skipped",
    "explanations_of_other_instances": "rows of the explanation files match no instance and were skipped",
    "instances_missing_from_an_explanation_file": "times an explanation file had no row for an instance",
    "rows_repeated_across_runs": "rows occur in more than one run and count once",
    "unlabelled_instances": "instances have no gold label and are left out of accuracy",
    "unverified_instances": "instances have an unverified split, so a model may have trained on them",
    "truncated_instances": "instances are too long for a model and were truncated",
    "truncated_explanations": "explanations lose words to truncation",
    "spans_ending_inside_a_word": "spans start or end inside a word, which may mean that their offsets are off",
    "explanations_without_words": "explanations perturb no word and are left out of aopc_comp_per_word",
    "explanations_of_every_word": "explanations leave no word outside and are left out of the other per-word scores",
    "danglers_without_partner": "danglers have no partner, so they score unlike those in the authors' evaluator",
    "part_phrase_baselines_left_out": "part-phrase baselines have no annotated span to keep and were not drawn",
}


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("spanex", "torch", "transformers", "tokenizers", "spacy")}


def summarise(
    frame: pd.DataFrame, instances: Mapping[str, Instance], runs: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """The six scores are plain means over the explanations of all models; the baselines are in `groups` only."""
    own = frame[frame.baseline_of == ""]
    models = {model["name"]: model for run in runs for model in run["models"]}
    by_model = [
        {**models[name], **_means(rows), **_accuracy(rows, models[name])}
        for name, rows in own.groupby("model", sort=False)
    ]
    skipped: Counter[str] = Counter()
    for run in runs:
        skipped.update(run["skipped"])
    return {
        **_means(own),
        "instances": len(instances),
        **{name: by_model[0][name] if len(by_model) == 1 else None for name in ("accuracy", "macro_f1")},
        "data": " + ".join(dict.fromkeys(run["data"] for run in runs)),
        **{name: runs[0][name] for name in ("operator", "protocol", "k")},
        "precision": " + ".join(dict.fromkeys(run["precision"] for run in runs)),
        "skipped": dict(skipped),
        "counts": _counts(frame, own, instances, runs[0]["protocol"]),
        "models": by_model,
        "groups": _groups(frame),
        "runs": list(runs),
    }


def count_sentences(summary: Mapping[str, Any]) -> list[str]:
    counts = {**summary["skipped"], **summary["counts"]}
    sentences = [f"{count:,} {_COUNT_MEANINGS.get(name, name)}." for name, count in counts.items() if count]
    for model in summary["models"]:
        if error := model["precision_error"]:
            sentences.append(
                f"{model['name']} ran in {model['precision']}: on {error['inputs']:,} of its inputs, p differs "
                f"from fp32 by {error['mean']:.2g} on average and {error['max']:.2g} at most, "
                f"and {error['flipped']} predictions flip."
            )
        if model["accuracy"] is None and summary["counts"]["unlabelled_instances"] < summary["instances"]:
            sentences.append(
                f"{model['name']} has no accuracy: its class names do not cover the data's. Give --labels."
            )
    return sentences


def _number(value: Any) -> float | None:
    return None if pd.isna(value) else float(value)


def _means(rows: pd.DataFrame) -> dict[str, Any]:
    return {**{name: _number(rows[name].mean()) for name in SCORES}, "n": len(rows)}


def _accuracy(rows: pd.DataFrame, model: Mapping[str, Any]) -> dict[str, Any]:
    labelled = rows[rows.label != ""].drop_duplicates("instance")
    if labelled.empty or not set(labelled.label) <= set(model["labels"] or ()):
        return {"accuracy": None, "macro_f1": None, "labelled_instances": len(labelled)}
    return {**accuracy_and_f1(list(labelled.label), list(labelled.predicted)), "labelled_instances": len(labelled)}


def _groups(frame: pd.DataFrame) -> list[dict[str, Any]]:
    grouped = frame.groupby(GROUP_COLUMNS)
    means = grouped[[*SCORES, "words"]].mean().assign(n=grouped.size(), truncated=grouped.truncated.sum())
    groups = []
    for key, *values, n, truncated in sorted(means.itertuples(name=None), key=lambda row: scheme_order(row[0])):
        names: dict[str, Any] = {column: name or None for column, name in zip(GROUP_COLUMNS, key, strict=True)}
        names["annotator"] = annotator_of(names["annotator"])
        numbers = dict(zip((*SCORES, "words"), map(_number, values), strict=True))
        groups.append({**names, "n": n, **numbers, "truncated": truncated})
    return groups


def _counts(frame: pd.DataFrame, own: pd.DataFrame, instances: Mapping[str, Instance], protocol: str) -> dict[str, int]:
    interactions = (each for instance in instances.values() for each in instance.interactions)
    lone_danglers = sum(each.type in DANGLERS and each.partner is None for each in interactions)
    drawn = frame[frame.baseline_of == ANNOTATION].explainer.value_counts()
    part_phrases = drawn.get("part_phrase_p1", 0) + drawn.get("part_phrase_p2", 0)
    return {
        "unlabelled_instances": sum(instance.label is None for instance in instances.values()),
        "unverified_instances": sum(instance.split_source == "unverified" for instance in instances.values()),
        "truncated_instances": own[own.input_truncated].instance.nunique(),
        "truncated_explanations": int(own.truncated.sum()),
        "spans_ending_inside_a_word": sum(map(_spans_ending_inside_a_word, instances.values())),
        "explanations_without_words": int(own.aopc_comp_per_word.isna().sum()),
        "explanations_of_every_word": int(own.pha_per_word.isna().sum()),
        "danglers_without_partner": lone_danglers if protocol == "authors" else 0,
        "part_phrase_baselines_left_out": int(2 * drawn.get("random_phrase", 0) - part_phrases),
    }


def _spans_ending_inside_a_word(instance: Instance) -> int:
    return sum(
        any(_INSIDE_A_WORD.match(text, offset) for offset in span)
        for each in instance.interactions
        for text, span in zip(instance.texts, each.spans, strict=False)
        if span
    )
