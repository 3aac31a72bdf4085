"""Every `python` block in the docs runs, and prints what its comment lines say."""

import doctest
import re

import pytest

from spanex_dataset import segmentation
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "spanex_metric/README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.relative_to(ROOT)}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_prints_what_it_says(code, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall("#+ (.*)", target.read_text())
            assert anchor in [re.sub("[,']", "", title.lower()).replace(" ", "-") for title in titles]


def test_docstring_examples():
    assert doctest.testmod(segmentation) == (0, 1)
