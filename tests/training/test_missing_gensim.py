import sys

import pytest


@pytest.mark.parametrize("recipe", ["mgfsn-char", "wmd-char"])
def test_train_without_gensim_names_the_install_command(recipe, tiny_corpus, ssm, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    status, _, stderr = ssm("train", recipe)
    assert status == 2
    assert "Cannot import gensim" in stderr
    assert "make install-train" in stderr
