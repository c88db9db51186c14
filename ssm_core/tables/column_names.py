"""Generated and deduplicated column names."""

from collections.abc import Iterable


def generate_column_name(index: int) -> str:
    return f"column{index + 1}"


def deduplicate_column_names(names: Iterable[str]) -> list[str]:
    """Generate a name for each blank one in `names`, and number duplicates: `note`, `note_2`."""
    base_names = [name.strip() or generate_column_name(index) for index, name in enumerate(names)]
    used_names, counts = set(base_names), dict.fromkeys(base_names, 0)
    unique_names = []
    for name in base_names:
        counts[name] += 1
        while counts[name] > 1 and f"{name}_{counts[name]}" in used_names:
            counts[name] += 1
        unique_names.append(name if counts[name] == 1 else f"{name}_{counts[name]}")
    return unique_names
