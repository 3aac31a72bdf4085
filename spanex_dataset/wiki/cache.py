"""One index for each dump, kept in the Hugging Face cache for as long as the dump's files are unchanged."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from huggingface_hub import cached_assets_path

from spanex_common.messages import first_line, log
from spanex_dataset.wiki import search
from spanex_dataset.wiki.pages import read_pages


def cached_search(dump: Path, files: Sequence[Path]) -> search.Search:
    home = cached_assets_path("spanex", "wiki", _digest(str(dump.resolve())))
    states = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    index = home / _digest([search.VERSION, version("tantivy"), states])
    with FileLock(home / "index.lock"):
        if not index.exists():
            _build(index, files)
        try:
            return search.Search(index)
        except ValueError as error:
            raise ValueError(f"The index {index} is damaged ({first_line(error)}). Delete it, and run again.") from None


def _build(index: Path, files: Sequence[Path]) -> None:
    """It gets its name only when it is whole."""
    for outdated in filter(Path.is_dir, index.parent.iterdir()):
        shutil.rmtree(outdated)
    unfinished = index.with_name("partial")
    try:
        passed_over = search.write_index(unfinished, read_pages(files, "Indexing the wiki pages"))
        unfinished.rename(index)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    skipped = "".join(f" Passed over: {count:,} × {what}." for what, count in passed_over.items())
    log.warning("The wiki pages are indexed in %s, for later runs too.%s", index, skipped)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
