import os

# Before any library reads them: no download counters, and one thread for each of pytest's workers.
os.environ |= {"HF_UPDATE_DOWNLOAD_COUNTS": "0", "OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or else every process that a test starts compiles torch again.

import gc
import sys

import pytest
from hypothesis import settings
from matplotlib.figure import Figure

from tests import helpers
from tests.loopback_hub import LoopbackHub

gc.set_threshold(100_000)  # As in startup/sitecustomize.py.
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The tutorial takes minutes. Started last, it would keep one worker busy while the other waits."""
    items.sort(key=lambda item: "the_tutorial_runs" not in item.name)


@pytest.fixture(scope="session")
def shared():
    if not helpers.SHARED.is_dir():
        pytest.skip("the third-party test data (EPR, e-SNLI, SNLI) is not beside the checkout")
    return helpers.SHARED


@pytest.fixture(scope="session")
def bert_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-bert")
    helpers.tiny_bert().save_pretrained(folder)
    helpers.word_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """Opening a model collects the garbage, which takes a second if all imported libraries are searched for it."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def empty_figure_files(request, monkeypatch):
    """Figures are drawn, but laying them out takes seconds. Only tests that are marked `figures` do it."""
    if not request.node.get_closest_marker("figures"):
        monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)


@pytest.fixture
def spanex(monkeypatch, capsys):
    """Runs the command in this process, and returns its status, output and errors."""
    from spanex_cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["spanex", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return helpers.Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def hub(tmp_path):
    with LoopbackHub(tmp_path / "hub-home") as server:
        yield server
