"""Damage to the weights and the config, one file at a time, is in tests/storage."""

import json
import shutil
from pathlib import Path

import pytest

from ssm_core import InputError, Matcher
from ssm_core.evaluation.results import load_results
from ssm_core.storage.catalogue import EMBEDDINGS_DIRECTORY, find_checkpoint, get_shipped_directory
from ssm_core.storage.config import read_config
from ssm_core.storage.tensors import load_tensors

pytestmark = pytest.mark.slow
PAIR = ["怎么改密码"], ["如何修改密码"]
FILES = ["config.json", "weights.safetensors", "vocabulary.json", "evaluation.safetensors"]
FILES += ["history.json", "README.md", "retrieval.json"]


def truncate_file(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.fixture(scope="module")
def damaged_home(tmp_path_factory):
    """Create one model per file, with that file truncated, and one with a newer format."""
    home, source = tmp_path_factory.mktemp("home"), get_shipped_directory() / "align-zh"
    for file in FILES:
        truncate_file(shutil.copytree(source, home / "models" / f"truncated-{file}") / file)
    config = shutil.copytree(source, home / "models" / "newer") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"format": 2, "network": 1}))
    return home


@pytest.fixture
def damaged_models(damaged_home, home, monkeypatch):
    monkeypatch.setenv("SSM_HOME", str(damaged_home))


def test_commands_report_damaged_models_and_continue(damaged_models, ssm, pairs):
    status, stdout, errors = ssm("models", "--json")
    assert status == 0
    assert {"align-zh", "mgfsn"} <= {model["name"] for model in json.loads(stdout)}
    assert "truncated-config.json is damaged" in errors
    assert "newer has format 2" in errors

    for name in (
        "truncated-config.json",
        "truncated-weights.safetensors",
        "truncated-vocabulary.json",
        "newer",
    ):
        status, _, message = ssm("score", "查余额", "看余额", "--model", name)
        assert (status, message.count("\n"), name in message) == (2, 1, True)
    assert (
        ssm("search", pairs, "查余额", "--question", 1, "--model", "truncated-retrieval.json")[0]
        == 2
    )
    for file in FILES[3:]:  # scoring needs none of these
        assert Matcher.load(f"truncated-{file}").score(*PAIR) == Matcher.load("align-zh").score(
            *PAIR
        )


def test_the_other_results_still_load(damaged_models):
    results, errors = load_results()
    assert {"align-zh", "mgfsn"} <= results.keys()
    for name in "truncated-evaluation.safetensors", "truncated-history.json":
        assert name not in results
        assert any(name in error for error in errors)


@pytest.mark.parametrize("page", ["score", "results", "training"])
def test_pages_report_damaged_models_and_continue(damaged_models, open_page, page):
    app = open_page(page)
    assert any("upgrade the package" in warning.value for warning in app.warning)
    assert app.text_input or app.dataframe or app.get("plotly_chart")


@pytest.mark.parametrize("file", ["weights.safetensors", "vocabulary.json"])
def test_truncated_embeddings_affect_only_the_models_that_share_it(tmp_path, file):
    model = shutil.copytree(find_checkpoint("dff-o-char"), tmp_path / "one")
    (table,) = read_config(model).shared_tables.values()
    relative_path = Path(EMBEDDINGS_DIRECTORY, table)
    truncate_file(
        shutil.copytree(get_shipped_directory() / relative_path, tmp_path / relative_path) / file
    )
    with pytest.raises(InputError, match=f"{table} is damaged"):
        Matcher.load(model)
    other = shutil.copytree(find_checkpoint("align-en"), tmp_path / "other")
    pair = ["How do I pay?"], ["How can I pay?"]
    assert Matcher.load(other).score(*pair) == Matcher.load("align-en").score(*pair)


def test_truncated_training_state_names_the_directory_to_delete(tmp_path):
    state = shutil.copy(find_checkpoint("align-zh") / "weights.safetensors", tmp_path / "state")
    truncate_file(state)
    with pytest.raises(InputError, match=f"delete .*{tmp_path.name} and train again"):
        load_tensors(state)
