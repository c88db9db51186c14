"""Splitting a batch into chunks of bounded memory, for any sentence length."""

import math
from collections.abc import Iterable, Iterator, Sequence

_ITEM_OVERHEAD = 20  # the fixed cost of an item, in characters
_MIN_THREAD_CHARACTERS = 700  # less work does not repay starting a thread


def iter_chunk_slices(lengths: Iterable[int], max_characters: int) -> Iterator[slice]:
    """Yield consecutive slices of `lengths` that each total about `max_characters`."""
    start = stop = size = 0
    for stop, length in enumerate(lengths, 1):
        size += length + _ITEM_OVERHEAD
        if size >= max_characters:
            yield slice(start, stop)
            start, size = stop, 0
    if start < stop:
        yield slice(start, stop)


def split_for_threads(
    lengths: Sequence[int], max_characters: int, thread_count: int
) -> list[slice]:
    """Like `iter_chunk_slices`, but with equal slices that `thread_count` threads share evenly."""
    total = sum(lengths) + _ITEM_OVERHEAD * len(lengths)
    thread_count = max(min(thread_count, total // _MIN_THREAD_CHARACTERS), 1)
    chunk_count = thread_count * max(math.ceil(total / (thread_count * max_characters)), 1)
    return [*iter_chunk_slices(lengths, math.ceil(total / chunk_count))]
