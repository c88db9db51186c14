"""Unlabelled pairs made by random word-level edits. The teacher decides what each edit did."""

import pandas as pd
from torch import Tensor

from ssm_core.text.tokenise import tokenise_chinese, tokenise_english
from ssm_core.training.distillation.neighbours import find_nearest_rows
from ssm_core.training.preprocessing.augmentation import PairGenerator

_FUNCTION_WORD_COUNT = 60  # the most frequent words, which never replace another
_COMMON_WORD_COUNT = 300  # the most frequent words, which are not a sentence's topic
_MAX_NEIGHBOURS = 30
_CLOSE_NEIGHBOURS = 8

type Words = list[str]


class PairPerturber:
    """Edits pairs of `train` and of `generator`, with neighbours among `word_vectors`."""

    def __init__(
        self,
        generator: PairGenerator,
        train: pd.DataFrame,
        words: list[str],
        word_vectors: Tensor,
    ) -> None:
        self.generator, self.rng = generator, generator.rng
        self.train_pairs = train[["sentence1", "sentence2"]].to_numpy().tolist()
        is_chinese = generator.language == "zh"
        self.tokenise = tokenise_chinese if is_chinese else tokenise_english
        self.separator = "" if is_chinese else " "
        self.words = words  # most frequent first
        self.word_ids = {word: index for index, word in enumerate(words)}
        self.neighbours = find_nearest_rows(word_vectors, _MAX_NEIGHBOURS)

    def generate_pairs(self, count: int) -> list[tuple[str, str]]:
        """Return about `count` pairs."""
        pairs = []
        for _ in range(count):
            first, second = self._sample_pair()
            if first and second:
                first, second = self._perturb_pair(first, second)
                pairs.append((self.separator.join(first), self.separator.join(second)))
        return pairs

    def _sample_pair(self) -> tuple[Words, Words]:
        draw = self.rng.random()
        if draw < 0.2:
            sentences = self.rng.sample(self.rng.choice(self.generator.phrasings), 2)
        else:
            sentences = self.rng.choice(self.train_pairs if draw < 0.4 else self.generator.corpus)
        return self.tokenise(sentences[0]), self.tokenise(sentences[-1])

    def _sample_neighbour(self, word: str, rank_limit: int) -> str:
        if word not in self.word_ids:
            return word
        nearest = self.neighbours[self.word_ids[word], :rank_limit]
        index = nearest[int(len(nearest) * self.rng.random() ** 1.5)]
        return self.words[index] if index >= _FUNCTION_WORD_COUNT else word

    def _perturb_pair(self, first: Words, second: Words) -> tuple[Words, Words]:
        draw = self.rng.random()
        if draw < 0.1:
            first, second = self._append_clauses(first, second)
        elif draw < 0.18:
            first, second = self._contrast_fragment(first)
        elif draw < 0.65:
            first, second = self._replace_topic(first, second)
        for _ in range(self.rng.choice((0, 0, 1) if draw < 0.65 else (1, 1, 2))):
            self._edit_in_place(self.rng.choice((first, second)))
        return first, second

    def _append_clauses(self, first: Words, second: Words) -> tuple[Words, Words]:
        """Add a second pair as a second clause, so that the student sees long inputs."""
        third, fourth = self._sample_pair()
        if self.rng.random() >= 0.7:
            second, fourth = fourth, second
        return [*first, ",", *third], [*second, ",", *fourth]

    def _contrast_fragment(self, sentence: Words) -> tuple[Words, Words]:
        """Return up to four words of `sentence`, and a copy with one of them replaced."""
        start = self.rng.randrange(len(sentence))
        fragment = sentence[start : start + self.rng.randint(2, 4)]
        edited, index = [*fragment], self.rng.randrange(len(fragment))
        if self.rng.random() < 0.6:
            edited[index] = self._sample_neighbour(fragment[index], _MAX_NEIGHBOURS)
        else:
            edited[index] = self.rng.choice(self._sample_pair()[0] or fragment)
        return fragment, edited

    def _replace_topic(self, first: Words, second: Words) -> tuple[Words, Words]:
        """Replace a content word of both sentences with one new word, or with two close ones."""
        shared = [
            word
            for word in first
            if word in second and self.word_ids.get(word, len(self.words)) > _COMMON_WORD_COUNT
        ]
        if not shared:
            return first, second
        topic = replacement = self.rng.choice(shared)
        for _ in range(self.rng.randrange(4)):
            replacement = self._sample_neighbour(replacement, _MAX_NEIGHBOURS)
        if self.rng.random() < 0.3:
            offset = (len(self.words) - _COMMON_WORD_COUNT) * self.rng.random() ** 2
            replacement = self.words[_COMMON_WORD_COUNT + int(offset)]
        other = replacement
        if self.rng.random() >= 0.4:
            other = self._sample_neighbour(replacement, _CLOSE_NEIGHBOURS)
        return (
            [replacement if word == topic else word for word in first],
            [other if word == topic else word for word in second],
        )

    def _edit_in_place(self, sentence: Words) -> None:
        """Substitute, delete, insert or rotate words of `sentence`."""
        index, draw = self.rng.randrange(len(sentence)), self.rng.random()
        if draw < 0.55:
            sentence[index] = self._sample_neighbour(sentence[index], _CLOSE_NEIGHBOURS)
        elif draw < 0.75 and len(sentence) > 2:
            del sentence[index : index + (1 if len(sentence) < 6 else self.rng.randint(1, 3))]
        elif draw < 0.9:
            donor = self._sample_pair()[0] or sentence
            start = self.rng.randrange(len(donor))
            sentence[index:index] = donor[start : start + self.rng.randint(1, 2)]
        else:
            sentence[:] = sentence[index:] + sentence[:index]
