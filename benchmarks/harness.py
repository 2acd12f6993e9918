"""Timing contenders side by side, each in a process of its own.

Separate processes give each its own peak memory and keep our allocator settings from the
baselines. They take turns, one call each, so a drift in the machine's speed hits all alike.
"""

import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import torch

# The heap takes a few calls to reach its final size.
_WARM_UP_CALLS = 4
_MIN_TURN_SECONDS = 0.05
# OpenMP threads spin for a moment after their work, which would slow the next contender.
_SETTLE_SECONDS = 0.03
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["benchmarks.cases"])


@dataclass(frozen=True)
class Timing:
    """Median seconds a call, and the peak memory that setting up and calling added."""

    seconds: float
    peak_mb: float


def race(setups: dict[str, Callable], rounds: int) -> dict[str, Timing]:
    """Time what each set-up returns. If that call returns a float, it is taken as the time."""
    with ExitStack() as stack:
        pipes = {}
        for name, setup in setups.items():
            pipes[name], theirs = _CONTEXT.Pipe()
            process = _CONTEXT.Process(target=_serve, args=(setup, theirs))
            process.start()
            theirs.close()
            stack.callback(process.join)
            stack.callback(pipes[name].close)
            pipes[name].recv()
        turns = {name: [] for name in setups}
        for _ in range(rounds):
            for name, pipe in pipes.items():
                time.sleep(_SETTLE_SECONDS)
                pipe.send("go")
                turns[name].append(pipe.recv())
    return {
        name: Timing(statistics.median(seconds for seconds, _ in results), results[-1][1])
        for name, results in turns.items()
    }


def _serve(setup, pipe):
    before = _peak_mb()
    call = setup()
    for _ in range(_WARM_UP_CALLS):
        start = time.perf_counter()
        _time(call)
    repeats = max(1, round(_MIN_TURN_SECONDS / (time.perf_counter() - start)))
    pipe.send("ready")
    try:
        while pipe.recv():
            seconds = statistics.fmean(_time(call) for _ in range(repeats))
            pipe.send((seconds, _peak_mb() - before))
    except EOFError:
        return


def _time(call):
    start = time.perf_counter()
    reported = call()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return reported if isinstance(reported, float) else time.perf_counter() - start


def _peak_mb():
    if torch.cuda.is_initialized():
        return torch.cuda.max_memory_allocated() / 2**20 + _peak_resident_mb()
    return _peak_resident_mb()


def _peak_resident_mb():
    unit = 1 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20
