import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.data import corpora
from ssm_core.evaluation import datasets
from ssm_core.evaluation.scoring import score_dataset
from ssm_core.storage.datasets import add_pair


def test_the_challenge_sets_come_first_then_corpora_then_saved_sets():
    assert [source.name for source in datasets.list_available_datasets()] == [
        "challenge:zh",
        "challenge:en",
    ]
    add_pair("mine", "怎么退货", "如何退货", True)
    corpora.install_corpus_files(
        "lcqmc", {"dev.csv": "sentence1,sentence2,label\n你好,您好,1\n".encode()}
    )
    infos = datasets.list_available_datasets()[2:]
    assert [each[:2] for each in infos] == [("lcqmc:dev", "LCQMC dev"), ("mine", "mine")]
    assert [len(datasets.load_dataset_pairs(each.name)) for each in infos] == [1, 1]
    with pytest.raises(InputError, match="no data set 'other'"):
        datasets.load_dataset_pairs("other")


def test_a_version_follows_the_data():
    add_pair("mine", "怎么退货", "如何退货", True)
    before = datasets.get_dataset_version("mine")
    assert datasets.get_dataset_version("mine") == before
    add_pair("mine", "怎么退货", "如何退货", False)
    assert datasets.get_dataset_version("mine") != before


@pytest.mark.slow
def test_the_record_serves_only_the_rows_that_it_was_made_from():
    pairs, fractions = datasets.load_dataset_pairs("challenge:zh"), []
    recorded = score_dataset("mgfsn", pairs, fractions.append)
    assert fractions == []
    reversed_predictions = score_dataset("mgfsn", pairs[::-1], fractions.append)
    assert fractions == [0, 1]
    assert reversed_predictions.scores[::-1] == pytest.approx(recorded.scores, abs=1e-3)


def test_chunked_scoring_preserves_the_row_order(monkeypatch, fake_model):
    monkeypatch.setattr("ssm_core.matcher.matcher._PROGRESS_CHUNK_CHARACTERS", 50)
    pairs = pd.DataFrame({"sentence1": ["怎么退货", "", "运费"], "sentence2": ["如何退货"] * 3})
    expected = Matcher.load(fake_model).judge(pairs["sentence1"], pairs["sentence2"])
    fractions = []
    chunked = score_dataset(fake_model, pairs, fractions.append)
    assert fractions == [0, 2 / 3, 1]
    assert chunked.scores == pytest.approx(expected.scores, abs=1e-3, nan_ok=True)
    assert chunked.notes.tolist() == expected.notes.tolist()


def test_a_file_is_resolved_only_on_request_and_then_takes_precedence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").write_text("sentence1,sentence2\n文件,里的\n", "utf-8")
    with pytest.raises(InputError, match="no data set 'mine'"):
        datasets.load_dataset_pairs("mine")
    add_pair("mine", "已保存", "的句对", True)
    assert datasets.load_dataset_pairs("mine")["sentence1"].tolist() == ["已保存"]
    info = datasets.resolve_dataset("mine", allow_files=True)
    assert info.read_pairs()["sentence1"].tolist() == ["文件"]
