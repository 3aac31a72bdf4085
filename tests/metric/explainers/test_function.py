"""A user's own method, and the game that it gets."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
import shapiq
import torch
from pytest import approx

import spanex_metric
from spanex_metric import explain
from tests.helpers import PAIR, Odds, antonym_rows, needs_words, quoted, word_scores, word_tokenizer


def explained_by(method, **options):
    (row,) = explain(Odds(women=3, men=3), [{**PAIR, "id": "p1"}], tokenizer=word_tokenizer(), method=method, **options)
    return row


def test_the_game_has_words_parts_probabilities_and_a_value():
    def mine(game):
        assert isinstance(game, spanex_metric.Game)
        assert [name for name in dir(game) if not name.startswith("_")] == ["parts", "probabilities", "words"]
        assert (game.words, game.parts) == (" ".join(PAIR.values()).split(), (4, 4))
        keep = np.array([[True] * 8, [word != "men" for word in game.words], [False] * 8])
        assert game.probabilities(keep) == approx(np.array([[0.1, 0.9], [0.25, 0.75], [0.5, 0.5]]))
        assert game(keep) == approx([0.9, 0.75, 0.5])
        return torch.arange(8.0, requires_grad=True)

    row = explained_by(mine)
    assert (word_scores(row), row["interactions"][0]["explainer"]) == (list(range(8)), "mine")


def test_shapiq_takes_the_game_unchanged():
    def exact(game):
        return shapiq.ExactComputer(game=game, n_players=len(game.words))("SV", 1).get_n_order_values(1)

    assert word_scores(explained_by(exact)) == approx([0, 0.2, 0, 0, 0, 0.2, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    "returned",
    [
        {(0, 1): 0.5, (1, 5): 2},
        [{"premise": "Two women", "score": 0.5}, {"premise": "women", "hypothesis": "men", "score": 2}],
    ],
)
def test_a_method_may_return_scored_interactions(returned):
    row = explained_by(lambda game: returned, name="pairs")
    assert quoted(row, "score", "explainer") == [("women", "men", 2, "pairs"), ("Two women", None, 0.5, "pairs")]


@pytest.mark.parametrize(
    ("mine", "message"),
    [
        (lambda game: 1 / 0, "raised ZeroDivisionError"),
        (lambda game: game(np.ones((2, 3), bool)), r"shape \(2, 3\)"),
        (lambda game: game(np.full((1, 8), 0.5)), "holds 0.5"),
        (lambda game: [1, 2], r"shape \(2,\), and there are 8 words"),
        (lambda game: np.ones((8, 2)), r"shape \(8, 2\)"),
        (lambda game: [0] * 7 + [float("nan")], "nan for word 7"),
        (lambda game: ThreadPoolExecutor().map(game, np.eye(8)), "from another thread"),
        (lambda game: pd.Series(range(8), game.words).sort_index(), "not in the order of game.words"),
        (lambda game: shapiq.ExactComputer(game=game, n_players=8)("SV", 1), "get_n_order_values"),
        (lambda game: None, "one score for each"),
        (lambda game: game.words, "one score for each"),
        (lambda game: {(1, 8): 1}, "from 0 to 7"),
        (lambda game: {(0, 2, 5): 1}, "are apart"),
        (lambda game: {(1, 5): float("nan")}, "score"),
        (lambda game: [{"premise": "women"}], "without a score"),
    ],
)
def test_a_fault_names_the_method_and_the_instance(mine, message):
    with pytest.raises(ValueError, match=f"The method mine, on instance 1 \\('p1'\\): .*{message}"):
        explained_by(mine, name="mine")


def test_global_random_draws_depend_on_the_seed_and_the_instance_alone():
    def noisy(game):
        count = len(game.words)
        game(np.random.rand(3, count) < 0.5)  # The other instances take their turns here.
        return np.random.rand(count) + torch.rand(count).numpy() + random.random()

    model, rows = needs_words("hot"), antonym_rows(3)
    np.random.seed(1)
    together, alone = explain(model, rows, method=noisy), explain(model, rows[1:2], method=noisy)
    assert np.random.rand() == np.random.RandomState(1).rand()
    assert word_scores(together[1]) == word_scores(alone[0])
    assert word_scores(alone[0]) != word_scores(explain(model, rows[1:2], method=noisy, seed=1)[0])


@pytest.mark.parametrize("mode", [torch.inference_mode, partial(torch.autocast, "cpu")], ids=["inference", "autocast"])
def test_a_mode_of_torch_stays_inside_the_method(mode):
    def is_on():
        return torch.is_inference_mode_enabled() or torch.is_autocast_enabled("cpu")

    def model(pairs):
        assert not torch.is_autocast_enabled("cpu")
        return [0.5] * len(pairs)

    def mine(game):
        assert not is_on()
        with mode():
            scores = game(np.eye(len(game.words)))
            assert is_on()
        return scores

    explain(model, antonym_rows(3), method=mine)
    assert not is_on() and torch.is_grad_enabled()


def test_equal_scores_get_a_note_and_a_function_is_not_recorded_as_one_of_ours(caplog):
    def search(game):
        return [0] * 8

    made_by = explained_by(search)["made_by"]
    assert (made_by["method"], made_by["operator"]) == ("function", None)
    assert "search gave all words the same score on 1 instance" in caplog.text
