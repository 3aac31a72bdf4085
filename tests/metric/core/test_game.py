import gc
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from spanex_dataset.schema import Instance
from spanex_metric.core.cases import Case
from spanex_metric.core.game import Game, Games
from spanex_metric.core.settings import Settings
from spanex_metric.models.kinds.function import FunctionClassifier


class WordCounter:
    """The probability of class 1 is a hundredth for each word left. It remembers its batches."""

    def __init__(self):
        self.batches = []

    def __call__(self, pairs):
        self.batches.append([text for text, _ in pairs])
        return [len(text.split()) / 100 for text, _ in pairs]


def games_of(model, **options):
    return Games(FunctionClassifier(model, Settings()), Settings("delete").rules, **options)


def cases(*texts):
    return [Case(str(number), Instance(text)) for number, text in enumerate(texts)]


def words_left(answers):
    return [round(100 * answer) for answer in answers[:, 1]]


def one_word_at_a_time(game):
    """A search: each question depends on the answer before it."""
    gone = []
    while words_left(game.without([gone])) != [0]:
        gone.append(len(gone))
    return len(gone)


def test_a_game_answers_in_the_order_asked_and_runs_each_distinct_row_once():
    model = WordCounter()
    game = Game(*cases("a b b c"), games_of(model))
    assert words_left(game.ask(np.array([[1, 0, 1, 1], [0, 0, 0, 1], [1, 1, 0, 1], [0, 0, 0, 1]], bool))) == [
        3,
        1,
        3,
        1,
    ]
    assert words_left(game.only([[3], range(4)])) == [1, 4]
    assert game.intact() == approx([0.96, 0.04])
    assert game.without([]).shape == (0, 2)
    assert model.batches == [["a b b c", "a b c", "c"]]


def test_searches_of_uneven_length_share_their_batches_and_their_answers():
    model = WordCounter()
    assert games_of(model).play(cases("a b c", "x", "y b c", "p q"), one_word_at_a_time) == [3, 1, 3, 2]
    assert model.batches == [["a b c", "x", "y b c", "p q"], ["b c", "", "q"], ["c"]]


@given(st.lists(st.lists(st.lists(st.sets(st.integers(0, 4)), max_size=3), max_size=3), max_size=4))
def test_games_played_together_get_the_answers_that_they_would_alone(rounds_by_game):
    def strategy(game):
        return [words_left(game.without(sets)) for sets in rounds_by_game[game.case.position]]

    model = WordCounter()
    played = [Case("", Instance("a b a b c" + " d" * (n % 2)), position=n) for n in range(len(rounds_by_game))]
    expected = [[[5 + n % 2 - len(gone) for gone in sets] for sets in own] for n, own in enumerate(rounds_by_game)]
    assert games_of(model).play(played, strategy) == expected
    run = [text for batch in model.batches for text in batch]
    assert len(run) == len(set(run))
    assert len(model.batches) <= max(map(len, rounds_by_game), default=0)


@pytest.mark.parametrize("failing", ["strategy", "model"])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_reaches_the_caller_and_the_paused_strategies_clean_up(failing, error):
    cleaned = []

    def model(pairs):
        raise error

    def strategy(game):
        try:
            if (failing, game.case.key) == ("strategy", "1"):
                raise error
            game.intact()
        finally:
            cleaned.append(game.case.key)

    with pytest.raises(error):
        games_of(model).play(cases("a", "b"), strategy)
    assert sorted(cleaned) == ["0", "1"]


def test_the_answers_are_freed_with_their_chunk_and_need_no_garbage_collection():
    games = games_of(WordCounter())
    games.play(cases("a b", "c"), one_word_at_a_time)
    alive = weakref.ref(games)
    gc.disable()
    try:
        del games
        assert alive() is None
    finally:
        gc.enable()


def test_progress_counts_the_rows_that_ran():
    shares = []
    games_of(WordCounter(), progress=shares.append).play(cases("a b", "c"), one_word_at_a_time)
    assert shares == approx([2, 2])
