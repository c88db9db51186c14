"""Training files: safetensors, with matrices quantised to int8 and one scale per row."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from ssm_core.errors import InputError
from ssm_core.files import write_bytes
from ssm_core.locales.translator import Message
from ssm_core.models.quantisation import SCALE_SUFFIX, dequantise_tensors

_MIN_QUANTISED_SIZE = 4096  # elements; smaller matrices stay in floating point


def quantise_tensors(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    quantised = {}
    for name, tensor in tensors.items():
        is_matrix = tensor.is_floating_point() and tensor.dim() == 2
        if is_matrix and tensor.numel() >= _MIN_QUANTISED_SIZE:
            scale = tensor.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            quantised[name] = (tensor / scale).round().to(torch.int8)
            quantised[name + SCALE_SUFFIX] = scale
        else:
            quantised[name] = tensor
    return quantised


def save_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    contiguous = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_bytes(path, save(contiguous))


def load_tensors(path: Path) -> dict[str, Tensor]:
    """Load and dequantise the intermediate training file at `path`."""
    try:
        # Cloning releases the memory-mapped file.
        return dequantise_tensors({name: each.clone() for name, each in load_file(path).items()})
    except (OSError, SafetensorError) as error:
        raise InputError(
            Message("storage_errors.tensors_damaged", name=path.name, directory=path.parent)
        ) from error
