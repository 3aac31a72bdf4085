"""The loading script. `datasets` no longer runs scripts, so `spanex build` does."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import datasets
import pyarrow as pa

from spanex_common.arguments import Json
from spanex_common.older_libraries import without_script_lock
from spanex_common.writing import writing_to
from spanex_dataset.citation import CITATION
from spanex_dataset.schema import LABELS, LEVELS, PARTS, TASKS, TYPES, Instance, interaction_row

_TEXT = datasets.Value("string")
_SPAN = {"start": datasets.Value("int32"), "end": datasets.Value("int32"), "text": _TEXT}
_INTERACTION = {
    "type": datasets.ClassLabel(names=list(TYPES)),
    "level": datasets.ClassLabel(names=list(LEVELS)),
    "annotator": datasets.Value("int64"),
    "premise": _SPAN,
    "hypothesis": _SPAN,
    "partner": _SPAN,
    "source_id": _TEXT,
    "source_type": _TEXT,
}
FEATURES = datasets.Features(
    {
        **dict.fromkeys(("id", "original_id", "task", *PARTS), _TEXT),
        "label": datasets.ClassLabel(names=list(LABELS)),
        "interactions": [_INTERACTION],
        "split_source": _TEXT,
    }
)


def features_for(instances: Sequence[Instance]) -> datasets.Features:
    """Only data whose evidence we looked up has a column that says how."""
    if any(instance.evidence_source for instance in instances):
        return datasets.Features({**FEATURES, "evidence_source": _TEXT})
    return FEATURES


class Spanex(datasets.GeneratorBasedBuilder):
    """One task's checked instances, in the splits that have any."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name=task) for task in TASKS]  # noqa: RUF012

    def __init__(self, instances: Sequence[Instance], **options: object) -> None:
        self._features = features_for(instances)
        with without_script_lock():
            super().__init__(**options)
        self._instances = [instance for instance in instances if instance.task == self.config.name]

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=self._features, citation=CITATION)

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        present = {instance.split for instance in self._instances}
        return [datasets.SplitGenerator(split, {"split": split}) for split in ("train", "test") if split in present]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, Json]]:
        for key, instance in enumerate(self._instances):
            if instance.split == split:
                row = {name: getattr(instance, name) for name in self._features}
                row["label"] = instance.label or -1
                row["interactions"] = [interaction_row(each, instance) for each in instance.interactions]
                yield key, row


def typed_tables(instances: Sequence[Instance]) -> Iterator[tuple[str, str, pa.Table]]:
    """Each task and split with its rows. The builder's cache goes stale, so every run gets a new one."""
    for task in TASKS:
        if any(instance.task == task for instance in instances):
            with writing_to(Path(tempfile.gettempdir()), "set TMPDIR"), tempfile.TemporaryDirectory() as cache:
                builder = Spanex(instances, config_name=task, cache_dir=cache, writer_batch_size=1000)
                builder.download_and_prepare()
                for split, rows in builder.as_dataset(in_memory=True).items():
                    yield task, str(split), rows.data.table
