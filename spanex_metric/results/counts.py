"""The counts of whatever was skipped, cut or doubtful."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

import pandas as pd

from spanex_dataset.schema import DANGLERS, PARTS, Instance
from spanex_dataset.segmentation import cuts_a_word
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.drops import LARGEST_DROP
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.pair_tests import APART, LOW_RANKED, ONE_SIDED, SINGLE_TEXT, TRUNCATED
from spanex_metric.core.synergy import class_of_type
from spanex_metric.results.compact import Compact
from spanex_metric.results.pairs import skipped_pairs
from spanex_metric.results.rows import is_control
from spanex_metric.results.units import Units, are_judged


def counts(frame: pd.DataFrame, instances: Mapping[str, Instance], units: Units, protocol: str) -> dict[str, int]:
    own = frame[~is_control(frame)]
    drawn = frame[frame.baseline_of == ANNOTATION].explainer.value_counts()
    part_phrases = drawn.get("part_phrase_p1", 0) + drawn.get("part_phrase_p2", 0)
    by_annotator = own[own.explainer == ANNOTATION].groupby("annotator").instance.nunique()
    models_by_instance = own.groupby("instance").model.nunique()
    distinct = len({each.inputs for each in instances.values()})
    chance = frame[frame.explainer == MATCHED]
    chance = chance[are_judged(chance)]
    return {
        "repeated_instances": len(instances) - distinct,
        "instances_with_an_earlier_premise": max(0, distinct - len(set(units.keys.values()))),
        "instances_with_evidence_of_no_information": chance[chance[LARGEST_DROP].isna()].instance.nunique(),
        "explanations_without_like_words": int(chance.nearest.sum()),
        "instances_not_scored_by_every_model": int((models_by_instance < own.model.nunique()).sum()),
        "annotators_with_few_instances": int((5 * by_annotator < by_annotator.max()).sum()),
        "unlabelled_instances": sum(instance.label is None for instance in instances.values()),
        "unverified_instances": sum(instance.split_source == "unverified" for instance in instances.values()),
        "truncated_instances": own[own.input_truncated].instance.nunique(),
        "truncated_explanations": int(own.truncated.sum()),
        "instances_with_cut_evidence": own[own.truncated & ~own.ranked].instance.nunique(),
        "instances_with_a_fixed_part": sum(instance.fixed in PARTS for instance in instances.values()),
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
        "links_across_windows": reasons[APART],
        "low_ranked_pairs": reasons[LOW_RANKED],
        "pairs_without_control": len(lines[lines.controls.isna()].drop_duplicates(key)),
        "pairs_without_donor": len(lines[lines.crossed.isna()].drop_duplicates(key)),
        "typed_pairs_judged_on_the_prediction": len(misjudged.drop_duplicates(key)),
        "floored_pairs": len(lines[lines.floored].drop_duplicates(key)),
    }


def _lone_danglers(instance: Instance) -> int:
    return sum(each.type in DANGLERS and each.partner is None for each in instance.interactions)


def _spans_ending_inside_a_word(instance: Instance) -> int:
    count = 0
    for interaction in chain.from_iterable(each.halves for each in instance.interactions):
        for text, span in zip(instance.texts, interaction.spans, strict=False):
            if span and cuts_a_word(text, span):
                count += 1
    return count
