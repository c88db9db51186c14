import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ssm_core.text.normalise import fold_texts, normalise_text, normalise_texts

COMMON_TEXT = st.text(
    "怎么麼開开發票乾干李县著裡里妳Aaßｗ６²½ \u3000\u200b\t\n？?。é\u0301😀", max_size=12
)


@pytest.mark.parametrize(
    ("variant", "standard"),
    [
        ("ｗｉｆｉ６", "wifi6"),
        ("發票怎麼開", "发票怎么开"),
        ("效果顯著嗎", "效果显著吗"),
        ("衞生間在哪裏", "卫生间在哪里"),
        ("餅乾受潮了", "饼干受潮了"),
        ("頭髮還沒乾", "头发还没干"),
        ("如何乾洗一張毛毯", "如何干洗一张毛毯"),
        ("乾洗店在哪里呢,请问", "干洗店在哪里呢,请问"),
        ("趙乾的發票", "赵乾的发票"),
        (" 怎么查\u200b余额\u3000", "怎么查余额"),
        ("iPhone 怎么连 WiFi？", "iphone怎么连wifi?"),
        ("What’s  NEW", "what's new"),
    ],
)
def test_spelling_without_meaning_is_folded(variant, standard):
    assert normalise_text(variant) == normalise_text(standard)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *[("10²", "102"), ("C++", "C"), ("1½", "11/2"), ("1 5", "15"), ("-5", "5")],
        *[
            ("赵乾", "赵干"),
            ("趙乾的發票", "趙幹的發票"),
            ("去乾州", "去干州"),
            ("乾丰路几号线", "干丰路几号线"),
        ],
    ],
)
def test_meaningful_differences_are_preserved(first, second):
    assert normalise_text(first) != normalise_text(second)


@given(COMMON_TEXT)
def test_normalisation_is_idempotent(text):
    assert normalise_text(normalise_text(text)) == normalise_text(text)


@given(st.lists(COMMON_TEXT | st.text(st.characters(), max_size=8), max_size=4))
def test_normalisation_is_independent_of_the_batch(texts):
    assert normalise_texts(texts) == [normalise_text(text) for text in texts]


@seed(0)
@settings(deadline=None, database=None)
@given(COMMON_TEXT | st.text(st.characters(), max_size=8))
def test_simplification_preserves_the_length(text):
    assert len(normalise_text(text)) == len(fold_texts([text])[0])
