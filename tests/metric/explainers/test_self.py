import pytest
import torch

from spanex_metric import evaluate, explain
from spanex_metric.explainers.self import QUESTION, quotes_in
from tests.helpers import PAIR, quoted, tiny_bert, word_tokenizer
from tests.metric.models.test_prompted import SMOL, prompted, tiny, tokenizer_of


def saying(reply, asked):
    model, tokenizer = tiny(SMOL), tokenizer_of(SMOL)

    def generate(input_ids, **_):
        asked.append(tokenizer.decode(input_ids[0]))
        return torch.cat([input_ids, torch.tensor([tokenizer(reply).input_ids])], dim=1)

    model.generate = generate
    return prompted(model=model)


@pytest.mark.parametrize(
    ("reply", "quotes"),
    [
        ('The words "women" and “are walking”, as "women" differ', ["women", "are walking"]),
        ("It's 'men', and \"cut off", ["men", "cut off"]),
        ("1. women\n- men, running", ["women", "men", "running"]),
        ("", []),
    ],
)
def test_quotes_are_read_as_models_write_them(reply, quotes):
    assert quotes_in(reply) == quotes


def test_quotes_are_ranked_and_those_not_in_the_text_are_counted():
    asked = []
    model = saying('"MEN." then "ladies", "run" and "are"', asked)
    (row,) = explain(model, [PAIR], method="self")
    assert quoted(row, "score") == [(None, "men", 1), ("are", None, 1 / 4), (None, "are", 1 / 4)]
    assert PAIR["premise"] in asked[0] and QUESTION in asked[0]
    assert evaluate(model, [PAIR], explain="self", draws=1).summary["counts"]["quotes_not_in_the_text"] == 2


def test_a_reply_stays_within_the_budget():
    board = evaluate(prompted(), [PAIR], explain="self", budget=16, draws=1).analysis.leaderboard
    assert board.set_index("explainer").passes["self"] == 16


def test_a_classifier_cannot_be_asked():
    with pytest.raises(ValueError, match="prompted"):
        explain(tiny_bert(), [PAIR], tokenizer=word_tokenizer(), method="self")
