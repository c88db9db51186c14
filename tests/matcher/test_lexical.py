import pickle

import pytest

from ssm_core import InputError, Matcher, read_pairs
from ssm_core.data.bundled import read_challenge_set
from ssm_core.training.lesson import plan_lesson

NAMES = ["word-overlap", "ngram-overlap", "edit-distance", "tfidf-cosine"]


@pytest.mark.parametrize(
    ("name", "first", "second", "expected"),
    [
        ("word-overlap", "How do I pay", "how can i pay", 3 / 5),
        ("ngram-overlap", "退货吗", "退货", 3 / 6),
        ("edit-distance", "怎么退货", "怎么退款", 3 / 4),
        ("tfidf-cosine", "qqzx wwzx", "qqzx vvzx", 1 / 2),  # unseen words have equal weights
    ],
)
def test_logit_is_the_similarity(name, first, second, expected):
    assert Matcher.load(name).judge([first], [second]).logits == pytest.approx([expected])


def test_tfidf_weights_a_rare_word_above_a_common_one():
    rare, common = Matcher.load("tfidf-cosine").score(["my zebra"] * 2, ["a zebra", "my walrus"])
    assert rare > common


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("name", NAMES)
def test_score_is_independent_of_order_batch_and_pickling(name, language):
    matcher, pairs = Matcher.load(name), read_challenge_set(language).head(20)
    scores = matcher.score(pairs["sentence1"], pairs["sentence2"])
    restored = pickle.loads(pickle.dumps(matcher))
    swapped = [restored.score([row.sentence2], [row.sentence1])[0] for row in pairs.itertuples()]
    assert swapped == pytest.approx(scores)


@pytest.mark.slow
def test_baseline_cannot_be_fine_tuned(pytestconfig):
    pairs = read_pairs(pytestconfig.rootpath / "examples" / "labelled.csv")
    with pytest.raises(InputError, match="edit-distance has no weights to fine-tune"):
        plan_lesson(pairs, "edit-distance")
