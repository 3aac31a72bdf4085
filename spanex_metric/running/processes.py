"""Join the other processes that `accelerate launch` or `torchrun` started."""

import os
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch

from spanex_common.messages import log
from spanex_metric.models.forward.hardware import best_device

Item = TypeVar("Item")

_started_the_group = False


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

    def if_all_have(self, job: str) -> "Processes":
        """These processes if they were all given this job, and else this one alone: their rows must not be mixed."""
        if set(self.gather([job])) == {job}:
            return self
        log.warning("The processes were given different data, models or settings, so each works alone.")
        return Processes(self.device)


def join_processes() -> Processes:
    global _started_the_group
    _set_threads()
    expected = int(os.environ.get("WORLD_SIZE", "1"))
    if expected == 1:
        return Processes(best_device())
    advice = "Start the run with `torchrun` or `accelerate launch --multi_gpu`, or unset WORLD_SIZE."
    if "RANK" not in os.environ:
        raise ValueError(f"WORLD_SIZE is {expected}, but this process has no RANK, so it runs alone. {advice}")
    from accelerate import PartialState

    _started_the_group = not _is_callers_group()
    # Without cpu=True, each process on a machine with no GPU believes that it is alone.
    state = PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))
    if state.num_processes != expected:
        raise ValueError(f"WORLD_SIZE is {expected}, but accelerate finds {state.num_processes} in the group. {advice}")
    device = torch.device("cpu") if state.device.type == "cpu" else state.device
    return Processes(device, state.process_index, state.num_processes)


def join_unless_callers_group() -> Processes:
    """A distributed program of the caller's may call on one process only, which would wait for the others for ever."""
    return Processes(best_device()) if _is_callers_group() else join_processes()


def _is_callers_group() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized() and not _started_the_group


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
