"""What the options may be. Nothing heavy is imported here, so that the command starts at once."""

from typing import TYPE_CHECKING, Literal

from spanex_metric.core.operators import OPERATORS
from spanex_metric.core.settings import OCCLUSION_BUDGET, SCORES, Baselines, Method, Precision, Protocol, Scale

__all__ = ["OCCLUSION_BUDGET", "SCORES", "Baselines", "Method", "Operator", "Precision", "Protocol", "Scale"]

if TYPE_CHECKING:  # A type checker cannot read a Literal that is made from a table.
    Operator = str
else:
    Operator = Literal[tuple(OPERATORS)]
