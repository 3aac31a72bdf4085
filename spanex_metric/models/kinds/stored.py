"""A model's files, on the Hub or in a folder: what they are, and how they load."""

from __future__ import annotations

import gc
import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import torch
import transformers
from huggingface_hub import hf_hub_download

from spanex_common.hub import reason_of
from spanex_common.messages import log
from spanex_common.older_libraries import without_conversion
from spanex_metric.models.forward.quiet import quietly
from spanex_metric.models.hardware import DTYPES
from spanex_metric.models.kinds import adapter
from spanex_metric.models.weights import LARGE

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

NO_HEAD = "has no trained classification head. Fine-tune it first (scripts/finetune.py), or name a classifier."

_UNRELATED_FILES = ("README.md", "optimizer.pt", "training.json")
_CONFIG_AND_TOKENIZER = ("*config.json", "*token*.json", "vocab.*", "merges.txt", "*.model", "chat_template.*")
_WRITES_TEXT = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")

Digests = dict[tuple[object, ...], bytes]


class Files:
    """One repository at one commit, or one folder."""

    def __init__(self, place: str, commit: str | None) -> None:
        self.place, self.commit = place, commit
        self._digests: Digests = {}
        self._as_checked = self._digest(_CONFIG_AND_TOKENIZER)

    @property
    def revision(self) -> str:
        """As the files are now. The config and the tokenizer must be those that the run was checked with."""
        if self._digest(_CONFIG_AND_TOKENIZER) != self._as_checked:
            raise ValueError(f"The config or tokenizer in {self.place} changed during the run. Run it again.")
        return self._digest(("*",))

    def _digest(self, patterns: tuple[str, ...]) -> str:
        return self.commit or folder_digest(Path(self.place), patterns, self._digests)

    def find(self, name: str) -> str | None:
        return transformers.utils.cached_file(
            self.place,
            name,
            revision=self.commit,
            _raise_exceptions_for_missing_entries=False,
            _raise_exceptions_for_connection_errors=False,
        )


@dataclass(frozen=True)
class Stored:
    """A whole model, or a PEFT adapter with the base that it names."""

    name: str
    base: Files
    config: PreTrainedConfig
    adapter: Files | None = None
    adapter_task: str | None = None

    def revision(self) -> str:
        return f"{self.adapter.revision} on {self.base.revision}" if self.adapter else self.base.revision

    @property
    def is_language_model(self) -> bool:
        if self.adapter_task:
            return self.adapter_task in ("CAUSAL_LM", "SEQ_2_SEQ_LM")
        return any(name.endswith(_WRITES_TEXT) for name in self.config.architectures or ())

    @property
    def is_quantised(self) -> bool:
        return getattr(self.config, "quantization_config", None) is not None

    def tokenizer(self) -> PreTrainedTokenizerBase:
        with loading(self.name, "tokenizer of"):
            files = self.adapter if self.adapter and self.adapter.find("tokenizer_config.json") else self.base
            found = transformers.AutoTokenizer.from_pretrained(
                files.place, revision=files.commit, trust_remote_code=False
            )
            processors = hasattr(self.config, "vision_config") and files.find("chat_template.json")
            if processors and not found.chat_template:  # A vision-language model may keep it there alone.
                found.chat_template = json.loads(Path(processors).read_bytes())["chat_template"]
            return found

    def is_large(self, kind: type[PreTrainedModel]) -> bool:
        with loading(self.name), torch.device("meta"):
            return bool(kind.from_config(self.config).num_parameters() >= LARGE)

    def check(self, kind: type[PreTrainedModel]) -> None:
        """Raises whatever loading would, from the weights' names and shapes where those are enough."""
        if not self.is_quantised:
            with suppress(_LoadingError), warnings.catch_warnings():  # Some adapters need the weights to be set up.
                warnings.filterwarnings("ignore", ".*to a meta parameter")
                self._module(kind, dtype="auto", device_map="meta")
                return
        self._module(kind, dtype="auto")

    def load(self, kind: type[PreTrainedModel], precision: str, device: torch.device) -> torch.nn.Module:
        """`kind` is one of transformers' Auto classes."""
        gc.collect()  # Frees the previous model first.
        if precision == "fp32" and self.config.dtype in (torch.bfloat16, torch.float16) and self.is_large(kind):
            log.warning("%s is stored in 16 bits, and fp32 takes twice the memory. See --precision.", self.name)
        if self.is_quantised:  # It cannot be moved later.
            return self._module(kind, dtype=DTYPES[precision], device_map={"": device})
        return self._module(kind, dtype=DTYPES[precision]).to(device)

    def _module(self, kind: type[PreTrainedModel], **options: object) -> torch.nn.Module:
        with loading(self.name), self._base_alone() as place:
            module, report = kind.from_pretrained(
                place,
                revision=self.base.commit,
                config=self.config,
                ignore_mismatched_sizes=self.adapter is not None,  # It may bring a head of another size.
                output_loading_info=True,
                trust_remote_code=False,
                use_kernels=False,  # They are code from the Hub.
                **options,
            )
            missing = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
            if self.adapter:
                module, brought = adapter.put_on(module, self.adapter.place, self.adapter.commit, len(self.tokenizer()))
                missing -= brought
        if missing:
            fault = "is incomplete. Save it again." if self.is_language_model else NO_HEAD
            raise ValueError(f"{self.name} lacks {', '.join(sorted(missing)[:4])}, so it {fault}")
        return module

    @contextmanager
    def _base_alone(self) -> Iterator[str]:
        """Beside an adapter, transformers 4 would load the base that it names, and 5 would put it on twice."""
        if self.base is not self.adapter:
            yield self.base.place
            return
        with TemporaryDirectory() as folder:
            for path in Path(self.base.place).resolve().iterdir():
                if not path.name.startswith("adapter_"):
                    Path(folder, path.name).symlink_to(path)
            yield folder


def stored_model(name: str) -> Stored:
    """`name` is a folder, a Hub id, or ID@REVISION. The weights are not read, except an adapter's."""
    with loading(name):
        place, _, revision = (name, "", "") if Path(name).is_dir() else name.partition("@")
        adapter_file = transformers.utils.find_adapter_config_file(place, revision=revision or None)
        if adapter_file is None:
            base = _files(place, revision, "config.json")
            return Stored(name, base, _config(base))
        own, settings = _files(place, revision, "adapter_config.json"), json.loads(Path(adapter_file).read_bytes())
        if _has_full_weights(Path(place)):
            base = own
        elif settings.get("base_model_name_or_path"):
            base = _files(settings["base_model_name_or_path"], settings.get("revision"), "config.json")
        else:
            raise ValueError("its adapter_config.json has no base_model_name_or_path")
        config = _config(own if own.find("config.json") else base)
        classes = adapter.class_count(own.place, own.commit)
        if classes and classes != config.num_labels:
            config.num_labels = classes
        return Stored(name, base, config, own, settings.get("task_type"))


def _has_full_weights(folder: Path) -> bool:
    weights = [*folder.glob("model*.safetensors"), *folder.glob("pytorch_model*.bin")]
    return bool(weights) and (folder / "config.json").is_file()


def folder_digest(folder: Path, patterns: tuple[str, ...] = ("*",), known: Digests | None = None) -> str:
    """Of the content, so that saved work is never taken for a model retrained in the same place.

    A file that is `known` is read again only if it has been touched.
    """
    digest, known = hashlib.sha256(), {} if known is None else known
    for path in sorted(folder.iterdir()):
        if path.is_file() and path.name not in _UNRELATED_FILES and any(map(path.match, patterns)):
            status = path.stat()
            stamp = path.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if stamp not in known:
                with path.open("rb") as file:
                    known[stamp] = hashlib.file_digest(file, "sha256").digest()
            digest.update(path.name.encode() + known[stamp])
    return f"sha256:{digest.hexdigest()[:32]}"


@contextmanager
def loading(name: str, what: str = "model") -> Iterator[None]:
    """One clear error in place of the libraries' reports and their many kinds of exception."""
    try:
        with quietly(), without_conversion():
            yield
    except _LoadingError:
        raise
    except ModuleNotFoundError as error:
        raise _LoadingError(f"Cannot load the {what} {name} without {error.name}. Install that package.") from None
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise _LoadingError(
                f"The {what} {name} needs code of its own, which we never run. If you trust it, load it yourself in "
                "Python, with trust_remote_code=True, and pass (model, tokenizer)."
            ) from None
        raise _LoadingError(
            f"Cannot load the {what} {name}: {reason_of(error)} Give a folder with a saved model, "
            "or the Hub id of one, as NAME or NAME@REVISION."
        ) from None


class _LoadingError(ValueError):
    pass


def _files(place: str, revision: str | None, first_file: str) -> Files:
    if not Path(place).is_dir():
        return Files(place, Path(hf_hub_download(place, first_file, revision=revision or None)).parent.name)
    if not Path(place, first_file).is_file():
        raise FileNotFoundError(f"{place} has no {first_file}.")
    return Files(place, None)


def _config(files: Files) -> PreTrainedConfig:
    config = transformers.AutoConfig.from_pretrained(files.place, revision=files.commit, trust_remote_code=False)
    if config._attn_implementation not in (None, "eager", "sdpa"):  # Another may be fetched from the Hub.
        config._attn_implementation = None
    return config
