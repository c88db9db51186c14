import json
import time

import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.analysis.duplicates import find_duplicates
from ssm_core.data.corpora import CORPORA
from ssm_core.evaluation.leakage import find_seen_pairs
from ssm_core.locales.translator import Translator
from ssm_core.models.config import LossConfig
from ssm_core.models.torch_backend import load_network
from ssm_core.storage.catalogue import list_checkpoints
from ssm_core.storage.config import read_config
from ssm_core.storage.record import load_record
from ssm_core.training import background, finetune
from ssm_core.training.hyperparameters import Hyperparameters
from ssm_core.training.lesson import plan_lesson
from ssm_core.training.preprocessing.splitting import TEST


def make_inverted_label_pairs(row_count=200, match_period=2):
    """Label paraphrases 0 and unrelated pairs 1, so that only a fine-tuned model is correct."""
    return pd.DataFrame(
        [
            (f"查{n}号订单", f"{n}号订单查一下", 0)
            if n % match_period
            else (f"退{n}元", f"猫{n}只", 1)
            for n in range(row_count)
        ],
        columns=["sentence1", "sentence2", "label"],
    ).astype({"label": "Int8"})


@pytest.mark.slow
def test_command_writes_an_improved_self_contained_model(ssm, home, tmp_path):
    pairs = make_inverted_label_pairs(match_period=4)
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    command = "finetune", tmp_path / "pairs.csv", "--from", "align-zh", "--name", "ours"
    status, output, _ = ssm(*command, "--json")
    assert status == 0
    assert json.loads(output)["helped"]
    assert "ours" in [entry.name for entry in list_checkpoints()[0]]
    assert [path.name for path in home.iterdir()] == ["models"]

    status, _, error = ssm(*command)
    assert status == 2
    assert "already have a model 'ours'" in error

    directory = (home / "models" / "ours").rename(tmp_path / "moved")
    config = read_config(directory)
    assert config.corpus not in CORPORA
    assert not config.shared_tables
    assert "| Base model | align-zh |" in (directory / "README.md").read_text("utf-8")
    assert find_seen_pairs(str(directory), pairs).sum() == 160
    test = plan_lesson(pairs, "align-zh").get_split(TEST)
    predictions = Matcher.load(directory).judge(test["sentence1"], test["sentence2"])
    assert predictions.logits == pytest.approx(load_record(directory)["test"].logits, abs=1e-3)
    assert (predictions.matches == test["label"]).mean() > 0.9
    assert 0.3 < config.calibration.threshold < 0.7  # though only a quarter of the pairs match
    assert predictions.scores.max() < 0.999  # forty dev pairs cannot give certainty
    assert "chosen for duplicates" in find_duplicates(["退5元"], directory).threshold_summary


@pytest.mark.slow
@pytest.mark.parametrize("base", ["align-zh", "mgfsn"])
def test_training_starts_from_base_weights(base):
    dataset = plan_lesson(make_inverted_label_pairs(100), base)
    finetune.finetune(dataset, "same", epochs=1, learning_rate=0.0)
    scorers = (Matcher.load(name).get_scorer("zh") for name in (base, "same"))
    old, new = (load_network(s.network_config, s.checkpoint.quantised_tensors) for s in scorers)
    for before, after in zip(old.parameters(), new.parameters(), strict=True):
        assert (before - after).abs().max() < 1e-5


def test_excluded_rows_are_listed_with_reasons():
    invalid_rows = [
        ("", "查余额", 1),
        ("查余额", "看余额", None),
        ("Why is the sky blue?", "How do I pay my bill?", 0),
        ("你好", " 你好", 1),
    ]
    extra = pd.DataFrame(invalid_rows, columns=["sentence1", "sentence2", "label"])
    sizes = plan_lesson(
        pd.concat([make_inverted_label_pairs(), extra.astype({"label": "Int8"})])
    ).split_sizes
    assert list(sizes.left_out.values()) == [[201], [202], [203], [204]]
    assert (sizes.train + sizes.dev + sizes.test, sizes.shared) == (200, 0)
    assert "1 left out (data row 202). There is no label." in sizes.format_summary()


@pytest.mark.parametrize(
    ("pairs", "base", "message"),
    [
        (make_inverted_label_pairs(60), "auto", "too small"),
        (pd.concat([make_inverted_label_pairs(10)] * 30), "auto", "5 different matching"),
        (make_inverted_label_pairs().assign(label=1), "auto", "0 non-matching"),
        (make_inverted_label_pairs().drop(columns="label"), "auto", "no labels"),
        (make_inverted_label_pairs(), "align-en", "trained on English"),
    ],
)
def test_unusable_pairs_raise_input_error(pairs, base, message):
    with pytest.raises(InputError, match=message):
        plan_lesson(pairs, base)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((name, "belongs to the package") for name in ("auto", "MGFSN", "dff-m-word", "records")),
        *((name, "letters") for name in ("a b", "../up", "")),
    ],
)
def test_reserved_or_invalid_name_raises_input_error(name, message):
    with pytest.raises(InputError, match=message):
        finetune.get_new_model_directory(name, replace=True)


def wait_for_run(condition):
    for _ in range(1_800):
        if condition(run := background.get_current_run()):
            return run
        time.sleep(0.1)
    raise AssertionError(run)


@pytest.mark.slow
def test_cancel_keeps_existing_model_and_deletes_pairs(home):
    existing = home / "models" / "ours"
    existing.mkdir(parents=True)
    (existing / "README.md").write_text("existing")
    overrides, test = Hyperparameters(epochs=100), make_inverted_label_pairs(20)
    background.start_run(
        make_inverted_label_pairs(), "align-zh", "ours", True, overrides, test=test
    )
    try:
        with pytest.raises(InputError, match="Another model"):
            background.start_run(make_inverted_label_pairs(), "align-zh", "other")
        assert wait_for_run(lambda run: run.progress or run.state != "running").state == "running"
    finally:
        background.cancel_run()
    assert wait_for_run(lambda run: run.state != "running").state == "cancelled"
    assert [path.name for path in (home / "models").rglob("*")] == ["ours", "README.md"]
    assert not [*home.rglob("*.parquet"), *home.rglob("*.safetensors")]


def test_run_without_worker_is_failed():
    assert background.get_current_run() is None
    background.BackgroundRun("ours", "auto", replace=False, epochs=None).write_status()
    assert "stopped before the end" in background.get_current_run().problem
    background.dismiss_run()
    assert background.get_current_run() is None


def test_the_error_of_a_worker_stays_translatable_in_the_status_file():
    run = background.BackgroundRun("ours", "auto", replace=False, epochs=None)
    with pytest.raises(InputError) as raised:
        Hyperparameters(loss_parameters={"m": 0.7}).override_loss(LossConfig("c"))
    run.mark_failed(raised.value)
    run.write_status()
    problem = background.get_current_run().problem
    assert problem == "m applies only if loss is ic or o, got loss 'c'."
    assert Translator("zh").localise(problem) == "参数 m 仅适用于损失函数 ic 或 o，而当前为“c”。"
