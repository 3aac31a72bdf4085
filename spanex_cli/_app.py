"""The command's tree. Heavy libraries are imported only once a subcommand runs."""

import typer

from spanex_cli import _data, _publish, _scores
from spanex_cli._output import examples

_MODELS, _DATA = "Models", "Data"

app = typer.Typer(
    help="Does a classifier rely on the interactions between text spans? Data, scores and reports for SpanEx.",
    epilog=examples("evaluate --model cross-encoder/nli-MiniLM2-L6-H768 --data sample"),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command, panel, *lines in (
    (
        _scores.evaluate,
        _MODELS,
        "evaluate --model cross-encoder/nli-MiniLM2-L6-H768 --data sample",
        "evaluate --model my-model --data mine.csv --explain search",
    ),
    (_scores.explain, _MODELS, "explain --model my-model --data mine.csv --out pairs.jsonl"),
    (_scores.report, _MODELS, "report results --wrong --out mistakes"),
    (_data.build, _DATA, "build --source annotated.jsonl --out my_spanex"),
    (_data.check, _DATA, "check sample"),
    (_data.stats, _DATA, "stats sample"),
):
    app.command(rich_help_panel=panel, epilog=examples(*lines))(command)
app.add_typer(_data.brat, name="brat", rich_help_panel=_DATA)
app.add_typer(_publish.publish, name="publish", rich_help_panel=_DATA)
