import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
import torch

from ssm_core import Matcher
from ssm_core.analysis.headlines import get_best_models
from ssm_core.evaluation.results import load_results
from ssm_core.matcher.registry import resolve_model
from ssm_core.models.config import EmbeddingStage
from ssm_core.storage.catalogue import (
    find_checkpoint,
    list_recorded_checkpoints,
    list_unfinished_runs,
)
from ssm_core.storage.config import read_config
from ssm_core.storage.history import History
from ssm_core.storage.runs import FITTED_FILE
from ssm_core.storage.tensors import load_tensors
from ssm_core.training.export import export_checkpoint
from ssm_core.training.fit import Trainer, fit_run
from ssm_core.training.plan import plan_training
from ssm_core.training.preprocessing.corpus import drop_held_out_pairs
from ssm_core.training.preprocessing.prepare import prepare_run
from ssm_core.training.recipes import find_recipe
from tools.local_server import find_free_port

# Fitting has to work where only torch is installed.
FIT_WITHOUT_TEXT_LIBRARIES = """
import runpy, sys
sys.modules.update(dict.fromkeys(
    "jieba gensim streamlit plotly pandas opencc regex platformdirs".split()))
runpy.run_module("ssm_core.training.fit", run_name="__main__")
"""


def make_tiny_recipe(name, learning_rate=0.01):
    recipe = find_recipe("mgfsn-char")
    schedule = replace(
        recipe.schedule, epochs=8, batch_size=32, learning_rate=learning_rate, muon=True
    )
    network = replace(recipe.network, width=32, dropout=0.1)
    return replace(recipe, name=name, network=network, schedule=schedule)


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_model_and_scores(tiny_corpus, ssm):
    run = prepare_run(make_tiny_recipe("tiny"))
    command = [sys.executable, "-c", FIT_WITHOUT_TEXT_LIBRARIES, run]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert any(line.startswith("epoch 1.2") for line in child.stdout)
        child.kill()
    assert len(list_unfinished_runs()) == 1

    assert prepare_run(make_tiny_recipe("tiny")) == run
    resumed_at = []
    fit_run(run, lambda history: resumed_at.append(history.losses[-1].epoch))
    assert resumed_at[0] > 1
    assert len(History.read_from(run).epochs) == 8
    assert not list_unfinished_runs()
    uninterrupted = prepare_run(make_tiny_recipe("uninterrupted"))
    fit_run(uninterrupted, lambda history: None)
    assert (run / FITTED_FILE).read_bytes() == (uninterrupted / FITTED_FILE).read_bytes()

    directory = export_checkpoint(make_tiny_recipe("tiny"), run)
    matches = Matcher.load("tiny").predict(["怎么查订单"] * 2, ["如何查看订单", "如何查看头像"])
    assert matches.tolist() == [True, False]
    recorded = json.loads((directory / "config.json").read_bytes())["accuracy"]["test"]
    _, output, _ = ssm("evaluate", "lcqmc:test", "--model", "tiny", "--json")
    assert json.loads(output)["accuracy"] == recorded > 0.75


@pytest.mark.slow
def test_two_processes_learn_what_one_does(tiny_corpus):
    def prepare_named_run(name):
        recipe = make_tiny_recipe(name, learning_rate=0.003)
        network = replace(recipe.network, dropout=0.0)
        schedule = replace(recipe.schedule, epochs=1, muon=False, batch_size=67)  # uneven shares
        return prepare_run(replace(recipe, network=network, schedule=schedule))

    single, distributed = prepare_named_run("single"), prepare_named_run("distributed")
    fit_run(single, lambda history: None)
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    options = ["--num_processes", "2", "--main_process_port", str(find_free_port())]
    subprocess.run([*launch, *options, "-m", "ssm_core.training.fit", distributed], check=True)
    one, two = History.read_from(single), History.read_from(distributed)
    assert two.finished
    assert "in 2 processes" in two.devices[0]
    assert [p.loss for p in two.losses] == pytest.approx([p.loss for p in one.losses], abs=2e-3)
    assert two.best_epoch.dev_loss == pytest.approx(one.best_epoch.dev_loss, abs=2e-3)


@pytest.mark.slow
def test_micro_batches_accumulate_the_gradient_of_the_batch(tiny_corpus, monkeypatch):
    recipe = find_recipe("mgfsn-char")
    network = replace(recipe.network, width=8, dropout=0.0, embedding_dropout=0.0, frozen=[])
    run = prepare_run(replace(recipe, network=network))

    def run_step(**options):
        trainer, passes = Trainer(run, **options), []
        trainer.network.output.register_forward_hook(lambda *call: passes.append(len(call[2])))
        value = trainer.train_step(0, 0, trainer.make_batches(0))
        return passes, [value, *(p.grad for p in trainer.network.parameters())]

    monkeypatch.setattr("ssm_core.training.fit.has_bfloat16", lambda device: False)
    (rows,), whole = run_step()
    micro_batch_sizes, accumulated = run_step(max_attention_cells=5_000)
    assert sum(micro_batch_sizes) == rows > 3 * max(micro_batch_sizes)
    torch.testing.assert_close(accumulated, whole, atol=1e-5, rtol=1e-3)


@pytest.mark.slow
def test_dff_keeps_an_epoch_that_trained_its_lstms(tiny_corpus):
    recipe = find_recipe("dff-o-char", epochs=3)
    run = prepare_run(replace(recipe, network=replace(recipe.network, width=16)))
    trainer, first_weights = Trainer(run), []
    trainer.train(lambda _: first_weights.append(trainer.network.lstms[0].bias_hh_l0[0].item()))
    history = History.read_from(run)
    assert (history.light_epochs, history.best_epoch.epoch) == (2, 3)
    assert first_weights[0] == first_weights[len(first_weights) * 2 // 3 - 1] != first_weights[-1]


@pytest.mark.slow
def test_the_embedding_stage_unfreezes_the_tables_with_a_new_warm_up(tiny_corpus):
    recipe = make_tiny_recipe("staged")
    schedule = replace(recipe.schedule, epochs=4, embedding_stage=EmbeddingStage(0.5, 0.25, 0.4))
    trainer = Trainer(prepare_run(replace(recipe, schedule=schedule)))
    embedding, (group, *_) = trainer.network.embeddings["char"], trainer.optimisers[0].param_groups
    initial_table, rows = embedding.weight.clone(), []

    def record_state(history):
        is_frozen = torch.equal(embedding.weight, initial_table)
        rows.append((history.losses[-1].epoch, group["lr"], is_frozen, embedding.dropout_rate))

    trainer.train(record_state)
    states = pd.DataFrame(rows, columns=["epoch", "rate", "is_frozen", "dropout"])
    first, second = states.query("epoch <= 2"), states.query("epoch > 2")
    assert first["is_frozen"].all()
    assert not second["is_frozen"].any()
    assert ({*first["dropout"]}, {*second["dropout"]}) == ({0.2}, {0.4})
    assert second["rate"].tolist() == pytest.approx((0.25 * first["rate"]).tolist())


@pytest.mark.slow
def test_a_recipe_with_a_base_starts_from_its_current_weights(tiny_corpus):
    def train_base(learning_rate):
        recipe = make_tiny_recipe("base", learning_rate)
        run = prepare_run(replace(recipe, schedule=replace(recipe.schedule, epochs=1)))
        fit_run(run, lambda history: None)
        export_checkpoint(recipe, run)
        return load_tensors(run / FITTED_FILE)

    for learning_rate in 0.01, 0.001:  # a retrained base must not reuse the prepared arrays
        expected = train_base(learning_rate)
        trainer = Trainer(prepare_run(replace(make_tiny_recipe("derived"), base="base")))
        torch.testing.assert_close(trainer.network.state_dict(), expected)


@pytest.mark.slow
def test_base_fraction_averages_the_saved_weights_with_the_base(tiny_corpus):
    recipe = make_tiny_recipe("base")
    recipe = replace(recipe, schedule=replace(recipe.schedule, epochs=1))
    fit_run(base_run := prepare_run(recipe), lambda history: None)
    export_checkpoint(recipe, base_run)
    schedule = replace(recipe.schedule, base_fraction=0.25, embedding_stage=EmbeddingStage(1, 1, 0))
    run = prepare_run(replace(recipe, name="derived", base="base", schedule=schedule))
    (trainer := Trainer(run)).train(lambda history: None)
    base, trained = load_tensors(base_run / FITTED_FILE), trainer.network.state_dict()
    for name, saved in load_tensors(run / FITTED_FILE).items():
        expected = 0.25 * base[name] + 0.75 * trained[name]
        quantisation_error = float(expected.abs().max()) / 250
        torch.testing.assert_close(saved, expected, atol=quantisation_error, rtol=0)


def test_all_trains_each_base_before_the_recipes_that_start_from_it():
    recipes = [item for item in plan_training(["all"], 1, None, False) if not isinstance(item, str)]
    names, derived = [recipe.name for recipe in recipes], [each for each in recipes if each.base]
    assert derived
    assert all(names.index(recipe.base) < names.index(recipe.name) for recipe in derived)


@pytest.mark.slow
def test_the_command_shares_tables_and_keeps_only_records_of_baselines(tiny_corpus, ssm, tmp_path):
    out = tmp_path / "out"
    names = ["dff-m-char", "dff-c-char", "cbow-char", "tfidf-cosine"]
    assert ssm("train", *names, "--epochs", 1, "--out", out)[0] == 0
    assert len(list((out / "embeddings").iterdir())) == 1
    assert {path.name for path in (out / "records").iterdir()} == set(names[2:])
    assert not list((out / "records").rglob("weights*"))
    _, output, _ = ssm("evaluate", "lcqmc:test", "--model", out / "dff-c-char", "--json")
    assert json.loads(output)["accuracy"] == read_config(out / "dff-c-char").accuracy["test"]


@pytest.mark.slow
def test_a_baseline_appears_among_the_results(tiny_corpus, ssm):
    assert ssm("train", "edit-distance")[0] == 0
    (entry,) = (entry for entry in list_recorded_checkpoints()[0] if not entry.is_shipped)
    assert entry.name == entry.directory.name == "edit-distance-local"


@pytest.mark.slow
def test_trained_model_takes_no_shipped_name_and_replaces_none_unasked(tiny_corpus, ssm, home):
    command = "train", "dff-m-char", "--epochs"
    assert ssm(*command, 1)[0] == 0
    (directory,) = (home / "models").iterdir()
    assert directory.name == "dff-m-char-local"
    assert resolve_model("dff-m-char")["zh"].checkpoint.is_shipped
    assert "already in" in ssm(*command, 1)[1]
    assert "with other settings" in ssm(*command, 2)[2]
    assert "belongs to the package" in ssm(*command, 2, "--name", "MGFSN")[2]
    assert read_config(directory).training.schedule.epochs == 1
    assert ssm(*command, 2, "--replace")[0] == 0
    assert read_config(directory).training.schedule.epochs == 2


@pytest.mark.slow
def test_model_stored_under_a_shipped_name_opens_beside_it(home):
    shutil.copytree(find_checkpoint("mgfsn-char"), home / "models" / "align-zh")
    results, _ = load_results()
    assert get_best_models(results)["zh"].entry.is_shipped
    assert results["align-zh-local"].entry.directory == home / "models" / "align-zh"
    pair = ["怎么退货"], ["如何退货"]
    for model in "align-zh-local", home / "models" / "align-zh":
        predictions = Matcher.load(model).judge(*pair)
        assert predictions.models[0] == "align-zh-local"
        assert predictions.scores == Matcher.load("mgfsn-char").score(*pair)


@pytest.mark.parametrize(
    ("name", "message"), [("mgfsn", "ssm data add lcqmc"), ("bert", "no recipe 'bert'")]
)
def test_an_error_names_the_missing_corpus_or_recipe(ssm, name, message):
    status, _, error = ssm("train", name)
    assert status == 2
    assert message in error


def test_the_losses_of_a_family_share_everything_else():
    family = [
        item
        for item in plan_training(["all"], 1, None, False)
        if "dff" in getattr(item, "name", "")
    ]
    words = [item for item in family if item.name.endswith("-word")]
    assert len(words) == 5
    assert all(
        (each.schedule, each.network) == (words[0].schedule, words[0].network) for each in words
    )


def test_held_out_pairs_are_dropped_in_either_order():
    train = pd.DataFrame({"sentence1": ["a", "c", "a"], "sentence2": ["b", "d", "d"]})
    held_out = pd.DataFrame({"sentence1": ["a", "d"], "sentence2": ["b", "c"]})
    assert drop_held_out_pairs(train, held_out).index.tolist() == [2]
