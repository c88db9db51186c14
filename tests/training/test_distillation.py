import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit

from ssm_core import InputError, Matcher
from ssm_core.data.bundled import read_challenge_set
from ssm_core.storage.config import read_config
from ssm_core.text.normalise import normalise_texts
from ssm_core.text.rules.emoji import list_emoji
from ssm_core.training.distillation.config import DistillationConfig, Source, TeacherConfig
from ssm_core.training.distillation.neighbours import find_nearest_rows
from ssm_core.training.distillation.teacher import Teacher
from ssm_core.training.distillation.transfer_set import (
    build_transfer_pairs,
    compute_targets,
    load_transfer_set,
    sample_epochs,
)
from ssm_core.training.export import export_checkpoint
from ssm_core.training.fit import fit_run
from ssm_core.training.plan import plan_training
from ssm_core.training.preprocessing.augmentation import (
    PairGenerator,
    generate_transitive_pairs,
    strip_punctuation,
)
from ssm_core.training.preprocessing.corpus import list_sentences, read_normalised_splits
from ssm_core.training.preprocessing.embeddings import EmbeddingTable, add_emoji
from ssm_core.training.preprocessing.prepare import prepare_run
from ssm_core.training.preprocessing.surface_pairs import SurfacePairGenerator
from ssm_core.training.recipes import find_recipe

COLUMNS = ["sentence1", "sentence2", "label"]


def make_config(teacher=None):
    return DistillationConfig(
        teacher=teacher,
        word_table=("word", "word2vec"),
        pair_counts=dict.fromkeys([Source.GENERATED, Source.SURFACE, Source.PERTURBED], 100),
        pairs_per_epoch=dict.fromkeys(Source, 10),
    )


@pytest.fixture
def teacher_config(tiny_corpus, tmp_path):
    """A randomly initialised one-layer BERT over the characters of the corpus."""
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = sorted(set("".join(list_sentences(read_normalised_splits("lcqmc")["train"]))))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    BertTokenizer({token: index for index, token in enumerate(tokens)}).save_pretrained(tmp_path)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=1, **sizes)
    BertModel(config).save_pretrained(tmp_path)
    return TeacherConfig(str(tmp_path), epochs=2, learning_rate=0.01, batch_size=32)


@pytest.fixture
def small_phrasebook(monkeypatch):
    monkeypatch.setattr(
        "ssm_core.training.preprocessing.augmentation.read_phrasebook",
        lambda language: [[["怎么退货", "如何办理退货"], ["怎么换货", "如何办理换货"]]],
    )


@pytest.mark.slow
@pytest.mark.parametrize("language", ["zh", "en"])
def test_generated_pairs_are_balanced_distinct_and_free_of_challenge_sentences(language):
    sentences = normalise_texts(read_challenge_set(language)["sentence1"].tolist())
    train = pd.DataFrame({"sentence1": sentences, "sentence2": sentences, "label": 0})
    generator = PairGenerator(train, language)
    for sampler in generator, SurfacePairGenerator(generator):
        pairs = pd.DataFrame(sampler.generate_pairs(1000), columns=COLUMNS)
        assert 0.4 < pairs["label"].mean() < 0.65
        keys = pairs[COLUMNS[:2]].map(strip_punctuation)
        assert not keys.isin([*map(strip_punctuation, sentences)]).any(axis=None)
        assert pairs.duplicated(COLUMNS[:2]).mean() < 0.03
        assert pairs.query("sentence1 == sentence2")["label"].all()


def test_transitive_pairs_take_the_label_of_the_shared_sentence():
    train = pd.DataFrame([("a", "b", 1), ("b", "c", 1), ("b", "d", 0)], columns=COLUMNS)
    expected = {("a", "c", 1), ("a", "d", 0), ("c", "d", 0)}
    assert set(generate_transitive_pairs(train, pass_count=50)) == expected


def test_nearest_rows_are_ranked_by_cosine_and_exclude_the_row_itself():
    vectors = torch.tensor([[1.0, 0.0], [0.0, 1.0], [9.0, 1.0]])
    assert find_nearest_rows(vectors, 2).tolist() == [[2, 1], [2, 0], [0, 1]]


def test_added_emoji_share_a_direction_and_stay_distinct():
    table = add_emoji(EmbeddingTable(["a", "👍"], np.ones((2, 300), np.float32)))
    assert sorted(table.entries) == sorted(["a", *list_emoji()])
    vectors = table.vectors[2:52] / np.linalg.norm(table.vectors[2:52], axis=1, keepdims=True)
    cosines = (vectors @ vectors.T)[~np.eye(50, dtype=bool)]
    assert 0.5 < cosines.min() < cosines.max() < 0.8


def test_targets_blend_the_teacher_with_labels_except_for_surface_pairs():
    pairs = pd.DataFrame({"label": [1, np.nan, 0], "source": ["train", "mined", "surface"]})
    targets = compute_targets(pairs, np.full(3, 3.0), make_config())
    assert targets == pytest.approx([(1 + expit(2)) / 2, expit(2), 0])


def test_a_pair_that_the_teacher_does_not_score_keeps_its_label():
    pairs = pd.DataFrame({"label": [1, np.nan], "source": ["generated", "mined"]})
    targets = compute_targets(pairs, np.full(2, np.nan), make_config())
    assert targets == pytest.approx([1, np.nan], nan_ok=True)


@pytest.mark.slow
def test_a_named_teacher_labels_the_mined_pairs(tiny_corpus, small_phrasebook):
    config = make_config("edit-distance")
    config.pair_counts[Source.MINED] = 150
    pairs = load_transfer_set("lcqmc", config)
    mined = pairs[pairs["source"] == Source.MINED]
    assert 0 < len(mined) <= 150
    logits = Matcher.load("edit-distance").judge(mined["sentence1"], mined["sentence2"]).logits
    assert mined["label"].tolist() == pytest.approx(expit(logits / config.temperature))
    assert set(pairs[pairs["source"] == Source.GENERATED]["label"]) == {0, 1}


@pytest.mark.slow
def test_pinyin_keeps_a_match_only_if_it_spells_the_replaced_word(small_phrasebook):
    train = pd.DataFrame([("怎么退款", "如何退款", 1)], columns=COLUMNS)
    generated = SurfacePairGenerator(PairGenerator(train, "zh")).generate_pairs(1500)
    labels = {second: label for first, second, label in generated if first == "怎么退款"}
    romanised = {text: labels[text] for text in labels if re.fullmatch("怎么[a-z]{5,}", text)}
    assert romanised.pop("怎么tuikuan") == 1
    assert set(romanised.values()) == {0}


def test_each_epoch_has_the_train_split_and_new_pairs_of_each_source():
    pairs = pd.DataFrame({"source": ["train"] * 50 + ["mined"] * 50})
    samples = sample_epochs(pairs, make_config(), epoch_count=3)
    assert [sorted(epoch[epoch < 50]) for epoch in samples] == [list(range(50))] * 3
    assert (samples >= 50).sum(1).tolist() == [10] * 3
    assert len(set(samples[samples >= 50])) == 30


def test_the_teacher_option_applies_to_the_recipes_with_a_transfer_set():
    items = plan_training(["all"], 1, None, paper_schedule=False, teacher=True)
    distilled = [item for item in items if getattr(item, "distillation", None)]
    assert {"align-zh", "dff-robust-en", "mgfsn-robust"} <= {item.name for item in distilled}
    assert all(item.distillation.teacher for item in distilled)
    assert find_recipe("align-zh").distillation.teacher is None
    with pytest.raises(InputError, match=r"teacher applies to .* got 'mgfsn'"):
        plan_training(["mgfsn"], 1, None, paper_schedule=False, teacher=True)


@pytest.mark.slow
def test_the_transfer_set_adds_no_held_out_pair(teacher_config, small_phrasebook):
    pairs = build_transfer_pairs("lcqmc", make_config(teacher_config))
    assert set(pairs["source"]) == set(Source)
    assert set(pairs[pairs["label"].isna()]["source"]) == {Source.MINED, Source.PERTURBED}
    splits = read_normalised_splits("lcqmc")
    held_out = pd.concat([splits["dev"], splits["test"]])[COLUMNS[:2]].to_numpy().tolist()
    added = pairs[COLUMNS[:2]].to_numpy().tolist()
    assert set(map(frozenset, held_out)).isdisjoint(map(frozenset, added))


@pytest.mark.slow
def test_the_teacher_learns_its_labels(teacher_config):
    pairs = read_normalised_splits("lcqmc")["train"].assign(source="train")
    pairs["label"] = (pairs["sentence1"] + pairs["sentence2"]).str.contains("请问").astype(int)
    teacher = Teacher(replace(teacher_config, epochs=6), pairs, "zh")
    teacher.train()
    assert ((teacher.compute_logits() > 0) == pairs["label"]).mean() > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("use_teacher", [True, False])
def test_a_student_trains_on_the_transfer_set(teacher_config, small_phrasebook, use_teacher):
    recipe = find_recipe("mgfsn-char")
    recipe = replace(
        recipe,
        name="student",
        network=replace(recipe.network, width=32, dropout=0.0, embedding_dropout=0.0, frozen=[]),
        schedule=replace(recipe.schedule, epochs=8, batch_size=32, learning_rate=0.003, muon=True),
        distillation=make_config(teacher_config if use_teacher else None),
    )
    run_directory = prepare_run(recipe)
    fit_run(run_directory, lambda history: None)
    config = read_config(export_checkpoint(recipe, run_directory))
    assert config.training.rows["generated"] == 8 * 10 * (5 if use_teacher else 3)
    matches = Matcher.load("student").predict(["怎么查订单"] * 2, ["如何查看订单", "如何查看头像"])
    assert matches.tolist() == [True, False]
