"""What was measured of a trained model: for its card's header, and for its readers."""

from collections.abc import Iterator

from huggingface_hub import EvalResult

from spanex_common.arguments import Json
from spanex_common.tables import Table, markdown_text
from spanex_dataset.dataset import CORPORA
from training.recipes import short_name

_MEANINGS = {
    "aopc_comp": "Comprehensiveness: how far the prediction's probability falls without the spans. Higher is better.",
    "aopc_suff": "Sufficiency: how far it falls with nothing but the spans. Lower is better.",
    "pha": "Post-hoc accuracy: how often the spans alone give the same prediction. Higher is better.",
    "aopc_comp_per_word": "Comprehensiveness divided by the number of words taken out",
    "aopc_suff_per_word": "Sufficiency divided by the number of words taken out",
    "pha_per_word": "Post-hoc accuracy divided by the number of words taken out",
}
# Each with the name of its effect.
_QUESTIONS = {
    "relies": ("Relies on the annotated spans?", "lead_over_chance"),
    "together": ("Uses the pairs together?", "synergy"),
}


def data_name(record: Json) -> str:
    folder = record["settings"]["data"]
    return f"local files ({short_name(folder)})" if folder else CORPORA[record["settings"]["task"]]


def eval_results(record: Json) -> list[EvalResult]:
    """Each has its own n, as the Hub's client keeps only one `dataset_args` for all results on the same data."""
    measured = []
    for data, split, accuracy, f1, n in _classified(record):
        measured += [(data, split, "accuracy", accuracy, n), (data, split, "macro_f1", f1, n)]
    scores = record.get("faithfulness")
    if scores:
        measured += [(scores["data"], None, name, scores[name], scores["n"]) for name in _MEANINGS]
        for line in scores.get("verdicts", ()):
            measured.append((scores["data"], None, _QUESTIONS[line["question"]][1], line["effect"], line["n"]))

    results = []
    for data, split, metric, value, n in measured:
        if value is not None:
            kind = data if data in CORPORA.values() else "local"
            rounded, size = round(value, 4), {"n": n}
            results.append(
                EvalResult("text-classification", kind, data, metric, rounded, dataset_split=split, metric_args=size)
            )
    return results


def result_sections(record: Json) -> Iterator[str]:
    rows = [(data, split or "annotated instances", *figures) for data, split, *figures in _classified(record)]
    yield Table("", ("Data", "Split", "Accuracy", "Macro F1", "Pairs"), rows).markdown()
    yield "Accuracy is the share of pairs with the right label. Macro F1 is the mean of each class's F1."
    if record.get("candidates"):
        yield "This run was chosen from these by validation macro F1."
        yield Table("", ("Epochs", "Validation macro F1"), list(record["candidates"].items())).markdown()
    if record.get("faithfulness"):
        yield from _faithfulness(record["faithfulness"])


def _classified(record: Json) -> list[tuple[str, str | None, float, float, int]]:
    """Data, split, accuracy, macro F1 and n. The annotated instances, which have no split, come right after test."""
    lines: list[tuple[str, str | None, float, float, int]] = []
    for split, figures in record["results"].items():
        lines.append((data_name(record), split, figures["accuracy"], figures["macro_f1"], figures["n"]))
    scores = record.get("faithfulness") or {}
    if scores.get("accuracy") is not None:
        lines.append((scores["data"], None, scores["accuracy"], scores["macro_f1"], scores["labelled_instances"]))
    return lines


def _faithfulness(scores: Json) -> Iterator[str]:
    yield "### On the annotated spans"
    yield (
        f"Means over {scores['n']:,} explanations of {scores['instances']:,} instances "
        f"({markdown_text(scores['data'])}), with the `{scores['operator']}` operator and the `{scores['protocol']}` "
        "protocol."
    )
    if scores.get("trained_on"):
        yield f"**The model was trained on {scores['trained_on']:,} of these instances.**"
    means = [(name, scores[name], meaning) for name, meaning in _MEANINGS.items()]
    yield Table("", ("Score", "Value", "Meaning"), means).markdown()

    rows = []
    for line in scores.get("verdicts", ()):  # Early records have none.
        question, effect = _QUESTIONS[line["question"]]
        figures = [line[name] for name in ("effect", "low", "high", "n", "reason")]
        verdict = ", ".join(filter(None, (line["verdict"], line.get("detail"))))
        rows.append((question, verdict, effect, *figures))
    if rows:
        header = ("Question", "Verdict", "Measure", "Effect", "95% from", "to", "Instances", "Reason")
        yield Table("", header, rows).markdown()
        yield (
            "The lead over chance is how much more probability the model loses without the spans than without as many "
            "other words. Synergy is how much more two spans do jointly than with other partners, in logits."
        )
