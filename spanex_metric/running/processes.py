"""Join the other processes that `accelerate launch` or `torchrun` started."""

import atexit
import itertools
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import TypeVar

import torch

from spanex_common.messages import log
from spanex_metric.models.hardware import best_device

Item = TypeVar("Item")

_ROLL_CALL = timedelta(seconds=30)
_roll_calls = itertools.count()


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def gather(self, items: list[Item]) -> list[Item]:
        """Every process's items, in rank order. Each process waits here for the others."""
        if self.count == 1:
            return items
        from accelerate.utils import gather_object

        return list(gather_object(items))

    def wait(self) -> None:
        self.gather([])

    def alone(self) -> "Processes":
        log.warning("The processes were given different data, models or settings, so each works alone.")
        return Processes(self.device)


def join_processes() -> Processes:
    _set_threads()
    expected = int(os.environ.get("WORLD_SIZE", "1"))
    if expected == 1:
        return Processes(best_device())
    advice = "Start the run with `torchrun` or `accelerate launch --multi_gpu`, or unset WORLD_SIZE."
    if "RANK" not in os.environ:
        raise ValueError(f"WORLD_SIZE is {expected}, but this process has no RANK, so it runs alone. {advice}")
    from accelerate import PartialState

    if not torch.distributed.is_initialized():
        atexit.register(_leave_group)
    # Without cpu=True, each process on a machine with no GPU believes that it is alone.
    state = PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))
    if state.num_processes != expected:
        raise ValueError(f"WORLD_SIZE is {expected}, but accelerate finds {state.num_processes} in the group. {advice}")
    device = torch.device("cpu") if state.device.type == "cpu" else state.device
    return Processes(device, state.process_index, state.num_processes)


def join_if_all_come() -> Processes:
    """For a call that a program may make on one process only, which would wait for the others for ever."""
    is_launched = "RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1"
    if is_launched and _all_come():
        return join_processes()
    if is_launched:
        log.warning("The other processes did not make the same call, so this one works alone.")
    return Processes(best_device())


def _leave_group() -> None:
    """Or gloo's threads may outlive the interpreter, and abort a process that has finished its work."""
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def _all_come() -> bool:
    """The first verdict that any process gives holds for all, so a latecomer cannot wait for one that has left."""
    call = f"spanex/{next(_roll_calls)}"
    try:
        store = _launchers_store()
        if store.add(f"{call}/came", 1) == int(os.environ["WORLD_SIZE"]):
            store.compare_set(f"{call}/verdict", "", "together")
        with suppress(torch.distributed.DistStoreError):
            store.wait([f"{call}/verdict"], _ROLL_CALL)
        return store.compare_set(f"{call}/verdict", "", "alone") == b"together"
    except (torch.distributed.DistError, ValueError):  # No store can be reached.
        return False


@cache  # Process 0 may be its host, so it has to stay open.
def _launchers_store() -> "torch.distributed.Store":
    store, _, _ = next(torch.distributed.rendezvous("env://", timeout=_ROLL_CALL))
    return store


def _set_threads() -> None:
    """The launchers give each process one thread; share out the machine's cores instead."""
    launched = "LOCAL_RANK" in os.environ or "ACCELERATE_MIXED_PRECISION" in os.environ
    chosen = os.environ.get("SPANEX_THREADS")
    if chosen:
        if not chosen.isdecimal() or int(chosen) < 1:
            raise ValueError(f"SPANEX_THREADS is {chosen!r}. Set it to a whole number above 0, or unset it.")
        torch.set_num_threads(int(chosen))
    elif launched and os.environ.get("OMP_NUM_THREADS", "1") == "1":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        torch.set_num_threads(max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))))
