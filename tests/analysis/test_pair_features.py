from hypothesis import given
from hypothesis import strategies as st

from ssm_core.analysis.pair_features import compute_pair_features, extract_content_tokens
from ssm_core.text.normalise import normalise_texts

FRAGMENTS = [*"ab 一不是3,.?'", " ca n't go", " don't go", " not ", " one ", "-lrb-"]
SENTENCES = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join) | st.text(max_size=5)


@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=4))
def test_batched_features_agree_with_the_tokens_of_each_pair(pairs):
    first, second = map(normalise_texts, zip(*pairs, strict=True))
    features = compute_pair_features(first, second)
    for row, *pair in zip(features.itertuples(), first, second, strict=True):
        a, b = map(extract_content_tokens, pair)
        assert row.length == max(len(a), len(b))
        assert row.overlap == len({*a} & {*b}) / max(len({*a, *b}), 1)
        assert (row.difference == "none") == (a == b)
        assert (row.difference == "order") == (a != b and sorted(a) == sorted(b))
