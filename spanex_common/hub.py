"""Talk to the Hugging Face Hub: short waits, clear errors, and uploads in one commit."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from spanex_common.messages import first_line, shown

if TYPE_CHECKING:
    from datasets import DatasetDict

_TIMEOUT_SECONDS = 5
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_LOG_IN = "Log in with `hf auth login`, or set HF_TOKEN to a token with write access."
_ADVICE = {
    401: "The Hub wants a valid token. Log in with `hf auth login`.",
    403: "The Hub refused: this token or this network may not do that.",
    404: "The Hub has no such repository, revision or file.",
}


@contextmanager
def hub_errors(failure: str) -> Iterator[None]:
    """Turn the client's many errors into one line, which holds no token."""
    import httpx2
    from datasets.exceptions import DatasetsError

    try:
        yield
    except (OSError, httpx2.HTTPError, DatasetsError, RuntimeError) as error:
        status = _status(error)
        if status is None:
            reason = re.sub(r"hf_\w{8,}|Bearer \S+", "[token]", first_line(error)).rstrip(".") + "."
        else:
            reason = f"HTTP {status}. {_ADVICE.get(status, 'The Hub failed; running this again is safe.')}"
        raise ConnectionError(f"{failure}: {reason}") from None


@contextmanager
def without_conversion() -> Iterator[None]:
    """Loading a model that has no safetensors would download it twice, and ask an outside service to convert it."""
    before = os.environ.get(_NO_CONVERSION)
    os.environ[_NO_CONVERSION] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(_NO_CONVERSION, None)
        else:
            os.environ[_NO_CONVERSION] = before


def dataset_commit(repo: str, revision: str | None = None) -> tuple[str, set[str]]:
    """The commit that `revision` names, and its files."""
    from huggingface_hub import HfApi

    info = HfApi().dataset_info(repo, revision=revision, timeout=_TIMEOUT_SECONDS)
    return str(info.sha), {sibling.rfilename for sibling in info.siblings or ()}


def hub_dataset(repo: str, config: str | None = None, *, failure: str) -> "DatasetDict":
    import datasets

    with hub_errors(failure):
        if not datasets.config.HF_HUB_OFFLINE:
            dataset_commit(repo)  # `load_dataset` takes minutes to give up on a Hub that is out of reach.
        return datasets.load_dataset(repo, config)


@dataclass(frozen=True)
class Upload:
    """Files for one repository. Remote files that match the regex `replaces` and are not among them are removed."""

    repo: str
    repo_type: str
    files: Mapping[str, Path | bytes]
    replaces: str = ""

    def __post_init__(self) -> None:
        check_repo_name(self.repo)

    def plan(self) -> str:
        sizes = {
            name: len(file) if isinstance(file, bytes) else file.stat().st_size for name, file in self.files.items()
        }
        lines = [f"  {name} ({size:,} bytes)" for name, size in sizes.items()]
        removals = ["and remove the files that they replace, left by an earlier upload."] if self.replaces else []
        return "\n".join([f"Would upload to the {self.repo_type} {self.repo}, in one commit:", *lines, *removals])

    def send(self, *, private: bool = False, dry_run: bool = False) -> str:
        """Commit the files, and return the repository's address. The client skips files that did not change."""
        if dry_run:
            return self.plan()
        from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi

        url = prepare_repo(self.repo, self.repo_type, private=private)
        api = HfApi()
        with hub_errors(f"Cannot upload to {self.repo}"):
            operations: list[CommitOperation] = [CommitOperationAdd(name, file) for name, file in self.files.items()]
            for name in api.list_repo_files(self.repo, repo_type=self.repo_type):
                if name not in self.files and re.fullmatch(self.replaces, name):
                    operations.append(CommitOperationDelete(name))
            api.create_commit(self.repo, operations, commit_message="Upload with spanex", repo_type=self.repo_type)
        return url


def check_repo_name(repo: str) -> None:
    from huggingface_hub.utils import validate_repo_id

    if repo.count("/") != 1:
        raise ValueError(f"The repository {shown(repo)} must be written as ORG/NAME.")
    validate_repo_id(repo)


def prepare_repo(repo: str, repo_type: str, *, private: bool) -> str:
    """Create the repository if it is new, and make sure that this login may write to it."""
    from huggingface_hub import HfApi, get_token

    check_repo_name(repo)
    if get_token() is None:
        raise PermissionError(f"Cannot upload to {repo} without a Hub login. {_LOG_IN}")
    api = HfApi()
    with hub_errors(f"Cannot write to {repo}"):
        sdk = "static" if repo_type == "space" else None
        url = api.create_repo(repo, repo_type=repo_type, private=private or None, exist_ok=True, space_sdk=sdk)
        api.auth_check(repo, repo_type=repo_type, write=True)
        is_private = api.repo_info(repo, repo_type=repo_type).private
    if private and not is_private:
        raise ValueError(f"{repo} exists and is public. Make it private on the Hub first, or leave out --private.")
    return str(url)


def _status(error: BaseException | None) -> int | None:
    while error is not None:
        response = getattr(error, "response", None)
        if response is not None:
            return int(response.status_code)
        error = error.__cause__
    return None
