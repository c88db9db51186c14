"""The scorers for Hugging Face models, through sentence-transformers, which is imported on load.

An embedding model's logit is the cosine. A cross-encoder's is its output before any activation,
averaged over both sentence orders. Input past the token limit gets NaN and is never truncated.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssm_core.arrays import FloatArray, IntArray
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.matcher.protocol import Heatmap, ModelInfo
from ssm_core.matcher.validation import detect_main_language
from ssm_core.storage import pretrained_files
from ssm_core.storage.pretrained_files import translate_library_errors
from ssm_core.storage.registrations import PretrainedKind, PretrainedModel

_LOAD_LOCK = threading.Lock()
_BATCH_SIZE = 32

type _Input = str | tuple[str, str]


class Transformer:
    """A sentence-transformers model. Its tokeniser is stateful, so one thread uses it at a time."""

    def __init__(self, directory: Path, kind: PretrainedKind) -> None:
        import torch
        from sentence_transformers import CrossEncoder, SentenceTransformer
        from transformers.utils import logging

        options: dict[str, Any] = {
            "local_files_only": True,
            "trust_remote_code": False,
            # In half precision, a score would depend on its batch.
            "model_kwargs": {"use_safetensors": True, "dtype": torch.float32},
        }
        self.model: Any
        self._lock, shows_progress = threading.Lock(), logging.is_progress_bar_enabled()
        logging.disable_progress_bar()
        try:
            if kind == "embedding":
                self.model = SentenceTransformer(str(directory), **options)
            else:
                identity = torch.nn.Identity()
                self.model = CrossEncoder(str(directory), activation_fn=identity, **options)
        finally:
            if shows_progress:
                logging.enable_progress_bar()
        self.model.eval().requires_grad_(False)

    @contextmanager
    def acquire_model(self, name: str) -> Iterator[Any]:
        with (
            self._lock,
            translate_library_errors(Message("matcher_errors.model_failed", name=name)),
        ):
            yield self.model


def check_library_installed() -> None:
    if find_spec("sentence_transformers") is None:
        raise InputError(Message("matcher_errors.hub_not_installed"))


@lru_cache(maxsize=4)
def _load_cached(directory: Path, kind: PretrainedKind, digest: str) -> Transformer:
    return Transformer(directory, kind)


def load_transformer(directory: Path, kind: PretrainedKind, digest: str) -> Transformer:
    """Load `directory` once for all threads, and again whenever its `digest` changes."""
    with _LOAD_LOCK:
        return _load_cached(directory, kind, digest)


def _get_unit(text: str) -> str:
    """Return the unit whose label layout suits the subwords of `text`."""
    return "en" if detect_main_language([text]) == "en" else "char"


def _label_tokens(encoding: Any, side: int, text: str) -> tuple[list[int], list[str]]:
    """Return the positions of the tokens of sentence `side` that cover text, and their text."""
    labels, covered_length = {}, 0
    for position, (start, stop) in enumerate(encoding.offsets):
        # Offsets overlap for the bytes of one character, and for SentencePiece's word boundary.
        if encoding.sequence_ids[position] == side and encoding.tokens[position] != "▁":
            if label := text[max(start, covered_length) : stop].strip():
                labels[position] = label
            covered_length = stop
    return list(labels), list(labels.values())


class _PretrainedScorer:
    def __init__(self, info: ModelInfo, pretrained: PretrainedModel) -> None:
        self.info, self._pretrained = info, pretrained
        check_library_installed()
        source = pretrained.source
        remedy = Message("matcher_errors.add_again", source=source, name=info.name)
        try:
            with translate_library_errors(Message("matcher_errors.files_damaged")):
                directory = pretrained_files.find_model_directory(source, pretrained.revision)
                if pretrained_files.compute_model_digest(directory) != pretrained.digest:
                    raise InputError(Message("matcher_errors.files_changed"))
                self._transformer = load_transformer(directory, pretrained.kind, pretrained.digest)
        except InputError as error:
            raise InputError(
                Message(
                    "matcher_errors.model_not_loaded", name=info.name, error=error, remedy=remedy
                )
            ) from error
        model = self._transformer.model
        self._prompt = pretrained.prompt or model.prompts.get(model.default_prompt_name)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickle the registration. A worker loads the same files from its own disk."""
        return type(self), (self.info, self._pretrained)

    def _count_tokens(self, inputs: Sequence[_Input]) -> IntArray:
        """Return the token count of each input, or `max_tokens + 1` if that is less."""
        options = {"text": {"max_length": self._pretrained.max_tokens + 1}}
        counts: list[int] = []
        for batch in batched(inputs, 2 * _BATCH_SIZE, strict=False):
            with self._transformer.acquire_model(self.info.name) as model:
                features = model.preprocess(list(batch), self._prompt, processing_kwargs=options)
            counts += features["attention_mask"].sum(1).tolist()
        return np.array(counts, np.int64)

    def _run_batches(
        self, inputs: Sequence[_Input], get_method: Callable[[Any], Callable[..., Any]], width: int
    ) -> NDArray[np.float32]:
        """Return `width` outputs for each of `inputs`, batched by token count to avoid padding."""
        outputs = np.full((len(inputs), width), np.nan, np.float32)
        counts = self._count_tokens(inputs)
        order = np.argsort(counts, kind="stable")[: (counts <= self._pretrained.max_tokens).sum()]
        for rows in batched(order.tolist(), _BATCH_SIZE, strict=False):
            with self._transformer.acquire_model(self.info.name) as model:
                outputs[list(rows)] = get_method(model)(
                    [inputs[row] for row in rows],
                    prompt=self._prompt,
                    batch_size=_BATCH_SIZE,
                    show_progress_bar=False,
                ).reshape(len(rows), width)
        return outputs


class EmbeddingScorer(_PretrainedScorer):
    def embed_sentences(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        width = self._transformer.model.get_embedding_dimension()
        vectors = self._run_batches(sentences, lambda model: model.encode, width)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)

    def compute_logits(self, first: Sequence[str], second: Sequence[str]) -> FloatArray:
        indices: dict[str, int] = {}  # each distinct sentence is encoded once
        flat = [indices.setdefault(text, len(indices)) for text in (*first, *second)]
        vectors = self.embed_sentences(list(indices))[flat]
        return np.vecdot(vectors[: len(first)], vectors[len(first) :]).astype(float)

    def compute_heatmaps(self, first: str, second: str) -> list[Heatmap]:
        """Return the cosines between the contextual token vectors of the last layer."""
        vectors, labels = [], []
        with self._transformer.acquire_model(self.info.name) as model:
            for text in first, second:
                inputs = model.tokenizer(text, return_tensors="pt").to(model.device)
                positions, tokens = _label_tokens(inputs.encodings[0], 0, text)
                states = model.transformers_model(**inputs).last_hidden_state[0, positions]
                vectors.append((states / states.norm(dim=1, keepdim=True)).double().cpu().numpy())
                labels.append(tokens)
        cosines = vectors[0] @ vectors[1].T
        return [Heatmap("similarity", _get_unit(first), (0, 1), labels[0], labels[1], cosines)]


class CrossEncoderScorer(_PretrainedScorer):
    def compute_logits(self, first: Sequence[str], second: Sequence[str]) -> FloatArray:
        label_count = self._transformer.model.num_labels
        if label_count > 2:
            raise InputError(
                Message(
                    "matcher_errors.too_many_classes",
                    source=self._pretrained.source,
                    label_count=label_count,
                )
            )
        pairs = [*zip(first, second, strict=True), *zip(second, first, strict=True)]
        outputs = self._run_batches(pairs, lambda model: model.predict, label_count).astype(float)
        logits = outputs[:, 1] - outputs[:, 0] if label_count == 2 else outputs[:, 0]
        return logits.reshape(2, -1).mean(0)

    def compute_heatmaps(self, first: str, second: str) -> list[Heatmap]:
        """Return attention from `first` to `second`, averaged over the layers and heads."""
        with self._transformer.acquire_model(self.info.name) as model:
            inputs = model.tokenizer(first, second, return_tensors="pt").to(model.device)
            network = model.transformers_model
            implementation = network.config._attn_implementation
            network.set_attn_implementation("eager")  # the faster ones return no weights
            try:
                layers = network(**inputs, output_attentions=True).attentions
            finally:
                network.set_attn_implementation(implementation)
            attention = np.mean([layer[0].mean(0).cpu().numpy() for layer in layers], 0, float)
        rows, row_labels = _label_tokens(inputs.encodings[0], 0, first)
        columns, column_labels = _label_tokens(inputs.encodings[0], 1, second)
        weights = attention[np.ix_(rows, columns)]
        weights /= weights.sum(1, keepdims=True).clip(1e-12)
        unit = _get_unit(first)
        return [Heatmap("cross-attention", unit, (0, 1), row_labels, column_labels, weights)]


def describe_model(name: str, pretrained: PretrainedModel) -> ModelInfo:
    fingerprint = f"{pretrained.digest} {pretrained.prompt!r} {pretrained.languages}"
    return ModelInfo(
        name,
        name,
        pretrained.languages,
        pretrained.calibration,
        f"{fingerprint} {pretrained.calibration} {pretrained.fit}",
        pretrained=pretrained,
        is_calibrated=pretrained.fit is not None,
    )


def load_scorer(info: ModelInfo) -> EmbeddingScorer | CrossEncoderScorer:
    assert info.pretrained
    scorer_type = EmbeddingScorer if info.pretrained.kind == "embedding" else CrossEncoderScorer
    return scorer_type(info, info.pretrained)
