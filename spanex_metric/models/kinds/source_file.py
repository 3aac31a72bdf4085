"""A model that is named by a Python file, as FILE.py:NAME. That is how the command takes a function."""

import functools
import importlib.util
import inspect
import sys
from collections.abc import Callable
from pathlib import Path

from spanex_common.messages import first_line
from spanex_metric.models.addresses import SOURCE_FILE


def resolved(given: object) -> object:
    """Anything else comes back as it is."""
    match = SOURCE_FILE.fullmatch(given) if isinstance(given, str) else None
    if not match:
        return given
    path, name = Path(match[1]), match[2]
    spec = importlib.util.spec_from_file_location(f"spanex_model_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise FileNotFoundError(f"There is no file {path}. Check the path.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.resolve().parent) not in sys.path:  # It may import its neighbours, as a script can.
        sys.path.append(str(path.resolve().parent))
    _with_clear_errors(spec.loader.exec_module, str(path))(module)
    if not hasattr(module, name):
        raise ValueError(
            f"{path} has no {name}. Name a function from a list of (premise, hypothesis) to probabilities."
        )
    found = getattr(module, name)
    return _with_clear_errors(found, match[0]) if inspect.isfunction(found) else found


def _with_clear_errors(function: Callable, name: str) -> Callable:
    @functools.wraps(function)
    def called(argument: object) -> object:
        try:
            return function(argument)
        except Exception as error:
            raise ValueError(
                f"{name} raised {type(error).__name__}: {first_line(error)}. SPANEX_DEBUG=1 shows where."
            ) from error

    return called
