"""Hashes of the pairs that a model was trained or calibrated on. No text is stored."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from ssm_core.arrays import BoolArray
from ssm_core.files import write_bytes
from ssm_core.storage.config import translate_checkpoint_errors
from ssm_core.text.normalise import normalise_texts

SEEN_PAIRS_FILE = "seen_pairs.safetensors"
# A directory for each corpus, written by `python -m tools.hash_training_pairs`.
CORPUS_HASHES_DIRECTORY = Path(__file__).with_name("corpus_hashes")

HashArray = NDArray[np.uint64]


def _fold_text(text: str) -> str:
    """Fold width, case, spaces and final punctuation. This is part of the stored format."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip("?!.。")


def _hash_folded_pair(first: str, second: str) -> bytes:
    text = f"{first}\n{second}" if first < second else f"{second}\n{first}"
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()


def hash_pairs(first: Sequence[str], second: Sequence[str]) -> HashArray:
    """Return [2, pairs] order-independent hashes: of the raw text, and of the normalised text.

    The raw hash survives a change to the normaliser, and the other a change of spelling.
    """
    texts, size = [*first, *second], len(first)
    raw, normalised = ([*map(_fold_text, each)] for each in (texts, normalise_texts(texts)))
    digests = b"".join(map(_hash_folded_pair, raw[:size], raw[size:], strict=True))
    hashes = np.stack([np.frombuffer(digests, "<u8")] * 2)
    is_changed = (np.array(raw, object) != np.array(normalised, object)).reshape(2, -1).any(axis=0)
    digests = b"".join(
        _hash_folded_pair(normalised[row], normalised[size + row])
        for row in np.flatnonzero(is_changed).tolist()
    )
    hashes[1, is_changed] = np.frombuffer(digests, "<u8")
    return hashes


def hash_sentences(sentences: Sequence[str]) -> HashArray:
    """Return `hash_pairs` of each sentence with an empty one."""
    return hash_pairs(sentences, [""] * len(sentences))


class SeenPairs(NamedTuple):
    hashes: HashArray  # sorted and not empty
    is_complete: bool = True  # False if a base model was fine-tuned without storing hashes

    def contains(self, hashes: HashArray) -> BoolArray:
        """Return whether either hash in each column of `hashes`, from `hash_pairs`, is stored."""
        indices = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        return np.asarray((self.hashes[indices] == hashes).any(axis=0))

    def write_to(self, directory: Path) -> None:
        arrays = {"hashes": self.hashes, "is_complete": np.array([self.is_complete])}
        write_bytes(directory / SEEN_PAIRS_FILE, save(arrays))

    @classmethod
    def read_from(cls, directory: Path) -> Self | None:
        """Read the hashes in `directory`, or return None if it has none."""
        if not (path := directory / SEEN_PAIRS_FILE).exists():
            return None
        with translate_checkpoint_errors(directory):
            arrays = load_file(path)
            return cls(arrays["hashes"], bool(arrays["is_complete"][0]))


@cache
def read_corpus_hashes(corpus: str) -> SeenPairs | None:
    """Read the hashes of the train split of `corpus`, which are bundled with the package."""
    return SeenPairs.read_from(CORPUS_HASHES_DIRECTORY / corpus)
