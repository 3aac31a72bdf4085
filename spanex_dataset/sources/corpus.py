"""A corpus to train on, from whatever holds its splits."""

from pathlib import Path

from spanex_common.messages import shown
from spanex_dataset.building import built_folder
from spanex_dataset.building.corpora import Corpus, local_corpus
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.shapes import in_our_format
from spanex_dataset.formats.values import Record
from spanex_dataset.names import splits_named_in
from spanex_dataset.sources.loaded import from_disk, is_saved_dataset
from spanex_dataset.sources.objects import is_dataset_dict, object_records, own_split


def corpus_in(folder: Path, reading: Reading) -> Corpus:
    """The rows of a built dataset, of one that `save_to_disk` wrote, or of files that are named for their splits."""
    records: dict[str, list[Record]] = {}
    if built_folder.read_manifest(folder):
        for number, instance in enumerate(built_folder.read_instances(folder), 1):
            records.setdefault(str(instance.split), []).append(Record(f"{folder}, row {number}", instance))
    elif is_saved_dataset(folder):
        saved = from_disk(folder)
        parts = saved if is_dataset_dict(saved) else {own_split(saved) or "train": saved}
        for name, rows in parts.items():
            stored = object_records(rows, reading, f"{folder}[{str(name)!r}]")
            splits = splits_named_in(name)
            if len(splits) == 1:
                records.setdefault(splits.pop(), []).extend(in_our_format(stored, reading))
            else:
                reading.remark(f"{folder}: the split {shown(name)} is not used. Name it train, validation or test.")
    else:
        return local_corpus(folder, reading)
    return dict(records)
