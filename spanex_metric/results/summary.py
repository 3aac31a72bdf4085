"""Means, accuracy, and the counts of whatever was skipped or cut."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import pandas as pd

from spanex_dataset.reading import annotator_of
from spanex_dataset.schema import DANGLERS, Instance, scheme_order
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.scores import SCORE_COLUMNS
from spanex_metric.results.accuracy import accuracy_and_f1

GROUP_COLUMNS = ["model", "explainer", "baseline_of", "task", "annotator", "type", "level", "label"]

_INSIDE_A_WORD = re.compile(r"(?<=[a-z])(?!n['’]t|not\b)[a-z]", re.IGNORECASE)  # spaCy parts "don't" and "cannot".
_COUNT_MEANINGS = {
    "instances_without_interactions": "Instances skipped for having no interaction",
    "instances_past_the_limit": "Instances skipped past the limit",
    "explanations_of_other_instances": "Rows of explanation files skipped for matching no instance",
    "instances_missing_from_an_explanation_file": "Instances missing from an explanation file",
    "rows_repeated_across_runs": "Rows that are in more than one run, and count once",
    "repeated_instances": "Repeats of an instance's texts and id, scored apart but resampled with it",
    "instances_not_scored_by_every_model": "Instances that not every model scored, so models' means cover other ones",
    "annotators_with_few_instances": "Annotators with under a fifth of another's instances, who still weigh as much",
    "unlabelled_instances": "Instances without a gold label, left out of accuracy",
    "unverified_instances": "Instances of unverified split, which a model may have trained on",
    "truncated_instances": "Instances truncated to fit a model",
    "truncated_explanations": "Explanations that lose words to truncation",
    "spans_ending_inside_a_word": "Spans that start or end inside a word, so their offsets may be off",
    "explanations_without_words": "Explanations with no word, left out of aopc_comp_per_word",
    "explanations_of_every_word": "Explanations with every word, left out of the other per-word scores",
    "danglers_without_partner": "Danglers without a partner, which score unlike those in the authors' evaluator",
    "part_phrase_baselines_left_out": "Part-phrase baselines not drawn, for lack of a second text or a span to keep",
}


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("spanex", "torch", "transformers", "tokenizers", "spacy")}


def summarise(
    frame: pd.DataFrame, instances: Mapping[str, Instance], runs: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """The six scores are plain means over all models' and explainers' explanations; baselines are in `groups`."""
    own = frame[frame.baseline_of == ""]
    models = {model["name"]: model for run in runs for model in run["models"]}
    by_model = [
        {**models[name], **_means(rows), **_accuracy(rows, models[name])}
        for name, rows in own.groupby("model", sort=False)
    ]
    skipped: Counter[str] = Counter()
    for _, name, count in dict.fromkeys((run["data"], *item) for run in runs for item in run["skipped"].items()):
        skipped[name] += count  # Runs on the same data skip the same rows.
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
        "explainers": {name: _means(rows) for name, rows in own.groupby("explainer")},
        "groups": _groups(frame),
        "runs": list(runs),
    }


def count_sentences(summary: Mapping[str, Any]) -> list[str]:
    counts = {**summary["skipped"], **summary["counts"]}
    sentences = [f"{_COUNT_MEANINGS.get(name, name)}: {count:,}." for name, count in counts.items() if count]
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
    return {**{name: _number(rows[name].mean()) for name in SCORE_COLUMNS}, "n": len(rows)}


def _accuracy(rows: pd.DataFrame, model: Mapping[str, Any]) -> dict[str, Any]:
    labelled = rows[rows.label != ""].drop_duplicates("instance")
    if labelled.empty or not set(labelled.label) <= set(model["labels"] or ()):
        return {"accuracy": None, "macro_f1": None, "labelled_instances": len(labelled)}
    return {**accuracy_and_f1(list(labelled.label), list(labelled.predicted)), "labelled_instances": len(labelled)}


def _groups(frame: pd.DataFrame) -> list[dict[str, Any]]:
    grouped = frame.groupby(GROUP_COLUMNS)
    means = grouped[[*SCORE_COLUMNS, "words"]].mean().assign(n=grouped.size(), truncated=grouped.truncated.sum())
    groups = []
    for key, *values, n, truncated in sorted(means.itertuples(name=None), key=lambda row: scheme_order(row[0])):
        names: dict[str, Any] = {column: name or None for column, name in zip(GROUP_COLUMNS, key, strict=True)}
        names["annotator"] = annotator_of(names["annotator"])
        numbers = dict(zip((*SCORE_COLUMNS, "words"), map(_number, values), strict=True))
        groups.append({**names, "n": n, **numbers, "truncated": truncated})
    return groups


def _counts(frame: pd.DataFrame, own: pd.DataFrame, instances: Mapping[str, Instance], protocol: str) -> dict[str, int]:
    interactions = (each for instance in instances.values() for each in instance.interactions)
    lone_danglers = sum(each.type in DANGLERS and each.partner is None for each in interactions)
    drawn = frame[frame.baseline_of == ANNOTATION].explainer.value_counts()
    part_phrases = drawn.get("part_phrase_p1", 0) + drawn.get("part_phrase_p2", 0)
    by_annotator = own[own.explainer == ANNOTATION].groupby("annotator").instance.nunique()
    return {
        "repeated_instances": len(instances) - len({(each.texts, each.id) for each in instances.values()}),
        "instances_not_scored_by_every_model": int(
            (own.groupby("instance").model.nunique() < own.model.nunique()).sum()
        ),
        "annotators_with_few_instances": int((5 * by_annotator < by_annotator.max()).sum()),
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
