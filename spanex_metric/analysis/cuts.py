"""The common sizes at which explainers are compared."""

from typing import NamedTuple

import pandas as pd

from spanex_metric.results.rows import NO_SIZE


class Cut(NamedTuple):
    view: str
    at: int

    @property
    def in_words(self) -> str:
        """Of a cut by words."""
        return "as many words as the annotations" if self.view == "same_words" else f"{self.at}% of the words"

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["view"] == self.view) & (table["at"] == self.at)]


A_FIFTH = Cut("word_share", 20)


class Headline(NamedTuple):
    by_pairs: Cut
    by_words: Cut


def headline_cuts(table: pd.DataFrame) -> Headline:
    """The common k and the common number of words to tabulate: the annotations' own, where there are any."""
    if (table["view"] == "same_k").any():
        return Headline(Cut("same_k", NO_SIZE), Cut("same_words", NO_SIZE))
    ks = set(table[table["view"] == "top_k"]["at"])
    nearest_to_three = min(ks, key=lambda k: (abs(k - 3), k), default=3)
    return Headline(Cut("top_k", nearest_to_three), A_FIFTH)
