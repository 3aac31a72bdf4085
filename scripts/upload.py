"""Upload a fine-tuned model's weights, tokenizer and card to the Hub, in one commit."""

import argparse
from pathlib import Path

from spanex_common.exits import clear_errors
from training.model_folder import model_upload
from training.options import add_upload_options


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that scripts/finetune.py finished")
    parser.add_argument("repo", metavar="ORG/NAME")
    add_upload_options(parser)
    options = parser.parse_args(arguments)
    print(model_upload(options.folder, options.repo).send(private=options.private, dry_run=options.dry_run))


if __name__ == "__main__":
    with clear_errors():
        main()
