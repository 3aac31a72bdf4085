"""Models and files under the names that a reader knows them by, without the folders of the machine that ran them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from spanex_common.tables import Table
from spanex_metric.results.run import Run

_IS_LONG_PATH = re.compile(r"[/\\]|~[/\\]|\.\.[/\\]|[A-Za-z]:[/\\]")
_SAYS_NOTHING = re.compile(r"checkpoint-?[0-9]*|best|final|last|model")


class PlainNames:
    """Replaces each path in a text by the shortest ending that no other name has. Hub ids stay whole."""

    def __init__(self, runs: Sequence[Run]) -> None:
        names = set(_names(runs))
        lengths = {name: 1 + bool(_SAYS_NOTHING.fullmatch(_ending(name, 1))) for name in names if _is_path(name)}
        while True:
            self._plain = {name: _ending(name, length) for name, length in lengths.items()}
            uses = Counter(self._plain.get(name, name) for name in names)
            clashing = [name for name, plain in self._plain.items() if uses[plain] > 1 and plain != name]
            if not clashing:
                break
            for name in clashing:
                lengths[name] += 1
        self._paths = re.compile("|".join(map(re.escape, sorted(self._plain, key=len, reverse=True))))

    def __call__(self, text: str) -> str:
        return self._paths.sub(lambda match: self._plain[match.group()], text) if self._plain else text

    def table(self, table: Table) -> Table:
        rows = [[self(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
        return Table(self(table.title), table.header, rows)


def _names(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        yield run.data
        yield from run.selection.explanations if run.selection else ()
        yield from (origin.made_for for origin in run.origins if origin.made_for)
        for model in run.models:
            yield model.name
            yield (model.prompt or {}).get("source") or ""


def _is_path(name: str) -> bool:
    return bool(_IS_LONG_PATH.match(name) and _parts(name))


def _parts(path: str) -> list[str]:
    return re.findall(r"[^/\\]+", path)


def _ending(path: str, length: int) -> str:
    return "/".join(_parts(path)[-length:]) if length <= len(_parts(path)) else path
