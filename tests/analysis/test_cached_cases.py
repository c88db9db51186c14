from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from ssm_core.analysis.cases import load_cases
from ssm_core.analysis.filters import Filters, select
from ssm_core.evaluation import leakage
from ssm_core.matcher.registry import save_operating_point
from ssm_core.storage import result_cache
from ssm_core.storage.datasets import save_dataset
from ssm_core.storage.operating_points import OperatingPoint
from ssm_core.storage.seen_pairs import SeenPairs, hash_pairs
from tests import fakes

PAIRS = pd.DataFrame(
    [
        ("怎么退货", "怎么换货", 0),
        ("Reset my password", "reset my  password", 1),
        ("怎么退货", "How do I pay?", 1),
        ("zebra crossing", "plum", 1),
    ],
    columns=["sentence1", "sentence2", "label"],
)


@pytest.fixture(autouse=True)
def cache_small_datasets(monkeypatch):
    monkeypatch.setattr(result_cache, "MIN_ROW_COUNT", 1)
    save_dataset("mine", PAIRS)


def test_cached_cases_equal_computed_ones_and_store_no_text(fake_model, monkeypatch, home):
    expected = load_cases("mine", fake_model)
    monkeypatch.setattr(fakes.FakeScorer, "compute_logits", Mock(side_effect=AssertionError))
    monkeypatch.setattr("ssm_core.analysis.cases._compute_features", Mock(side_effect=TypeError))
    cases = load_cases("mine", fake_model)
    pd.testing.assert_frame_equal(cases.table, expected.table)
    assert cases.table["rejection"].notna().sum() == 1
    assert cases.table["row"][select(cases, Filters(search="ZEBRA"))].tolist() == [3]
    stored = [result_cache._read_entry(path).to_csv() for path in (home / "cache").iterdir()]
    assert len(stored) == 2
    assert not any(word in text for text in stored for word in ("退", "password", "zebra"))


def test_a_new_threshold_applies_without_scoring_again(fake_model, monkeypatch):
    load_cases("mine", fake_model)
    monkeypatch.setattr(fakes.FakeScorer, "compute_logits", Mock(side_effect=AssertionError))
    save_operating_point(fake_model, OperatingPoint(0.99))
    assert set(load_cases("mine", fake_model).table["threshold"].dropna()) == {0.99}


def test_a_new_fingerprint_is_scored_again(fake_model, monkeypatch):
    load_cases("mine", fake_model)
    monkeypatch.setattr(fakes, "INFO", replace(fakes.INFO, fingerprint="2"))
    monkeypatch.setattr(fakes.FakeScorer, "compute_logits", lambda _, a, b: np.full(len(a), 0.5))
    assert load_cases("mine", fake_model).table["score"].tolist().count(0.5) == 2


def test_cached_hashes_find_the_seen_pairs(monkeypatch):
    seen = SeenPairs(np.unique(hash_pairs(["plum"], ["Zebra crossing?"])))
    monkeypatch.setattr(leakage, "read_corpus_hashes", lambda corpus: seen)
    for _ in range(2):
        assert leakage.find_seen_pairs("align-en", PAIRS).tolist() == [False, False, False, True]
        monkeypatch.setattr(leakage, "hash_pairs", Mock(side_effect=AssertionError))
