"""What a program written against the latest release relies on."""

import inspect
import re

import pytest

import spanex_dataset
import spanex_metric
from spanex_metric._evaluate_module import SpanexMetricBase  # Published Spaces import it by this name.

# Each function's arguments in the latest release, with their defaults.
# A `target` that is left out was 'predicted', and is now None, so that the verdicts can tell it from one that is given.
RELEASED = {
    "build": (
        "source=(), *, out='spanex', task=None, revision=None, splits_from=(), type_map=None, derive=False, "
        "columns=None, data_labels=None, bad_spans='error', encoding=None"
    ),
    "check": "data, *, split='all', columns=None, data_labels=None, bad_spans='error', encoding=None",
    "export_brat": (
        "data, out, *, annotators=None, limit=None, wiki=None, hints=True, columns=None, data_labels=None, "
        "bad_spans='error', encoding=None"
    ),
    "import_brat": "folders, out",
    "load": "name=None, *, revision=None, refresh=False, **options",
    "read": "source, *, split=None, columns=None, data_labels=None, bad_spans='error', encoding=None",
    "stats": "data, *, split='all', columns=None, data_labels=None, bad_spans='error', encoding=None",
    "to_published": "data, *, split='all', columns=None, data_labels=None, bad_spans='error', encoding=None",
    "words": "text",
    "evaluate": (
        "models, data, *, out=None, explanations=(), split=None, limit=None, operator=None, k=None, "
        "protocol='text', precision='fp32', labels=None, baselines='all', seed=0, batch_tokens=None, report=True, "
        "progress=True, synergy=True, draws=8, target=None, bounds=None, cross_check=False, columns=None, "
        "data_labels=None, bad_spans='error', encoding=None, prompt=None, mask_with=None, explain=(), budget=128"
    ),
    "explain": (
        "model, instances, *, method='occlusion', tokenizer=None, out=None, name=None, top_k=None, budget=128, "
        "operator=None, layer=-1, head=None, precision='fp32', split=None, limit=None, seed=0, progress=True, "
        "labels=None, columns=None, data_labels=None, bad_spans='error', encoding=None, prompt=None, "
        "mask_with=None, target='predicted'"
    ),
    "highlight": "instance, interactions=None, *, columns=None, data_labels=None, bad_spans='error'",
    "load_results": "*folders",
    "rank_words": "instance, scores, *, tokenizer=None, name='word_scores', columns=None",
    "score": (
        "model, instances, explanations=None, *, tokenizer=None, operator=None, k=None, protocol='text', "
        "precision='fp32', labels=None, baselines='none', seed=0, batch_tokens=None, progress=True, synergy=False, "
        "draws=8, target=None, bounds=None, cross_check=False, columns=None, data_labels=None, "
        "bad_spans='error', encoding=None, prompt=None, mask_with=None"
    ),
    "token_masks": "tokenizer, *, max_length=None, columns=None, data_labels=None, bad_spans='error'",
    "Result.save": "self, out, *, report=True, scale='per-word'",
    "Result.where": "self, *, correct=None, label=None, task=None",
    "Analysis.ranking": "self, scale='per-word'",
    "Analysis.ranking_shares": "self, scale='per-word'",
    "metric.add": (
        "self, *, prediction=None, reference=None, columns=None, data_labels=None, bad_spans=None, encoding=None"
    ),
    "metric.add_batch": (
        "self, *, predictions=None, references=None, columns=None, data_labels=None, bad_spans=None, encoding=None"
    ),
    "metric.compute": "self, *, predictions=None, references=None, **options",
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
    released, now = inspect.signature(eval(f"lambda {RELEASED[name]}: 0")), inspect.signature(FUNCTIONS[name])
    for place, argument in enumerate(released.parameters.values()):
        assert now.parameters[argument.name].default == argument.default, argument
        if argument.kind == argument.POSITIONAL_OR_KEYWORD:
            assert (list(now.parameters)[place], now.parameters[argument.name].kind) == (argument.name, argument.kind)
    for added in (now.parameters[each] for each in now.parameters.keys() - released.parameters.keys()):
        assert added.default is not added.empty or added.kind == added.VAR_KEYWORD, added


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_explains_each_argument_and_no_other(name):
    explained = re.findall(r"^    \**(\w+): \S", inspect.getdoc(FUNCTIONS[name]), re.MULTILINE)
    assert set(explained) == inspect.signature(FUNCTIONS[name]).parameters.keys() - {"self"}
