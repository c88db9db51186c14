"""Regenerate the English word list of language detection from the train split of Quora.

Run `python -m tools.english_words` with the corpus installed.
"""

import re
from collections import Counter

from ssm_core.data.corpora import read_split
from ssm_core.text.language import ENGLISH_WORDS_PATH

MIN_SENTENCE_COUNT = 12
MIN_NAME_COUNT = 3
_NON_INITIAL_WORD = re.compile(r"(?<= )[A-Za-z]{2,}(?= )")  # an initial capital is uninformative
_NON_INITIAL_NAME = re.compile(r"(?<=[A-Za-z] )[A-Z][a-z]{3,}\b")


def list_frequent_words(sentences: set[str]) -> list[str]:
    """Return the frequent words and recurring names of `sentences`. Names are capitalised."""
    counts = Counter(word for text in sentences for word in set(_NON_INITIAL_WORD.findall(text)))
    totals = Counter[str]()
    for word, count in counts.items():
        totals[word.lower()] += count
    words = {
        word: word if 2 * counts[word] > total else word.capitalize()
        for word, total in totals.items()
        if total >= MIN_SENTENCE_COUNT
    }
    names = Counter(name for text in sentences for name in set(_NON_INITIAL_NAME.findall(text)))
    rare_names = {name.lower(): name for name, count in names.items() if count >= MIN_NAME_COUNT}
    return [word for _, word in sorted((rare_names | words).items())]


if __name__ == "__main__":
    pairs = read_split("quora", "train")
    words = list_frequent_words({*pairs["sentence1"], *pairs["sentence2"]})
    ENGLISH_WORDS_PATH.write_text("\n".join(words) + "\n", "ascii", newline="\n")
