"""`spanex build`, `check`, `stats` and `brat`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import spanex_dataset
from spanex_cli._output import examples, say, say_counts
from spanex_cli._reading import DATA_HELP, ReadOption, reads_data
from spanex_common.messages import counted, shown
from spanex_common.tables import Table
from spanex_dataset.annotating import stats_tables
from spanex_dataset.schema import Task

brat = typer.Typer(help="Annotate new pairs with brat.", no_args_is_help=True)

DataArgument = Annotated[str, Argument(help=DATA_HELP)]
SplitOption = Annotated[str, Option(help="train, test or all.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON instead.")]
_published = partial(Option, rich_help_panel="Splits, types and revision")


@reads_data
def build(
    source: Annotated[
        list[str] | None, Option(help="A file or folder; repeat it for more. Default: the Hub's.")
    ] = None,
    out: Annotated[Path, Option(help="The folder that load_dataset will read.")] = Path("spanex"),
    task: Annotated[Task | None, Option(help="The source's task, or the only one to download.")] = None,
    revision: Annotated[str | None, _published(help="The commit, tag or branch of the published files.")] = None,
    splits_from: Annotated[
        list[Path] | None, _published(help="A local copy of SNLI or FEVER; repeat it for both.")
    ] = None,
    type_map: Annotated[
        list[str] | None, _published(help="SPELLING=TYPE says what a type in the source means.")
    ] = None,
    derive: Annotated[bool, Option("--derive", help="Add surface-match synonyms and danglers.")] = False,
    **reading: ReadOption,
) -> None:
    """Build the typed dataset, with its splits and card."""
    built = spanex_dataset.build(
        source or (),
        out=out,
        task=task,
        revision=revision,
        splits_from=splits_from or (),
        type_map=_type_map(type_map or []),
        derive=derive,
        **reading,
    )
    title = f"Built {out}: {counted(built['instances'], 'instance')}, {counted(built['judgements'], 'judgement')}"
    say(Table(title, ("Task", "Split", "Instances"), [list(split.values()) for split in built["splits"]]))
    say(*built["notes"], f"Load it with datasets.load_dataset({json.dumps(str(out))})")


@reads_data
def check(
    data: DataArgument,
    split: SplitOption = "all",
    as_json: JsonOption = False,
    **reading: ReadOption,
) -> None:
    """List the annotations that break the paper's quality rules. Exits with 1 if there are any."""
    problems = spanex_dataset.check(data, split=split, **reading)
    if as_json:
        print(json.dumps(problems, indent=2))
    elif problems:
        for problem in problems:
            where = (f"{key} {problem[key]}" for key in ("row", "id", "annotator", "level") if problem[key] is not None)
            say(f"{', '.join(where)}: {problem['message']}")
        to_send_back = len({(problem["row"], problem["annotator"]) for problem in problems})
        say("", f"{counted(len(problems), 'problem')} in {counted(to_send_back, 'annotation')} to send back.")
    else:
        say("Every annotation follows the rules.")
    if problems:
        raise typer.Exit(1)


@reads_data
def stats(
    data: DataArgument,
    out: Annotated[Path | None, Option(help="A folder for the tables as CSV and LaTeX.")] = None,
    split: SplitOption = "all",
    as_json: JsonOption = False,
    **reading: ReadOption,
) -> None:
    """Count instances and interactions, and measure span lengths and agreement (the paper's Tables 1 to 4)."""
    figures = spanex_dataset.stats(data, out=out, split=split, **reading)
    if as_json:
        print(json.dumps(figures, indent=2))
    else:
        say(f"Data: {figures['data']}", "")
        say(*stats_tables(figures))
        if out:
            say(f"Wrote them as CSV and LaTeX to {out}")


@brat.command(
    "export",
    epilog=examples(
        "brat export snli_1.0_dev.jsonl --out project --limit 100",
        "brat export train.jsonl --wiki wiki-pages --out project",
    ),
)
@reads_data
def export_brat(
    data: Annotated[str, Argument(help="A file or folder of SNLI- or FEVER-shaped pairs.")],
    out: Annotated[Path, Option(help="A new folder. With --wiki, NAME.jsonl gets plain pairs instead.")],
    annotators: Annotated[int | None, Option(help="How many get a copy. Default: those in the data, or 3.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Export only the first N pairs.")] = None,
    wiki: Annotated[Path | None, Option(help="FEVER's wiki-pages, for claims that hold no sentence.")] = None,
    hints: Annotated[bool, Option(help="Show the phrases of the rows' parse trees.")] = True,
    **reading: ReadOption,
) -> None:
    """Write pairs as a brat project, with a folder for each annotator."""
    done = spanex_dataset.export_brat(data, out, annotators=annotators, limit=limit, wiki=wiki, hints=hints, **reading)
    evidence, trees = done.get("evidence"), done.get("trees")
    if evidence:
        say(*(f"Left out: {claim}." for claim in evidence["not_found"]))
        say(f"Evidence: {evidence['given']:,} from pointers, {evidence['retrieved']:,} retrieved with BM25.")
    if "pairs" in done:
        say(f"Wrote {counted(done['pairs'], 'pair')} to {out}")
    else:
        say(f"Wrote {counted(done['documents'], 'document')} for {counted(done['annotators'], 'annotator')} to {out}")
    if trees:
        say(
            f"Parse hints: {counted(trees['aligned'], 'tree')} shown, {trees['not_aligned']:,} not aligned with "
            f"the text, {counted(trees['missing'], 'text')} without one."
        )
    elif hints and "documents" in done:
        say("No parse hints: they come from trees in columns such as premise_parse and hypothesis_parse.")
    say_counts("Left out", done["left_out"])


@brat.command("import", epilog=examples("brat import project --out annotated.jsonl"))
def import_brat(
    folders: Annotated[list[Path], Argument(help="The project, or one folder for each annotator.")],
    out: Annotated[Path, Option(help="The JSON Lines file to write.")],
) -> None:
    """Read the annotations back, and add the system interactions."""
    done = spanex_dataset.import_brat(folders, out)
    say(*(f"Annotator {number}: {folder}" for folder, number in done["annotators"].items()))
    say(f"Wrote {counted(done['instances'], 'instance')} with {counted(done['links'], 'link')} to {out}")
    if done["documents_without_links"]:
        say(f"No link, so only system interactions, in {counted(done['documents_without_links'], 'document')}.")
    say_counts("Passed over", done["passed_over"])


def _type_map(entries: list[str]) -> dict[str, str]:
    type_map = {}
    for entry in entries:
        spelling, separator, kind = entry.rpartition("=")
        if not separator:
            raise ValueError(f"--type-map is {shown(entry)}. Write it as SPELLING=TYPE, such as Opposite=antonym.")
        type_map[spelling.strip()] = kind.strip()
    return type_map
