"""All that a result consists of."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from spanex_dataset.reading import Note
from spanex_dataset.schema import Instance
from spanex_metric.core.settings import Settings
from spanex_metric.models.labels import common_classes
from spanex_metric.results.answer_notes import notes_on_answers
from spanex_metric.results.compact import Compact, release_memory
from spanex_metric.results.counts import counts, pair_counts
from spanex_metric.results.explained import EXPLAINED_SCHEMA, explained_counts
from spanex_metric.results.pairs import pair_lines
from spanex_metric.results.rows import in_input_order, is_control, main_rows, mean_frame, without_views
from spanex_metric.results.run import FUNCTION, Run, ScoredModel
from spanex_metric.results.units import Units, with_verdict_columns


@dataclass(frozen=True, eq=False)
class Scored:
    """What the models gave under one operator."""

    rows: Compact
    pairs: Compact  # The synergy test's rows, with the interactions that it skipped.

    @classmethod
    def of(cls, rows: pa.Table, pairs: pa.Table) -> "Scored":
        return cls(Compact.of(rows), Compact.of(pairs))

    @cached_property
    def frame(self) -> pd.DataFrame:
        frame = mean_frame(self.rows)
        release_memory()
        return frame

    @cached_property
    def pair_lines(self) -> pd.DataFrame:
        lines = pair_lines(self.pairs)
        release_memory()
        return lines


class Accuracy(NamedTuple):
    accuracy: float | None
    macro_f1: float | None
    labelled_instances: int

    @classmethod
    def of(cls, gold: Sequence[Hashable], predicted: Sequence[Hashable]) -> "Accuracy":
        """Macro F1 averages over the classes that are gold or predicted at least once."""
        correct = Counter(label for label, guess in zip(gold, predicted, strict=True) if label == guess)
        mentions = Counter(gold) + Counter(predicted)
        f1 = [2 * correct[label] / mentions[label] for label in sorted(mentions, key=str)]
        return cls(correct.total() / len(gold), sum(f1) / len(f1), len(gold))


@dataclass(frozen=True, eq=False)
class ResultData:
    scored: Scored
    instances: Mapping[str, Instance]  # By the key that the rows name.
    runs: tuple[Run, ...]
    cross_check: Scored | None = None  # Under the other operator.
    explained: pa.Table = field(default_factory=EXPLAINED_SCHEMA.empty_table)

    @property
    def name(self) -> str:
        return " + ".join(dict.fromkeys(run.data for run in self.runs))

    @property
    def settings(self) -> Settings:
        """The first run's. Those that must agree are every run's."""
        return self.runs[0].settings

    @property
    def operator(self) -> str:
        return str(self.settings.operator)

    @property
    def precision(self) -> str:
        return " + ".join(dict.fromkeys(model.precision for model in self.models.values()))

    @property
    def controls(self) -> str:
        return self.runs[0].controls

    @property
    def has_synergy(self) -> bool:
        return any(run.settings.synergy for run in self.runs)

    @cached_property
    def main_frame(self) -> pd.DataFrame:
        """The explanations and their controls, without views."""
        return without_views(self.scored.frame)

    @cached_property
    def units(self) -> Units:
        return Units.of(self.instances)

    def scores(self) -> pa.Table:
        """One row for each model, instance and explanation or baseline, as users get them."""
        return in_input_order(with_verdict_columns(main_rows(self.scored.rows), self.main_frame, self.units))

    @property
    def explanation_rows(self) -> pd.DataFrame:
        return self.main_frame[~is_control(self.main_frame)]

    @cached_property
    def models(self) -> dict[str, ScoredModel]:
        """Those that have rows."""
        records: dict[str, ScoredModel] = {}
        for run in self.runs:
            records |= {model.name: model for model in run.models}
        return {name: records[name] for name in self.main_frame.model.unique()}

    @cached_property
    def explainers(self) -> list[str]:
        return sorted(self.explanation_rows.explainer.unique())

    @cached_property
    def accuracies(self) -> dict[str, Accuracy]:
        found, rows = {}, self.explanation_rows[["model", "instance", "label", "predicted"]].drop_duplicates()
        for name, model in self.models.items():
            own = rows[(rows.model == name) & (rows.label != "")]
            classes = common_classes(model.labels or (), set(own.label))
            if own.empty or classes is None:
                found[name] = Accuracy(None, None, len(own))
            else:
                found[name] = Accuracy.of(list(own.label.map(classes)), list(own.predicted.map(classes)))
        return found

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of what was cut or is doubtful."""
        found = counts(self.main_frame, self.instances, self.units, self.settings.protocol)
        found |= explained_counts(self.explained)
        return found | (pair_counts(self.scored.pairs, self.scored.pair_lines) if self.has_synergy else {})

    @cached_property
    def skipped(self) -> dict[str, int]:
        total: Counter[str] = Counter()
        seen = set()
        for run in self.runs:
            for reason, count in run.skipped.items():
                if (run.data, reason, count) not in seen:  # Runs on the same data skip the same rows.
                    seen.add((run.data, reason, count))
                    total[reason] += count
        return dict(total)

    @cached_property
    def notes(self) -> list[Note]:
        notes: list[Note] = []
        functions: Counter[str] = Counter()
        for run in self.runs:
            notes += [*run.how_read.notes, *(Note(origin.note) for origin in run.origins if origin.made_for)]
            functions.update(sorted({origin.explainer for origin in run.methods if origin.method == FUNCTION}))
        for name, count in functions.items():
            if count > 1:
                text = f"{count} runs had a function named {name}. They are pooled as one, though it may differ."
                notes.append(Note(text))
        for model in self.models.values():
            notes += map(Note, [*model.notes, *notes_on_answers(model, self.explanation_rows)])
        return list(dict.fromkeys(notes))
