"""All that differs between the oldest libraries that we support and the newest. Each is imported only when used."""

import inspect
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from pathlib import Path

from spanex_common.arguments import Json

_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_LINUX_CPU = Path("/proc/cpuinfo")


def is_network_error(error: Exception) -> bool:
    """huggingface_hub raises OSErrors from requests before 1.0, then httpx's own errors, and from 2.0 httpx2's."""
    return isinstance(error, OSError) or type(error).__module__.startswith("httpx")


def check_write_access(repo: str, repo_type: str) -> None:
    from huggingface_hub import HfApi, get_session
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

    api = HfApi()
    if "write" in inspect.signature(api.auth_check).parameters:
        api.auth_check(repo, repo_type=repo_type, write=True)
    else:
        address = f"{api.endpoint}/api/{repo_type}s/{repo}/auth-check/write"
        hf_raise_for_status(get_session().get(address, headers=build_hf_headers()))


def cpu_features() -> set[str]:
    """Such as avx512_bf16, and the words of the processor's name. An older torch does not tell, but Linux does."""
    import torch

    if not hasattr(torch.cpu, "get_capabilities"):
        return set(_LINUX_CPU.read_text().replace("(R)", "").split()) if _LINUX_CPU.exists() else set()
    found = torch.cpu.get_capabilities()
    return {name for name, value in found.items() if value} | {*found.get("cpu_name", "").replace("(R)", "").split()}


def warmup_argument(share: float) -> Json:
    """For `TrainingArguments`."""
    return {"warmup_ratio" if _is_transformers_4() else "warmup_steps": share}


@contextmanager
def without_conversion() -> Iterator[None]:
    """Loading a model that has no safetensors would download it twice, and ask an outside service to convert it."""
    from unittest import mock

    with ExitStack() as stack:
        if _is_transformers_4():  # It does not read the variable.
            stack.enter_context(mock.patch("transformers.modeling_utils.auto_conversion"))
        if _NO_CONVERSION in os.environ:
            stack.callback(os.environ.update, {_NO_CONVERSION: os.environ[_NO_CONVERSION]})
        else:
            stack.callback(os.environ.pop, _NO_CONVERSION, None)
        os.environ[_NO_CONVERSION] = "1"
        yield


@contextmanager
def without_script_lock() -> Iterator[None]:
    """datasets 3 puts a lock file beside a builder's package, where the user may not be allowed to write."""
    from unittest import mock

    with mock.patch("datasets.streaming.lock_importable_file", nullcontext, create=True):
        yield


def allow_split_words(tokenizer: object) -> None:
    """transformers 4 refuses words to a byte-level BPE without this flag, which it reads for nothing else by now."""
    if _is_transformers_4():
        vars(tokenizer)["add_prefix_space"] = True


@cache
def allow_numbered_cpus() -> None:
    """An older accelerate puts each process on "cpu:0", where an older torch cannot load the optimiser's state."""
    import torch

    torch.serialization.register_package(
        11, lambda _: None, lambda storage, place: storage if place.startswith("cpu:") else None
    )


def _is_transformers_4() -> bool:
    import transformers

    return bool(transformers.__version__.startswith("4."))
