"""A model's training pairs are counted and left out of its figures in every interface."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssm_core import InputError
from ssm_core.analysis.cases import load_cases
from ssm_core.analysis.disagreement import compare_predictions
from ssm_core.analysis.faq_judging import judge_faq
from ssm_core.data import corpora
from ssm_core.data.bundled import read_challenge_set
from ssm_core.data.faq import Faq, FaqEntry, FaqQuery
from ssm_core.evaluation import leakage
from ssm_core.evaluation.scoring import evaluate_model, score_dataset
from ssm_core.report.build import build_report, collect_pair_report_data
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import Dataset
from ssm_core.storage import seen_pairs
from ssm_core.storage.datasets import save_dataset
from ssm_core.storage.finetuning import read_finetuning_result
from ssm_core.storage.seen_pairs import SEEN_PAIRS_FILE, SeenPairs, hash_pairs
from ssm_core.training.finetune import finetune
from ssm_core.training.lesson import plan_lesson
from ssm_core.training.preprocessing.splitting import TEST, TRAIN

RELEASED_MODELS = Path(__file__).parents[1] / "compatibility/fixtures/0.3.0/home/models"


def make_pairs(numbers):
    rows = [(f"查{n}号订单", f"{n}号订单查一下" if n % 2 else f"猫{n}只", n % 2) for n in numbers]
    return pd.DataFrame(rows, columns=corpora.PAIR_COLUMNS).astype({"label": "Int8"})


PAIRS = make_pairs(range(200))  # 120 train, 40 dev and 40 test


@pytest.fixture(scope="module")
def trained_model(tmp_path_factory):
    """Return the directory of a model that is fine-tuned on `PAIRS`, and its test row indices."""
    data_directory = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("SSM_HOME", str(data_directory))
        dataset = plan_lesson(PAIRS, RELEASED_MODELS / "tiny-mgfsn")
        finetune(dataset, "ours", epochs=1)
    return data_directory / "models" / "ours", dataset.get_split(TEST).index.tolist()


@pytest.fixture
def held_out_rows(trained_model, home):
    """Install the model `ours` and the data set `orders`, and return the test row indices."""
    shutil.copytree(trained_model[0], home / "models" / "ours")
    save_dataset("orders", PAIRS)
    return trained_model[1]


@given(st.lists(st.tuples(st.text(), st.text()), min_size=1, max_size=4))
def test_hash_depends_on_neither_sentence_order_nor_other_rows(pairs):
    first, second = zip(*pairs, strict=True)
    assert (hash_pairs(first, second)[:, :1] == hash_pairs(second[:1], first[:1])).all()


def test_raw_hash_is_stable_when_the_normaliser_changes(monkeypatch):
    stored = SeenPairs(np.unique(hash_pairs(["怎麼退貨"], ["如何退货"])))
    monkeypatch.setattr(seen_pairs, "normalise_texts", lambda texts: [text[1:] for text in texts])
    hashes = hash_pairs(["怎麼退貨", "怎么换货"], ["如何退货", "如何退货"])
    assert stored.contains(hashes).tolist() == [True, False]
    assert hashes[0, 0] == 0x50D0596B16245169  # the stored format


@pytest.mark.slow
def test_evaluate_excludes_training_pairs_of_an_edited_file(held_out_rows, ssm, home, tmp_path):
    edited = PAIRS.assign(
        sentence1=PAIRS["sentence2"] + "？",
        sentence2=PAIRS["sentence1"].str.replace("号订单", "號訂單"),
    )
    edited = pd.concat([edited[::-1], make_pairs(range(900, 905))])
    edited.to_csv(tmp_path / "edited.csv", index=False)
    command = "evaluate", tmp_path / "edited.csv", "--model", "ours", "--model", "edit-distance"
    counts = [(each["n"], each["trained_on"]) for each in json.loads(ssm(*command, "--json")[1])]
    assert counts == [(45, 160), (205, 0)]
    assert "left out of its figures: 160." in ssm(*command)[1]
    assert "订单".encode() not in (home / "models" / "ours" / SEEN_PAIRS_FILE).read_bytes()


@pytest.mark.slow
def test_figures_equal_the_held_out_result(held_out_rows, home):
    cases = load_cases("orders", "ours")
    assert sorted(cases.table["row"]) == held_out_rows
    result = read_finetuning_result(home / "models" / "ours")
    assert cases.metrics.accuracy == pytest.approx(result.after["accuracy"][0])
    with pytest.raises(InputError, match="All 160 labelled pairs are in the training data of ours"):
        evaluate_model("ours", PAIRS.drop(held_out_rows))


@pytest.mark.slow
def test_paired_tests_use_the_common_rows(held_out_rows, fake_model):
    save_dataset("inverted", PAIRS.assign(label=1 - PAIRS["label"]))
    cases = load_cases("inverted", fake_model)
    diff = compare_predictions(cases, score_dataset("ours", PAIRS))
    assert sorted(cases.table["row"][np.concatenate(diff[:3])]) == held_out_rows

    options = ReportOptions((fake_model, "ours"), sections=("comparison",))
    data = collect_pair_report_data(Dataset("orders", PAIRS, True), {}, options)
    report = build_report(data, options)
    points = " ".join(report.sections[0].points)
    assert "Every system is measured on the same 40 pairs" in points
    assert "used to train or calibrate ours: 160." in points
    counts = [(row[2], row[-1]) for row in report.sheets[1].rows]
    assert counts == [(40, 0), (40, 160), (40, 0), (40, 0)]  # then the two baselines


@pytest.mark.slow
def test_pages_exclude_training_pairs(held_out_rows, open_page, paste_cells, read_summary_table):
    errors = open_page("errors", data="orders", model="ours")
    assert any("of 40 pairs" in each.value for each in errors.markdown)
    results = open_page("results", data="orders")
    results.multiselect[0].set_value(["ours", "edit-distance"]).run()
    assert results.dataframe[0].value["Pairs"].tolist() == [40, 200, 200, 200]  # two baselines
    your_data = paste_cells("Score a file", PAIRS.to_csv(sep="\t", index=False))
    your_data.selectbox("score_model").set_value("ours").run()
    assert read_summary_table(your_data)["Pairs"].tolist() == [40, 200, 200]
    for app in errors, results, your_data:
        assert any("left out of its figures" in each.value for each in app.info)


@pytest.mark.slow
@pytest.mark.parametrize("new_numbers", [range(0), range(200, 260)])
def test_second_finetuning_holds_out_only_unseen_pairs(held_out_rows, new_numbers):
    rows = plan_lesson(make_pairs([*range(200), *new_numbers]), "ours").rows
    assert set(rows.index[rows["split"] != TRAIN]) <= {*held_out_rows, *new_numbers}
    assert (rows["split"] == TEST).sum() >= 20
    with pytest.raises(InputError, match="trained on 160 of these 160 pairs"):
        plan_lesson(PAIRS.drop(held_out_rows), "ours")


@pytest.mark.slow
def test_faq_evaluation_excludes_seen_queries(held_out_rows):
    faq = Faq([FaqEntry("怎么查订单"), FaqEntry("怎么退货")])
    queries = [FaqQuery(text, 0) for text in PAIRS["sentence1"]]
    evaluation = judge_faq(faq, queries, "ours")
    assert evaluation.queries["query"].tolist() == PAIRS["sentence1"][held_out_rows].tolist()
    assert "fine-tuned on are left out: 160." in evaluation.method


@pytest.mark.slow
def test_hashes_are_inherited(held_out_rows):
    finetune(plan_lesson(make_pairs(range(300, 400)), "ours"), "second", epochs=1)
    scores = evaluate_model("second", make_pairs(range(400)))
    assert (scores.seen_count, scores.has_unknown_training_pairs) == (160 + 80, False)


@pytest.mark.slow
def test_model_without_hashes_is_flagged_and_recognises_its_input(held_out_rows, ssm, home):
    directory = home / "models" / "ours"
    seen = SeenPairs.read_from(directory)
    (directory / SEEN_PAIRS_FILE).unlink()
    assert "All 200 labelled pairs" in ssm("evaluate", "orders", "--model", "ours")[2]
    save_dataset("new", make_pairs(range(300, 310)))
    status, output, _ = ssm("evaluate", "new", "--model", "ours")
    assert (status, "kept no record of its pairs" in output) == (0, True)
    seen._replace(is_complete=False).write_to(directory)
    assert leakage.has_unknown_training_pairs("ours")


@pytest.mark.slow
def test_shipped_model_excludes_its_corpus(monkeypatch, ssm):
    corpora.install_corpus_files("lcqmc", {"train.csv": PAIRS.to_csv(index=False).encode()})
    status, _, error = ssm("evaluate", "lcqmc:train", "--model", "mgfsn")
    assert (status, "mgfsn was trained on lcqmc:train" in error) == (2, True)
    assert (
        json.loads(ssm("evaluate", "lcqmc:train", "--model", "edit-distance", "--json")[1])["n"]
        == 200
    )
    hashes = np.unique(hash_pairs(PAIRS["sentence1"][:30], PAIRS["sentence2"][:30]))
    monkeypatch.setattr(leakage, "read_corpus_hashes", {"lcqmc": SeenPairs(hashes)}.get)
    assert evaluate_model("auto", PAIRS).seen_count == 30


@pytest.mark.parametrize(("language", "corpus"), corpora.BENCHMARK_CORPORA.items())
def test_bundled_hashes_contain_no_challenge_pair(language, corpus):
    pairs, seen = read_challenge_set(language), seen_pairs.read_corpus_hashes(corpus)
    assert len(seen.hashes) > 100_000
    assert not seen.contains(hash_pairs(pairs["sentence1"], pairs["sentence2"])).any()
