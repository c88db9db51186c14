from itertools import combinations
from random import Random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ssm_core.text.normalise import normalise_text
from ssm_core.text.rules.english import RULES
from ssm_core.text.rules.english_lexicon import read_groups, read_sections
from ssm_core.text.rules.rule import MEANING_CHANGING_KINDS, MEANING_PRESERVING_KINDS, read_lexicon

ALL_RULES = [rule for rules in RULES.values() for rule in rules]
WORDS = "how do i why is not from to and or than between a 10 2.5 two days buy london ? , _ {a} 钱"


def collect_edits(kind, text):
    rng = Random(0)
    pairs = [rule(text, rng) for rule in RULES[kind] for _ in range(200)]
    return {second for first, second in filter(None, pairs) if first == text}


def read_word_pairs(name):
    return {frozenset(pair) for line in read_lexicon(name) for pair in combinations(line, 2)}


def test_every_kind_has_rules():
    assert tuple(RULES) == MEANING_CHANGING_KINDS + MEANING_PRESERVING_KINDS


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("negation", "why is my card blocked?", "why isn't my card blocked?"),
        ("negation", "my parcel has not arrived", "my parcel has arrived"),
        ("number", "can i bring 10 bags?", "can i bring 100 bags?"),
        ("entity", "is there a dentist here?", "is there an optician here?"),
        ("antonym", "uploading fails", "downloading fails"),
        ("time", "can i eat before surgery?", "can i eat after surgery?"),
        ("question_type", "when did it ship?", "where did it ship?"),
        ("swap", "any trains from york to leeds?", "any trains from leeds to york?"),
        ("synonym", "where are my parcels?", "where are my packages?"),
        ("synonym", "can i stay 3 nights?", "can i stay three nights?"),
        ("filler", "where is my order?", "where is my order"),
        ("typo", "where is my receipt", "where is my reciept"),
        ("reorder", "any trains from york to leeds?", "any trains to leeds from york?"),
    ],
)
def test_rules_of_a_kind_generate_the_expected_edit(kind, text, expected):
    assert expected in collect_edits(kind, text)


def test_a_noun_is_not_replaced_as_a_verb():
    assert "is the reserve in?" not in collect_edits("synonym", "is the book in?")


def test_typos_preserve_numbers_and_negations():
    for text in collect_edits("typo", "never charge twenty cards 12345 without asking"):
        assert {"never", "twenty", "12345", "without"} <= set(text.split())


def test_no_synonyms_are_also_opposites_or_siblings():
    assert not read_word_pairs("en-synonyms") & (
        read_word_pairs("en-antonyms") | read_word_pairs("en-siblings")
    )


@pytest.mark.parametrize(
    ("name", "min_group_count", "group_sizes"),
    [("synonyms", 1200, range(2, 9)), ("antonyms", 450, [2]), ("siblings", 130, range(8, 41))],
)
def test_lexicon_is_large_and_well_formed(name, min_group_count, group_sizes):
    groups = [group for section in read_sections(name) for group in read_groups(name, section)]
    assert groups == read_lexicon(f"en-{name}")
    assert len(groups) >= min_group_count
    assert not [
        group for group in groups if len(group) not in group_sizes or len(set(group)) < len(group)
    ]


def test_frames_are_filled_completely():
    rng = Random(0)
    for rule in ALL_RULES:
        for _ in range(300):
            sides = "".join(rule("how do i get the receipt for my order?", rng) or ())
            assert not set(sides) & set("{}_|~")


@pytest.mark.slow
@seed(0)
@settings(max_examples=150, deadline=None, database=None)
@given(st.text() | st.lists(st.sampled_from(WORDS.split())).map(" ".join), st.integers())
def test_rules_are_deterministic_and_return_two_different_normalised_texts(raw, rng_seed):
    text = normalise_text(raw)
    for rule in ALL_RULES:
        pair = rule(text, Random(rng_seed))
        assert pair == rule(text, Random(rng_seed))
        if pair:
            assert pair[0] != pair[1]
            assert all(side and side == normalise_text(side) for side in pair)
