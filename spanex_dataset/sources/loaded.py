"""Datasets that the `datasets` library loads: from the Hub, or from a folder that `save_to_disk` wrote."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spanex_common.hub import hub_dataset
from spanex_common.messages import first_line
from spanex_dataset.formats.files import check_unpacked_size, has_data_suffix

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict

_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([^:]*))?(?::([^:]+))?")


class HubId(NamedTuple):
    repo: str
    config: str | None
    split: str | None


def hub_id(source: object) -> HubId | None:
    """ORG/NAME[:CONFIG[:SPLIT]], unless it looks like a path: a slip in one is not sent to the Hub."""
    match = _HUB_ID.fullmatch(source) if isinstance(source, str) else None
    if not match or has_data_suffix(match[1]) or Path(match[1]).parent.exists():
        return None
    return HubId(match[1], match[2] or None, match[3])


def from_hub(source: HubId) -> "Dataset | DatasetDict":
    failure = f"{source.repo} is no file or folder here, and cannot be loaded from the Hub"
    try:
        splits = hub_dataset(source.repo, source.config, failure=failure)
    except ValueError as error:
        reason = " ".join(str(error).splitlines()[:2])
        raise ValueError(f"Cannot load {source.repo}: {reason} A config is named as {source.repo}:CONFIG.") from None
    return _within_limit(splits, source.repo)


def is_saved_dataset(folder: Path) -> bool:
    has_one_split = (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file()
    return has_one_split or (folder / "dataset_dict.json").is_file()


def from_disk(folder: Path) -> "Dataset | DatasetDict":
    import datasets

    try:
        loaded = datasets.load_from_disk(str(folder))
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{folder} is a damaged dataset ({first_line(error)}). Run save_to_disk again.") from None
    return _within_limit(loaded, str(folder))


def _within_limit(loaded: "Dataset | DatasetDict", name: str) -> "Dataset | DatasetDict":
    for dataset in loaded.values() if isinstance(loaded, Mapping) else [loaded]:
        check_unpacked_size(name, dataset.data.nbytes)
    return loaded
