"""Score a finished model on annotated data, for its card."""

from pathlib import Path

from spanex_common.arguments import Json
from spanex_metric import Result, evaluate
from spanex_metric.choices import SCORE_COLUMNS
from spanex_metric.training.for_scripts import Processes
from training.data import TaskData, digest, pair_key
from training.finetuning import claimed
from training.model_folder import CARD, RECORD, read_record, write_record
from training.recipes import TrainingRun


def complete_card(folder: Path, run: TrainingRun, data: TaskData, processes: Processes) -> None:
    """Score the saved model unless it has been scored on this data, and write its card again."""
    record, annotated = read_record(folder / RECORD) or {}, data.annotated
    scored_on = (record.get("faithfulness") or {}).get("digest")
    is_due = annotated is not None and scored_on != digest(annotated.instances)
    if not is_due and (folder / CARD).is_file():
        return
    with claimed(folder, processes):
        if annotated and is_due:
            trained = {pair_key(example[:2]) for example in data.splits(run, record["format"])["train"].examples}
            record["faithfulness"] = {
                **_figures(evaluate(folder, annotated)),
                "trained_on": sum(pair_key(instance.texts) in trained for instance in annotated.instances),
                "digest": digest(annotated.instances),
            }
        if processes.is_main:
            write_record(folder, record)
            print(f"Wrote {folder / CARD}.")


def _figures(result: Result) -> Json:
    summary = result.summary
    figures = {name: summary[name] for name in ("data", "n", "instances", "operator", "protocol", *SCORE_COLUMNS)}
    figures |= {name: summary["models"][0][name] for name in ("accuracy", "macro_f1", "labelled_instances")}
    verdicts = result.analysis.verdicts[["question", "verdict", "detail", "effect", "low", "high", "n", "reason"]]
    return {**figures, "verdicts": verdicts.astype(object).where(verdicts.notna(), None).to_dict("records")}
