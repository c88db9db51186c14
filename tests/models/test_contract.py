"""The contract of every architecture, and tests of the shared layers."""

import numpy as np
import pytest
import torch

from ssm_core.models.batching import BatchLimits, PackedIds, SentenceBatcher
from ssm_core.models.build import ARCHITECTURES, build_network
from ssm_core.models.config import NetworkConfig, get_embedding_key
from ssm_core.models.layers.common import Convolution, Embedding, TokenLayout
from ssm_core.models.layers.lstm import TokenLstm, run_fused_lstm
from ssm_core.models.torch_backend import TorchBackend
from ssm_core.storage.tensors import load_tensors, save_tensors

UNITS = {"mgfsn": ["char", "word"], "align": ["char", "gram", "sound"]}
LENGTHS = np.array([1, 1, 2, 3, 7, 10, 11, 30, 64])
MASK = torch.from_numpy(np.arange(64) < LENGTHS[:, None])
PAIRS = np.array([[0, 1], [0, 8], [2, 3], [4, 5], [6, 7], [8, 7], [5, 5]])


def build_test_network(architecture):
    units = UNITS.get(architecture, ["char"])
    frozen = ["gram"] if architecture == "align" else []
    config = NetworkConfig(architecture, units, 8, 0.1, frozen)
    return build_network(
        config, {get_embedding_key(unit): torch.randn(20, 6) for unit in units if unit != "sound"}
    )


@pytest.fixture(params=ARCHITECTURES)
def network(request):
    torch.manual_seed(0)
    return build_test_network(request.param).eval()


@pytest.fixture
def sentences(network):
    ids = torch.randint(24, (LENGTHS.sum(),)).numpy()  # ids from 20 are out of vocabulary
    return dict.fromkeys(network.config.units, PackedIds(ids, LENGTHS))


def compute_logits(network, sentences, pairs=PAIRS):
    return SentenceBatcher(TorchBackend(network), sentences).compute_logits(pairs)


def test_batch_logits_equal_single_pair_logits(network, sentences, monkeypatch):
    def compute_single_logit(pair):
        selected = {unit: ids.select_sentences(pair) for unit, ids in sentences.items()}
        return compute_logits(network, selected, np.array([[0, 1]]))

    expected = torch.cat([*map(compute_single_logit, PAIRS)])
    assert expected.isfinite().all()
    torch.testing.assert_close(compute_logits(network, sentences), expected, atol=1e-4, rtol=1e-4)
    monkeypatch.setattr(TorchBackend, "limits", BatchLimits(tokens=50, padding=8, pairs=3))
    torch.testing.assert_close(compute_logits(network, sentences), expected, atol=1e-4, rtol=1e-4)


def test_forward_on_padded_ids_equals_the_stages(network, sentences):
    padded = {unit: np.where(*ids.pad_ids(PAIRS.T)[::-1], -1) for unit, ids in sentences.items()}
    logits = network({unit: torch.from_numpy(ids) for unit, ids in padded.items()})
    torch.testing.assert_close(logits, compute_logits(network, sentences), atol=1e-4, rtol=1e-4)


def test_logits_are_symmetric(network, sentences):
    logits, swapped_logits = (
        compute_logits(network, sentences, pairs) for pairs in (PAIRS, PAIRS[:, ::-1].copy())
    )
    torch.testing.assert_close(logits, swapped_logits, atol=1e-4, rtol=1e-4)


def test_gradients_reach_every_parameter(network, sentences):
    compute_logits(network.train(), sentences).sigmoid().sum().backward()
    without_gradient = {
        name
        for name, parameter in network.named_parameters()
        if parameter.requires_grad and (parameter.grad is None or not parameter.grad.any())
    }
    # Batch norm cancels the bias of the preceding layer, up to rounding error.
    is_dff = network.config.architecture == "dff"
    assert without_gradient <= ({"head.1.bias", "head.7.bias"} if is_dff else set())


def test_gradients_are_finite_in_mixed_precision(network, sentences):
    with torch.autocast("cpu", torch.bfloat16):
        logits = compute_logits(network.train(), sentences).float()
    logits.sum().backward()
    assert all(p.grad.isfinite().all() for p in network.parameters() if p.requires_grad)


def test_saved_weights_reproduce_the_logits(network, sentences, tmp_path):
    save_tensors(tmp_path / "weights", network.state_dict())
    loaded = build_test_network(network.config.architecture).eval()
    loaded.load_state_dict(load_tensors(tmp_path / "weights"))
    assert compute_logits(loaded, sentences).equal(compute_logits(network, sentences))


def test_prefix_states_equal_torch_lstm_states():
    lstm, table, rows = TokenLstm(6, 5), torch.randn(3, 6), torch.randint(3, MASK.shape)
    states = lstm.compute_last_states(lstm.project_inputs(table), rows, MASK)
    torch.testing.assert_close(states, run_fused_lstm(lstm, table[rows], MASK))


def test_unknown_tokens_have_distinct_stable_vectors():
    embedding, ids = Embedding(torch.ones(4, 128)), torch.arange(4, 504)
    vectors = embedding(ids).detach()
    cosines = (vectors @ vectors.T / 128).fill_diagonal_(0)
    assert cosines.abs().max() < 0.5
    assert embedding(ids[7:8]).equal(vectors[7:8])


def test_convolution_equals_torch_conv1d():
    convolution, values = Convolution(6, 5), torch.randn(int(LENGTHS.sum()), 6)
    kernel = convolution.linear.weight.unflatten(1, (3, 6)).mT
    expected = [
        torch.conv1d(sentence.T, kernel, convolution.linear.bias, padding=1).T
        for sentence in values.split(LENGTHS.tolist())
    ]
    torch.testing.assert_close(convolution(values, TokenLayout(MASK)), torch.cat(expected))


def test_skip_lstm_equals_zeroing_the_head_weights_of_the_lstm_features():
    torch.manual_seed(0)
    network = build_test_network("dff").eval().requires_grad_(False)
    sentences = {"char": PackedIds(torch.randint(20, (LENGTHS.sum(),)).numpy(), LENGTHS)}
    weight = network.head[1].weight.normal_()
    network.skip_lstm = True
    dense_only_logits = compute_logits(network, sentences)
    network.skip_lstm = False
    assert not compute_logits(network, sentences).allclose(dense_only_logits)
    for columns in weight.chunk(6, dim=1)[::2]:
        columns.zero_()
    torch.testing.assert_close(compute_logits(network, sentences), dense_only_logits)


def test_embedding_dropout_draws_one_mask_per_token_id_in_training_only():
    torch.manual_seed(0)
    config = NetworkConfig("cbow", ["char"], 8, 0.0, embedding_dropout=0.5)
    network = build_network(config, {get_embedding_key("char"): torch.ones(4, 256)})
    embedding, ids = network.embeddings["char"], torch.tensor([0, 1, 9, 0, 9])  # 9 is unknown
    vectors = embedding(ids)
    assert set(vectors.abs().flatten().tolist()) == {0, 2}
    assert vectors[[0, 2]].equal(vectors[[3, 4]])
    assert not vectors[0].equal(vectors[1])
    assert not embedding(ids).equal(vectors)
    assert embedding.eval()(ids).abs().eq(1).all()
    assert set(embedding.state_dict()) == {"weight", "unknown_scale"}
