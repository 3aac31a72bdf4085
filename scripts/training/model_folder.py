"""A trained model's folder. Its record is written last, so a folder with a record is finished."""

import json
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.hub import Upload
from spanex_common.messages import located

RECORD = "training.json"
CARD = "README.md"
WORK = "checkpoints"

_MODEL_FILES = (
    *("*.safetensors", "*.safetensors.index.json", "config.json", "tokenizer*.json", "special_tokens_map.json"),
    *("added_tokens.json", "vocab.*", "merges.txt", "*.model", CARD, RECORD),
)


def read_json(path: Path) -> Json | None:
    if not path.is_file():
        return None
    with located(f"{path} is damaged; remove its folder and train again"):
        return dict(json.loads(path.read_bytes()))


def check_same(out: Path, saved: Json, wanted: Json) -> None:
    changed = [
        f"{name} was {saved.get(name)}, now {value}" for name, value in wanted.items() if saved.get(name) != value
    ]
    if changed:
        raise ValueError(f"{out} holds a run with other settings ({'; '.join(changed)}). Choose another --out.")


def model_files(folder: Path) -> dict[str, Path]:
    """Weights, tokenizer, card and record; no optimiser state, and nothing else that lies there."""
    files = {path.name: path for pattern in _MODEL_FILES for path in sorted(folder.glob(pattern))}
    for needed in ("*.safetensors", "config.json", "tokenizer_config.json", CARD):
        if not any(folder.glob(needed)):
            raise FileNotFoundError(f"{folder} has no {needed}. Give a folder that scripts/finetune.py finished.")
    return files


def model_upload(folder: Path, repo: str) -> Upload:
    return Upload(repo, "model", model_files(folder), replaces=r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?")
