"""A trained model's folder. Its record is written last, so a folder with a record is finished."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.hub import Upload, reason_of
from spanex_common.messages import located
from spanex_common.writing import (
    files_in,
    finish_interrupted,
    is_vacant,
    json_document,
    replace_output,
    updating,
    write_new_folder,
)
from spanex_dataset.reading import check_format
from training.cards import checkpoint_card, uploaded_card

FORMAT = 2
RECORD = "training.json"
CARD = "README.md"
WORK = "checkpoints"
RUNS = "runs"  # Beside the models that were kept from them.

# Where no record lists a model's files.
_NEEDED = ("*.safetensors", "config.json", "tokenizer_config.json")
_USUAL = (
    *(*_NEEDED, "*.safetensors.index.json", "tokenizer*.json", "special_tokens_map.json"),
    *("added_tokens.json", "vocab.*", "merges.txt", "*.model"),
)


def read_record(path: Path) -> Json | None:
    """A finished run's record, or an unfinished one's settings."""
    finish_interrupted(path.parent)
    if not path.is_file():
        return None
    with located(f"{path} is damaged; remove its folder and train again"):
        record = json.loads(path.read_bytes())
    if not (isinstance(record, dict) and ("settings" in record or path.name != RECORD)):
        raise ValueError(f"{path} is not a record that these scripts wrote. Move it, or choose another folder.")
    record.setdefault("format", 1)
    with located(str(path)):
        check_format(record["format"], FORMAT)
    return record


def missing_files(folder: Path, record: Json | None) -> list[str]:
    if record and "files" in record:
        return [name for name in record["files"] if not _has_content(folder / name)]
    return [pattern for pattern in _NEEDED if not any(map(_has_content, folder.glob(pattern)))]


def check_whole(folder: Path, record: Json | None) -> None:
    missing = missing_files(folder, record)
    if missing:
        cure = "Put it back, or remove the folder and train again" if record else "Give one that finetune.py finished"
        raise FileNotFoundError(f"The folder {folder} has no {missing[0]}. {cure}.")


def model_files(folder: Path) -> dict[str, Path]:
    """What `save_pretrained` wrote; no optimiser state, and nothing else that lies there."""
    record = read_record(folder / RECORD)
    check_whole(folder, record)
    if record and "files" in record:
        return {name: folder / name for name in record["files"]}
    names = set(_tokenizer_files(folder))
    for pattern in _USUAL:
        names.update(path.name for path in folder.glob(pattern))
    return {name: folder / name for name in sorted(names) if (folder / name).is_file()}


def write_record(folder: Path, record: Json, model: Mapping[str, Path] | None = None) -> None:
    """With its card, and with a copy of `model`'s files. The caller has seen to it that those are not the only ones."""
    card = checkpoint_card(record, folder.resolve().name).encode()
    files = {name: path.read_bytes() for name, path in (model or {}).items()}
    files |= {CARD: card, RECORD: json_document({**record, "name": folder.resolve().name, "card": _digest(card)})}
    if model and is_vacant(folder):
        write_new_folder(folder, files)
        return
    with updating(folder):
        written = (read_record(folder / RECORD) or {}).get("card")
        is_unedited = (folder / CARD).is_file() and _digest((folder / CARD).read_bytes()) == written
        replace_output(folder, files, [CARD], is_expendable=is_unedited)


def model_upload(folder: Path, repo: str) -> Upload:
    files: dict[str, Path | bytes] = dict(model_files(folder))
    if not (folder / CARD).is_file():
        raise FileNotFoundError(f"The folder {folder} has no {CARD}. Run the command that trained it again.")
    record = read_record(folder / RECORD)
    with located(str(folder / CARD)):
        files[CARD] = uploaded_card((folder / CARD).read_text("utf-8-sig"), record, repo).encode()
    if record:
        files[RECORD] = folder / RECORD
    return Upload(repo, "model", files, replaces=r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?")


def _tokenizer_files(folder: Path) -> list[str]:
    import transformers

    with tempfile.TemporaryDirectory() as scratch:
        try:
            transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False).save_pretrained(scratch)
        except Exception as error:  # The libraries raise many kinds.
            raise ValueError(f"Cannot load the tokenizer in {folder}: {reason_of(error)} Save it again.") from None
        return files_in(Path(scratch))


def _has_content(path: Path) -> bool:
    return path.is_file() and (path.stat().st_size > 0 or path.suffix != ".safetensors")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
