"""From PyTorch to ONNX."""

import io
import warnings
from pathlib import Path

import torch
from torch import nn

from osteoplan.geometry.arrays import Array
from osteoplan.io.atomic import write_atomic


def export(network: nn.Module, example: Array, path: Path) -> None:
    """Write a network as ONNX, for inputs of any batch size and extent."""
    free = {axis: f"size{axis}" for axis in range(example.ndim) if axis != 1}
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but the newer one stores source paths in the model.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            (torch.as_tensor(example, dtype=torch.float32),),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            input_names=["image"],
            output_names=["output"],
            dynamic_axes={"image": free, "output": free},
        )
    write_atomic(path, buffer.getvalue())
