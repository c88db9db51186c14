"""Training on a user's pairs with a fixed test set, other hyperparameters, or from scratch."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssm_core import InputError, Matcher
from ssm_core.evaluation.leakage import find_seen_pairs
from ssm_core.evaluation.scoring import evaluate_model
from ssm_core.models.config import LossConfig
from ssm_core.storage.config import read_config
from ssm_core.storage.datasets import save_dataset
from ssm_core.storage.labels import record_decision
from ssm_core.training import fit
from ssm_core.training.finetune import finetune
from ssm_core.training.hyperparameters import Hyperparameters
from ssm_core.training.lesson import plan_lesson
from ssm_core.training.preprocessing import splitting
from ssm_core.training.preprocessing.embeddings import VECTOR_NORM, EmbeddingTable
from ssm_core.training.preprocessing.shipped_tables import adapt_table
from ssm_core.training.preprocessing.splitting import DEV, TEST, TRAIN
from tests.training.test_finetune import make_inverted_label_pairs

PAIRS = make_inverted_label_pairs(180)
ENGLISH_PAIRS = pd.DataFrame(
    [
        (f"Where is my zorblat order {n}?", f"How do I {verb} order {n}?", n % 2)
        for n, verb in enumerate(["cancel", "track"] * 60)
    ],
    columns=PAIRS.columns,
)


def test_pairs_of_the_test_set_never_reach_training():
    test = PAIRS[:40].rename(columns={"sentence1": "sentence2", "sentence2": "sentence1"})
    test = test.assign(sentence1=test["sentence1"] + "？")
    test.loc[0, "label"] = None  # it may be labelled later
    dataset = plan_lesson(PAIRS, "mgfsn", test=test)
    sizes = dataset.split_sizes
    assert sizes.left_out == {"The pair is in the test set.": list(range(1, 41))}
    assert (sizes.train + sizes.dev, sizes.test, sizes.seen_test_count) == (140, 39, 0)
    assert dataset.get_split(TEST)["sentence1"].tolist() == test["sentence1"].tolist()[1:]
    assert min(dataset.get_split(split).index.min() for split in (TRAIN, DEV)) == 40


def test_corrections_reach_training_and_the_test_set():
    save_dataset("ours", PAIRS[:150])
    save_dataset("holdout", PAIRS[150:])
    for name, row in ("ours", 0), ("ours", 2), ("holdout", 150):
        record_decision(name, *PAIRS.loc[row, ["sentence1", "sentence2"]], False)
    dataset = plan_lesson("ours", "mgfsn", test="holdout")
    assert dataset.rows["label"].sum() == PAIRS["label"].sum() - 3
    assert dataset.split_sizes.format_summary()[2:] == [
        "Label corrections applied: 2.",
        "Label corrections applied to the test set: 1.",
    ]


def test_dev_shares_no_sentence_with_train_in_a_connected_graph():
    pairs = np.column_stack([np.arange(300), np.arange(1, 301)])
    splits, _ = splitting.split_pairs(pairs, np.arange(300) % 2 == 0)
    merged = splitting.merge_held_out_splits(splits, pairs)
    assert not np.isin(pairs[merged == DEV], pairs[merged == TRAIN]).any()
    assert (merged == TRAIN).sum() > (splits == TRAIN).sum()
    assert TEST not in merged


def test_test_rows_that_share_a_query_are_one_group():
    pairs = np.array([(100 + query, entry) for query in range(20) for entry in range(3)])
    groups = splitting.group_dependent_rows(pairs, np.zeros(60, bool))
    assert groups.tolist() == pairs[:, 0].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"test": PAIRS[:4]}, "at least 3 pairs with each label, got 2 matching"),
        ({"test": PAIRS}, "180 rows cannot be used. The pair is in the test set"),
        ({"test": ENGLISH_PAIRS}, "test must be in Chinese"),
        ({"base": "dff-o-en", "from_scratch": True}, "on Chinese pairs, recipe must be one of"),
        ({"base": "align-zh", "from_scratch": True}, "Other models can be fine-tuned"),
        ({"pairs": "challenge:zh"}, "for evaluation only"),
    ],
)
def test_an_unusable_plan_raises_input_error(arguments, message):
    with pytest.raises(InputError, match=message):
        plan_lesson(**{"pairs": PAIRS} | arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--data ours --name new --loss hinge", "loss must be one of m, im, c, ic, o, got 'hinge'"),
        ("--data ours --name new --m 0.2", "m must be between 0.5 and 1, got 0.2"),
        ("--data ours --name new --k 0.2", "k applies only if loss is im, got loss 'o'"),
        ("--data ours --name new --learning-rate nan", "learning_rate must be between 0 and 1"),
        ("--data ours --name new --epochs 0", "epochs must be between 1 and"),
        ("--data ours --name new --until fit", "--until applies only to a recipe's own corpus"),
        ("--data ours", "--name for the new model"),
        ("--test ours", "--test applies only with --data"),
    ],
)
def test_invalid_options_exit_before_training(ssm, home, options, message):
    save_dataset("ours", PAIRS)
    status, _, error = ssm("train", "dff-o-char", *options.split())
    assert (status, message in error) == (2, True), error
    assert not (home / "models").exists()


def test_a_small_data_set_gets_enough_steps():
    dataset = plan_lesson(PAIRS, "dff-o-char", from_scratch=True)
    loss, schedule = dataset.resolve_settings(Hyperparameters(loss="ic"))
    assert (loss.name, schedule.batch_size, schedule.light_epochs) == ("ic", 16, 0)


def test_a_reduced_batch_size_disables_muon():
    dataset = plan_lesson(PAIRS, "mgfsn", from_scratch=True)
    assert dataset.start.schedule.muon
    assert not dataset.resolve_settings(Hyperparameters())[1].muon


@given(st.lists(st.text("甲乙丙丁 a😀", min_size=1, max_size=6), min_size=1, max_size=6))
def test_an_adapted_table_keeps_its_vectors_and_adds_repeated_tokens(sentences):
    table = EmbeddingTable(["甲", "乙"], np.eye(2, 8, dtype=np.float32))
    adapted = dict(zip(*adapt_table(table, "char", sentences), strict=True))
    text = "".join(sentences)
    added = {token for token in text if text.count(token) > 1} - {"甲", "乙"}
    assert adapted.keys() == added | {"甲", "乙"}
    assert (np.stack([adapted["甲"], adapted["乙"]]) == table.vectors).all()
    for token in added:
        assert np.linalg.norm(adapted[token]) == pytest.approx(VECTOR_NORM)


@pytest.mark.slow
def test_train_command_learns_from_scratch_and_names_its_data(ssm, home, tmp_path):
    PAIRS.to_csv(path := tmp_path / "tickets_[1].csv", index=False)
    save_dataset("holdout", test := make_inverted_label_pairs(240)[160:])
    options = "--test holdout --name ours --loss ic --m 0.8 --learning-rate 0.004 --epochs 3 --json"
    status, output, _ = ssm("train", "mgfsn-char", "--data", path, *options.split())
    assert status == 0
    result, training = json.loads(output), read_config(home / "models" / "ours").training
    assert (result["recipe"], result["base"], result["helped"]) == ("mgfsn-char", "align-zh", True)
    assert training.loss == LossConfig("ic", m=0.8)
    assert (training.schedule.learning_rate, training.schedule.epochs) == (0.004, 3)
    card = (home / "models" / "ours" / "README.md").read_text("utf-8")
    assert rf"| Data | tickets\_\[1\].csv: {result['parts']['train']} of 180 rows |" in card
    assert "| Device | CPU" in card
    assert "The test set is holdout." in card
    assert find_seen_pairs("ours", PAIRS).tolist() == [True] * 160 + [False] * 20
    metrics = evaluate_model("ours", test).metrics
    assert (metrics.n, metrics.accuracy) == (80, result["after"]["accuracy"][0])


@pytest.mark.slow
def test_a_word_that_the_shipped_table_lacks_is_known_after_training():
    finetune(plan_lesson(ENGLISH_PAIRS, "dff-c-en", from_scratch=True), "ours", epochs=1)
    scorers = (Matcher.load(name).get_scorer("en") for name in ("dff-c-en", "ours"))
    assert [each.count_unknown_tokens(["my zorblat"])[0] for each in scorers] == [1, 0]


def test_divergence_raises_input_error_and_writes_no_model(home, monkeypatch):
    monkeypatch.setattr(fit, "compute_loss", lambda _, logits, labels: logits.sum() * np.nan)
    with pytest.raises(InputError, match=r"diverged with learning_rate 0\.5"):
        finetune(plan_lesson(PAIRS, "mgfsn-char"), "ours", learning_rate=0.5)
    assert not [*(home / "models").iterdir()]
