"""Runs of one recipe with different random seeds, summarised as one model."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from ssm_core.locales.names import split_seed_suffix
from ssm_core.locales.translator import Translator


def group_seed_runs(names: Iterable[str]) -> dict[str, list[str]]:
    """Map each model to its runs in `names`. A run whose first seed is absent is its own model."""
    groups: dict[str, list[str]] = {name: [] for name in names}
    for name in groups:
        recipe = split_seed_suffix(name)[0]
        groups[recipe if recipe in groups else name].append(name)
    return {model: runs for model, runs in groups.items() if runs}


def format_seed_range(values: Sequence[float], translate: Translator) -> str:
    """Format the mean and range of `values`, one per seed. A single seed gives an empty string."""
    if len(values) < 2:
        return ""
    statistics = {"mean": fmean(values), "low": min(values), "high": max(values)}
    return translate("seeds.range", count=len(values), **statistics)
