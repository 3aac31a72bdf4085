"""Tell the user how much a run will take, and how far it has come."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm.auto import tqdm

from spanex_common.messages import counted
from spanex_common.tables import printable
from spanex_metric.core.classifier import Progress
from spanex_metric.running.forecast import Forecast

_LONG_RUN = 1000  # Rows.


def announce(title: str, rows: int, instances: int) -> None:
    if rows >= _LONG_RUN:
        rounded = round(rows, 2 - len(str(rows)))
        tqdm.write(
            f"{printable(title)}: about {rounded:,} rows to run, for {counted(instances, 'instance')}.", sys.stderr
        )


def progress_bar(title: str, total: Forecast, *, shown: bool) -> tqdm:
    return tqdm(
        desc=printable(title),
        total=total.effort + 1e-3,  # Fractions are added up, so this leaves room for rounding.
        bar_format="{desc}: {percentage:3.0f}%|{bar}| [{elapsed}<{remaining}]",
        smoothing=0,  # The mean rate of the whole run, as a batch's own says little.
        leave=False,
        mininterval=0.5,
        disable=not shown,
    )


@contextmanager
def advancing(bar: tqdm, part: Forecast) -> Iterator[Progress]:
    """Moves the bar by this part in all, whatever shares of it are reported."""
    end = bar.n + part.effort
    yield lambda share: bar.update(min(share * part.effort, end - bar.n))
    bar.update(end - bar.n)
