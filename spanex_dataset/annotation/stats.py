"""The paper's Tables 1 to 4, for any annotated data."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

from spanex_common.arguments import Json
from spanex_common.tables import Table
from spanex_dataset.matching import clusters, word_pairs
from spanex_dataset.schema import SYSTEM_TYPES, Instance, scheme_order

Group = tuple[str | None, ...]  # A task, and further names such as level and type.
Value = TypeVar("Value")


def statistics(instances: Sequence[Instance]) -> Json:
    labels: Counter[Group] = Counter((instance.task, instance.label) for instance in instances)
    sizes: dict[Group, Counter[str]] = defaultdict(Counter)
    ratings: dict[Group, Counter[tuple[str, ...]]] = defaultdict(Counter)
    raters: dict[str | None, Counter[int]] = defaultdict(Counter)
    for instance in instances:
        annotations = instance.annotations
        for interaction, pair in zip(annotations, word_pairs(instance, annotations), strict=True):
            size = sizes[instance.task, interaction.level, interaction.type]
            size["judgements"] += 1
            for part, span, words in zip("12", interaction.spans, pair, strict=False):
                size[f"spans_{part}"] += span is not None
                size[f"words_{part}"] += len(words)
        marked = [each for each in annotations if each.type not in SYSTEM_TYPES]
        raters[instance.task][len({each.annotator for each in annotations})] += 1
        for level in {each.level for each in marked}:
            own = [each for each in marked if each.level == level]
            for match in ("exact", "relaxed"):
                for cluster in clusters(instance, own, relaxed=match == "relaxed"):
                    ratings[instance.task, level, match][tuple(sorted(str(each.type) for each in cluster))] += 1

    types = [(dict(zip(("task", "level", "type"), key, strict=True)), size) for key, size in _in_order(sizes)]
    return {
        "instances": [{"task": task, "label": label, "instances": n} for (task, label), n in _in_order(labels)],
        "interactions": [{**names, "judgements": size["judgements"]} for names, size in types],
        "span_lengths": [
            {**names, "part_1": _length(size, "1"), "part_2": _length(size, "2"), "both": _length(size, "12")}
            for names, size in types
        ],
        "agreement": [
            {"task": task, "level": level, "match": match, **_agreement(items, raters[task])}
            for (task, level, match), items in _in_order(ratings)
        ],
    }


def stats_tables(figures: Json) -> list[Table]:
    def rows(name: str) -> list[list[object]]:
        return [list(row.values()) for row in figures[name]]

    most = max((len(row["marked_by"]) for row in figures["agreement"]), default=3)
    counts = [str(count) for count in range(1, most + 1)]
    agreement = []
    for row in figures["agreement"]:
        marked_by = [row["marked_by"].get(count, 0) for count in counts]
        agreement.append([row["task"], row["level"], row["match"], *marked_by, row["fleiss_kappa"], row["kappa_pairs"]])
    return [
        Table("Instances by label", ("Task", "Label", "Instances"), rows("instances")),
        Table("Interactions by type and level", ("Task", "Level", "Type", "Judgements"), rows("interactions")),
        Table("Mean span length in words", ("Task", "Level", "Type", "Part 1", "Part 2", "Both"), rows("span_lengths")),
        Table(
            "Span pairs by how many annotators marked them, and Fleiss' κ on the type",
            ("Task", "Level", "Match", *(f"By {count}" for count in counts), "κ", "Pairs in κ"),
            agreement,
        ),
    ]


def fleiss_kappa(items: Mapping[tuple[str, ...], int]) -> float | None:
    """κ for items that the same number of raters judged; each key is one item's ratings, with how often it occurs."""
    raters = len(next(iter(items), ()))
    totals: Counter[str] = Counter()
    agreeing_pairs = 0
    for item, times in items.items():
        for category, count in Counter(item).items():
            totals[category] += times * count
            agreeing_pairs += times * count * (count - 1)
    if raters < 2 or len(totals) < 2:
        return None
    observed = agreeing_pairs / (totals.total() * (raters - 1))
    expected = sum((count / totals.total()) ** 2 for count in totals.values())
    return (observed - expected) / (1 - expected)


def _in_order(counts: Mapping[Group, Value]) -> list[tuple[Group, Value]]:
    return sorted(counts.items(), key=lambda item: scheme_order(item[0]))


def _length(size: Counter[str], parts: str) -> float | None:
    spans = sum(size[f"spans_{part}"] for part in parts)
    return sum(size[f"words_{part}"] for part in parts) / spans if spans else None


def _agreement(items: Counter[tuple[str, ...]], raters: Counter[int]) -> Json:
    """κ needs one number of raters, so it takes the number that most instances with several have."""
    sizes = range(1, max(*raters, 3) + 1)
    marked_by = dict.fromkeys(map(str, sizes), 0)
    for item, times in items.items():
        marked_by[str(len(item))] += times
    usual = max(sizes[1:], key=raters.__getitem__)
    by_all = {item: times for item, times in items.items() if len(item) == usual}
    return {"marked_by": marked_by, "fleiss_kappa": fleiss_kappa(by_all), "kappa_pairs": sum(by_all.values())}
