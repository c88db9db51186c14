import multiprocessing
import pickle
import shutil

import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.analysis.scored_files import score_table
from ssm_core.storage.catalogue import get_shipped_directory

PAIRS = pd.DataFrame(
    [
        ("怎么改密码", "如何修改密码"),
        ("怎么改密码", "发票怎么开"),
        ("How do I pay?", "How can I pay?"),
        (None, "发票怎么开"),
        ("How do I pay?", "发票怎么开"),
    ]
    * 4,
    columns=["sentence1", "sentence2"],
).assign(id=range(20))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["align-zh", "mgfsn", "dff-o-char"])
def test_unpickled_matcher_needs_no_checkpoint_directory(name, tmp_path):
    matcher = Matcher.load(shutil.copytree(get_shipped_directory() / name, tmp_path / name))
    pickled = pickle.dumps(matcher)
    shutil.rmtree(tmp_path / name)
    restored, sides = pickle.loads(pickled), (PAIRS["sentence1"][:2], PAIRS["sentence2"][:2])
    assert restored.score(*sides) == pytest.approx(matcher.score(*sides), abs=1e-5)
    assert restored.threshold == matcher.threshold


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_worker_forked_after_scoring_does_not_hang():
    matcher, sides = Matcher.load(), ([f"第{n}次怎么改密码" for n in range(300)], ["改密码"] * 300)
    expected = matcher.score(*sides)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(matcher.score, sides).get(120) == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
def test_a_cluster_scores_partitioned_parquet_as_one_process_does(tmp_path):
    import dask.dataframe as dd  # slow to import
    from distributed import Client

    dd.from_pandas(PAIRS, npartitions=4).to_parquet(tmp_path / "pairs")
    matcher = Matcher.load()
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        pairs = dd.read_parquet(tmp_path / "pairs")
        empty = score_table(pairs.head(0), matcher)
        pairs.map_partitions(score_table, matcher, meta=empty).to_parquet(tmp_path / "scored")
    scored = pd.read_parquet(tmp_path / "scored").sort_values("id", ignore_index=True)
    expected = score_table(PAIRS, matcher)
    assert scored["score"].tolist() == pytest.approx(expected["score"], abs=1e-3, nan_ok=True)
    assert scored[["match", "note"]].astype(str).equals(expected[["match", "note"]].astype(str))
    assert scored["score"].notna().sum() == 12


def test_a_missing_column_is_named(fake_model):
    with pytest.raises(InputError, match="no column 'q1'"):
        score_table(PAIRS, Matcher.load(fake_model), "q1")


@pytest.mark.slow
def test_threads_keep_the_order_of_short_and_long_pairs(monkeypatch):
    monkeypatch.setattr("ssm_core.matcher.scorers.checkpoint.count_threads", lambda: 3)
    first = [f"第{n}次" + "怎么改密码" * (90 if n % 20 == 1 else n % 4) for n in range(70)]
    matcher = Matcher.load("align-zh")
    expected = [matcher.judge([text], ["改密码"]).logits[0] for text in first]
    assert matcher.judge(first, ["改密码"] * 70).logits == pytest.approx(expected, abs=1e-4)
    assert matcher.embed(first)[41] == pytest.approx(matcher.embed([first[41]])[0], abs=1e-5)
