import pandas as pd

from ssm_core.analysis.nearest_pairs import PairIndex

INDEX = PairIndex(
    pd.DataFrame(
        [
            ("猫吃什么", "狗吃啥", 0),
            ("怎么连WiFi", "蓝牙打不开", 0),
            ("如何连接WiFi", "怎么连WiFi", 1),
        ],
        columns=["sentence1", "sentence2", "label"],
        index=[7, 8, 9],
    )
)


def test_similarity_ignores_sentence_order():
    nearest = INDEX.find_nearest_pairs("怎麼連wifi", "如何连接WIFI", count=2)
    assert nearest.index.tolist() == [9, 8]
    assert nearest.iloc[0].tolist() == ["如何连接WiFi", "怎么连WiFi", 1, 1.0]


def test_rows_with_zero_similarity_are_excluded():
    assert INDEX.find_nearest_pairs("退货", "换货").empty
