"""Exporting a network, or one of its stages, to ONNX."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
import torch
from onnx_ir.passes import common as passes
from onnxscript import opset21
from torch import Tensor, nn

from ssm_core.files import write_bytes, write_json
from ssm_core.models.batching import PackedIds, SentenceBatcher, Values
from ssm_core.models.config import NetworkConfig
from ssm_core.models.network import Network, Tensors
from ssm_core.models.onnx_backend import INITIALISERS_FILE, select_tables
from ssm_core.models.quantisation import SCALE_SUFFIX, Weights, dequantise_tensors
from ssm_core.models.torch_backend import TorchBackend, load_network

type Arguments = dict[str, Tensors]
type NetworkFunction = Callable[..., Tensors]  # of a network and its keyword `Arguments`

# By argument: the axes whose size varies.
_DYNAMIC_AXES = {"sentences": [1], "tokens": [0], "rows": [-2, -1], "masks": [-2, -1]}
_IDS_DYNAMIC_AXES = {1: [0], 3: [1, 2]}  # by rank
# The default translation also handles negative values, which takes six more nodes.
_TRANSLATIONS: dict[Any, Any] = {
    torch.ops.aten.__rshift__.Scalar: lambda values, bits: opset21.Div(values, 2**bits)
}


class _Call(nn.Module):
    def __init__(self, network: Network, function: NetworkFunction) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, **arguments: Tensors) -> Tensors:
        return self.function(self.network, **arguments)


class _WeightFreeCall(nn.Module):
    """Takes the weights as inputs, so that the exporter folds none of them into a constant."""

    def __init__(self, call: _Call) -> None:
        super().__init__()
        self.calls = [call]  # a list hides the parameters

    def forward(self, weights: Tensors, arguments: Arguments) -> Tensors:
        weights = {f"network.{name}": values for name, values in weights.items()}
        return torch.func.functional_call(self.calls[0], weights, (), arguments)


@contextmanager
def _silence_exporter() -> Iterator[None]:
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)


def _mark_dynamic_axes(argument: str, values: Tensor) -> dict[int, Any]:
    axes = _DYNAMIC_AXES.get(argument) or _IDS_DYNAMIC_AXES[values.dim()]
    return {axis % values.dim(): torch.export.Dim.DYNAMIC for axis in axes}


def _dequantise_lookups(graph: ir.Graph, table: ir.Value) -> None:
    """Make the input `table` int8, add its scales as an input, and dequantise gathered rows."""
    float_type = ir.TensorType(ir.DataType.FLOAT)
    scales = ir.Value(name=f"{table.name}{SCALE_SUFFIX}", type=float_type)
    scales.shape, table.dtype = ir.Shape([None, 1]), ir.DataType.INT8
    graph.inputs.append(scales)
    for gather in [node for node in table.consumers() if node.op_type == "Gather"]:
        rows = ir.node("Gather", gather.inputs)
        cast = ir.node("Cast", rows.outputs, {"to": ir.DataType.FLOAT})
        row_scales = ir.node("Gather", [scales, gather.inputs[1]])
        product = ir.node("Mul", [*cast.outputs, *row_scales.outputs])
        nodes = [rows, cast, row_scales, product]
        ir.convenience.replace_nodes_and_values(
            graph, gather, [gather], nodes, gather.outputs, product.outputs
        )


def _export_function(
    network: Network, weights: Weights, function: NetworkFunction, arguments: Arguments
) -> ir.Model:
    """Export `function`. Its inputs are the weights that it uses, and each `ARGUMENT/KEY`."""
    call, state, tables = (
        _Call(network, function),
        dict(network.state_dict()),
        select_tables(weights),
    )
    dynamic_shapes = (
        {name: {0: torch.export.Dim.DYNAMIC} if name in tables else None for name in state},
        {
            argument: {key: _mark_dynamic_axes(argument, values[key]) for key in values}
            for argument, values in arguments.items()
        },
    )
    with _silence_exporter():
        program = torch.onnx.export(
            _WeightFreeCall(call).eval(),
            kwargs={"weights": state, "arguments": arguments},
            input_names=[
                *state,
                *(f"{name}/{key}" for name in arguments for key in arguments[name]),
            ],
            output_names=list(call(**arguments)),
            dynamic_shapes=dynamic_shapes,
            opset_version=opset21.version,
            custom_translation_table=_TRANSLATIONS,
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    for value in list(graph.inputs):
        if not value.uses():
            graph.inputs.remove(value)
        elif value.name in tables:
            _dequantise_lookups(graph, value)
    passes.ClearMetadataAndDocStringPass()(program.model)  # stack traces, with local paths
    for node in graph.all_nodes():
        for value in [*node.outputs, *filter(None, node.inputs)]:
            value.metadata_props.clear()
    return program.model


def _convert_to_initialiser(graph: ir.Graph, value: ir.Value, tensor: ir.TensorProtocol) -> None:
    graph.inputs.remove(value)
    value.const_value, value.shape = tensor, ir.Shape(tensor.shape.numpy())
    graph.register_initializer(value)


class _RecordingBackend(TorchBackend):
    """Records the arguments of each stage, as examples for the exporter."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.examples: dict[str, Arguments] = {}

    def run_stage(self, stage: str, **arguments: Values) -> Values:
        self.examples[stage] = {
            argument: {key: torch.as_tensor(values[key]).contiguous().clone() for key in values}
            for argument, values in arguments.items()
        }
        return super().run_stage(stage, **arguments)


def export_stage_graphs(config: NetworkConfig, weights: Weights, directory: Path) -> None:
    """Write to `directory` the weight-free graphs that `OnnxBackend` runs."""
    network, tables = load_network(config, weights), select_tables(weights)
    backend, packed = _RecordingBackend(network), PackedIds(np.arange(42), np.full(6, 7))
    batcher = SentenceBatcher(backend, dict.fromkeys(config.units, packed))
    batcher.compute_logits(np.arange(10).reshape(5, 2) % 6)
    initialiser_names: dict[str, list[str]] = {}
    for stage, arguments in backend.examples.items():
        model = _export_function(network, weights, getattr(type(network), stage), arguments)
        inputs = {str(value.name): value for value in model.graph.inputs}
        initialiser_names[stage] = [name for name in inputs if name in weights.keys() - tables]
        for name in initialiser_names[stage]:
            shape = ir.Shape(weights[name].shape)
            placeholder = ir.ExternalTensor("-", 0, None, ir.DataType.FLOAT, shape=shape, name=name)
            _convert_to_initialiser(model.graph, inputs[name], placeholder)
        write_bytes(directory / f"{stage}.onnx", ir.to_proto(model).SerializeToString())
    write_json(directory / INITIALISERS_FILE, initialiser_names)


def export_network(
    config: NetworkConfig, weights: Weights, calibrate: Callable[[Tensor], Tensor]
) -> bytes:
    """Return a complete ONNX model of `Network.forward`, with the outputs `score` and `logit`."""

    def score_pairs(network: Network, ids: Tensors) -> Tensors:
        logits = network(ids)[:, 0]
        return {"score": calibrate(logits), "logit": logits}

    ids = {unit: torch.arange(70).view(2, 5, 7) for unit in config.units}
    model = _export_function(load_network(config, weights), weights, score_pairs, {"ids": ids})
    initialisers = dequantise_tensors(weights) | select_tables(weights)
    for value in list(model.graph.inputs):
        if (name := str(value.name)) in initialisers:
            _convert_to_initialiser(model.graph, value, ir.tensor(initialisers[name], name=name))
        else:
            value.name = name.removeprefix("ids/")
    return ir.to_proto(model).SerializeToString()
