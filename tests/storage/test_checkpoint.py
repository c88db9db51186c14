import json
import shutil

import pytest
import torch

from ssm_core import InputError, Matcher
from ssm_core.files import write_directory_atomically
from ssm_core.models.quantisation import dequantise_tensors
from ssm_core.storage.catalogue import find_checkpoint, get_shipped_directory, list_checkpoints
from ssm_core.storage.tensors import quantise_tensors

PAIR = ["怎么改密码"], ["如何修改密码"]


@pytest.fixture
def user_model(home):
    return shutil.copytree(find_checkpoint("dff-o-char"), home / "models" / "mine")


@pytest.mark.slow
def test_a_copy_loads_by_name_and_by_directory(user_model):
    expected = Matcher.load("dff-o-char").score(*PAIR)
    assert Matcher.load("mine").score(*PAIR) == expected
    assert Matcher.load(str(user_model)).score(*PAIR) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["config.json", "weights.safetensors", "vocabulary.json"])
@pytest.mark.parametrize("damage", ["truncated", "missing", "changed"])
def test_damage_is_named(user_model, name, damage):
    Matcher.load("mine")  # so that a cached copy could hide it
    data = (user_model / name).read_bytes()
    (user_model / name).unlink()
    if damage != "missing":
        (user_model / name).write_bytes(
            data[: len(data) // 2] if damage == "truncated" else data[:-3] + b"abc"
        )
    with pytest.raises(InputError, match="damaged or incomplete"):
        Matcher.load(user_model)


@pytest.mark.slow
def test_a_newer_format_is_rejected_and_the_other_models_still_load(user_model):
    (user_model / "config.json").write_text(json.dumps({"format": 99}))
    entries, errors = list_checkpoints()
    assert "mgfsn" in [entry.name for entry in entries]
    assert "format 99" in errors[0]
    assert Matcher.load("dff-o-char").name == "dff-o-char"


def test_an_unknown_model_suggests_a_close_one():
    with pytest.raises(InputError, match="try 'mgfsn'"):
        Matcher.load("mgsfn")


def test_quantisation_error_is_below_one_step():
    matrix = torch.randn(64, 64) * torch.logspace(-3, 3, 64)[:, None]
    quantised = quantise_tensors({"matrix": matrix})
    assert quantised["matrix"].dtype == torch.int8
    error = (dequantise_tensors(quantised)["matrix"] - matrix).abs().amax(1)
    assert (error <= matrix.abs().amax(1) / 250).all()


@pytest.mark.slow
def test_a_failed_write_keeps_the_old_directory(user_model):
    def write_and_fail():
        with write_directory_atomically(user_model) as staging:
            (staging / "config.json").write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space left"):
        write_and_fail()
    assert [path.name for path in user_model.parent.iterdir()] == ["mine"]
    assert Matcher.load("mine").score(*PAIR) == Matcher.load("dff-o-char").score(*PAIR)


def test_shipped_checkpoints_stay_small():
    sizes = [path.stat().st_size for path in get_shipped_directory().rglob("*")]
    assert max(sizes) < 16e6
    assert sum(sizes) < 150e6
