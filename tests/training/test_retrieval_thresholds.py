import shutil
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from ssm_core import InputError
from ssm_core.analysis.search import FaqIndex
from ssm_core.data.bundled import read_phrasebook
from ssm_core.data.faq import Faq, FaqEntry
from ssm_core.storage.catalogue import get_shipped_directory
from ssm_core.storage.config import read_config
from ssm_core.storage.retrieval import RETRIEVAL_FILE, read_retrieval_thresholds
from ssm_core.training.retrieval import choose_threshold, record_thresholds, split_questions


@pytest.fixture
def directory(tmp_path):
    ignore = shutil.ignore_patterns(RETRIEVAL_FILE)
    return shutil.copytree(get_shipped_directory() / "align-zh", tmp_path / "model", ignore=ignore)


@pytest.fixture(scope="module")
def pairs():
    rows = []
    for family in read_phrasebook("zh")[:70]:
        rows += [(*pair, 1) for meaning in family for pair in pairwise(meaning[:3])]
        rows += [(first[0], second[0], 0) for first, second in pairwise(family)]
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])


def test_halves_share_no_question_and_split_no_match(pairs):
    first, second = (set(half["question"]) for half in split_questions(pairs))
    assert not first & second
    assert 0.3 < len(first) / len(first | second) < 0.7
    matches = pairs.query("label == 1")
    assert matches["sentence1"].isin(first).equals(matches["sentence2"].isin(first))


@pytest.mark.slow
def test_search_uses_recorded_threshold(directory, pairs):
    recorded = record_thresholds(directory, pairs)
    assert recorded.questions == len(split_questions(pairs)[0])
    index = FaqIndex(Faq([FaqEntry("发票怎么开")]), directory)
    assert index.search("怎么开发票")[0].threshold == index.thresholds["zh"] == recorded.search
    assert "chosen for search" in index.threshold_summary


def test_too_few_pairs_keep_a_default_above_the_pair_threshold(directory, pairs):
    default = record_thresholds(directory, pairs.head(10))
    assert not (directory / RETRIEVAL_FILE).exists()
    assert min(default.search, default.duplicates) > read_config(directory).calibration.threshold
    assert "default" in FaqIndex(Faq([FaqEntry("发票怎么开")]), directory).threshold_summary


@pytest.mark.parametrize(("boundary", "expected"), [(0.2, 0.5), (0.7, 0.72), (0.97, 0.9)])
def test_threshold_follows_candidates_within_bounds(boundary, expected):
    scores = np.linspace(0.001, 0.999, 2_000)
    assert choose_threshold(scores, scores > boundary, 0.5) == pytest.approx(expected, abs=0.04)


def test_threshold_from_few_candidates_is_shrunk_towards_the_default():
    scores = np.linspace(0.01, 0.4, 20)
    assert choose_threshold(scores, scores > 0.2, 0.5) == 0.65  # halfway from 0.5 to 0.8
    assert choose_threshold(scores, scores > 0.9, 0.5) is None


def test_damaged_file_raises_input_error(directory):
    (directory / RETRIEVAL_FILE).write_text('{"search": 7, "duplicates": 0.9}')
    with pytest.raises(InputError, match="damaged"):
        read_retrieval_thresholds(directory)
