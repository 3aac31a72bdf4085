"""The dataset card: what `load_dataset` needs in its header, and what people need below it."""

from collections.abc import Sequence
from typing import NamedTuple

import datasets
from huggingface_hub import DatasetCard, DatasetCardData

from spanex_common.arguments import Json
from spanex_common.tables import Table, markdown_text
from spanex_dataset.annotation.stats import stats_tables
from spanex_dataset.building.built_folder import LOADING, OWN_TEXT_MARK
from spanex_dataset.building.download import PUBLISHED_REPO
from spanex_dataset.citation import CITATION
from spanex_dataset.schema import LABELS, LEVELS, TYPES

_TITLES = {
    "hub": "SpanEx",
    "local": "Span interactions in the SpanEx format",
    "sample": "A model-labelled sample, not SpanEx",
}
_LICENCES = {"hub": ["mit", "cc-by-sa-4.0", "cc-by-sa-3.0"], "local": ["unknown"], "sample": ["mit"]}
_SOURCE_LICENCES = (
    "SNLI's texts (Bowman et al., 2015) are under CC BY-SA 4.0, and FEVER's (Thorne et al., 2018) under CC BY-SA 3.0."
)
_USAGE = f"""\
```python
from datasets import load_dataset

data = {LOADING}
```"""
_FEATURES = f"""\
| Field | Content |
| --- | --- |
| `id`, `original_id` | The source's ids, as text. Neither need be unique. |
| `task` | `snli` or `fever` |
| `premise`, `hypothesis` | Part 1 (premise or evidence) and Part 2 (hypothesis or claim) |
| `label` | ClassLabel: {", ".join(LABELS)}. FEVER's supports, NEI and refutes map to these; -1 is no label. |
| `split_source` | `located` in the source corpus, `given` by the source file, or `unverified` |
| `interactions` | One entry for each annotator's judgement of a span pair, with the fields below |
| `type` | ClassLabel: {", ".join(TYPES)}. A hypernym names the part with the more general span first. |
| `level` | ClassLabel: {", ".join(LEVELS)} |
| `annotator` | An integer |
| `premise`, `hypothesis` | `start`, `end` (characters, end exclusive) and `text`; null on a dangler's other side |
| `partner` | A dangler's other side as the source gives it, else null |
| `source_id`, `source_type` | The relation's id and the type's spelling in the source, if it had them |"""
_EVIDENCE_SOURCE = (
    "`evidence_source` says how a claim's sentence was found in FEVER's wiki pages: `given` by the claim's own "
    "pointer, or `retrieved` with BM25, which is not the paper's retriever."
)


class Shard(NamedTuple):
    task: str
    split: str
    path: str
    rows: int
    size: int


def dataset_card(manifest: Json, shards: Sequence[Shard], features: datasets.Features, figures: Json) -> str:
    configs = {"default": list(shards)}
    for shard in shards:
        configs.setdefault(shard.task, []).append(shard)
    header = DatasetCardData(
        pretty_name=_TITLES[manifest["origin"]],
        language=["en"],
        license=_LICENCES[manifest["origin"]],
        task_categories=["text-classification"],
        task_ids=["natural-language-inference", "fact-checking"],
        configs=[_config(name, own) for name, own in configs.items()],
        spanex_build=dict(manifest),
    )
    infos = {name: datasets.DatasetInfo(features=features, splits=_splits(own)) for name, own in configs.items()}
    datasets.info.DatasetInfosDict(infos).to_dataset_card_data(header)

    sizes = Table("", ("Task", "Split", "Instances"), [(shard.task, shard.split, shard.rows) for shard in shards])
    sections = [
        f"# {_TITLES[manifest['origin']]}",
        "Pairs of texts, with the spans that interact across each pair and how: as synonyms, antonyms or hypernyms.",
        _origin(manifest),
        _USAGE,
        f"Configs: {', '.join(f'`{name}`' for name in configs)}. The default holds every task.",
        "## Splits",
        sizes.markdown(),
        "An instance is in `train` only if its source says so, "
        "or if it was found in its corpus's training split alone.",
        "\n".join(f"- {markdown_text(note)}" for note in manifest["notes"]),
        "## Features",
        _FEATURES,
        _EVIDENCE_SOURCE if "evidence_source" in features else "",
        "## Statistics",
        *(f"### {table.title}\n\n{table.markdown()}" for table in stats_tables(figures)),
        "## Citation",
        "The annotation scheme is from this paper.",
        f"```bibtex\n{CITATION}\n```",
        OWN_TEXT_MARK.strip(),
    ]
    return str(DatasetCard(f"---\n{header.to_yaml()}\n---\n\n" + "\n\n".join(filter(None, sections)) + "\n"))


def _origin(manifest: Json) -> str:
    files = ", ".join(map(markdown_text, manifest["sources"]))
    if manifest["origin"] == "hub":
        return (
            f"## Sources and licences\n\nConverted from `{PUBLISHED_REPO}` at commit `{manifest['commit']}` ({files}). "
            f"The annotations were made for the paper cited below, and are under the MIT licence. {_SOURCE_LICENCES}"
        )
    if manifest["origin"] == "sample":
        return "## Sources and licences\n\nA language model wrote and labelled these pairs. MIT licence."
    return (
        f"## Sources and licences\n\nBuilt from local files ({files}), which **have not been verified to be SpanEx**. "
        f"Their authors' credit and licence apply: state them at the end of this card before you publish. "
        f"{_SOURCE_LICENCES}"
    )


def _config(name: str, shards: Sequence[Shard]) -> Json:
    files = []
    for split in _splits(shards):
        files.append({"split": split, "path": [shard.path for shard in shards if shard.split == split]})
    return {"config_name": name, "data_files": files}


def _splits(shards: Sequence[Shard]) -> datasets.SplitDict:
    splits = datasets.SplitDict()
    for split in ("train", "test"):
        own = [shard for shard in shards if shard.split == split]
        if own:
            rows, size = sum(shard.rows for shard in own), sum(shard.size for shard in own)
            splits.add(datasets.SplitInfo(split, num_examples=rows, num_bytes=size))
    return splits
