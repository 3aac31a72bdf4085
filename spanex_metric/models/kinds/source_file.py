"""A model that is named by a Python file, as FILE.py:NAME. That is how the command takes a function."""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path

from spanex_common.messages import first_line
from spanex_metric.models.addresses import SOURCE_FILE


def resolved(given: object) -> object:
    """Anything else comes back as it is."""
    if isinstance(given, str) and given.endswith(".py") and Path(given).is_file():
        raise ValueError(f"{given} is a Python file. Name its function too, as in {given}:predict.")
    match = SOURCE_FILE.fullmatch(given) if isinstance(given, str) else None
    if not match:
        return given
    with _clear_errors(match[0]):
        found = attrgetter(match[2])(_module_at(Path(match[1])))
    if not callable(found) or any(hasattr(found, name) for name in ("forward", "predict_proba")):
        return found

    def function(pairs: list[object]) -> object:
        with _clear_errors(match[0]):
            output = found(pairs)
            return list(output) if isinstance(output, Iterator) else output

    vars(function).update({"returns": found.returns} if hasattr(found, "returns") else {})
    function.__name__ = match[0]
    return function


def _module_at(path: Path) -> object:
    spec = importlib.util.spec_from_file_location(f"spanex_model_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise FileNotFoundError(f"there is no file {path}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.resolve().parent) not in sys.path:  # It may import its neighbours, as a script can.
        sys.path.append(str(path.resolve().parent))
    spec.loader.exec_module(module)
    return module


@contextmanager
def _clear_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise ValueError(f"{name} raised {cause}. SPANEX_DEBUG=1 shows where.") from error
