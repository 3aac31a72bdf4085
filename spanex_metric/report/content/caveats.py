"""The sentences on whatever was skipped, cut or doubtful."""

from collections.abc import Iterator, Mapping

from spanex_common.messages import counted, shown
from spanex_metric.core.pair_tests import PAIRS_FROM_A_RANKING
from spanex_metric.core.scores import FLOOR
from spanex_metric.results.answer_notes import answer_mass
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.run import RANDOM_WORDS, ScoredModel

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
    "instances_with_an_earlier_premise": "Instances that share a premise with another, and count with it as one in n",
    "instances_with_evidence_of_no_information": (
        "Instances left out of the verdict on reliance, as their spans are in a fixed text, or are in the first text "
        "alone, where they cannot justify neutral, NEI, or over windows a lack of support"
    ),
    "explanations_without_like_words": "Explanations with no like words in a text, whose chance takes the nearest",
    "pairs_without_donor": "Pairs that found no other pair to be crossed with",
    "instances_not_scored_by_every_model": "Instances that not every model scored, so models' means cover other ones",
    "annotators_with_few_instances": "Annotators with under a fifth of another's instances, who still weigh as much",
    "unlabelled_instances": "Instances without a gold label, left out of accuracy",
    "unverified_instances": "Instances of unverified split, which a model may have trained on",
    "truncated_instances": "Instances truncated to fit a model",
    "truncated_explanations": "Explanations that lose words to truncation",
    "instances_with_cut_evidence": "Instances left out of the verdicts, as truncation cut their unranked spans",
    "instances_with_a_fixed_part": "Instances with a fixed text, such as a claim, which is never perturbed",
    "links_across_windows": "Links between spans in different windows, which cannot be used together",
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
    "truncated_pairs": "Pairs of instances whose spans lose words to truncation, left out of synergy",
    "low_ranked_pairs": f"Pairs below a ranking's top {PAIRS_FROM_A_RANKING}, left out of synergy",
    "pairs_without_control": "Pairs with no other partner to be compared with, left out of the synergy means",
    "typed_pairs_judged_on_the_prediction": (
        "Pairs judged on another class than their type's, which the model does not name (see --labels)"
    ),
    "floored_pairs": f"Pairs whose synergy or controls rest on a probability of 0, taken as {FLOOR:g}",
}
# Most runs have these, and they change the meaning of no number.
_ROUTINE = (
    *("unlabelled_instances", "explanations_without_words", "explanations_of_every_word"),
    *("explanations_with_equal_comp_bounds", "explanations_with_equal_suff_bounds", "part_phrase_baselines_left_out"),
    *("single_texts", "one_sided_interactions", "low_ranked_pairs", "pairs_without_control"),
    *("explanations_without_like_words", "pairs_without_donor"),
)


def sentences_on(found: Mapping[str, int]) -> list[str]:
    return [f"{_COUNT_MEANINGS.get(name, name)}: {count:,}." for name, count in found.items() if count]


def routine_counts(data: ResultData) -> list[str]:
    found = sentences_on({name: count for name, count in data.counts.items() if name in _ROUTINE})
    return found + [note.text for note in data.notes if note.kind == "bad span"]


def caveats(data: ResultData) -> list[str]:
    """All that changes what the numbers mean or cover."""
    found = data.skipped | data.counts
    sentences = sentences_on({name: count for name, count in found.items() if name not in _ROUTINE})
    # Bad spans are counted above. One by one, they would crowd out the rest.
    sentences += [note.text for note in data.notes if note.kind != "bad span"]
    if not data.has_synergy:
        sentences.append("These results have no synergy: they were scored without that test of the pairs.")
    elif not all(run.settings.synergy for run in data.runs):
        sentences.append("Some of these runs have no synergy, so it covers the others only.")
    for task, premises in data.units.few_premises.items():
        where = f" in {task}" if len({instance.task for instance in data.instances.values()}) > 1 else ""
        sentences.append(f"The instances{where} share {counted(premises, 'premise')}, so verdicts cover those only.")
    if data.controls == RANDOM_WORDS:
        sentences.append(
            "These verdicts rest on the controls of 0.2 and before: random words, on the explained class, and no "
            "crossed pairs. A model can pass those for the wrong reason, so evaluate it again before you cite them."
        )
    if any(run.predates_draws for run in data.runs):
        sentences.append("Runs of an early format have one draw of chance, and no log-odds or flips.")
    for model in data.models.values():
        sentences += _on_model(model, data)
    return sentences


def _on_model(model: ScoredModel, data: ResultData) -> Iterator[str]:
    rows = data.main_frame[data.main_frame.model == model.name]
    mass, error, gold = answer_mass(rows), model.precision_error, set(rows.label.unique()) - {""}
    if model.prompt and mass is not None:
        answers = ", ".join(f"{shown(answer)} for {name}" for name, answer in model.prompt["answers"].items())
        yield (
            f"{model.name} is asked {shown(model.prompt['template'], 200)}, and puts {mass:.1%} of its probability on "
            f"the answers: {answers}."
        )
    if error:
        yield (
            f"{model.name} ran in {model.precision}: on {error.inputs:,} of its inputs, p differs from fp32 by "
            f"{error.mean:.2g} on average and {error.max:.2g} at most, and {error.flipped} predictions flip."
        )
    if gold and not model.labels:
        yield (
            f"{model.name} names no classes, so it has no accuracy, and its verdicts "
            "follow its predictions. Give --labels."
        )
