"""Pretrained encoders, and the initial embedding tables that `align-zh` takes from them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.text.normalise import normalise_texts
from ssm_core.text.tokenise import get_segmenter, tokenise_chinese
from ssm_core.text.vocabulary import MAX_NGRAM_LENGTH
from ssm_core.training.preprocessing.embeddings import (
    VECTOR_NORM,
    EmbeddingMatrix,
    EmbeddingTable,
    list_frequent_tokens,
    whiten_vectors,
)

BERT = "google-bert/bert-base-chinese"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_EMBEDDING_SIZE = 128
_VOCABULARY_SIZE = 64_000
_HAN_NGRAM = re.compile(rf"[\u4e00-\u9fff]{{1,{MAX_NGRAM_LENGTH}}}")


def load_encoder(name: str, classifier: bool = False) -> tuple[Any, Any]:
    """Load the tokenizer and encoder of model `name`, with a one-logit head if `classifier`."""
    try:
        import transformers
    except ImportError as error:
        raise InputError(
            Message("training_errors.transformers_not_installed", name=name)
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    loader = (
        transformers.AutoModelForSequenceClassification if classifier else transformers.AutoModel
    )
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        return tokenizer, loader.from_pretrained(name, num_labels=1).eval()
    except OSError as error:
        raise InputError(Message("training_errors.download_failed", name=name)) from error


@torch.inference_mode()
def compute_mean_pooled_vectors(
    tokenizer: Any, encoder: Any, texts: Sequence[str]
) -> EmbeddingMatrix:
    """Encode `texts` in batches of similar length, and mean-pool the last hidden states."""
    order = np.argsort([len(ids) for ids in tokenizer(list(texts))["input_ids"]], kind="stable")
    vectors = np.empty((len(texts), encoder.config.hidden_size), np.float32)
    for rows in np.array_split(order, len(order) // 128 + 1):
        inputs = tokenizer([texts[row] for row in rows.tolist()], padding=True, return_tensors="pt")
        mask = inputs["attention_mask"][..., None]
        vectors[rows] = (encoder(**inputs).last_hidden_state.float() * mask).sum(1) / mask.sum(1)
    return vectors


def _build_character_table(sentences: Sequence[str]) -> EmbeddingTable:
    """Take BERT's input vector for each character that normalised text can contain."""
    tokenizer, encoder = load_encoder(BERT)
    token_ids = tokenizer.get_vocab() | {" ": tokenizer.sep_token_id}
    han = sorted(token for token in token_ids if len(token) == 1 and _HAN_NGRAM.fullmatch(token))
    candidates = [*list_frequent_tokens("char", sentences, 2), *normalise_texts(han)]
    entries = [entry for entry in dict.fromkeys(candidates) if entry in token_ids]
    rows = [token_ids[entry] for entry in entries]
    vectors = encoder.get_input_embeddings().weight.detach().numpy()[rows]
    return EmbeddingTable(entries, VECTOR_NORM * whiten_vectors(vectors, _EMBEDDING_SIZE, 0.5))


def _build_word_table(sentences: Sequence[str]) -> EmbeddingTable:
    """Take MiniLM's vector for the most frequent words of `sentences` and jieba's dictionary."""
    counts = Counter(word for sentence in sentences for word in tokenise_chinese(sentence))
    scale = 0.5 * counts.total() / get_segmenter().total
    weights = {word: scale * count for word, count in get_segmenter().FREQ.items() if count}
    for word, count in counts.items():
        if count > 1 or word in weights:
            weights[word] = weights.get(word, 0) + count
    ranked = normalise_texts(sorted(weights, key=lambda word: -weights[word]))
    entries = list(filter(_HAN_NGRAM.fullmatch, dict.fromkeys(ranked)))[:_VOCABULARY_SIZE]
    vectors = compute_mean_pooled_vectors(*load_encoder(MINILM), entries)
    return EmbeddingTable(entries, VECTOR_NORM * whiten_vectors(vectors, _EMBEDDING_SIZE, 0.7))


def build_pretrained_table(unit: str, sentences: Sequence[str]) -> EmbeddingTable:
    """Build the table of `unit`, `char` or `gram`, for the tokens of `sentences`."""
    return _build_character_table(sentences) if unit == "char" else _build_word_table(sentences)
