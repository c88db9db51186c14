from hypothesis import given
from hypothesis import strategies as st

from ssm_core.matcher.chunking import iter_chunk_slices


@given(st.lists(st.integers(0, 500)), st.integers(1, 2_000))
def test_chunks_cover_every_item_once_within_the_limit(lengths, max_characters):
    chunks = [lengths[chunk] for chunk in iter_chunk_slices(lengths, max_characters)]
    assert [length for chunk in chunks for length in chunk] == lengths
    assert all(chunk and sum(chunk[:-1]) < max_characters for chunk in chunks)
