"""The instances of one run that have something to score, and where they came from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from spanex_common.messages import shown
from spanex_dataset.documents import with_fixed_part
from spanex_dataset.reading import Data
from spanex_metric.core.bounds import check_lengths
from spanex_metric.core.cases import Case
from spanex_metric.core.settings import Settings
from spanex_metric.core.target import GOLD
from spanex_metric.models.model import Model
from spanex_metric.results.run import Selection
from spanex_metric.study.explanation_work import Request
from spanex_metric.study.given_explanations import Maker
from spanex_metric.study.shares import Shares


class Sources(NamedTuple):
    data: Data
    shares: Shares
    cases: Sequence[Case]
    makers: Sequence[Maker] = ()
    requests: Sequence[Request] = ()  # The methods that are yet to find spans.
    selection: Selection | None = None

    def checked(self, settings: Settings) -> "Sources":
        """Without the cases that have nothing to score, which are counted."""
        explained = [
            replace(case, instance=with_fixed_part(case.instance, settings.fixed))
            for case in self.cases
            if case.explanations or self.requests
        ]
        if not explained:
            raise ValueError(
                f"No instance in {self.data.name} has an interaction. List them under 'interactions' or 'relations' "
                "(in a table: premise_start, premise_end, ...), or let a method find some, as with --explain search."
            )
        scored = [case for case in explained if case.instance.label or settings.target != GOLD]
        if not scored:
            raise ValueError(
                f"The target is the gold class, but no instance in {self.data.name} has a label. Give another."
            )
        check_lengths(scored, settings.bounds, settings.unit)
        self._check_requests(scored, settings)
        skipped = Counter(instances_without_interactions=len(self.cases) - len(explained))
        skipped.update(self.shares.skipped + Counter(instances_without_a_gold_target=len(explained) - len(scored)))
        skipped.update(+self.data.reading.skipped)
        return self._replace(cases=scored, shares=self.shares._replace(skipped=skipped))

    def cases_of(self, model: Model) -> list[Case]:
        positions = self.shares.positions.get(model.name)
        return [case for case in self.cases if positions is None or case.position in positions]

    def _check_requests(self, cases: Sequence[Case], settings: Settings) -> None:
        taken: set[str] = set()
        for case in cases:
            taken.update(explanation.explainer for explanation in case.explanations)
        for request in self.requests:
            request.check_data(cases, self.data.name, settings.unit)
            if request.name in taken:
                raise ValueError(
                    f"The data or an explanation file has an explainer {shown(request.name)} already. "
                    "Leave one of them out, or rename it (`spanex explain --name`)."
                )
