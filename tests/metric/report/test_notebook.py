from pytest import approx

from spanex_metric import explain, highlight, score
from tests.helpers import needs_words


def test_a_notebook_shows_highlighted_text_and_users_text_stays_text():
    row = {"premise": "<b> hot", "hypothesis": "cold"}
    page = highlight(row, [{"premise": "hot", "hypothesis": "cold", "type": "<i>"}])._repr_html_()
    assert "hot</mark><sup>1</sup>" in page
    assert "<b>" not in page
    assert "<i>" not in page
    explained = explain(needs_words("hot", "cold"), [row])
    assert "cold</mark>" in explained._repr_html_()
    assert score(needs_words("hot", "cold"), explained, k=1).summary["aopc_comp"] == approx(0.7)
