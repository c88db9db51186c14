"""Features of a pair that depend only on its normalised text, computed for many pairs at once."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ssm_core.arrays import BoolArray, IntArray
from ssm_core.text.tokenise import tokenise_english

DIFFERENCE_TYPES = "none", "order", "number", "negation", "addition", "replacement", "rewording"
_NUMERALS = frozenset(
    """零 一 二 两 三 四 五 六 七 八 九 十 百 千 万 亿 one two three four five six seven eight nine
    ten eleven twelve twenty thirty forty fifty hundred thousand million""".split()  # noqa: SIM905
)
_NEGATION_TOKENS = frozenset(
    [*"不没无未有法", "not", "no", "never", "without", "with", "do", "does", "did"]
)
_NEGATION = re.compile(r"[不没无未]|n't\b|\b(?:not|no|never|without|cannot)\b")
_A_NOT_A_QUESTION = re.compile(r"(.)[不没]\1")  # 是不是 and 有没有 are not negations
_NUMBER = re.compile(r"\d+")
_FIRST_HAN, _LAST_HAN = "\u3400", "\u9fff"


def extract_content_tokens(text: str) -> list[str]:
    """Return the Chinese characters, other words and numbers of the normalised `text`."""
    return [token for token in tokenise_english(text) if token[0].isalnum()]


def _split_at_token_boundaries(sentences: Sequence[str]) -> pa.Array:
    """Split each of `sentences` at its spaces, and before each Han character."""
    text = "\n".join(sentences).replace(" n't", "n't")  # `ca n't` is tokenised as a whole
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    han_indices = np.flatnonzero((points >= ord(_FIRST_HAN)) & (points <= ord(_LAST_HAN)))
    text = np.insert(points, han_indices, ord(" ")).tobytes().decode("utf-32-le")
    return pc.split_pattern(pa.array(text.split("\n")), " ")


def _encode_content_tokens(sentences: Sequence[str]) -> tuple[IntArray, IntArray, list[str]]:
    """Return the sentence index and the id of each content token, and the tokens by id."""
    segments = _split_at_token_boundaries(sentences)
    encoded = segments.flatten().dictionary_encode()  # each distinct segment is tokenised once
    ids_by_token: dict[str, int] = {}
    ids_by_segment = [
        [ids_by_token.setdefault(token, len(ids_by_token)) for token in tokens]
        for tokens in map(extract_content_tokens, encoded.dictionary.to_pylist())
    ]
    ids = pa.array(ids_by_segment, pa.list_(pa.int64())).take(encoded.indices)
    indices = pc.list_parent_indices(segments).take(pc.list_parent_indices(ids))
    return indices.to_numpy(), ids.flatten().to_numpy(), list(ids_by_token)


def _search_pattern(sentences: pa.Array, pattern: str) -> BoolArray:
    """Return [2, pairs]: whether the RE2 `pattern` occurs in each first and second sentence."""
    return np.asarray(pc.match_substring_regex(sentences, pattern)).reshape(2, -1)


def _has_negation(text: str) -> bool:
    return bool(_NEGATION.search(text) and _NEGATION.search(_A_NOT_A_QUESTION.sub("", text)))


def _compare_surface_forms(first: Sequence[str], second: Sequence[str]) -> dict[str, BoolArray]:
    """Return the `negation`, `numbers` and `mixed` features. RE2 selects the rows to examine."""
    sentences = pa.array([*first, *second], pa.large_string())
    is_negated = _search_pattern(sentences, _NEGATION.pattern)
    is_negated[is_negated] = [*map(_has_negation, sentences.filter(is_negated.ravel()).to_pylist())]
    numbers_differ = _search_pattern(sentences, r"\p{Nd}").any(axis=0)
    numbers_differ[numbers_differ] = [
        set(_NUMBER.findall(first[row])) != set(_NUMBER.findall(second[row]))
        for row in np.flatnonzero(numbers_differ).tolist()
    ]
    has_latin = _search_pattern(sentences, "[a-z]").any(axis=0)
    has_han = _search_pattern(sentences, f"[{_FIRST_HAN}-{_LAST_HAN}]").any(axis=0)
    negation_differs = is_negated[0] != is_negated[1]
    return {"negation": negation_differs, "numbers": numbers_differ, "mixed": has_latin & has_han}


def _find_reordered_pairs(indices: IntArray, ids: IntArray, is_anagram: BoolArray) -> BoolArray:
    """Return which of the pairs with equal token counts, `is_anagram`, differ in token order."""
    mask = np.tile(is_anagram, 2)[indices]
    (first_ids, second_ids), rows = ids[mask].reshape(2, -1), indices[mask].reshape(2, -1)[0]
    return np.bincount(rows[first_ids != second_ids], minlength=len(is_anagram)) > 0


def compute_pair_features(first: Sequence[str], second: Sequence[str]) -> pd.DataFrame:
    """Return a row of features for each pair of normalised sentences in `first` and `second`.

    `length` is the token count of the longer sentence, `length_ratio` is shorter over longer,
    `overlap` is the Jaccard index of the two token sets, and `difference` is the first entry of
    `DIFFERENCE_TYPES` that applies.
    """
    size, surface_features = len(first), _compare_surface_forms(first, second)
    indices, ids, vocabulary = _encode_content_tokens([*first, *second])
    counts = sparse.csr_array((np.ones(len(ids), int), (indices, ids)), (2 * size, len(vocabulary)))
    lengths, present = counts.sum(axis=1).reshape(2, -1), counts.astype(bool)
    changed = present[:size] != present[size:]  # the tokens that are in only one sentence
    changed_count, set_sizes = changed.sum(axis=1), present.sum(axis=1).reshape(2, -1)
    shared_count = (set_sizes.sum(axis=0) - changed_count) // 2
    unshared_counts = set_sizes - shared_count

    def count_changed(is_counted: list[bool]) -> IntArray:
        return changed @ np.array(is_counted, int)

    is_anagram = (counts[:size] != counts[size:]).sum(axis=1) == 0
    numeric_count = count_changed([each in _NUMERALS or each[0].isdigit() for each in vocabulary])
    negation_count = count_changed([token in _NEGATION_TOKENS for token in vocabulary])
    # 一 alone is usually part of 一下 or 一个, and not a quantity.
    is_quantity = count_changed([token != "一" for token in vocabulary]) > 0
    conditions = [
        is_anagram & ~_find_reordered_pairs(indices, ids, is_anagram),
        is_anagram,
        is_quantity & (numeric_count == changed_count),
        surface_features["negation"] & (negation_count == changed_count),
        unshared_counts.min(axis=0) == 0,
        unshared_counts.max(axis=0) <= 2,
    ]
    token_features = {
        "length": lengths.max(axis=0),
        "length_ratio": lengths.min(axis=0) / lengths.max(axis=0, initial=1),
        "overlap": shared_count / np.maximum(shared_count + changed_count, 1),
        "difference": np.select(conditions, DIFFERENCE_TYPES[:-1], DIFFERENCE_TYPES[-1]),
    }
    return pd.DataFrame(token_features | surface_features)
