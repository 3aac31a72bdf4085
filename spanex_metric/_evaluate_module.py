"""The `evaluate` module: a thin cover over `score`.

Spaces that users have published import this module and its class by name, so both names must stay.
"""

import json
from typing import Any

import datasets
import evaluate

from spanex_common.arguments import Json, is_list_like, one_or_several
from spanex_dataset.citation import CITATION
from spanex_dataset.reading import BadSpans, Columns, DataLabels, Reading, read_data
from spanex_dataset.schema import to_row
from spanex_metric.given_explanations import with_explanations
from spanex_metric.scoring import score

_DESCRIPTION = "AOPC comprehensiveness, AOPC sufficiency and post-hoc accuracy of span explanations."
_INPUTS = """
Args:
    predictions: one list of interactions for each instance; leave it out to score the instances' own.
    references: the instances, as rows with `premise` and, for pairs, `hypothesis`.
    model: a Hub id, a folder, a loaded model with `tokenizer`, or any other that `spanex_metric.score` takes.
    operator, k, protocol, precision, labels, baselines, seed, synergy, draws, target, bounds, cross_check, prompt,
        mask_with: as for `spanex_metric.score`.
    columns, data_labels, bad_spans, encoding: likewise; they go to the call that is given the references.
Returns:
    A dict with aopc_comp, aopc_suff, pha, each of them per word, n, the settings, counts, groups and synergy.
    With cross_check, it also has the verdicts.
"""
_READ_OPTIONS = ("columns", "data_labels", "bad_spans", "encoding")


class SpanexMetricBase(evaluate.Metric):
    """Checks inputs and passes them through Arrow as JSON, as declared features would reject a missing or extra key."""

    def __init__(self, *args: object, **options: object) -> None:
        super().__init__(*args, **options)
        # A lone process needs no cache file, and so cannot collide with another job over one.
        self.keep_in_memory = self.num_process == 1

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features(dict.fromkeys(("predictions", "references"), datasets.Value("string")))
        return evaluate.MetricInfo(
            description=_DESCRIPTION, citation=CITATION, inputs_description=_INPUTS, features=features
        )

    def add(
        self,
        *,
        prediction: object = None,
        reference: object = None,
        columns: Columns = None,
        data_labels: DataLabels = None,
        bad_spans: BadSpans = "error",
        encoding: str | None = None,
    ) -> None:
        """Add one instance.

        Args:
            prediction: Its list of interactions. Default: the instance's own.
            reference: The instance, as a row.
            columns: From our names of fields to the data's, such as {"premise": "passage"}.
            data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
            bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
            encoding: That of text files without a byte-order mark. Default: UTF-8.
        """
        predictions = None if prediction is None else [prediction]
        self._add(predictions, [reference], Reading.of(columns, data_labels, bad_spans, encoding))

    def add_batch(
        self,
        *,
        predictions: object = None,
        references: object = None,
        columns: Columns = None,
        data_labels: DataLabels = None,
        bad_spans: BadSpans = "error",
        encoding: str | None = None,
    ) -> None:
        """Add instances.

        Args:
            predictions: One list of interactions for each. Default: the instances' own.
            references: The instances, as rows or a dataset.
            columns: From our names of fields to the data's, such as {"premise": "passage"}.
            data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
            bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
            encoding: That of text files without a byte-order mark. Default: UTF-8.
        """
        self._add(predictions, references, Reading.of(columns, data_labels, bad_spans, encoding))

    def _add(self, predictions: object, references: object, reading: Reading) -> None:
        if is_list_like(references) and not hasattr(references, "features"):  # A dataset keeps its class names.
            references = one_or_several(references)
        is_empty = isinstance(references, list) and not references  # A process may get no share of the data.
        instances = [] if is_empty else read_data(references, None, reading).instances
        if predictions is not None:
            instances = with_explanations(instances, predictions, reading, "predictions")
        rows = [to_row(instance) for instance in instances]
        if rows:  # The notes travel with the rows, which may go to another process.
            rows[0]["reading"] = reading.outcome()
        super().add_batch(
            predictions=["own" if predictions is None else "given"] * len(instances),
            references=list(map(json.dumps, rows)),
        )

    def compute(self, *, predictions: object = None, references: object = None, **options: object) -> Json | None:
        """Score the instances given here and those added before. Only process 0 gets the result.

        Args:
            predictions: One list of interactions for each instance. Default: the instances' own.
            references: The instances, as rows or a dataset.
            **options: `model`, and any other argument of `spanex_metric.score`.
        """
        if options.get("model") is None and self.process_id == 0:
            raise ValueError("compute needs the model that is explained. Pass model=...")
        if references is None and self.writer is None:
            raise ValueError("There is nothing to score. Pass references=..., or call add or add_batch first.")
        for_reading: Json = {name: options.pop(name) for name in _READ_OPTIONS if name in options}
        reading = Reading.of(**for_reading)
        if references is not None or predictions is not None:
            self._add(predictions, references, reading)
        elif reading.options.given():
            raise ValueError(f"The instances are read already. Give {', '.join(for_reading)} to add or add_batch.")
        return super().compute(**options)

    def _compute(self, predictions: list[str], references: list[str], model: object, **options: Any) -> Json:  # noqa: ANN401
        rows = [json.loads(reference) for reference in references]
        if len(set(predictions)) > 1:
            raise ValueError("Some instances were added with predictions and some without. Give them for all, or none.")
        explanations = [row["interactions"] for row in rows] if "given" in predictions else None
        reading = Reading.of()
        for row in rows:
            if "reading" in row:
                reading.include(row.pop("reading"))
        result = score(model, read_data(rows, None, reading), explanations, **options)
        if not result.summary["cross_check"]:
            return result.summary
        verdicts = result.analysis.verdicts
        return {**result.summary, "verdicts": verdicts.astype(object).where(verdicts.notna(), None).to_dict("records")}
