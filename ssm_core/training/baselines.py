"""The unsupervised baselines of the LCQMC paper. Each gives a similarity as its logit."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ssm_core.arrays import FloatArray
from ssm_core.data import corpora
from ssm_core.errors import InputError
from ssm_core.files import write_directory_atomically
from ssm_core.locales.translator import Message
from ssm_core.matcher.matcher import Matcher
from ssm_core.storage.catalogue import RECORDS_DIRECTORY, get_user_models_directory
from ssm_core.storage.config import ModelConfig, write_config
from ssm_core.storage.record import save_record
from ssm_core.text.normalise import normalise_texts
from ssm_core.text.tokenise import TOKENISERS
from ssm_core.training.export import evaluate_and_calibrate
from ssm_core.training.preprocessing.corpus import load_embedding_table
from ssm_core.training.preprocessing.embeddings import import_gensim

Similarity = Callable[[list[str], list[str]], FloatArray]
_CORPUS = "lcqmc"


def _load_word_movers_similarity(unit: str) -> Similarity:
    gensim = import_gensim()
    try:
        import ot  # noqa: F401  gensim's solver
    except ImportError as error:
        raise InputError(Message("training_errors.pot_not_installed")) from error
    entries, table = load_embedding_table(_CORPUS, unit, "word2vec")
    matrix = next(iter(table.values())).numpy()
    vectors = gensim.models.KeyedVectors(matrix.shape[1])
    vectors.add_vectors(entries, matrix)

    def compute_similarity(*pair: str) -> float:
        first, second = (
            [token for token in TOKENISERS[unit](text) if token in vectors] for text in pair
        )
        # The distance between unit vectors is at most 2.
        return 1 - vectors.wmdistance(first, second) / 2 if first and second else 0.0

    return lambda first, second: np.fromiter(
        map(compute_similarity, normalise_texts(first), normalise_texts(second), strict=True), float
    )


BASELINES = {
    "wmd-char": "Word mover's distance on characters",
    "wmd-word": "Word mover's distance on jieba words",
    "word-overlap": "Jaccard overlap of jieba words",
    "ngram-overlap": "Jaccard overlap of 1 to 4 characters",
    "edit-distance": "Edit distance on characters",
    "tfidf-cosine": "Cosine of TF-IDF vectors of jieba words",
}


def make_baseline_similarity(name: str) -> Similarity:
    """Return the similarity of raw text. Word mover's distance needs the corpus's word vectors."""
    if name.startswith("wmd-"):
        return _load_word_movers_similarity(name.removeprefix("wmd-"))
    matcher = Matcher.from_scorer(Matcher.load(name).get_scorer("zh"))
    return lambda first, second: matcher.judge(first, second).logits


def record_baseline(name: str, out: Path | None = None, record_name: str = "") -> Path:
    """Evaluate the baseline `name`, and write its record under `out` or the user's models.

    The record is called `record_name`, or by default `name`.
    """
    summary = f"{BASELINES[name]}: a baseline with no training."
    config = ModelConfig(record_name or name, summary, _CORPUS, corpora.CORPORA[_CORPUS].language)
    compute_similarity = make_baseline_similarity(name)
    config, record = evaluate_and_calibrate(
        config, lambda pairs: compute_similarity([*pairs.sentence1], [*pairs.sentence2])
    )
    directory = (out or get_user_models_directory()) / RECORDS_DIRECTORY / config.name
    with write_directory_atomically(directory) as temporary_directory:
        write_config(temporary_directory, config)
        save_record(temporary_directory, record)
    return directory
