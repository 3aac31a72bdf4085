"""Join a published file with its `_extended` twin, so that no instance or judgement is counted twice."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from spanex_common.messages import counted
from spanex_dataset.formats.notes import Reading
from spanex_dataset.schema import Instance, Interaction


def merged(files: Mapping[Path, list[Instance]], reading: Reading) -> dict[Path, list[Instance]]:
    """The files' instances, with `NAME.jsonl` folded into `NAME_extended.jsonl` where both are there."""
    by_stem = {(path.parent, path.name.split(".")[0]): path for path in files}
    plain_of = {}
    for (folder, stem), path in by_stem.items():
        twin = by_stem.get((folder, f"{stem}_extended"))
        if twin:
            plain_of[twin] = path
    kept = {}
    for path, own in files.items():
        if path in plain_of:
            kept[path] = _folded(own, files[plain_of[path]], plain_of[path].name, reading)
        elif path not in plain_of.values():
            kept[path] = own
    return kept


def _folded(extended: list[Instance], plain: list[Instance], plain_name: str, reading: Reading) -> list[Instance]:
    waiting = defaultdict(list)
    for instance in reversed(plain):
        waiting[_identity(instance)].append(instance)
    instances, judgements = [], 0
    for instance in extended:
        twins = waiting[_identity(instance)]
        if twins:
            extra = _only_in(twins.pop(), instance)
            judgements += len(extra)
            instance = replace(instance, interactions=instance.interactions + extra)
        instances.append(instance)
    unmatched: list[Instance] = []
    for twins in waiting.values():
        unmatched += reversed(twins)
    if unmatched or judgements:
        kept = f"{counted(len(unmatched), 'instance')} and {counted(judgements, 'further judgement')}"
        reading.remark(f"Kept {kept} that only {plain_name} holds.")
    after = instances[-1].row + 1 if instances else 0
    return instances + [replace(each, row=row) for row, each in enumerate(unmatched, after)]


def _identity(instance: Instance) -> tuple[object, ...]:
    return instance.texts, instance.original_id, instance.label


def _only_in(plain: Instance, extended: Instance) -> tuple[Interaction, ...]:
    def judgement(interaction: Interaction) -> Interaction:
        return replace(interaction, source_id=None, source_type=None)

    known = Counter(map(judgement, extended.interactions))
    extra = []
    for interaction in plain.interactions:
        key = judgement(interaction)
        known[key] -= 1
        if known[key] < 0:
            extra.append(interaction)
    return tuple(extra)
