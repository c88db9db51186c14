import shutil

import pytest

from ssm_core import InputError
from ssm_core.analysis.model_comparison import explain_with_models
from ssm_core.matcher.registry import DEFAULT_MODELS
from ssm_core.storage.catalogue import find_checkpoint

PAIR = "怎么开发票", "发票如何开"


def list_model_names(comparison):
    return [each.model for each in comparison.explanations]


def test_the_installed_default_models_are_used_without_a_selection(fake_model, monkeypatch):
    monkeypatch.setitem(DEFAULT_MODELS, "zh", ("missing", fake_model, "tfidf-cosine"))
    assert list_model_names(explain_with_models(*PAIR)) == ["fake", "tfidf-cosine"]


def test_a_model_of_another_language_is_skipped(fake_model):
    comparison = explain_with_models(*PAIR, ["align-en", fake_model])
    assert list_model_names(comparison) == [fake_model]
    assert (comparison.skipped_models, comparison.errors) == (["align-en"], [])


@pytest.mark.slow
def test_a_damaged_model_does_not_hide_the_others(home, fake_model):
    (home / "models" / "mine").mkdir(parents=True)
    shutil.copy(find_checkpoint("mgfsn") / "config.json", home / "models" / "mine")
    comparison = explain_with_models(*PAIR, ["mine", fake_model])
    assert list_model_names(comparison) == [fake_model]
    assert "damaged" in comparison.errors[0]


@pytest.mark.parametrize(
    ("second", "reason"),
    [("", "nothing to compare"), ("How do I pay?", "one language"), ("长" * 1001, "over 1,000")],
    ids=["blank", "mixed", "long"],
)
def test_a_rejected_pair_has_one_reason(second, reason):
    with pytest.raises(InputError, match=reason):
        explain_with_models(PAIR[0], second)
