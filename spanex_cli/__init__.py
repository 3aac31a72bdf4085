"""The `spanex` command."""


def main() -> None:
    from spanex_cli._app import app
    from spanex_common.exits import clear_errors

    with clear_errors():
        app(prog_name="spanex")
