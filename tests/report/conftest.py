import pandas as pd
import pytest

from ssm_core.evaluation.results import load_results


@pytest.fixture
def results():
    return load_results()[0]


@pytest.fixture
def pairs():
    """Return pairs in which the slice `odd` is all errors: identical sentences labelled 0."""
    rows = [(f"怎么查{n}号订单", f"怎么查{n}号订单", 1, "plain") for n in range(40)]
    rows += [(f"怎么查{n}号订单", f"怎么查{n}号订单", 0, "odd") for n in range(40, 55)]
    rows += [("今天天气怎么样", f"猫{n}岁能吃什么", 0, "plain") for n in range(20)]
    rows += [("", "空的", 1, "plain"), ("没有标签", "还没标注", None, "plain")]
    table = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label", "team"])
    return table.astype({"label": "Int8"})


@pytest.fixture
def pair_file(pairs, tmp_path):
    pairs.to_csv(tmp_path / "orders.csv", index=False)
    return tmp_path / "orders.csv"
