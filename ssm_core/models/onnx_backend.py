"""Running a network with ONNX Runtime. It imports no torch.

`graphs/` has a weight-free graph of each stage of each shipped network, which
`python -m tools.export_graphs` generates. A graph fits any checkpoint with the same tensor shapes.
"""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # must precede the import of onnxruntime

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from ssm_core.models.batching import BatchLimits, Values
from ssm_core.models.config import NetworkConfig
from ssm_core.models.quantisation import SCALE_SUFFIX, Weights, dequantise_tensors

GRAPHS_DIRECTORY = Path(__file__).with_name("graphs")
INITIALISERS_FILE = "initialisers.json"  # by stage, the names of the weights that a graph omits


def select_tables(weights: Weights) -> Weights:
    """Return the quantised embedding tables of `weights`, with their scales.

    They are graph inputs, so they may have any number of rows, and no session copies them.
    """
    names = [name for name in weights if name.startswith(("embeddings.", "correction."))]
    tables = [name for name in names if name + SCALE_SUFFIX in weights]
    return {key: weights[key] for name in tables for key in (name, name + SCALE_SUFFIX)}


def get_graph_directory(config: NetworkConfig, weights: Weights) -> Path:
    """Return the directory, which may not exist, of the graphs that fit `config` and `weights`."""
    tables = select_tables(weights)
    shapes = [(name, weights[name].shape[name in tables :]) for name in sorted(weights)]
    digest = hashlib.sha256(json.dumps([config.frozen, config.zipf, shapes]).encode()).hexdigest()
    return GRAPHS_DIRECTORY / "-".join([config.architecture, *config.units, digest[:6]])


@cache
def _register_shared_arena() -> None:
    """Create one memory arena for all sessions. With an arena each, each would retain its peak."""
    kind, memory = onnxruntime.OrtAllocatorType, onnxruntime.OrtMemType
    info = onnxruntime.OrtMemoryInfo("Cpu", kind.ORT_ARENA_ALLOCATOR, 0, memory.DEFAULT)
    onnxruntime.create_and_register_allocator(info, onnxruntime.OrtArenaCfg({}))


class _Stage:
    def __init__(self, path: Path, initialisers: Weights, tables: Weights) -> None:
        _register_shared_arena()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers run whole batches in parallel instead
        options.enable_mem_pattern = False  # it would retain a plan for each input shape
        options.add_session_config_entry("session.use_env_allocators", "1")
        values = [*map(onnxruntime.OrtValue.ortvalue_from_numpy, initialisers.values())]
        options.add_external_initializers(list(initialisers), values)  # the session copies them
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        names = [each.name for each in self.session.get_inputs()]
        self.tables = {name: tables[name] for name in names if name in tables}
        self.inputs = [(name, *name.split("/")) for name in names if name not in tables]
        self.outputs = [each.name for each in self.session.get_outputs()]

    def run_session(self, arguments: dict[str, Values]) -> Values:
        feed = {name: arguments[argument][key] for name, argument, key in self.inputs}
        results = self.session.run(self.outputs, feed | self.tables)
        return dict(zip(self.outputs, results, strict=True))


class OnnxBackend:
    limits = BatchLimits(tokens=1_200, padding=150, pairs=256)

    def __init__(self, config: NetworkConfig, weights: Weights, directory: Path) -> None:
        self.config, self._stages = config, dict[str, _Stage]()
        tables = select_tables(weights)
        others = dequantise_tensors({name: weights[name] for name in weights if name not in tables})
        for stage, names in json.loads((directory / INITIALISERS_FILE).read_bytes()).items():
            initialisers = {name: others[name] for name in names}
            self._stages[stage] = _Stage(directory / f"{stage}.onnx", initialisers, tables)

    def run_stage(self, stage: str, **arguments: Values) -> Values:
        return self._stages[stage].run_session(arguments)

    def concatenate(self, parts: list[Any]) -> Any:
        return np.concatenate(parts)
