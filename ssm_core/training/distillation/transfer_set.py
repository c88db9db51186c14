"""The transfer set: every pair that a student may train on, with its target probability."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.special import expit

from ssm_core.arrays import FloatArray, IntArray
from ssm_core.data.corpora import CORPORA
from ssm_core.files import write_file_atomically
from ssm_core.matcher.matcher import Matcher
from ssm_core.matcher.registry import get_model_fingerprint
from ssm_core.storage.catalogue import get_runs_directory
from ssm_core.text.vocabulary import make_vocabulary
from ssm_core.training.distillation.config import DistillationConfig, Source, TeacherConfig
from ssm_core.training.distillation.neighbours import PAIRS_PER_SENTENCE, mine_pairs
from ssm_core.training.distillation.perturbation import PairPerturber
from ssm_core.training.distillation.teacher import Teacher
from ssm_core.training.preprocessing.augmentation import (
    LABELLED_COLUMNS,
    PairGenerator,
    compute_sources_digest,
    generate_transitive_pairs,
    strip_punctuation,
)
from ssm_core.training.preprocessing.corpus import (
    SENTENCE_COLUMNS,
    compute_cache_key,
    compute_corpus_key,
    drop_held_out_pairs,
    list_sentences,
    load_embedding_table,
    read_normalised_splits,
)
from ssm_core.training.preprocessing.surface_pairs import SurfacePairGenerator


def build_transfer_pairs(corpus: str, config: DistillationConfig) -> pd.DataFrame:
    """Return sentence1, sentence2, label (NaN for none) and source, from the train split alone.

    No added pair is a dev or test pair, or has a sentence of the challenge or tuning set.
    """
    splits, counts = read_normalised_splits(corpus), config.pair_counts
    train = splits["train"][LABELLED_COLUMNS]
    generator = PairGenerator(train, CORPORA[corpus].language)
    sources: dict[Source, list] = {
        Source.TRANSITIVE: generate_transitive_pairs(train),
        Source.GENERATED: generator.generate_pairs(counts[Source.GENERATED]),
        Source.SURFACE: SurfacePairGenerator(generator).generate_pairs(counts[Source.SURFACE]),
    }
    if config.teacher:
        words, tensors = load_embedding_table(corpus, *config.word_table)
        (word_vectors,) = tensors.values()
        phrasings = [text for line in generator.phrasings for text in line]
        sentences = list(dict.fromkeys(list_sentences(train) + phrasings))
        if Source.MINED in counts:  # the search is quadratic in the number of sentences
            sentence_count = min(counts[Source.MINED] // PAIRS_PER_SENTENCE, len(sentences))
            sentences = generator.rng.sample(sentences, sentence_count)
        mined = mine_pairs(sentences, make_vocabulary(config.word_table[0], words), word_vectors)
        perturber = PairPerturber(generator, train, words, word_vectors)
        perturbed = perturber.generate_pairs(counts[Source.PERTURBED])
        sources[Source.MINED] = [(*pair, np.nan) for pair in mined]
        sources[Source.PERTURBED] = [(*pair, np.nan) for pair in perturbed]
    rows = [(*pair, source.value) for source, pairs in sources.items() for pair in pairs]
    added = pd.DataFrame(rows, columns=[*LABELLED_COLUMNS, "source"])

    # Compared without spaces and punctuation, because Quora's dev and test text is tokenised.
    held_out = pd.concat([splits["dev"], splits["test"]])[SENTENCE_COLUMNS].map(strip_punctuation)
    keys = drop_held_out_pairs(added[SENTENCE_COLUMNS].map(strip_punctuation), held_out)
    is_excluded = ((keys == "") | keys.map(generator.is_reserved)).any(axis=1)
    added = added.loc[keys.index[~is_excluded]].query("sentence1 != sentence2")
    return pd.concat([train.assign(source=Source.TRAIN.value), added], ignore_index=True)


def compute_targets(
    pairs: pd.DataFrame, teacher_logits: FloatArray, config: DistillationConfig
) -> FloatArray:
    """Blend the teacher's softened probability with the label of each of `pairs` that has one.

    Surface pairs keep their label, because the teacher's vocabulary lacks most of their symbols.
    So does a pair whose logit is NaN.
    """
    labels, soft_labels = pairs["label"].to_numpy(float), expit(teacher_logits / config.temperature)
    label_weights = np.where(pairs["source"] == Source.SURFACE, 1, config.label_weight)
    blended = label_weights * labels + (1 - label_weights) * soft_labels
    return np.select([np.isnan(labels), np.isnan(soft_labels)], [soft_labels, labels], blended)


def _compute_teacher_logits(
    pairs: pd.DataFrame, teacher: TeacherConfig | str, language: str
) -> FloatArray:
    """Return the logit of each of `pairs`, or NaN for a pair that `teacher` does not score."""
    if isinstance(teacher, TeacherConfig):
        transformer = Teacher(teacher, pairs, language)
        transformer.train()
        return transformer.compute_logits()
    # A trained model has already fitted the generated pairs, so it would repeat their labels.
    is_scored = (pairs["label"].isna() | (pairs["source"] == Source.TRAIN)).to_numpy()
    logits, scored = np.full(len(pairs), np.nan), pairs[is_scored]
    logits[is_scored] = Matcher.load(teacher).judge(scored["sentence1"], scored["sentence2"]).logits
    return logits


def compute_transfer_key(config: DistillationConfig) -> str:
    """Hash everything except the corpus that determines the transfer set of `config`."""
    fingerprint = get_model_fingerprint(config.teacher) if isinstance(config.teacher, str) else ""
    settings = asdict(config) | {"pairs_per_epoch": None}  # it only selects from the transfer set
    return compute_cache_key(settings, fingerprint, compute_sources_digest())


def load_transfer_set(corpus: str, config: DistillationConfig) -> pd.DataFrame:
    """Return the transfer set with targets as `label`, made once for all students of `config`."""
    corpus_key = compute_corpus_key(corpus, [config.word_table[1]])
    key = compute_cache_key(corpus_key, compute_transfer_key(config))
    path = get_runs_directory() / ".transfer" / f"{corpus}-{key}.parquet"
    if not path.exists():
        pairs = build_transfer_pairs(corpus, config)
        if config.teacher:
            logits = _compute_teacher_logits(pairs, config.teacher, CORPORA[corpus].language)
            pairs["label"] = compute_targets(pairs, logits, config)
        with write_file_atomically(path) as file:
            pairs.dropna(subset="label", ignore_index=True).to_parquet(file)
    return pd.read_parquet(path)


def sample_epochs(pairs: pd.DataFrame, config: DistillationConfig, epoch_count: int) -> IntArray:
    """Return [epoch_count, row count] indices into `pairs`: the train split and a new sample.

    No row of a source repeats before all its rows are used.
    """
    rng, rows_by_source = np.random.default_rng(1), pairs.groupby("source").indices
    counts = config.pairs_per_epoch | {Source.TRAIN: len(rows_by_source[Source.TRAIN])}
    samples = [
        np.resize(rng.permutation(rows_by_source[source]), (epoch_count, count))
        for source, count in counts.items()
        if source in rows_by_source
    ]
    return np.concatenate(samples, axis=1)
