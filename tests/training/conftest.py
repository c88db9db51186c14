from random import Random

import pytest

from ssm_core.data import corpora

THINGS = ["密码", "发票", "订单", "余额", "地址", "头像", "账单", "积分"]
FRAMES = ["怎么查{}", "如何查看{}", "{}在哪里看", "请问{}怎么找", "我想看看{}", "帮我找一下{}"]


@pytest.fixture
def tiny_corpus(tmp_path):
    """Installed as `lcqmc`: two questions match when they ask about the same thing."""
    random, directory = Random(0), tmp_path / "corpus"
    directory.mkdir()
    for split, size in {"train": 600, "dev": 60, "test": 60}.items():
        rows = []
        for row in range(size):
            one, other = random.sample(THINGS, 2)
            first, second = random.sample(FRAMES, 2)
            ending = random.choice("呢呀啊哦吧嘛")
            second = second.format(one if row % 2 else other)
            rows.append(f"{first.format(one)}{ending}\t{second}\t{row % 2}")
        (directory / f"{split}.tsv").write_text("\n".join(rows), "utf-8")
    corpora.install_corpus("lcqmc", directory)
