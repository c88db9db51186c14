import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_core.text.normalise import normalise_text
from ssm_core.text.rules import emoji, notation, short_forms
from ssm_core.text.rules.rule import read_lexicon

NOTATION_RULES = [
    notation.vary_operator,
    notation.vary_sign,
    notation.vary_date,
    notation.vary_product,
    notation.vary_term,
    notation.vary_identifier,
]


@settings(derandomize=True, max_examples=100)
@given(st.text("查余额 ab", min_size=1, max_size=8), st.integers())
def test_a_decoration_keeps_the_text_and_adds_something(text, seed):
    original, decorated = emoji.add_decoration(text, Random(seed))
    assert original == text
    assert text in decorated
    assert normalise_text(decorated) != normalise_text(text)


@pytest.mark.parametrize("rule", [emoji.append_opposite_emoji, emoji.insert_object_emoji])
def test_contrasted_emoji_are_in_the_vocabulary_and_differ(rule):
    for seed in range(200):
        first, second = (set(side) - set("ab ") for side in rule("ab", Random(seed)))
        assert first != second
        assert first | second <= set(emoji.list_emoji())


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("rule", NOTATION_RULES)
def test_a_changed_notation_survives_normalisation(rule, language):
    for seed in range(100):
        first, second = rule(language, False, Random(seed))
        assert "_" not in first + second
        assert normalise_text(first) != normalise_text(second)


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("rule", NOTATION_RULES)
def test_an_equal_notation_keeps_its_numbers_in_order(rule, language):
    for seed in range(100):
        first, second = rule(language, True, Random(seed))
        assert re.findall(r"\d+", first) == re.findall(r"\d+", second)


@pytest.mark.parametrize("language", ["zh", "en"])
def test_no_reply_has_two_topics(language):
    topics = {}
    for topic, *wordings in read_lexicon(f"{language}-replies"):
        for wording in wordings:
            assert topics.setdefault(wording, topic) == topic


def test_regional_forms_replace_the_longest_word():
    results = {
        short_forms.use_regional_forms("taiwan", "笔记本电脑的鼠标", Random(seed))
        for seed in range(50)
    }
    assert "笔电的滑鼠" in results
    assert results <= {f"{a}的{b}" for a in ("笔电", "笔记本电脑") for b in ("滑鼠", "鼠标")}
