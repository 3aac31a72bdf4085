"""`spanex publish`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from spanex_cli._output import examples
from spanex_dataset.dataset import dataset_upload
from spanex_metric.publishing import metric_upload

publish = typer.Typer(help="Upload the dataset or the metric to the Hub, in one commit.", no_args_is_help=True)

PrivateOption = Annotated[bool, Option("--private", help="Create the repository as private.")]
DryRunOption = Annotated[bool, Option("--dry-run", help="List the files and upload nothing.")]


@publish.command(epilog=examples("publish dataset ORG/spanex --dry-run"))
def dataset(
    repo: Annotated[str, Argument(help="ORG/spanex")],
    folder: Annotated[Path, Option(help="What `spanex build` wrote.")] = Path("spanex"),
    private: PrivateOption = False,
    dry_run: DryRunOption = False,
) -> None:
    """Upload a built dataset, for load_dataset("ORG/spanex")."""
    print(dataset_upload(folder, repo).send(private=private, dry_run=dry_run))


@publish.command(epilog=examples("publish metric ORG/spanex_metric --install-from git+https://HOST/REPO"))
def metric(
    repo: Annotated[str, Argument(help="ORG/spanex_metric")],
    install_from: Annotated[
        str | None, Option(help="Where users can pip install this package. Default: where this copy came from.")
    ] = None,
    private: PrivateOption = False,
    dry_run: DryRunOption = False,
) -> None:
    """Upload the Space that evaluate.load("ORG/spanex_metric") reads."""
    print(metric_upload(repo, install_from).send(private=private, dry_run=dry_run))
