"""The annotation tools, on any data that a user names or hands over."""

from pathlib import Path

from spanex_common.arguments import Json, PathLike
from spanex_dataset.annotation.brat_export import check_project, write_project
from spanex_dataset.annotation.brat_import import import_brat
from spanex_dataset.annotation.pairs import choose_pairs
from spanex_dataset.annotation.plain_pairs import check_pairs_file, write_pairs
from spanex_dataset.annotation.rules import broken_rules
from spanex_dataset.annotation.stats import statistics, stats_tables
from spanex_dataset.annotation.stats_files import write_stats
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import BadSpans, Columns, DataLabels
from spanex_dataset.sources.data import input_files, read_data
from spanex_dataset.sources.unparsed import unparsed_records

__all__ = ["check", "export_brat", "import_brat", "stats", "stats_tables"]


def export_brat(
    data: object,
    out: PathLike,
    *,
    annotators: int | None = None,
    limit: int | None = None,
    wiki: PathLike | None = None,
    hints: bool = True,
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
) -> Json:
    """Write a brat project, and return the number of `documents` and `annotators` and what was `left_out`.

    Pairs that are already annotated bring their links along, in their own annotators' folders. With `wiki`, the
    result also counts the `evidence` by its source, and lists what was not found. If there are `trees`, it counts them.

    Args:
        data: Labelled pairs, as anything that `read` takes.
        out: A new or empty folder. With `wiki`, a name that ends in .jsonl gets plain `pairs`, to score or train on.
        annotators: How many get a copy, at least. Default: those in the data, or else three.
        limit: Export only so many pairs, from the first.
        wiki: FEVER's `wiki-pages` folder. Claims get the sentence that they point to; NEI claims, the closest by BM25.
        hints: Show the phrases of the trees in columns such as `sentence1_parse` or `premise_parse`.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
    """
    reading = Reading.of(locals())
    pairs_only = wiki is not None and Path(out).suffix.casefold() == ".jsonl"
    if not pairs_only:
        check_project(Path(out), annotators)
    elif annotators is None:
        check_pairs_file(Path(out), input_files(data))
    else:
        raise ValueError(f"{out} gets plain pairs, which have no annotators. Leave out --annotators, or name a folder.")
    records = unparsed_records(data, reading)
    choice = choose_pairs(records, reading, limit, None if wiki is None else Path(wiki))
    if pairs_only:
        done = write_pairs(choice, Path(out))
    else:
        done = write_project(choice, reading, Path(out), annotators, with_hints=hints)
    return done if wiki is None else {**done, "evidence": choice.evidence()}


def check(
    data: object,
    *,
    split: str | None = "all",
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
) -> list[Json]:
    """Every broken rule, with its `row` (from 1), `id`, `annotator`, `level`, `rule` and `message`.

    Args:
        data: Anything that `read` takes.
        split: "train", "test" or "all".
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
    """
    reading = Reading.of(locals())
    return broken_rules(read_data(data, split, reading).instances)


def stats(
    data: object,
    *,
    split: str | None = "all",
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
    out: PathLike | None = None,
) -> Json:
    """Instances by label, interactions and span lengths by type and level, and agreement, ready for JSON.

    Args:
        data: Anything that `read` takes.
        split: "train", "test" or "all".
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
        out: A folder to write the four tables to, each as CSV and LaTeX.
    """
    found = read_data(data, split, Reading.of(locals()))
    figures = {"data": found.name, **statistics(found.instances)}
    if out is not None:
        write_stats(figures, Path(out), input_files(data))
    return figures
