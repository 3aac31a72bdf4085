"""Explanations as highlighted text, for notebooks."""

from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import Any

from spanex_dataset.reading import parse_row
from spanex_dataset.schema import Interaction, to_row
from spanex_metric.core.explanation import grouped
from spanex_metric.given_explanations import with_explanations
from spanex_metric.report.palette import OTHER_TYPE_COLOUR, TYPE_COLOURS

_ROWS_SHOWN = 10
_RANKED_SHOWN = 5


class Explained(dict[str, Any]):
    """A plain row that a notebook shows with its spans highlighted, and linked spans under one number."""

    def _repr_html_(self) -> str:
        instance, blocks = parse_row(self), []
        for explanation in grouped(instance):
            links = explanation.interactions[: _RANKED_SHOWN if explanation.ranked else None]
            names = (explanation.explainer, explanation.annotator, explanation.type, explanation.level)
            title = " · ".join(str(name) for name in names if name is not None)
            lines = "<br>".join(_marked(text, part, links) for part, text in enumerate(instance.texts))
            blocks.append(
                f'<p style="line-height:1.8;white-space:pre-wrap"><small>{escape(title)}</small><br>{lines}</p>'
            )
        content = "".join(blocks) or "<br>".join(map(escape, instance.texts))
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


class ExplainedRows(list[Any]):
    def _repr_html_(self) -> str:
        more = f"<p>… and {len(self) - _ROWS_SHOWN:,} more</p>" if len(self) > _ROWS_SHOWN else ""
        return "<hr>".join(Explained(row)._repr_html_() for row in self[:_ROWS_SHOWN]) + more


def highlight(instance: Any, interactions: Any = None) -> dict[str, Any]:
    """The instance as a row that a notebook shows as highlighted text, with `interactions` in place of its own."""
    parsed = parse_row(instance)
    return Explained(to_row(parsed if interactions is None else with_explanations([parsed], [interactions])[0]))


def _marked(text: str, part: int, links: Sequence[Interaction]) -> str:
    spans = [(number, link, span) for number, link in enumerate(links, 1) if (span := link.spans[part])]
    pieces = []
    for start, end in pairwise(sorted({0, len(text), *(offset for _, _, span in spans for offset in span)})):
        piece = escape(text[start:end])
        if covering := [
            (number, link, span) for number, link, span in spans if span.start <= start and end <= span.end
        ]:
            colour = TYPE_COLOURS.get(str(covering[0][1].merged_type), OTHER_TYPE_COLOUR)
            ending = ",".join(str(number) for number, _, span in covering if span.end == end)
            piece = f'<mark style="background:{colour}55;color:inherit">{piece}</mark><sup>{ending}</sup>'
        pieces.append(piece)
    return "".join(pieces)
