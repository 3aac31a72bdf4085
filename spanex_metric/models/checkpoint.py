"""Models named by a Hub id or a folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from huggingface_hub import hf_hub_download

from spanex_common.messages import first_line

NO_HEAD = "has no trained classification head. Fine-tune it first (scripts/finetune.py), or name a classifier."

_OTHER_HEADS = ("ForTokenClassification", "ForMultipleChoice")  # Their weights are also called `classifier`.
_UNRELATED_FILES = ("README.md", "optimizer.pt", "training.json")


class Checkpoint(NamedTuple):
    name: str
    revision: str
    config: Any
    tokenizer: Any

    @classmethod
    def find(cls, name: str, tokenizer: Any = None) -> "Checkpoint":
        """Everything but the weights. A checkpoint that may lack a head is loaded to find out now."""
        with _loading(name):
            is_folder = Path(name).is_dir()
            revision = (
                folder_digest(Path(name)) if is_folder else Path(hf_hub_download(name, "config.json")).parent.name
            )
            options = {"revision": None if is_folder else revision, "trust_remote_code": False}
            config = transformers.AutoConfig.from_pretrained(name, **options)
            if tokenizer is None:
                tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        checkpoint = cls(name, revision, config, tokenizer)
        if any(each.endswith(_OTHER_HEADS) for each in config.architectures or ()):
            raise ValueError(f"{name} is a {config.architectures[0]}, so it {NO_HEAD}")
        if not is_saved_as_classifier(config):
            checkpoint.load(torch.device("cpu"))
        return checkpoint

    def load(self, device: torch.device) -> Any:
        revision = None if Path(self.name).is_dir() else self.revision
        with _loading(self.name):
            model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
                self.name, revision=revision, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
        if missing := sorted(report["missing_keys"]):
            raise ValueError(f"{self.name} lacks {', '.join(missing[:4])}, so it {NO_HEAD}")
        return model.to(device)


def check_has_vocabulary(name: str, tokenizer: Any) -> None:
    if len(tokenizer) <= len(tokenizer.all_special_tokens):  # What transformers makes of a folder with no tokenizer.
        raise ValueError(f"{name} has no tokenizer files. Save the tokenizer there with save_pretrained.")


def is_saved_as_classifier(config: Any) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in config.architectures or ())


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
