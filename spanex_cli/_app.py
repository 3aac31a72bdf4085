"""The command's tree. Heavy libraries are imported only once a subcommand runs."""

import typer

from spanex_cli import _data, _publish, _scores

app = typer.Typer(
    help="Does a classifier rely on the interactions between text spans? Data, scores and reports for SpanEx.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (_scores.evaluate, _scores.explain, _scores.report, _data.build, _data.check, _data.stats):
    app.command()(command)
app.add_typer(_data.brat, name="brat")
app.add_typer(_publish.publish, name="publish")
