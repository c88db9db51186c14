"""Hash the train split of each installed benchmark corpus, so that evaluation can exclude it."""

import numpy as np

from ssm_core.data.corpora import BENCHMARK_CORPORA, SPLITS, read_split
from ssm_core.storage.seen_pairs import CORPUS_HASHES_DIRECTORY, SeenPairs, hash_pairs


def main() -> None:
    for corpus in BENCHMARK_CORPORA.values():
        train, *held_out = (
            hash_pairs(pairs["sentence1"].tolist(), pairs["sentence2"].tolist())
            for pairs in (read_split(corpus, split) for split in SPLITS)
        )
        # Training drops the pairs that are also in dev or test.
        hashes = np.setdiff1d(train, np.hstack(held_out))
        SeenPairs(hashes).write_to(CORPUS_HASHES_DIRECTORY / corpus)


if __name__ == "__main__":
    main()
