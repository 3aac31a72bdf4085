"""One method, ours or a user's, as work that a job does on each instance."""

import json
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from spanex_common.arguments import Json, one_or_several
from spanex_common.messages import check_choice, counted, log, shown
from spanex_dataset.reading import MAX_INTERACTIONS, credited
from spanex_dataset.schema import LABELS, PARTS, to_row
from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import NO_ATTENTION, NO_GRADIENTS, NO_REPLY
from spanex_metric.core.controls import CONTROL_NAMES
from spanex_metric.core.explanation import ANNOTATION, best_first
from spanex_metric.core.game import Game
from spanex_metric.core.layout import WORD, Layout
from spanex_metric.core.settings import Settings, checked_positive
from spanex_metric.core.target import PREDICTED
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.function import find_with
from spanex_metric.explainers.methods import EXPLAINERS, Explainer, Find, Options
from spanex_metric.models.labels import check_class_count
from spanex_metric.models.model import Model
from spanex_metric.results.explained import EXPLAINED_SCHEMA, scores_in
from spanex_metric.results.run import FUNCTION, Origin
from spanex_metric.running.work import Work

TOP_PAIRS = 10
MAX_BUDGET = 100_000  # For the methods that spend all that they are given.


@dataclass(frozen=True)
class Request:
    """A method with all that it was told. `top_k` is by default `TOP_PAIRS` for pairs, and everything for words."""

    explainer: Explainer
    options: Options
    name: str
    top_k: int | None
    is_function: bool
    find: Find = field(repr=False)

    @classmethod
    def of(cls, method: object, options: Options, name: str | None = None, top_k: int | None = None) -> "Request":
        checked_positive("top_k", top_k)
        if callable(method):
            explainer = Explainer(_name_of(method), uses=("operator", "target", "seed"))
            find: Find = partial(find_with, method)
        else:
            check_choice("method", method, list(EXPLAINERS))
            explainer = EXPLAINERS[str(method)]
            find = explainer.load()
        _check_options(explainer, options)
        name = unicodedata.normalize("NFC", str(name or explainer.name).strip())
        if name in ("", ANNOTATION, *CONTROL_NAMES):
            raise ValueError(f"The name {shown(name)} is reserved. Give the explainer another.")
        return cls(
            explainer, options, name, top_k or (TOP_PAIRS if explainer.finds_pairs else None), callable(method), find
        )

    @property
    def method(self) -> str:
        return FUNCTION if self.is_function else self.explainer.name

    def check_data(self, cases: Sequence[Case], data_name: str, unit: str) -> None:
        if unit != WORD and (self.explainer.finds_pairs or self.explainer.needs == "reply"):
            raise ValueError(f"{self.explainer.name} finds spans of words. For sentences, use search or leave_one_out.")
        fixed = [case for case in cases if case.instance.fixed in PARTS]
        if fixed and self.explainer.finds_pairs:
            raise ValueError(
                f"{data_name}, instance {fixed[0].position + 1}, has its {fixed[0].instance.fixed} fixed, and "
                f"{self.explainer.name} finds pairs across two texts. Use search, or give --fixed none."
            )
        singles = [case.position for case in cases if case.instance.hypothesis is None]
        if singles and self.explainer.finds_pairs:
            raise ValueError(
                f"{data_name}, instance {min(singles) + 1}, is a single text, and {self.explainer.name} finds pairs of "
                "spans across two. Use a method that scores words, such as search."
            )
        if self.explainer.finds_pairs or self.is_function:
            return
        for case in cases:
            if sum(map(len, case.instance.texts)) > MAX_INTERACTIONS < len(Layout.of(case.instance).units(unit)):
                raise ValueError(
                    f"{data_name}, instance {case.position + 1}, has {len(Layout.of(case.instance)):,} words, and a "
                    f"ranking holds up to {MAX_INTERACTIONS:,}. Shorten it, or give --unit sentence."
                )

    def check_model(self, model: Model) -> None:
        lacks = {
            "attention": not model.can_attend and NO_ATTENTION,
            "gradients": not model.has_gradients and NO_GRADIENTS,
            "reply": not model.can_reply and NO_REPLY,
        }
        if self.explainer.needs and lacks[self.explainer.needs]:
            raise ValueError(f"The model {model.name} {lacks[self.explainer.needs]}")
        if self.explainer.gives_types and set(model.labels or ()) != set(LABELS):
            log.warning("The pairs have no types, as the model's classes are not %s. See --labels.", ", ".join(LABELS))

    def settings(self, given: Settings, default_operator: str | None = None) -> Settings:
        """Unless an operator or a mask is given, it searches with its own."""
        own = self.explainer.operator if given.mask_with is None else None
        return given.for_explaining(given.operator or own or default_operator)

    def work(self, settings: Settings, title: str | None = None) -> Work:
        play = partial(self._row_of, settings)
        return Work(
            "explained", settings, self, play, _table, self._passes, can_resume=not self.is_function, title=title
        )

    def origin(self, model: Model, settings: Settings, rows: pa.Table) -> Origin:
        """A function has searched only if it asked about more than the intact input."""
        has_searched = "operator" in self.explainer.uses and (
            not self.is_function or pc.max(rows["passes"]).as_py() > 1
        )
        return Origin(
            model.name,
            self.name,
            operator=settings.operator if has_searched else None,
            method=self.method,
            budget=self.options.budget if "budget" in self.explainer.uses else None,
        )

    def note_gaps(self, rows: pa.Table) -> None:
        empty = flat = 0
        for scores in scores_in(rows):
            empty += not scores
            flat += len(scores) > 1 and len(set(scores)) == 1
        if flat and not self.explainer.finds_pairs and self.explainer.needs != "reply":
            where = counted(flat, "instance")
            log.warning("%s gave all words the same score on %s; they are ranked as they stand.", self.name, where)
        if empty:
            what = "no pair" if self.explainer.finds_pairs else "nothing"
            log.warning(
                "%s found %s on %s; they are kept, with an empty explanation.",
                self.name,
                what,
                counted(empty, "instance"),
            )

    def _passes(self, case: Case) -> int:
        """Roughly. A user's function is taken to spend the budget, or a pass on each word."""
        if "budget" in self.explainer.uses:
            return self.options.budget
        if self.is_function:
            return max(self.options.budget, case.rough_words)
        return case.rough_words if "operator" in self.explainer.uses else 1

    def _row_of(self, settings: Settings, model: Model, game: Game) -> Json:
        if self.explainer.gives_types and model.labels:
            check_class_count(model.name, model.labels, len(game.intact()))
        found = self._found(game)
        best = credited(best_first(found.interactions)[: self.top_k], self.name)
        row = to_row(replace(game.case.instance, interactions=best, explainers=(self.name,)))
        row["made_by"] = self._made_by(model, settings)
        if self.explainer.needs == "reply":
            row["made_by"]["unfound_quotes"] = found.unfound_quotes
        if self.is_function and game.passes <= 1:  # It asked about the intact input alone.
            row["made_by"]["operator"] = None
        if self.is_function and any(each.type for each in best):
            row["made_by"]["gives_types"] = True
        names = {"model": model.name, "instance": game.case.key, "explainer": self.name}
        counts = {"passes": game.passes, "unfound_quotes": found.unfound_quotes, "in_pieces": found.in_pieces}
        return {**names, **counts, "truncated": game.reader.is_cut, "json": json.dumps(row)}

    def _found(self, game: Game) -> Found:
        if not game.visible:
            return Found([])
        try:
            return self.find(game, self.options)
        except ValueError as error:
            instance = game.case.instance
            where = f"instance {game.case.position + 1} ({shown(instance.id or instance.premise, 40)})"
            # A user who is debugging their function needs its own traceback.
            raise ValueError(f"The method {self.name}, on {where}: {error}") from error.__cause__

    def _made_by(self, model: Model, settings: Settings) -> Json:
        made_by: Json = {
            "method": self.method,
            "model": model.name,
            "revision": model.revision,
            "precision": model.precision(settings),
        }
        made_by |= {"prompt": model.prompt} if model.prompt else {}
        for name in ("mask_with", "long", "unit"):
            if getattr(settings, name) != getattr(Settings(), name):
                made_by[name] = getattr(settings, name)
        values = asdict(settings) | asdict(self.options)
        return made_by | {name: values[name] for name in self.explainer.uses}


def requests_of(explain: object, options: Options) -> list[Request]:
    """One method, several, or a mapping from names to them. Functions go first, so that a fault in one shows soon."""
    named = explain.items() if isinstance(explain, Mapping) else [(None, method) for method in one_or_several(explain)]
    requests: dict[str, Request] = {}
    for name, method in named:
        request = Request.of(method, options, name)
        if requests.setdefault(request.name, request) is not request:
            raise ValueError(f"Two methods are named {shown(request.name)}. Give each once, or a dict with two names.")
    return sorted(requests.values(), key=lambda request: not request.is_function)


def unexplained(case: Case) -> Case:
    """A method sees the texts alone, and its saved work holds whatever the annotations."""
    return replace(case, instance=replace(case.instance, interactions=(), explainers=()), explanations=())


def _table(model: Model, rows: list[Json], seconds: float) -> list[pa.Table]:
    return [pa.Table.from_pylist([{**row, "seconds": seconds} for row in rows], EXPLAINED_SCHEMA)]


def _name_of(function: Callable[..., object]) -> str:
    inner = function.func if isinstance(function, partial) else function
    return str(getattr(inner, "__name__", type(inner).__name__))


def _check_options(explainer: Explainer, options: Options) -> None:
    if "layer" not in explainer.uses and (options.layer, options.head) != (-1, None):
        raise ValueError(
            f"A layer or head means nothing to {explainer.name}. Leave them out, or use the attention method."
        )
    if options.target != PREDICTED and "target" not in explainer.uses and explainer.needs != "attention":
        raise ValueError(
            f"The target is {shown(options.target)}, but {explainer.name} explains the predicted class. "
            "Drop one of them."
        )
    if options.budget > MAX_BUDGET and not explainer.finds_pairs:
        raise ValueError(
            f"A budget of {options.budget:,} passes is too large for {explainer.name}. Give up to {MAX_BUDGET:,}."
        )
