"""Talk to the Hugging Face Hub: short waits, clear errors, and uploads in one commit."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from spanex_common.messages import first_line, shown
from spanex_common.older_libraries import check_write_access, is_network_error

if TYPE_CHECKING:
    from datasets import DatasetDict

_TIMEOUT_SECONDS = 5
_LOG_IN = "Log in with `hf auth login`, or set HF_TOKEN to a token with write access."
_LONGEST_ANSWER = 300
_MISSING_OR_PRIVATE = (
    "Either there is no such repository, so check its name; or it is private or gated, so log in with `hf auth login`."
)
_ADVICE = {
    401: "Either the token is not valid, so log in again with `hf auth login`; or there is no such repository.",
    403: "The Hub refused: this token or this network may not do that.",
    404: "The Hub has no such repository, revision or file, or this login may not see it.",
}


@contextmanager
def hub_errors(failure: str) -> Iterator[None]:
    """Turn the client's many errors into one line, which holds no token."""
    from datasets.exceptions import DatasetsError

    try:
        yield
    except Exception as error:
        if not (is_network_error(error) or isinstance(error, DatasetsError | RuntimeError)):
            raise
        raise ConnectionError(f"{failure}: {reason_of(error)}") from None


def reason_of(error: BaseException) -> str:
    """The gist of an error. If the Hub refused: its status, what that may mean, and the Hub's own words."""
    from huggingface_hub import get_token

    cause: BaseException | None = error
    while cause is not None:
        response = getattr(cause, "response", None)
        if response is not None:
            status = int(response.status_code)
            advice = _ADVICE.get(status, "The Hub failed; running this again is safe.")
            if status == 401 and get_token() is None:
                advice = _MISSING_OR_PRIVATE
            words = " ".join(_without_tokens(getattr(cause, "server_message", None) or "").split())
            return f"HTTP {status}. {advice}" + (f" The Hub says: {shown(words, _LONGEST_ANSWER)}." if words else "")
        cause = cause.__cause__
    return _without_tokens(first_line(error)).rstrip(".") + "."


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
        check_write_access(repo, repo_type)
        is_private = api.repo_info(repo, repo_type=repo_type).private
    if private and not is_private:
        raise ValueError(f"{repo} exists and is public. Make it private on the Hub first, or leave out --private.")
    return str(url)


def _without_tokens(text: str) -> str:
    from huggingface_hub import get_token

    token = get_token()
    return re.sub(r"hf_\w{8,}|Bearer \S+", "[token]", text.replace(token, "[token]") if token else text)
