"""Parallelism across batches, with one thread each. It imports no torch.

Many operations have no parallel kernel, and the others wait for their slowest thread. On a loaded
machine, intra-op parallelism triples the latency of one pair.
"""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache


def count_threads() -> int:
    """Return torch's thread count if it is imported, or else `OMP_NUM_THREADS` or the CPU count."""
    if not threading.main_thread().is_alive():  # executors have shut down
        return 1
    if get_torch_count := getattr(sys.modules.get("torch"), "get_num_threads", None):
        return get_torch_count()
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return (int(setting) if setting.isdecimal() else 0) or os.process_cpu_count() or 1


def map_in_threads[ItemT, ResultT](
    function: Callable[[ItemT], ResultT], items: Sequence[ItemT], thread_count: int
) -> list[ResultT]:
    """Apply `function` to `items` in order, using up to `thread_count` threads."""
    if min(thread_count, len(items)) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count) as executor:
        return list(executor.map(function, items))


def _use_one_thread() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


@cache
def register_fork_handler() -> None:
    """Make forked children single-threaded: they would deadlock on the parent's OpenMP pool."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=_use_one_thread)
