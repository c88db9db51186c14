"""Speed and memory targets. `python -m benchmarks` collects these lines into its summary."""

TARGET_PREFIX = "Target "


def print_target(
    title: str, value: float, *, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Print the measured `value` beside its bound, which is either `at_least` or `at_most`."""
    is_met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    bound = f"at least {at_least:g}" if at_most is None else f"at most {at_most:g}"
    status = "met:   " if is_met else "missed:"
    print(f"{TARGET_PREFIX}{status} {title}: {value:.2f} ({bound})", flush=True)
