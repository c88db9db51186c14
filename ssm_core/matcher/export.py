"""Writing a checkpoint as an ONNX model with its vocabulary and calibration."""

from dataclasses import asdict
from pathlib import Path

from ssm_core.errors import InputError
from ssm_core.files import translate_write_errors, write_bytes, write_json
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import AUTO, AUTO_MODELS, resolve_model
from ssm_core.storage.checkpoint import load_checkpoint
from ssm_core.storage.config import VOCABULARY_FILE

_FILES = "model.onnx", VOCABULARY_FILE, "calibration.json"


def export_model(model: str | Path, output_directory: Path) -> list[Path]:
    """Export the checkpoint `model` to the new or empty `output_directory`; return its files."""
    if model == AUTO:
        raise InputError(Message("export_errors.auto", **AUTO_MODELS))
    info, *_ = resolve_model(model).values()
    if not (info.checkpoint and (network := info.checkpoint.config.network)):
        raise InputError(Message("export_errors.not_a_checkpoint", name=info.name))
    with translate_write_errors(output_directory):
        if output_directory.exists() and any(output_directory.iterdir()):
            raise InputError(Message("export_errors.not_empty", directory=output_directory))
    _, vocabularies, weights = load_checkpoint(info.checkpoint.directory)
    from ssm_core.models.onnx_export import export_network  # takes seconds to import

    slope, offset = info.calibration.slope, info.calibration.offset
    graph = export_network(network, weights, lambda logits: (slope * logits + offset).sigmoid())
    graph_path, vocabulary_path, calibration_path = (output_directory / name for name in _FILES)
    write_bytes(graph_path, graph)
    write_json(vocabulary_path, {unit: vocabularies[unit] for unit in network.units})
    description = {"model": info.name, "language": info.languages[0], "threshold": info.threshold}
    write_json(calibration_path, asdict(info.calibration) | description, indent=2)
    return [graph_path, vocabulary_path, calibration_path]
