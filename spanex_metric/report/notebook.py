"""Explanations as highlighted text, for notebooks."""

from collections.abc import Sequence
from html import escape
from itertools import pairwise

from spanex_common.arguments import Json
from spanex_dataset.reading import parse_row
from spanex_dataset.schema import Interaction
from spanex_metric.core.explanation import grouped
from spanex_metric.report.palette import OTHER_TYPE_COLOUR, TYPE_COLOURS

_ROWS_SHOWN = 10
_RANKED_SHOWN = 5


class Explained(Json):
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


class ExplainedRows(list[Json]):
    def _repr_html_(self) -> str:
        more = f"<p>… and {len(self) - _ROWS_SHOWN:,} more</p>" if len(self) > _ROWS_SHOWN else ""
        return "<hr>".join(Explained(row)._repr_html_() for row in self[:_ROWS_SHOWN]) + more


def _marked(text: str, part: int, links: Sequence[Interaction]) -> str:
    spans, cuts = [], {0, len(text)}
    for number, link in enumerate(links, 1):
        for span in filter(None, (half.spans[part] for half in link.halves)):
            spans.append((number, span))
            cuts.update(span)

    pieces = []
    for start, end in pairwise(sorted(cuts)):
        piece = escape(text[start:end])
        covering = [number for number, span in spans if span.start <= start and end <= span.end]
        if covering:
            first = links[covering[0] - 1]
            colour = TYPE_COLOURS.get(str(first.merged_type), OTHER_TYPE_COLOUR)
            ending = ",".join(str(number) for number, span in spans if span.end == end)
            piece = f'<mark style="background:{colour}55;color:inherit">{piece}</mark><sup>{ending}</sup>'
        pieces.append(piece)
    return "".join(pieces)
