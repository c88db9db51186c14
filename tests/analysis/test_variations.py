import pytest

from ssm_core.analysis.variations import VARIATION_KINDS, variations


def test_each_variation_edits_one_sentence_and_keeps_the_other():
    pair = "哪里能把100美元换成日元", "在哪可以把100美元兑换成日元"
    results = variations(*pair, "zh")
    assert [each.kind for each in results] == list(VARIATION_KINDS)
    assert [each.keeps_meaning for each in results] == [False, False, False, True]
    for _, *sentences, side in results:
        assert sentences[side] != pair[side]
        assert sentences[1 - side] == pair[1 - side]


@pytest.mark.parametrize(
    ("language", "text"), [("zh", "怎么给盆栽浇水"), ("en", "how do i water a cactus")]
)
def test_no_variation_is_an_unrelated_pair(language, text):
    for seed in range(10):
        for each in variations(text, text, language, seed):
            assert text in each.first
            assert each.first != each.second


def test_the_seed_determines_the_variations():
    pair = "Why did I pay 25 dollars?", "Why was I charged 25 dollars?"
    assert variations(*pair, "en", 1) == variations(*pair, "en", 1) != variations(*pair, "en", 2)
