"""A model named by a Hub id or a folder."""

from __future__ import annotations

import gc
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import torch
import transformers
from huggingface_hub import hf_hub_download

from spanex_common.messages import first_line
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model
from spanex_metric.models.token_model import NO_HEAD, is_saved_as_classifier, token_model

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_OTHER_HEADS = ("ForTokenClassification", "ForMultipleChoice")  # Their weights are also called `classifier`.
_UNRELATED_FILES = ("README.md", "optimizer.pt", "training.json")


def recognise(given: object, tokenizer: PreTrainedTokenizerBase | None, labels: Labels | None) -> Model | None:
    """Reads everything but the weights. A checkpoint that may lack a head is loaded to find out now."""
    if not isinstance(given, str | os.PathLike):
        return None
    name = os.fspath(given)
    with _loading(name):
        commit = None if Path(name).is_dir() else Path(hf_hub_download(name, "config.json")).parent.name
        revision: str | None = commit or folder_digest(Path(name))
        config = transformers.AutoConfig.from_pretrained(name, revision=commit, trust_remote_code=False)
        if tokenizer is None:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=commit, trust_remote_code=False)
        else:
            revision = None  # With the caller's tokenizer, it no longer says all that decides the scores.
    if any(architecture.endswith(_OTHER_HEADS) for architecture in config.architectures or ()):
        raise ValueError(f"{name} is a {config.architectures[0]}, so it {NO_HEAD}")
    load = partial(_load, name, commit)
    check_weights = partial(load, torch.device("cpu"))
    if not is_saved_as_classifier(config):
        check_weights()
    model = token_model(name, config, tokenizer, labels, load=load, device_name=lambda device: device.type)
    return replace(model, revision=revision, check_weights=check_weights)


def _load(name: str, commit: str | None, device: torch.device) -> torch.nn.Module:
    gc.collect()  # Frees the previous model first.
    with _loading(name):
        module, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            name, revision=commit, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
    missing = sorted(report["missing_keys"])
    if missing:
        raise ValueError(f"{name} lacks {', '.join(missing[:4])}, so it {NO_HEAD}")
    return module.to(device)


def folder_digest(folder: Path) -> str:
    """Of the content, so that saved work is never taken for a model retrained in the same place."""
    if not (folder / "config.json").is_file():
        raise FileNotFoundError(f"{folder} has no config.json.")
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.is_file() and path.name not in _UNRELATED_FILES:
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()[:32]}"


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """One clear error in place of the libraries' reports and their many kinds of exception."""
    logging = transformers.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except Exception as error:
        raise ValueError(
            f"Cannot load the model {name}: {first_line(error).rstrip('.')}. Give a folder with a saved sequence "
            "classifier, or the Hub id of one (a private one needs `hf auth login`)."
        ) from None
    finally:
        logging.set_verbosity(verbosity)
