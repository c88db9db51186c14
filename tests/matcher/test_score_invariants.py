"""Score invariants of the shipped models, and input validation."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_core import InputError, Matcher
from ssm_core.evaluation.results import load_results
from ssm_core.evaluation.thresholds import fit_calibration
from ssm_core.matcher.registry import AUTO_MODELS, DEFAULT_MODELS
from ssm_core.storage.catalogue import list_checkpoints

FIRST = ["怎么改密码", "快递什么时候到", "iPhone15怎么连WiFi", "好", "红烧肉的做法"]
SECOND = ["如何修改密码", "我的包裹几点送到呀", "苹果15如何连接无线网", "行", "路由器重置"]
PAIRS = {
    "zh": (FIRST, SECOND),
    "en": (
        ["How do I pay?", "When will my parcel arrive?", "Is the qqzx 15 waterproof?", "yes"],
        ["How can I pay?", "What time is the delivery?", "Can I swim with a qqzx 15?", "sure"],
    ),
}
MODELS = [(language, name) for language, names in DEFAULT_MODELS.items() for name in names]


@pytest.fixture(scope="module", params=DEFAULT_MODELS["zh"])
def matcher(request):
    return Matcher.load(request.param)


def test_score_is_the_calibrated_logit_and_the_threshold_is_inclusive(fake_model):
    # The fake logits are 1/3, 1/2 and 2/3, with slope 10, offset -5 and threshold 0.5.
    matcher, sides = Matcher.load(fake_model), (["退货", "退货", "退货"], ["退款", "退", "退货吗"])
    assert matcher.score(*sides) == pytest.approx([0.1589, 0.5, 0.8411], abs=1e-4)
    assert matcher.predict(*sides).tolist() == [False, True, True]


@pytest.mark.slow
def test_calibration_and_thresholds_come_from_dev():
    for name, result in load_results()[0].items():
        config, refitted = result.entry.config, fit_calibration(result.record["dev"])
        mean_score = np.nanmean(result.get_split_scores("dev").scores)
        assert config.calibration.threshold == refitted.threshold, name
        assert config.calibration.slope == pytest.approx(refitted.slope, rel=0.01), name
        assert mean_score == pytest.approx(0.5, abs=0.01), name
        assert result.test_metrics.accuracy == pytest.approx(config.accuracy["test"]), name


@pytest.mark.slow
def test_every_shipped_model_loads_and_scores():
    pairs = {"zh": (FIRST[0], SECOND[0]), "en": ("How do I pay?", "How can I pay?")}
    entries, errors = list_checkpoints()
    assert not errors
    for entry in entries:
        first, second = pairs[entry.config.language]
        assert Matcher.load(entry.name).predict([first], [second])[0], entry.name


@pytest.mark.slow
@pytest.mark.parametrize(("language", "name"), MODELS)
def test_score_is_independent_of_order_batch_and_thread(language, name):
    matcher, (first, second) = Matcher.load(name), PAIRS[language]
    batch_scores = matcher.score(first, second)
    assert matcher.score(second, first) == pytest.approx(batch_scores, abs=1e-4)
    padded_scores = matcher.score([*first, f"{first[0]} " * 60], [*second, second[0]])
    assert padded_scores[:-1] == pytest.approx(batch_scores, abs=1e-4)
    with ThreadPoolExecutor(4) as executor:
        single_scores = executor.map(lambda a, b: matcher.score([a], [b])[0], first * 4, second * 4)
    assert list(single_scores) == pytest.approx(list(batch_scores) * 4, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", DEFAULT_MODELS["en"])
def test_english_score_is_independent_of_case_width_and_spaces(name):
    variants = ["how do i pay?", " HOW do I Pay? ", "Ｈｏｗ do I p\u200bay？"]
    scores = Matcher.load(name).score(variants, ["Where can I pay my bill?"] * 3)
    assert scores == pytest.approx([scores[0]] * 3, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variant", "normalised"),
    [
        (" 怎么查余额 ", "怎么查余额"),
        ("怎么查\u200b余额", "怎么查余额"),
        ("ＷｉＦｉ６怎么连", "wifi6怎么连"),
        ("發票怎麼開", "发票怎么开"),
    ],
)
def test_spelling_changes_nothing_and_equal_sentences_score_one(matcher, variant, normalised):
    scores = matcher.score([variant, normalised, variant], ["如何开发票", "如何开发票", normalised])
    assert scores[0] == pytest.approx(scores[1], abs=1e-6)
    assert scores[2] == 1


@pytest.mark.slow
def test_meaning_is_not_folded_away(matcher):
    logits = matcher.judge(["10²等于几", "C++怎么学"], ["102等于几", "C怎么学"]).logits
    assert np.isfinite(logits).all()


@pytest.mark.slow
def test_the_end_of_a_long_sentence_is_read(matcher):
    start = "我上周在店里买了一台洗衣机" * 15
    logits = matcher.judge([start + "想退货"] * 2, [start + "想换货", start + "要发票"]).logits
    assert abs(logits[0] - logits[1]) > 1e-3


@pytest.mark.slow
def test_different_unknown_characters_differ(matcher):
    logits = matcher.judge(["𠀀字怎么读"] * 2, ["𠀁字怎么读", "𠀂字怎么读"]).logits
    assert abs(logits[0] - logits[1]) > 1e-4


@pytest.mark.slow
def test_unrelated_text_is_no_match():
    assert not Matcher.load().predict(FIRST[-1:], SECOND[-1:])[0]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "nothing to compare"),
        (" ？！ ", "nothing to compare"),
        ("长" * 1001, "over 1,000 characters"),
        ("长" * 100_000, "over 1,000 characters"),
        ("How do I change my password?", "Chinese and the other in English"),
        ("パスワードを変更する方法", "neither Chinese nor English"),
    ],
    ids=lambda value: value[:8],
)
def test_invalid_pair_is_rejected_with_a_reason(fake_model, text, reason):
    matcher = Matcher.load(fake_model)
    with pytest.raises(InputError, match=f"Pair 2: .*{reason}"):
        matcher.score(["怎么改密码"] * 2, ["如何改密码", text])
    predictions = matcher.judge(["怎么改密码"] * 2, ["如何改密码", text])
    assert np.isnan(predictions.scores).tolist() == [False, True]
    assert reason in predictions.notes[1]


@pytest.mark.slow
def test_a_thousand_characters_are_accepted(matcher):
    assert matcher.score(["长" * 1000], ["短" * 1000])[0] < 1


@pytest.mark.slow
def test_a_model_rejects_a_language_that_it_was_not_trained_on():
    with pytest.raises(InputError, match="trained on Chinese, and this pair is in English"):
        Matcher.load("mgfsn").score(["How do I pay?"], ["How can I pay?"])


@pytest.mark.slow
def test_auto_picks_the_model_for_each_pair():
    predictions = Matcher.load().judge([FIRST[2], "How do I pay?"], [SECOND[2], "How can I pay?"])
    assert predictions.models.tolist() == [AUTO_MODELS["zh"], AUTO_MODELS["en"]]


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [("一句", "两句", "pass two lists"), (["一"], [], "same number"), (["一"], [None], "not text")],
)
def test_invalid_arguments_are_rejected(fake_model, first, second, reason):
    with pytest.raises(InputError, match=reason):
        Matcher.load(fake_model).score(first, second)


def test_no_pairs_give_no_scores(fake_model):
    assert Matcher.load(fake_model).score([], []).shape == (0,)


@pytest.mark.slow
@settings(max_examples=60)
@given(st.text(max_size=10), st.text("怎么a \"'²_\n\0😀", max_size=6))
def test_any_text_gets_a_symmetric_score_or_a_reason(first, second):
    predictions = Matcher.load().judge([first, second, first], [second, first, first])
    assert np.isnan(predictions.scores).tolist() == [bool(note) for note in predictions.notes]
    assert predictions.scores[0] == pytest.approx(predictions.scores[1], abs=1e-4, nan_ok=True)


def test_auto_has_the_best_shipped_model_of_each_language():
    ranked = sorted(list_checkpoints()[0], key=lambda entry: entry.config.accuracy["dev"])
    assert {entry.config.language: entry.name for entry in ranked} == AUTO_MODELS
