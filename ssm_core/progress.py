"""Progress callbacks for long computations."""

from collections.abc import Callable

ProgressCallback = Callable[[float], object]
"""Called with the completed fraction, from 0 to 1."""


def ignore_progress(fraction: float) -> None:
    """Discard the progress report: the default `ProgressCallback`."""


def scale_progress(progress: ProgressCallback, start: float, stop: float) -> ProgressCallback:
    """Return a callback that maps a step's progress onto the range `start` to `stop`."""
    return lambda fraction: progress(start + fraction * (stop - start))
