"""Rewrite the word counts of the `tfidf-cosine` model from the installed train splits."""

from collections import Counter

from ssm_core.data.corpora import BENCHMARK_CORPORA
from ssm_core.files import write_json
from ssm_core.matcher.scorers.lexical import FREQUENCIES_PATH, WORD_TOKENISERS
from ssm_core.training.preprocessing.corpus import list_sentences, read_normalised_splits

MIN_COUNT = 5


def count_document_frequencies(language: str) -> tuple[int, dict[str, int]]:
    """Return the number of train sentences, and the number that contain each frequent word."""
    sentences = list_sentences(read_normalised_splits(BENCHMARK_CORPORA[language])["train"])
    counts = Counter(word for text in sentences for word in set(WORD_TOKENISERS[language](text)))
    return len(sentences), {word: n for word, n in sorted(counts.items()) if n >= MIN_COUNT}


if __name__ == "__main__":
    write_json(
        FREQUENCIES_PATH, {code: count_document_frequencies(code) for code in WORD_TOKENISERS}
    )
