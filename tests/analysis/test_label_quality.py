import pandas as pd
import pytest

from ssm_core import InputError
from ssm_core.analysis.label_quality import rank_label_suspects

TOPICS = [f"topic{number}" for number in range(40)]


def make_pairs():
    """A pair matches if its topics are equal."""
    rows = [(f"reset {topic}", f"how to reset {topic}", 1) for topic in TOPICS]
    rows += [(f"reset {TOPICS[i - 1]}", f"how to reset {TOPICS[i]}", 0) for i in range(40)]
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]).astype({"label": "Int8"})


def test_flipped_labels_rank_first_and_unlabelled_rows_are_skipped():
    pairs = make_pairs()
    pairs.loc[[0, 5, 60], "label"] = [None, 0, 1]
    suspects = rank_label_suspects(pairs)
    assert set(suspects.rows[: suspects.mistake_count]) == {5, 60}
    assert sorted(suspects.rows) == list(range(1, 80))


def test_copies_of_a_wrong_label_do_not_support_each_other():
    pairs = make_pairs()
    pairs.loc[5, "label"] = 0
    swapped = pairs.loc[[5] * 9].rename(
        columns={"sentence1": "sentence2", "sentence2": "sentence1"}
    )
    suspects = rank_label_suspects(pd.concat([pairs, swapped]))
    assert set(suspects.rows[:10]) == {5, *range(80, 89)}
    assert len(set(suspects.label_probabilities[:10])) == 1


def test_too_few_pairs_of_a_label_are_refused():
    with pytest.raises(InputError, match="10 distinct pairs of each label, got 3"):
        rank_label_suspects(make_pairs()[:43])
