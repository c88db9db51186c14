"""A saved data set's labels after the user's decisions. Only the data set resolver applies them.

A pair's original label is the one in the data set or, failing that, the first decision on it.
A later decision is a review: a correction if it differs from the original label.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from ssm_core.storage.labels import LabelDecision, get_latest_decisions
from ssm_core.storage.notes import Note, hash_normalised_pair
from ssm_core.text.normalise import normalise_texts

_COUNT_ATTRIBUTE = "correction_count"


@dataclass(frozen=True, eq=False)
class SourcePairs:
    """The rows of a data set as they were saved."""

    pairs: pd.DataFrame

    @cached_property
    def keys(self) -> pd.Series:
        """Return `compute_pair_key` of each row."""
        sides = (normalise_texts(self.pairs[side].tolist()) for side in ("sentence1", "sentence2"))
        return pd.Series(
            list(map(hash_normalised_pair, *sides, strict=True)), self.pairs.index, object
        )

    @cached_property
    def labels(self) -> pd.Series:
        return self.pairs.reindex(columns=["label"])["label"].astype("Int8")

    def map_labels(self, labels: Mapping[str, bool | None]) -> pd.Series:
        """Return the entry of `labels` for each row's key, as 1, 0 or missing."""
        values = {key: float(label) for key, label in labels.items() if label is not None}
        return self.keys.map(values).astype("Int8")


def _get_first_decisions(decisions: Sequence[LabelDecision]) -> dict[str, LabelDecision]:
    return get_latest_decisions(each for each in reversed(decisions) if each.label is not None)


def apply_decisions(
    source: SourcePairs,
    decisions: Sequence[LabelDecision],
    notes: Mapping[str, Note],
    original_labels: bool = False,
) -> pd.DataFrame:
    """Return the pairs of `source` with their current labels, or their `original_labels`.

    The label of one of `notes` corrects a labelled row on which there is no decision.
    """
    pairs = source.pairs.copy(deep=False)
    pairs.attrs.pop(_COUNT_ATTRIBUTE, None)
    latest = {key: each.label for key, each in get_latest_decisions(decisions).items()}
    noted = {key: note.label for key, note in notes.items() if note.label is not None}
    if not latest and not noted:
        return pairs
    first = {key: each.label for key, each in _get_first_decisions(decisions).items()}
    original = source.labels.fillna(source.map_labels(first))
    current = source.map_labels(noted | latest).where(original.notna()).fillna(original)
    if original.isna().all():
        return pairs
    if "label" not in pairs:
        pairs.insert(2, "label", original)
    pairs["label"] = original if original_labels else current
    if count := int((pairs["label"] != original).sum()):
        pairs.attrs[_COUNT_ATTRIBUTE] = count
    return pairs


def count_corrections(pairs: pd.DataFrame) -> int:
    """Return how many rows of the resolver's `pairs` have a label other than the original one."""
    return int(pairs.attrs.get(_COUNT_ATTRIBUTE, 0))


def merge_reviews(
    notes: Mapping[str, Note], decisions: Sequence[LabelDecision], source: SourcePairs | None
) -> dict[str, Note]:
    """Return `notes` with each review as its pair's `label`. `source` is None if public."""
    latest, merged = get_latest_decisions(decisions), dict(notes)
    if source and latest and source.labels.hasnans:
        keys = source.keys[source.labels.notna()]
        labelled_keys = set(keys[keys.isin(list(latest))])
        for key, first in _get_first_decisions(decisions).items():
            if first == latest[key] and key not in labelled_keys:
                latest[key] = LabelDecision(first.id, first.first, first.second, None)
    for key, decision in latest.items():
        note = merged.get(key, Note(decision.first, decision.second))
        merged[key] = replace(note, label=decision.label)
    return {key: note for key, note in merged.items() if not note.is_empty}
