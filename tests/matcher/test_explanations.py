from random import Random
from unittest.mock import patch

import numpy as np
import pytest

from benchmarks.explanations import measure_score_changes
from ssm_core import Matcher
from ssm_core.matcher.explanation import MAX_OCCLUSION_SPANS
from ssm_core.matcher.registry import DEFAULT_MODELS
from ssm_ui.components.examples import EXAMPLES
from tests.fakes import FakeScorer

PAIRS = {"zh": ("怎么开发票", "发票如何开具"), "en": ("why can't i pay?", "how do i pay?")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "name"), [(code, name) for code, names in DEFAULT_MODELS.items() for name in names]
)
def test_occlusion_score_equals_the_score_of_the_shortened_pair(language, name):
    matcher, (first, second) = Matcher.load(name), PAIRS[language]
    explanation = matcher.explain(first, second)
    sizes = tuple(map(len, explanation.tokens))
    assert explanation.attention.shape == sizes == tuple(map(len, explanation.importance))
    shortened = explanation.token_separator.join(explanation.tokens[0][1:])
    occlusion = explanation.occlusions[0][0]
    assert occlusion.score == pytest.approx(matcher.score([shortened], [second])[0], abs=1e-3)
    assert (occlusion.logit_delta > 0) == (occlusion.score < explanation.score)


def test_importance_is_computed_on_first_access(fake_model):
    with patch.object(
        FakeScorer, "compute_logits", autospec=True, side_effect=FakeScorer.compute_logits
    ) as compute_logits:
        explanation = Matcher.load(fake_model).explain(*PAIRS["zh"])
        assert (len(explanation.tokens[0]), compute_logits.call_count) == (5, 1)
        assert (len(explanation.importance[0]), compute_logits.call_count) == (5, 2)


def test_long_sentence_is_occluded_by_spans_and_a_single_token_is_not(fake_model):
    explanation = Matcher.load(fake_model).explain("退货退款" * 33, "退")
    spans, single = explanation.occlusions
    assert len(spans) == MAX_OCCLUSION_SPANS
    assert [token for span in spans for token in span.tokens] == explanation.tokens[0]
    assert len(explanation.importance[0]) == 132
    assert [span.logit_delta for span in single] == [0]


@pytest.mark.slow
def test_unknown_tokens_are_flagged():
    tokenisation = Matcher.load("mgfsn").explain("𪚥怎麼读", "怎么读").tokenisations["char"][0]
    assert tokenisation == (["𪚥", "怎", "么", "读"], [True, False, False, False])


@pytest.mark.slow
def test_the_top_words_move_the_score_more_than_random_ones():
    matcher, rng = Matcher.load("mgfsn"), Random(1)
    pairs = [pair for pair in EXAMPLES.values() if not pair[0].isascii()]
    changes = [measure_score_changes(matcher, *pair, rng) for pair in pairs * 3]
    top_changes, random_changes = np.mean(changes, axis=0).T
    assert (top_changes > random_changes).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["align-zh", "mgfsn"])
def test_explanation_shows_whole_characters_as_typed(name):
    matcher, first, second = Matcher.load(name), "顯著👋🏿嗎🇯🇵", "🇯🇵著名吗"
    explanation = matcher.explain(first, second)
    expected = ["顯", "著", "👋🏿", "嗎", "🇯🇵"], ["🇯🇵", "著", "名", "吗"]
    heatmap = explanation.cross_sentence_heatmap
    assert explanation.tokens == (heatmap.rows, heatmap.columns) == expected
    assert explanation.attention.shape == (5, 4) == tuple(map(len, explanation.importance))
    for each in explanation.heatmaps:
        assert "".join(each.rows) == (first, second)[each.sides[0]]
        if each.kind != "similarity":
            assert each.weights.sum(axis=1) == pytest.approx(1, abs=1e-3)
    expected_score = matcher.score(["顯著嗎🇯🇵"], [second])[0]
    assert explanation.occlusions[0][2].score == pytest.approx(expected_score, abs=1e-3)
