"""A prompted model's own account: the words that it quotes when asked what decided its answer."""

import re
from collections.abc import Iterator

from spanex_dataset.segmentation import words_of
from spanex_metric.core.game import Game
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options

QUESTION = (
    "Which words of the text decided your answer? Copy them exactly, the most important first, "
    "each word or short phrase in double quotes."
)
_MOST_TOKENS = 64

# The reply may be cut off inside its last quote. An apostrophe within a word opens none.
_QUOTE = re.compile(r"""["“„«]([^"“”«»\n]*)(?:["“”»]|$)|(?<!\w)['‘](.+?)['’](?!\w)""", re.MULTILINE)
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s")
_AROUND = " \t.,;:!?*`"


def find(game: Game, options: Options) -> Found:
    answer = int(game.intact().argmax())
    reply = game.reply(answer, QUESTION, min(_MOST_TOKENS, options.budget - game.passes))
    ranks: dict[range, int] = {}
    unfound = 0
    for rank, quote in enumerate(quotes_in(reply), 1):
        runs = list(_occurrences(game, quote)) or list(_occurrences(game, quote.strip(_AROUND)))
        unfound += not runs
        for run in runs:
            ranks.setdefault(run, rank)
    return Found([game.layout.one_sided(run, 1 / rank) for run, rank in ranks.items()], unfound_quotes=unfound)


def quotes_in(reply: str) -> list[str]:
    """What stands in quotation marks, once each. A reply without any is read as a list."""
    quotes = [double or single for double, single in _QUOTE.findall(reply)]
    if not quotes:
        quotes = [_LIST_MARK.sub("", item) for item in re.split(r"[,;\n]", reply)]
    return list(dict.fromkeys(quote.strip() for quote in quotes if quote.strip(_AROUND)))


def _occurrences(game: Game, quote: str) -> Iterator[range]:
    """Every place where the model saw these whole words, in any letter case: it named none in particular."""
    wanted = [word.casefold() for word in words_of(quote).strings()]
    for part, words in enumerate(game.layout.parts):
        strings = [word.casefold() for word in words.strings()]
        for start in range(len(strings)):
            run = game.layout.positions(part)[start : start + len(wanted)]
            if wanted and strings[start : start + len(wanted)] == wanted and game.visible.issuperset(run):
                yield run
