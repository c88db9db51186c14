"""The training device, its precision and the distributed state."""

import platform
from typing import Literal

import torch
from accelerate import PartialState
from accelerate.utils import parse_flag_from_env, reduce
from torch import Tensor


def get_distributed_state() -> PartialState:
    """Return this process's device and rank among those that `accelerate launch` started."""
    # Of Accelerate's classes, only `AcceleratorState` reads this variable.
    use_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available()
    return PartialState(cpu=use_cpu)


def all_reduce_tensors(tensors: list[Tensor], reduction: Literal["sum", "mean"]) -> None:
    """Replace each of `tensors` in place with its `reduction` over all processes."""
    if get_distributed_state().num_processes > 1:
        for tensor, reduced in zip(tensors, reduce(tensors, reduction), strict=True):
            tensor.detach().copy_(reduced)


def has_bfloat16(device: torch.device) -> bool:
    """Return whether `device` supports bf16 in hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def describe_device(device: torch.device) -> str:
    """Describe `device`, its precision and the process count, for the training history."""
    if device.type == "cpu":
        thread_count = torch.get_num_threads()
        threads = "1 thread" if thread_count == 1 else f"{thread_count} threads"
        kind, details = "CPU", f"{platform.machine()}, {threads}"
    elif device.type == "cuda":
        kind, details = "GPU", torch.cuda.get_device_name(device)
    else:
        kind, details = "GPU", "Apple" if device.type == "mps" else device.type
    description = f"{kind} ({details}, {'bf16' if has_bfloat16(device) else 'fp32'})"
    process_count = get_distributed_state().num_processes
    return f"{description}, in {process_count} processes" if process_count > 1 else description
