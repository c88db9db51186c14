import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ssm_core.text.normalise import normalise_text
from ssm_core.text.tokenise import ENGLISH_FORMS, TOKENISERS, tokenise_english
from ssm_core.text.vocabulary import encode_units, make_vocabulary


@pytest.mark.parametrize(
    ("raw", "treebank"),
    [
        ("Why don't cats (or dogs) swim?", "Why do n't cats -LRB- or dogs -RRB- swim ?"),
        ("I can't pay, what's wrong?", "I ca n't pay , what 's wrong ?"),
        ("I won't and I cannot", "I wo n't and I can not"),
        ('Is "hue" a word?', "`` Is '' `` hue '' '' a word ? ''"),
    ],
)
def test_raw_and_treebank_english_give_the_same_tokens(raw, treebank):
    assert tokenise_english(normalise_text(raw)) == tokenise_english(normalise_text(treebank))


def test_character_gets_the_longest_covering_ngram():
    vocabulary = make_vocabulary("gram", ["信用", "卡", "信用卡"])
    ids, lengths = vocabulary.encode_texts(["信用卡", "信用", "卡丢"])
    assert ids[:6].tolist() == [2, 2, 2, 0, 0, 1]
    assert ids[6] >= len(vocabulary)
    assert lengths.tolist() == [3, 2, 2]


@seed(0)
@settings(deadline=None, database=None)
@given(
    st.lists(st.text("信用卡", min_size=1, max_size=4), min_size=1, unique=True),
    st.text("信用卡丢", max_size=10),
)
def test_packed_ngram_lookup_equals_brute_force(entries, text):
    expected = []
    for index, character in enumerate(text):
        matches = [
            (-len(entry), entry_id)
            for entry_id, entry in enumerate(entries)
            for start in range(max(0, index - len(entry) + 1), index + 1)
            if text.startswith(entry, start)
        ]
        expected.append(min(matches)[1] if matches else len(entries) + ord(character))
    assert make_vocabulary("gram", entries).encode_texts([text]).ids.tolist() == expected


@pytest.mark.parametrize("unit", TOKENISERS)
@seed(0)
@settings(max_examples=40, deadline=None, database=None)
@given(
    texts=st.lists(
        st.text("信用卡丢ab 1?😀𠀀", max_size=8).map(normalise_text), min_size=1, max_size=4
    )
)
def test_ids_match_the_tokens_and_are_independent_of_the_batch(unit, texts):
    vocabulary = make_vocabulary(unit, ["信", "卡", "a"])
    ids, lengths = vocabulary.encode_texts(texts)
    assert lengths.tolist() == [len(vocabulary.tokenise_text(text)) for text in texts]
    assert ids.tolist() == [i for text in texts for i in vocabulary.encode_texts([text]).ids]


@seed(0)
@settings(max_examples=40, deadline=None, database=None)
@given(st.lists(st.text("abs t'n1?\"é", max_size=20), max_size=4))
def test_english_units_encoded_together_equal_each_unit_alone(texts):
    vocabularies = {unit: make_vocabulary(unit, ["a", "not", "?"]) for unit in ENGLISH_FORMS}
    for unit, (ids, lengths) in encode_units(vocabularies, texts).items():
        expected = vocabularies[unit].encode_texts(texts)
        assert (ids.tolist(), lengths.tolist()) == (
            expected.ids.tolist(),
            expected.lengths.tolist(),
        )
