"""Token ids are independent of batch, thread and spelling, in Chinese and English."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from ssm_core.text.normalise import normalise_texts
from ssm_core.text.tokenise import TOKENISERS
from ssm_core.text.vocabulary import make_vocabulary

WORDS = {
    "zh": ["怎么", "开", "发票", "信用卡", "wifi", "6", "?"],
    "en": ["how", "can't", "i", "reset", "passwords", "c++", "2.5", "?"],
}
FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}
RESPELLINGS = {
    "upper_case": str.upper,
    "full_width": lambda text: text.translate(FULL_WIDTH),
    "traditional": lambda text: text.translate(str.maketrans("么开发", "麼開發")),
    "zero_width": "\u200b".join,
    "outer_spaces": lambda text: f" {text}\u3000",
}


@pytest.fixture(params=WORDS)
def texts(request):
    rng, separator = Random(0), " " if request.param == "en" else ""
    return [
        separator.join(rng.choices(WORDS[request.param], k=rng.randint(1, 8))) for _ in range(60)
    ]


def encode_texts(vocabulary, texts):
    return vocabulary.encode_texts(normalise_texts(texts)).ids.tolist()


@pytest.mark.parametrize("unit", TOKENISERS)
def test_batch_ids_equal_single_text_ids_from_concurrent_threads(unit, texts):
    entries = ["信", "卡", "i", "?"]
    expected = encode_texts(make_vocabulary(unit, entries), texts)
    vocabulary = make_vocabulary(unit, entries)  # its lookup tables are built by the threads
    with ThreadPoolExecutor(4) as executor:
        rows = executor.map(lambda text: encode_texts(vocabulary, [text]), texts)
    assert [token_id for row in rows for token_id in row] == expected


@pytest.mark.parametrize("respelling", RESPELLINGS)
def test_spelling_does_not_change_the_normalised_text(respelling, texts):
    expected = normalise_texts(texts)
    actual = normalise_texts([RESPELLINGS[respelling](text) for text in texts])
    assert actual == expected
