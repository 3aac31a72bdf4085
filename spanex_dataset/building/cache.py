"""SpanEx, built once from the published files and kept."""

from pathlib import Path

from spanex_common.messages import log
from spanex_dataset.building import built_folder
from spanex_dataset.building.pipeline import build_from, published_files
from spanex_dataset.formats.notes import Reading


def cached_build(revision: str | None = None, *, refresh: bool = False) -> Path:
    from filelock import FileLock
    from huggingface_hub import cached_assets_path

    cache = cached_assets_path("spanex", "builds", revision or "main")
    with FileLock(cache / "build.lock"):
        manifest = None if refresh else built_folder.read_manifest(cache / "spanex")
        notes = []
        if manifest is None or manifest["lookup_failed"]:  # A passing failure must not leave its splits in the cache.
            try:
                files = published_files(None, revision)
                notes = build_from(files, cache / "spanex", [], Reading(type_map={}), derive=False)["notes"]
            except ConnectionError:
                if manifest is None:
                    raise
                notes = manifest["notes"]
    for note in notes:
        log.warning("%s", note)
    return cache / "spanex"
