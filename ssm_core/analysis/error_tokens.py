"""Words that are associated with a model's errors."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssm_core.analysis.cases import Cases
from ssm_core.analysis.pair_features import extract_content_tokens
from ssm_core.analysis.slices import compute_fisher_p_values
from ssm_core.arrays import BoolArray
from ssm_core.evaluation.significance import ALPHA
from ssm_core.text.tokenise import tokenise_chinese

MAX_SEGMENTED_PAIRS = 15_000  # sample size for finding candidates; final counts use all pairs
_MIN_ERROR_COUNT = 3


class ErrorToken(NamedTuple):
    token: str
    size: int  # the number of pairs that contain it
    errors: int
    is_significant: bool  # after Bonferroni correction for all words in the sample


def _is_han(token: str) -> bool:
    return all("\u3400" <= character <= "\u9fff" for character in token)


def contains_token(texts: pd.Series, token: str) -> BoolArray:
    """Test which normalised `texts` contain `token`: as a substring if Chinese, else as a word."""
    mask = texts.str.contains(token, regex=False).to_numpy(bool, copy=True)
    if not _is_han(token):
        mask[mask] = [token in extract_content_tokens(text) for text in texts[mask].tolist()]
    return mask


def _extract_words(text: str) -> set[str]:
    tokens = extract_content_tokens(text)
    words = {token for token in tokens if not _is_han(token) and token in text}
    return words if text.isascii() else words.union(filter(_is_han, tokenise_chinese(text)))


def rank_error_tokens(cases: Cases, max_count: int = 12) -> list[ErrorToken]:
    """Return `max_count` of the words with the lowest p-values, ranked by excess errors."""
    texts, is_error = cases.texts, cases.is_error
    stride = math.ceil(len(texts) / MAX_SEGMENTED_PAIRS)
    sample_is_error = is_error[::stride]
    sizes, error_counts = Counter[str](), Counter[str]()
    for text, has_error in zip(texts[::stride].tolist(), sample_is_error, strict=True):
        words = _extract_words(text)
        sizes.update(words)
        if has_error:
            error_counts.update(words)
    candidates = sorted(word for word, count in error_counts.items() if count >= _MIN_ERROR_COUNT)
    p_values = compute_fisher_p_values(
        [error_counts[word] for word in candidates],
        [sizes[word] for word in candidates],
        sample_is_error.sum(),
        len(sample_is_error),
    )
    ranked = []
    for index in np.argsort(p_values, kind="stable")[: 2 * max_count]:
        mask = contains_token(texts, candidates[index])
        errors, size = int(is_error[mask].sum()), int(mask.sum())
        p_value = float(compute_fisher_p_values(errors, size, is_error.sum(), len(is_error)))
        if (excess := errors - size * is_error.mean()) > 0:
            is_significant = p_value < ALPHA / len(sizes)
            ranked.append((-excess, ErrorToken(candidates[index], size, errors, is_significant)))
    return [token for _, token in sorted(ranked)[:max_count]]
