"""How a run was made, in plain words: its settings, and where its spans come from."""

from collections.abc import Iterable, Iterator

from spanex_common.messages import shown
from spanex_common.tables import Table
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.layout import WORD
from spanex_metric.core.operators import other_operator
from spanex_metric.core.ranking import LONG_RANKING, POINTS_OF_A_LONG_ONE
from spanex_metric.core.settings import SETTINGS, Points
from spanex_metric.core.target import PREDICTED, described
from spanex_metric.report.blocks import Numbers
from spanex_metric.report.wording import listed, setting_text
from spanex_metric.results import filtering
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.run import FUNCTION, Origin, Run, ScoredModel, Where


def settings_in_brief(data: ResultData) -> list[str]:
    """What a reader must know before any number."""
    settings, where = data.settings, data.runs[0].where
    check = f" (cross-checked with {other_operator(data.operator)})" if settings.cross_check else ""
    stand_in = f" with {shown(settings.mask_with)} as the mask" if settings.mask_with else ""
    parts = [f"{data.operator} operator{check}{stand_in}"]
    if settings.protocol != "text":
        parts.append(f"{settings.protocol} protocol")
    if settings.unit != WORD:
        parts.append(f"{settings.unit}s as units")
    if data.precision != "fp32":
        parts.append(data.precision)
    if settings.explained != PREDICTED:
        parts.append(f"explaining {described(settings.explained)}")
    if where != Where():
        parts.append(f"only {filtering.described(where)}")
    return parts


def curve_points(k: Points) -> str:
    if k == "eraser":
        return "ERASER's shares of the words"
    if k is None:
        return f"every k, or {POINTS_OF_A_LONG_ONE} even steps where it has over {LONG_RANKING} ranks"
    return "every k" if k == "all" else f"k = {', '.join(map(str, k))}"


def settings_table(run: Run, name: str, title: str) -> Numbers:
    values: dict[str, object] = {"Data": run.data}
    if run.selection:
        values |= {option.capitalize(): value for option, value in run.selection.chosen().items()}
        values["Explanation files"] = ", ".join(run.selection.explanations)
    values |= {f"Read with --{name.replace('_', '-')}": given for name, given in run.how_read.read_options.items()}
    values["Filter"] = filtering.described(run.where)
    values |= {about.title: getattr(run.settings, setting) for setting, about in SETTINGS.items()}
    values["Explainers' passes for each instance"] = run.budget or None
    rows = [(title, setting_text(value)) for title, value in values.items() if value not in (None, "")]
    for model in run.models:
        rows += _model_rows(model)
    rows.append(("Versions", ", ".join(f"{library} {version}" for library, version in run.versions.items())))
    return Numbers(name, Table(title, ("Setting", "Value"), rows))


def origins_table(data: ResultData) -> Numbers:
    rows = []
    for explainer in sorted(set(data.explainers) - {ANNOTATION}):
        origins: dict[Origin, None] = {}
        sources = []
        for run in data.runs:
            origins |= dict.fromkeys(origin for origin in run.origins if origin.explainer == explainer)
            sources += run.selection.explainer_sources.get(explainer, []) if run.selection else []
        sources += [_method(origin) for origin in origins if origin.method]
        has_files = any(run.selection and run.selection.explanations for run in data.runs)
        rows.append(
            [
                explainer,
                _once(sources) or ("the data or an explanation file" if has_files else "the data"),
                _once([origin.made_for or origin.model for origin in origins if _is_its_maker(origin, origins)])
                or "not recorded",
                _once([origin.operator for origin in origins if origin.operator]) or "–",
            ]
        )
    header = ("Explainer", "From", "Made for", "Searched with")
    return Numbers("origins", Table("Where each explainer's spans come from.", header, rows))


def _is_its_maker(origin: Origin, origins: Iterable[Origin]) -> bool:
    """A file's model is named once, though each other model of the run has a record of it too."""
    return not origin.made_for or all(each.made_for for each in origins)


def _method(origin: Origin) -> str:
    return "a Python function, in this run" if origin.method == FUNCTION else f"--explain {origin.method}, in this run"


def _once(names: list[str]) -> str:
    return listed(list(dict.fromkeys(names)))


def _model_rows(model: ScoredModel) -> Iterator[tuple[str, str]]:
    details = {
        "revision": model.revision,
        "classes": ", ".join(model.labels or ()),
        "device": model.device,
        "engine": model.engine,
        "precision": model.precision,
    }
    yield model.name, "; ".join(f"{name}: {value}" for name, value in details.items() if value)
    for part, value in (model.prompt or {}).items():
        if isinstance(value, dict):
            value = ", ".join(f"{shown(answer)} for {name}" for name, answer in value.items())
        if value and part != "source":
            yield f"{model.name}: {part}", "yes" if value is True else str(value)
