"""Extra training pairs, from the rules, the phrasebook and the train split."""

import hashlib
import re
from collections import defaultdict
from pathlib import Path
from random import Random

import pandas as pd

from ssm_core.data.bundled import read_challenge_set, read_phrasebook, read_tuning_set
from ssm_core.text.normalise import normalise_texts
from ssm_core.text.rules.rule import MEANING_CHANGING_KINDS, MEANING_PRESERVING_KINDS
from ssm_core.text.rules.variations import get_rules

type LabelledPair = tuple[str, str, int]

LABELLED_COLUMNS = ["sentence1", "sentence2", "label"]
_SAMPLING_WEIGHTS = {
    **dict.fromkeys(MEANING_CHANGING_KINDS, 3.5),
    **{"swap": 7, "entity": 5, "antonym": 5, "negation": 5},
    **{"synonym": 16, "filler": 4, "typo": 5, "reorder": 7},
    **{"paraphrase": 22, "near_miss": 14, "unrelated": 4, "identical": 0.5},
}
_MAX_SEED_LENGTH = {"zh": 30, "en": 80}  # characters of a corpus sentence that a rule may edit
_MAX_ATTEMPTS = 8  # sentences that one rule may decline before another rule is sampled
_NON_WORD_CHARACTERS = re.compile(r"\W+")


def strip_punctuation(text: str) -> str:
    """Remove spaces, punctuation and symbols from `text`."""
    return _NON_WORD_CHARACTERS.sub("", text)


class PairGenerator:
    """Samples labelled pairs from the rules, the phrasebook and the normalised pairs of `train`.

    The sentences of the challenge and tuning sets are reserved: no generated pair has one.
    """

    def __init__(self, train: pd.DataFrame, language: str) -> None:
        self.language, self.rng, self.rules = language, Random(1), get_rules(language)
        reserved = pd.concat([read_challenge_set(language), read_tuning_set(language)])
        reserved_texts = normalise_texts([*reserved["sentence1"], *reserved["sentence2"]])
        self._reserved_keys = set(map(strip_punctuation, reserved_texts))
        families = [[*map(self._drop_reserved, family)] for family in read_phrasebook(language)]
        families = [[line for line in family if len(line) > 1] for family in families]
        self.families = [family for family in families if len(family) > 1]
        self.phrasings = [line for family in self.families for line in family]
        short_pairs = train[train["sentence1"].str.len() <= _MAX_SEED_LENGTH[language]]
        rows = short_pairs[LABELLED_COLUMNS].to_numpy().tolist()
        self.corpus = [[first, second] if label else [first] for first, second, label in rows]

    def generate_pairs(self, count: int) -> list[LabelledPair]:
        """Return up to `count` normalised pairs."""
        pairs = []
        for kind in self.rng.choices([*_SAMPLING_WEIGHTS], [*_SAMPLING_WEIGHTS.values()], k=count):
            first, second, label = self._sample_pair(kind)
            pairs.append((self._add_noise(first), self._add_noise(second), label))
        return [pair for pair in pairs if self.is_usable(pair)]

    def is_reserved(self, text: str) -> bool:
        """Return whether `text`, apart from punctuation, is in the challenge or tuning set."""
        return strip_punctuation(text) in self._reserved_keys

    def is_usable(self, pair: LabelledPair) -> bool:
        """Return whether `pair` has no reserved sentence and does not contradict its label."""
        first, second, label = pair
        if self.is_reserved(first) or self.is_reserved(second):
            return False
        return label == 1 or first != second

    def sample_paraphrases(self) -> list[str]:
        """Return sentences of one meaning, from the corpus or the phrasebook."""
        use_corpus = self.rng.random() >= 0.5 and self.corpus
        return self.rng.choice(self.corpus if use_corpus else self.phrasings)

    def _drop_reserved(self, texts: list[str]) -> list[str]:
        return [text for text in normalise_texts(texts) if not self.is_reserved(text)]

    def _sample_pair(self, kind: str) -> LabelledPair:
        choice, sample = self.rng.choice, self.rng.sample
        match kind:
            case "paraphrase":
                first, second = sample(choice(self.phrasings), 2)
                return first, second, 1
            case "near_miss":
                first, second = map(choice, sample(choice(self.families), 2))
                return first, second, 0
            case "unrelated":
                return choice(self.sample_paraphrases()), choice(self.sample_paraphrases()), 0
            case "identical":
                return (text := choice(self.sample_paraphrases())), text, 1
        return self._apply_rule(kind)

    def _apply_rule(self, kind: str) -> LabelledPair:
        while True:
            rule = self.rng.choice(self.rules[kind])
            for _ in range(_MAX_ATTEMPTS):
                paraphrases = self.sample_paraphrases()
                text = self.rng.choice(paraphrases)
                if pair := rule(text, self.rng):
                    # Pair the edit with a paraphrase too, so that it is not only seen in copies.
                    use_paraphrase = pair[0] == text and self.rng.random() < 0.3
                    first = self.rng.choice(paraphrases) if use_paraphrase else pair[0]
                    return first, pair[1], int(kind in MEANING_PRESERVING_KINDS)

    def _add_noise(self, text: str) -> str:
        """Apply a meaning-preserving edit to one text in five, whatever its pair's label."""
        if self.rng.random() > 0.2:
            return text
        rules = self.rules[self.rng.choice(["synonym", "synonym", "filler", "filler", "typo"])]
        for rule in self.rng.sample(rules, len(rules)):
            if (pair := rule(text, self.rng)) and pair[0] == text:
                return pair[1]
        return text


def generate_transitive_pairs(train: pd.DataFrame, pass_count: int = 4) -> list[LabelledPair]:
    """Return new pairs by label transitivity: if A matches B, (A, C) has the label of (B, C).

    Each of `pass_count` passes samples one pair for each B, so that the few sentences with many
    pairs do not dominate.
    """
    rng, labels = Random(1), defaultdict[str, dict[str, int]](dict)
    for first, second, label in train[LABELLED_COLUMNS].to_numpy().tolist():
        labels[first][second] = labels[second][first] = label
    implied: dict[tuple[str, str], int] = {}
    for partners in labels.values():
        if matches := [text for text, label in partners.items() if label]:
            for _ in range(pass_count):
                first, second = rng.choice(matches), rng.choice([*partners])
                if first != second and second not in labels[first]:
                    implied[min(first, second), max(first, second)] = partners[second]
    return [(*pair, label) for pair, label in implied.items()]


def list_source_files() -> list[Path]:
    """List the files that determine the generated pairs: rules, lexicons, phrasebook, samplers."""
    patterns = [
        *("text/rules/*.py", "text/rules/lexicon/*", "data/phrasebook/*"),
        *("training/preprocessing/surface_pairs.py", "training/distillation/*.py"),
    ]
    package = Path(__file__).parents[2]
    return [*sorted(path for pattern in patterns for path in package.glob(pattern)), Path(__file__)]


def compute_sources_digest() -> str:
    """Hash `list_source_files`, so that editing one invalidates the prepared pairs."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in list_source_files())).hexdigest()
