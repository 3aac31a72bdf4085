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


def headline_cut(table: pd.DataFrame) -> Cut:
    """The common number of words to compare at: the annotations' own, where there are any."""
    return Cut("same_words", NO_SIZE) if (table["view"] == "same_k").any() else A_FIFTH
