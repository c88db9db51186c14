"""One tokeniser for each unit. All of them take normalised text."""

import re
import threading
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

_TREEBANK_FORMS = {
    **dict(zip(["-lrb-", "-rrb-", "-lsb-", "-rsb-", "-lcb-", "-rcb-"], "()[]{}", strict=True)),
    **{"``": '"', "''": '"', "`": "'", "\\/": "/", "\\*": "*", "--": "-", "–": "-", "—": "-"},
}
_IRREGULAR_CONTRACTIONS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "shan't": "shall not",
    "gonna": "gon na",
    "wanna": "wan na",
    "gotta": "got ta",
}
_TREEBANK_ESCAPE = re.compile("|".join(map(re.escape, _TREEBANK_FORMS)))
_CONTRACTION = re.compile(rf"\b(?:{'|'.join(_IRREGULAR_CONTRACTIONS)})\b|n't\b")
_ENGLISH_TOKEN = re.compile(
    r"""'(?:s|re|ve|ll|d|m)\b|\d+(?:[.,]\d+)*|[^\W\d_\u3400-\u9fff]+|[^\s"]"""
)
_JIEBA_LOCK = threading.Lock()
# jieba's Rust port is 13 times as fast, and gives the same words for text of these characters. It
# differs on others: it keeps 1-2 and 6.3.7 whole, which would change the scores of stored models.
_RJIEBA_TEXT = re.compile(r"""[\u4e00-\u9fd5a-z0-9 !"'(),:;?~、。《》【】]*""")


def tokenise_english(text: str) -> list[str]:
    """Tokenise `text` so that raw and Penn Treebank forms (`do n't`, `-LRB-`) give equal tokens.

    Double quotes are dropped, because Quora's dev and test splits contain CSV quoting artefacts.
    """
    text = _TREEBANK_ESCAPE.sub(lambda match: _TREEBANK_FORMS[match[0]], text)
    text = text.replace(" n't", "n't")
    text = _CONTRACTION.sub(lambda match: _IRREGULAR_CONTRACTIONS.get(match[0], " not"), text)
    return _ENGLISH_TOKEN.findall(text)


@cache
def _load_segmenter() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # jieba's pkg_resources import and old string escapes
        import jieba

        segmenter = jieba.Tokenizer()
        # `initialize` would log, and trust a cache in the shared temporary directory. Reading
        # the dictionary is as fast as reading that cache, and writes nothing.
        segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    return segmenter


def get_segmenter() -> Any:
    """Return a private jieba tokeniser, unaffected by other users of jieba in the process."""
    with _JIEBA_LOCK:
        return _load_segmenter()


def _segment_text(text: str, use_hmm: bool) -> list[str]:
    if not _RJIEBA_TEXT.fullmatch(text):
        return list(get_segmenter().cut(text, HMM=use_hmm))
    import rjieba  # only word models need it

    return rjieba.cut(text, use_hmm)


def tokenise_chinese(text: str) -> list[str]:
    return [word for word in _segment_text(text, use_hmm=True) if word != " "]


def split_chinese_words(text: str) -> list[str]:
    """Split `text` into words that concatenate to it: each keeps the space that follows it.

    Only dictionary words are used: jieba's HMM invents words such as 元有, which hide what two
    sentences have in common.
    """
    words: list[str] = []
    for word in _segment_text(text, use_hmm=False):
        words.append(words.pop() + word if words and word == " " else word)
    return words


def reduce_to_stem(word: str) -> str:
    """Truncate `word` to five letters, without a plural s, to merge inflections."""
    return (word.removesuffix("s") if len(word) > 3 else word)[:5] if word.isalpha() else word


def reduce_to_skeleton(word: str) -> str:
    """Reduce `word` to its first letter and consonant set, which most typos keep."""
    if not word.isalpha() or len(word) <= 3:
        return word
    return word[0] + "".join(sorted(set(word[1:]).difference("aeiouy")))


# The units that have one token for each token of `tokenise_english`.
ENGLISH_FORMS: dict[str, Callable[[str], str]] = {
    "en": str,
    "stem": reduce_to_stem,
    "skeleton": reduce_to_skeleton,
}
# `sound` and `gram` have one token per character; their vocabularies assign the ids.
TOKENISERS: dict[str, Callable[[str], list[str]]] = {
    "char": list,
    "sound": list,
    "gram": list,
    "word": tokenise_chinese,
    "en": tokenise_english,
    "stem": lambda text: [*map(reduce_to_stem, tokenise_english(text))],
    "skeleton": lambda text: [*map(reduce_to_skeleton, tokenise_english(text))],
}
