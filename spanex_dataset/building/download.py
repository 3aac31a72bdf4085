"""The published SpanEx files, from the Hub."""

from pathlib import Path

from spanex_common.hub import dataset_commit, hub_errors
from spanex_common.messages import log

PUBLISHED_REPO = "copenlu/spanex"
PUBLISHED_INSTANCES = 7071


def published_names(task: str) -> tuple[str, str]:
    return f"{task}_extended.jsonl", f"{task}.jsonl"


def download(tasks: tuple[str, ...], revision: str | None) -> tuple[str, dict[Path, str]]:
    """The commit, and each downloaded file's task."""
    from huggingface_hub import hf_hub_download

    files = {}
    try:
        with hub_errors(f"Cannot download {PUBLISHED_REPO}"):
            commit, present = dataset_commit(PUBLISHED_REPO, revision)
            for task in tasks:
                extended, plain = published_names(task)
                if extended not in present:
                    raise FileNotFoundError(f"commit {commit[:12]} has no {extended}; try another --revision")
                if plain not in present:
                    log.warning("%s has no %s, so %s alone is read.", PUBLISHED_REPO, plain, extended)
                for name in sorted({extended, plain} & present):
                    files[Path(hf_hub_download(PUBLISHED_REPO, name, repo_type="dataset", revision=commit))] = task
    except ConnectionError as error:
        raise ConnectionError(
            f"{error}\nWith a copy of the files, run `spanex build --source FOLDER` and then use `--data spanex`. "
            "To try the tool without SpanEx, use `--data sample`."
        ) from None
    return commit, files
