"""The names of models that are neither Hub ids nor folders."""

import re
from typing import TypeGuard

SERVER = "server"  # As a model's device.
SOURCE_FILE = re.compile(r"(.+\.py):([\w.]+)")

_SERVER = re.compile(r"https?://", re.IGNORECASE)
_PLAIN_SERVER = re.compile(r"https?://(\[[0-9a-f:]+\]|[\w.-]+)(:[0-9]{1,5})?(/[^\s?#@]*)?(#.+)?", re.IGNORECASE)


def is_server(given: object) -> TypeGuard[str]:
    """The address is shown in the results, so one that may hold a secret is refused, and is not repeated."""
    if not (isinstance(given, str) and _SERVER.match(given)):
        return False
    if not _PLAIN_SERVER.fullmatch(given):
        raise ValueError(
            "Write a server's address like http://127.0.0.1:8080, with no user, password or query. "
            "A key goes into the variable SPANEX_API_KEY."
        )
    return True
