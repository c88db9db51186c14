from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.matcher.trace import trace_explanation, trace_pairs
from ssm_core.storage.catalogue import get_shipped_directory, list_checkpoints
from ssm_core.storage.paper_record import PaperRecord
from tools.record_papers import measure_ablation, measure_split

pytestmark = pytest.mark.slow
PAIRS = {"zh": ("怎麼開發票？", "发票如何开具"), "en": ("Why can't I pay?", "How do I pay?")}
VARIANTS = [
    (name, config.language)
    for name, directory, config in list_checkpoints()[0]
    if config.network.architecture in ("dff", "mgfsn")
    and directory.parent == get_shipped_directory()
]


@pytest.mark.parametrize(("name", "language"), VARIANTS)
def test_the_last_value_of_the_trace_is_the_logit(name, language):
    matcher, (first, second) = Matcher.load(name), PAIRS[language]
    *_, last_value = trace_explanation(matcher.explain(first, second)).stages.values()
    assert last_value.item() == pytest.approx(matcher.judge([first], [second]).logits[0], abs=1e-4)


@pytest.mark.parametrize("name", ["dff-o-char", "mgfsn"])
def test_a_disabled_branch_outputs_zeros_for_that_call_only(name):
    explanation = Matcher.load(name).explain(*PAIRS["zh"])
    complete = trace_explanation(explanation)
    enabled, disabled = complete.branches
    ablated = trace_explanation(explanation, [disabled])
    enabled_vectors = complete.stages[enabled]
    expected = np.hstack([enabled_vectors, np.zeros_like(enabled_vectors)])
    assert ablated.stages["fused"] == pytest.approx(expected)
    assert ablated.logits != pytest.approx(complete.logits)
    assert trace_explanation(explanation).logits == pytest.approx(complete.logits)


def test_another_model_or_an_unknown_branch_is_refused(fake_model):
    with pytest.raises(InputError, match="got 'fake'"):
        trace_pairs(Matcher.load(fake_model).get_scorer("zh"), ["甲"], ["乙"])
    with pytest.raises(InputError, match=r"got \['lstm'\]"):
        trace_pairs(Matcher.load("mgfsn").get_scorer("zh"), ["甲"], ["乙"], ["lstm"])


def test_an_ablation_is_found_only_for_the_measured_weights():
    rows = [(*PAIRS["zh"], 1), ("退货", "退货", 1), ("怎么退货", "天气如何", 0), ("退货", " ", 0)]
    pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])
    scorer = Matcher.load("mgfsn").get_scorer("zh")
    ablation = measure_ablation(scorer, pairs)
    assert [*ablation.without] == ["char", "word"]
    for metrics in ablation.complete, *ablation.without.values():
        assert 0.25 <= metrics.accuracy <= metrics.best_accuracy <= 0.75  # one pair is rejected
    record = PaperRecord({"mgfsn": ablation}, {})
    assert record.find_ablation(scorer.config) == ablation
    assert record.find_ablation(replace(scorer.config, checksums={"weights": "other"})) is None


def test_split_statistics():
    pairs = pd.DataFrame(
        {"sentence1": ["退货", "甲"], "sentence2": ["退货退款", "乙"], "label": [1, 0]}
    )
    statistics = measure_split(pairs, "zh")
    assert (statistics.match_rate, statistics.mean_length) == (0.5, 2)
    assert statistics.mean_overlap == pytest.approx(1 / 3, abs=1e-4)
