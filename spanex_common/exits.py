"""End a program with a message and an exit status, not a traceback."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from spanex_common.messages import log
from spanex_common.tables import printable


def is_main_process() -> bool:
    """Under a launcher, only one process speaks."""
    return os.environ.get("RANK", "0") == "0"


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if is_main_process():
            _say(f"Note: {record.getMessage()}")


@contextmanager
def clear_errors() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # As on stderr: not every terminal can show "↑".
    handler = _Warnings()
    log.addHandler(handler)
    try:
        yield
    except (ValueError, OSError, MemoryError) as error:
        if os.environ.get("SPANEX_DEBUG"):
            raise
        _say(f"Error: {str(error) or 'Out of memory. Give less data at a time, as with --limit.'}")
        sys.exit(1)
    except KeyboardInterrupt:
        _say("Interrupted.")
        sys.exit(130)
    finally:
        log.removeHandler(handler)


def _say(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)
