from itertools import pairwise

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ssm_core.text.alignment import group_tokens
from ssm_core.text.normalise import normalise_text
from ssm_core.text.tokenise import TOKENISERS

GRAPHEMES = ["🇯🇵", "👋🏿", "👩\u200d💻", "❤️", "3️⃣", "髮", "发", "著", "Ａ", "b", "ß", "…", "e\u0301"]


def group_text(text, unit):
    normalised = normalise_text(text)
    tokens = TOKENISERS[unit](normalised)
    return tokens, group_tokens(text, normalised, tokens)


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("顯著\u200b的 ＶＩＰ", "char", ["顯", "著", "的", "Ｖ", "Ｉ", "Ｐ"]),
        ("漂亮的頭髮", "word", ["漂亮", "的", "頭髮"]),
        ("好👋🏿🇯🇵🇰🇷", "char", ["好", "👋🏿", "🇯🇵", "🇰🇷"]),
        ("A b", "char", ["A", " ", "b"]),
        ('I can’t find "Maße" 👋🏿', "en", ["I", "can", "not", "find", "Maße", "👋🏿"]),
    ],
)
def test_tokens_are_spelled_as_typed(text, unit, expected):
    assert [group.text for group in group_text(text, unit)[1]] == expected


@seed(0)
@settings(deadline=None, database=None)
@given(st.lists(st.sampled_from(GRAPHEMES), max_size=8))
def test_each_grapheme_cluster_is_one_character_token(graphemes):
    assert [group.text for group in group_text("".join(graphemes), "char")[1]] == graphemes


@pytest.mark.parametrize("unit", ["char", "en"])
@seed(0)
@settings(deadline=None, database=None)
@given(
    text=st.text(st.characters(), max_size=12) | st.text("can't\"\u200b\u0301ㄱㅏ¨ \n", max_size=12)
)
def test_groups_partition_the_tokens_of_any_text(unit, text):
    tokens, groups = group_text(text, unit)
    boundaries = [*(group.start for group in groups), len(tokens)]
    assert boundaries[0] == 0
    assert [(group.start, group.stop) for group in groups] == list(pairwise(boundaries))
    assert all(group.text and group.start < group.stop for group in groups)
