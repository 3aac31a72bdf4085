"""What the options may be, from the tables. Nothing heavy is imported here, so that the command starts at once."""

from typing import TYPE_CHECKING, Literal

from spanex_dataset.documents import FIXED_PARTS
from spanex_metric.core.chance import DEFAULT_DRAWS
from spanex_metric.core.controls import CONTROL_SETS
from spanex_metric.core.layout import UNITS
from spanex_metric.core.operators import LONG, OPERATORS
from spanex_metric.core.scores import SCALES, SCORE_COLUMNS
from spanex_metric.core.settings import Precision, Protocol
from spanex_metric.explainers.methods import DEFAULT_BUDGET, EXPLAINERS
from spanex_metric.models.paper import CHECKPOINTS

__all__ = [
    "CHECKPOINTS",
    "DEFAULT_BUDGET",
    "DEFAULT_DRAWS",
    "EXPLAINERS",
    "SCORE_COLUMNS",
    "Baselines",
    "Fixed",
    "Long",
    "Method",
    "Operator",
    "Precision",
    "Protocol",
    "Scale",
    "Unit",
]

if TYPE_CHECKING:  # A type checker cannot read a Literal that is made from a table.
    Baselines = str
    Fixed = str
    Long = str
    Unit = str
    Method = str
    Operator = str
    Scale = str
else:
    Baselines = Literal[tuple(CONTROL_SETS)]
    Fixed = Literal[FIXED_PARTS]
    Long = Literal[LONG]
    Unit = Literal[UNITS]
    Method = Literal[tuple(EXPLAINERS)]
    Operator = Literal[tuple(OPERATORS)]
    Scale = Literal[tuple(SCALES)]
