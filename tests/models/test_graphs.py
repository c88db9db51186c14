"""The shipped ONNX graphs match the torch definitions, and scoring with them needs no torch."""

import os
import subprocess
import sys

import numpy as np
import pytest

from ssm_core.models.batching import PackedIds, SentenceBatcher
from ssm_core.models.onnx_backend import GRAPHS_DIRECTORY, OnnxBackend, get_graph_directory
from ssm_core.models.torch_backend import ArrayBackend, load_network
from ssm_core.storage.catalogue import list_checkpoints
from ssm_core.storage.checkpoint import load_checkpoint

pytestmark = pytest.mark.slow
REGENERATE = "run `python -m tools.export_graphs`"


def test_each_shipped_network_has_graphs_that_match_its_definition():
    checked, random = set(), np.random.default_rng(0)
    for entry in filter(lambda entry: entry.is_shipped, list_checkpoints()[0]):
        config, weights = entry.config.network, load_checkpoint(entry.directory).quantised_tensors
        if (directory := get_graph_directory(config, weights)) in checked:
            continue
        assert directory.exists(), REGENERATE
        checked.add(directory)
        backends = (
            OnnxBackend(config, weights, directory),
            ArrayBackend(load_network(config, weights)),
        )
        for lengths in np.array([1, 1]), np.array([1, 2, 3, 4, 5, 6, 40, 17]):
            choices = [*range(12), 9_000, 20_000, 2**29, 2**30]  # the last ones are unknown
            ids = {unit: random.choice(choices, lengths.sum()) for unit in config.units}
            encoded = {unit: PackedIds(ids[unit], lengths) for unit in ids}
            indices = np.arange(len(lengths))
            actual, expected = (
                batcher.encode_sentences(indices)
                | batcher.compare_sentences(indices.reshape(-1, 2))
                for batcher in (SentenceBatcher(backend, encoded) for backend in backends)
            )
            assert [*actual] == [*expected], REGENERATE
            for name, values in expected.items():
                message = f"{directory.name}, {name}: {REGENERATE}"
                np.testing.assert_allclose(actual[name], values, 1e-4, 1e-3, err_msg=message)
    assert checked == set(GRAPHS_DIRECTORY.iterdir()), REGENERATE


def test_shipped_models_need_no_torch_and_write_no_telemetry_files(tmp_path):
    code = """
import sys
sys.modules.update(dict.fromkeys(["torch", "scipy", "sklearn", "pandas"]))
from ssm_core import Matcher
from ssm_core.matcher.trace import trace_explanation
for name in "auto", "dff-o-char", "mgfsn-char":
    explanation = Matcher.load(name).explain("怎么改密码", "如何修改密码")
    assert explanation.attention.shape == (5, 6) and len(explanation.importance[1]) == 6
assert trace_explanation(explanation).logits.shape == (1,)
assert len(Matcher.load().embed(["How do I pay?", "Why?"])) == 2
"""
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    environment.pop("ORT_DISABLE_TELEMETRY")
    subprocess.run([sys.executable, "-c", code], check=True, env=environment)
    assert not list(tmp_path.glob("**/Microsoft"))
