"""What a program written against the first release relies on."""

import inspect
import re

import pytest

import spanex_dataset
import spanex_metric
from spanex_metric._evaluate_module import SpanexMetricBase  # Published Spaces import it by this name.

# Each function's arguments as first released, with their defaults. Later ones may follow.
RELEASED = {
    "build": ("source=(), *, out='spanex', task=None, revision=None, splits_from=(), type_map=None, derive=False"),
    "check": ("data, *, split='all'"),
    "export_brat": ("data, out, *, annotators=None, limit=None"),
    "import_brat": ("folders, out"),
    "load": ("name=None, *, revision=None, refresh=False, **options"),
    "read": ("source, *, split=None"),
    "stats": ("data, *, split='all'"),
    "to_published": ("data, *, split='all'"),
    "words": ("text"),
    "evaluate": (
        "models, data, *, out=None, explanations=(), split=None, limit=None, operator=None, k=None, "
        "protocol='text', precision='fp32', labels=None, baselines='all', seed=0, batch_tokens=None, report=True, "
        "progress=True"
    ),
    "explain": (
        "model, instances, *, method='occlusion', tokenizer=None, out=None, name=None, top_k=None, budget=128, "
        "operator=None, layer=-1, head=None, precision='fp32', split=None, limit=None, seed=0, progress=True"
    ),
    "highlight": ("instance, interactions=None"),
    "load_results": ("*folders"),
    "rank_words": ("instance, scores, *, tokenizer=None, name='word_scores'"),
    "score": (
        "model, instances, explanations=None, *, tokenizer=None, operator=None, k=None, protocol='text', "
        "precision='fp32', labels=None, baselines='none', seed=0, batch_tokens=None, progress=True"
    ),
    "Result.save": ("self, out, *, report=True, scale='per-word'"),
    "Analysis.ranking": ("self, scale='per-word'"),
    "Analysis.ranking_shares": ("self, scale='per-word'"),
    "metric.add": ("self, *, prediction=None, reference=None"),
    "metric.add_batch": ("self, *, predictions=None, references=None"),
    "metric.compute": ("self, *, predictions=None, references=None, **options"),
}
FUNCTIONS = {
    **{name: getattr(spanex_dataset, name) for name in spanex_dataset.__all__},
    **{name: getattr(spanex_metric, name) for name in spanex_metric.__all__ if name.islower()},
    "Result.save": spanex_metric.Result.save,
    "Result.where": spanex_metric.Result.where,
    "Analysis.ranking": spanex_metric.Analysis.ranking,
    "Analysis.ranking_shares": spanex_metric.Analysis.ranking_shares,
    **{f"metric.{name}": getattr(SpanexMetricBase, name) for name in ("add", "add_batch", "compute")},
}


@pytest.mark.parametrize("name", RELEASED)
def test_released_arguments_keep_their_names_places_and_defaults(name):
    signature = inspect.signature(FUNCTIONS[name])
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    assert str(inspect.Signature(bare))[1:].startswith(RELEASED[name])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_functions_docstring_explains_each_argument(name):
    explained = re.findall(r"^    \**(\w+): \S", inspect.getdoc(FUNCTIONS[name]), re.MULTILINE)
    assert explained == [each for each in inspect.signature(FUNCTIONS[name]).parameters if each != "self"]
