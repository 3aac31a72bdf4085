"""Runs first in each process that a test starts. A third of its time would go on searching torch for garbage."""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
