"""Keep the garbage collector from slowing work that makes many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 1000


@contextmanager
def without_full_collections() -> Iterator[None]:
    """Each would search all of torch's objects too. Young garbage is collected as ever."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, max(old, _RARELY))
    try:
        yield
    finally:
        if old < _RARELY:  # Or it is another thread's to put back.
            gc.set_threshold(young, middle, old)
