"""The counts of whatever was skipped, cut or doubtful, and the sentences that show them."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from spanex_common.arguments import Json
from spanex_common.messages import shown
from spanex_dataset.reading import lists_bad_spans, option
from spanex_dataset.schema import DANGLERS, Instance
from spanex_dataset.segmentation import cuts_a_word
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.pair_tests import LOW_RANKED, ONE_SIDED, PAIRS_FROM_A_RANKING, SINGLE_TEXT, TRUNCATED
from spanex_metric.core.scores import FLOOR
from spanex_metric.core.synergy import class_of_type
from spanex_metric.results.compact import Compact
from spanex_metric.results.pairs import skipped_pairs
from spanex_metric.results.rows import is_control

_COUNT_MEANINGS = {
    "bad_spans": "Interactions skipped for a bad span",
    "cancelled_annotations": "Annotations skipped for being cancelled",
    "instances_without_interactions": "Instances skipped for having no interaction",
    "instances_of_another_task": "Instances skipped for being of another task",
    "instances_past_the_limit": "Instances skipped past the limit",
    "instances_without_a_gold_target": "Instances skipped for having no gold label to be the target",
    "instances_left_out_by_the_filter": "Instances that a run's filter left out for all of its models",
    "explanations_of_other_instances": "Rows of explanation files skipped for matching no instance",
    "instances_missing_from_an_explanation_file": "Instances missing from an explanation file",
    "rows_repeated_across_runs": "Rows that are in more than one run, and count once",
    "repeated_instances": "Repeats of an instance's texts, which are scored apart but count once in the analyses",
    "instances_not_scored_by_every_model": "Instances that not every model scored, so models' means cover other ones",
    "annotators_with_few_instances": "Annotators with under a fifth of another's instances, who still weigh as much",
    "unlabelled_instances": "Instances without a gold label, left out of accuracy",
    "unverified_instances": "Instances of unverified split, which a model may have trained on",
    "truncated_instances": "Instances truncated to fit a model",
    "truncated_explanations": "Explanations that lose words to truncation",
    "spans_ending_inside_a_word": "Spans that start or end inside a word, so their offsets may be off",
    "explanations_without_words": "Explanations with no word, left out of aopc_comp_per_word",
    "explanations_of_every_word": "Explanations with every word, left out of the other per-word scores",
    "explanations_with_equal_comp_bounds": "Explanations whose bounds are equal, left out of naopc_comp",
    "explanations_with_equal_suff_bounds": "Explanations whose bounds are equal, left out of naopc_suff",
    "danglers_without_partner": "Danglers without a partner, which score unlike those in the authors' evaluator",
    "part_phrase_baselines_left_out": "Part-phrase baselines not drawn, for lack of a span to keep or one to draw",
    "quotes_not_in_the_text": "Quotes that a model gave for its answer, left out for not being in the text",
    "explanations_in_pieces": "Explanations that score runs of words, as the budget is too small for each word",
    "single_texts": "Single texts, which have no pair to test for synergy",
    "one_sided_interactions": "Interactions that cover words on one side only, which have no synergy",
    "truncated_pairs": "Pairs that lose words to truncation, left out of synergy",
    "low_ranked_pairs": f"Pairs below a ranking's top {PAIRS_FROM_A_RANKING}, left out of synergy",
    "pairs_without_control": "Pairs with no other partner to be compared with, left out of the synergy means",
    "typed_pairs_judged_on_the_prediction": (
        "Pairs judged on the target class, as the model does not name their type's class (see --labels)"
    ),
    "floored_pairs": f"Pairs whose synergy or controls rest on a probability of 0, taken as {FLOOR:g}",
}
# Most runs have these, and they change the meaning of no number.
_ROUTINE = (
    *("unlabelled_instances", "explanations_without_words", "explanations_of_every_word"),
    *("explanations_with_equal_comp_bounds", "explanations_with_equal_suff_bounds", "part_phrase_baselines_left_out"),
    *("single_texts", "one_sided_interactions", "low_ranked_pairs", "pairs_without_control"),
)


def counts(frame: pd.DataFrame, instances: Mapping[str, Instance], protocol: str) -> dict[str, int]:
    own = frame[~is_control(frame)]
    drawn = frame[frame.baseline_of == ANNOTATION].explainer.value_counts()
    part_phrases = drawn.get("part_phrase_p1", 0) + drawn.get("part_phrase_p2", 0)
    by_annotator = own[own.explainer == ANNOTATION].groupby("annotator").instance.nunique()
    models_by_instance = own.groupby("instance").model.nunique()
    return {
        "repeated_instances": len(instances) - len({each.texts for each in instances.values()}),
        "instances_not_scored_by_every_model": int((models_by_instance < own.model.nunique()).sum()),
        "annotators_with_few_instances": int((5 * by_annotator < by_annotator.max()).sum()),
        "unlabelled_instances": sum(instance.label is None for instance in instances.values()),
        "unverified_instances": sum(instance.split_source == "unverified" for instance in instances.values()),
        "truncated_instances": own[own.input_truncated].instance.nunique(),
        "truncated_explanations": int(own.truncated.sum()),
        "spans_ending_inside_a_word": sum(map(_spans_ending_inside_a_word, instances.values())),
        "explanations_without_words": int(own.aopc_comp_per_word.isna().sum()),
        "explanations_of_every_word": int(own.pha_per_word.isna().sum()),
        "danglers_without_partner": sum(map(_lone_danglers, instances.values())) if protocol == "authors" else 0,
        "part_phrase_baselines_left_out": int(2 * drawn.get("random_phrase", 0) - part_phrases),
        **_equal_bounds(own[own.comp_upper.notna()]),
    }


def _equal_bounds(bounded: pd.DataFrame) -> dict[str, int]:
    if bounded.empty:
        return {}
    return {
        "explanations_with_equal_comp_bounds": int(bounded.naopc_comp.isna().sum()),
        "explanations_with_equal_suff_bounds": int(bounded.naopc_suff.isna().sum()),
    }


def pair_counts(pairs: Compact, lines: pd.DataFrame) -> dict[str, int]:
    """A pair counts once, however many models it holds for. `lines` are the `pair_lines`."""
    key = ["instance", "explainer", "pair"]
    skipped = skipped_pairs(pairs).select([*key, "skipped"]).to_pandas().drop_duplicates()
    reasons = Counter(skipped.skipped)
    own_class = lines.type.map(class_of_type)
    misjudged = lines[own_class.notna() & (own_class != lines["class"])]
    return {
        "single_texts": skipped[skipped.skipped == SINGLE_TEXT].instance.nunique(),
        "one_sided_interactions": reasons[ONE_SIDED],
        "truncated_pairs": reasons[TRUNCATED],
        "low_ranked_pairs": reasons[LOW_RANKED],
        "pairs_without_control": len(lines[lines.controls.isna()].drop_duplicates(key)),
        "typed_pairs_judged_on_the_prediction": len(misjudged.drop_duplicates(key)),
        "floored_pairs": len(lines[lines.floored].drop_duplicates(key)),
    }


def sentences_on(found: Mapping[str, int]) -> list[str]:
    return [f"{_COUNT_MEANINGS.get(name, name)}: {count:,}." for name, count in found.items() if count]


def routine_counts(summary: Json) -> list[str]:
    found = sentences_on({name: count for name, count in summary["counts"].items() if name in _ROUTINE})
    return found + [note for note in summary["notes"] if lists_bad_spans(note)]


def caveats(summary: Json) -> list[str]:
    """All that changes what the numbers mean or cover."""
    found = {**summary["skipped"], **summary["counts"]}
    sentences = sentences_on({name: count for name, count in found.items() if name not in _ROUTINE})
    # Bad spans are counted above. One by one, they would crowd out the rest.
    sentences += [note for note in summary["notes"] if not lists_bad_spans(note)]
    if summary["synergy"] is None:
        sentences.append("These results have no synergy: they were scored without that test of the pairs.")
    elif not all(run["synergy"] for run in summary["runs"]):
        sentences.append("Some of these runs have no synergy, so it covers the others only.")
    if any(run.get("predates_draws") for run in summary["runs"]):
        sentences.append("Runs of an early format have one draw of chance, and no log-odds or flips.")
    has_gold_labels = found["unlabelled_instances"] < summary["instances"]
    for model in summary["models"]:
        if "answer_mass" in model:
            answers = ", ".join(f"{shown(answer)} for {name}" for name, answer in model["prompt"]["answers"].items())
            sentences.append(
                f"{model['name']} is asked {shown(model['prompt']['template'], 200)}, and puts "
                f"{model['answer_mass']:.1%} of its probability on the answers: {answers}."
            )
        error = model["precision_error"]
        if error:
            sentences.append(
                f"{model['name']} ran in {model['precision']}: on {error['inputs']:,} of its inputs, p differs "
                f"from fp32 by {error['mean']:.2g} on average and {error['max']:.2g} at most, "
                f"and {error['flipped']} predictions flip."
            )
        if model["accuracy"] is None and has_gold_labels:
            advice = _advice_on_labels(model, {group["label"] for group in summary["groups"]} - {None})
            sentences.append(f"{model['name']} has no accuracy: its class names do not cover the data's. {advice}.")
    return sentences


def _advice_on_labels(model: Json, gold: set[str]) -> str:
    if model["labels"] and all(label.isdecimal() for label in gold):
        return f"Name the data's class ids from 0, as in {option('data_labels', ','.join(model['labels']))}"
    return "Give --labels"


def _lone_danglers(instance: Instance) -> int:
    return sum(each.type in DANGLERS and each.partner is None for each in instance.interactions)


def _spans_ending_inside_a_word(instance: Instance) -> int:
    count = 0
    for interaction in instance.interactions:
        for text, span in zip(instance.texts, interaction.spans, strict=False):
            if span and cuts_a_word(text, span):
                count += 1
    return count
