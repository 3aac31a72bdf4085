"""Join the other processes that `accelerate launch` or `torchrun` started."""

import os
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch

from spanex_metric.models.forward.hardware import best_device


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def gather(self, items: list[Any]) -> list[Any]:
        """Every process's items, in rank order. Each process waits here for the others."""
        if self.count == 1:
            return items
        from accelerate.utils import gather_object

        return list(gather_object(items))

    def wait(self) -> None:
        self.gather([])


def join_processes() -> Processes:
    _set_threads()
    expected = int(os.environ.get("WORLD_SIZE", "1"))
    if expected == 1:
        return Processes(best_device())
    advice = "Start the run with `torchrun` or `accelerate launch --multi_gpu`, or unset WORLD_SIZE."
    if "RANK" not in os.environ:
        raise ValueError(f"WORLD_SIZE is {expected}, but this process has no RANK, so it runs alone. {advice}")
    from accelerate import PartialState

    # Without cpu=True, each process on a machine with no GPU believes that it is alone.
    state = PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))
    if state.num_processes != expected:
        raise ValueError(f"WORLD_SIZE is {expected}, but accelerate finds {state.num_processes} in the group. {advice}")
    device = torch.device("cpu") if state.device.type == "cpu" else state.device
    return Processes(device, state.process_index, state.num_processes)


def _set_threads() -> None:
    """The launchers give each process one thread; share out the machine's cores instead."""
    launched = "LOCAL_RANK" in os.environ or "ACCELERATE_MIXED_PRECISION" in os.environ
    if chosen := os.environ.get("SPANEX_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise ValueError(f"SPANEX_THREADS is {chosen!r}. Set it to a whole number above 0, or unset it.")
        torch.set_num_threads(int(chosen))
    elif launched and os.environ.get("OMP_NUM_THREADS", "1") == "1":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        torch.set_num_threads(max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))))
