"""From ONNX back to PyTorch, to fine-tune a network that was exported."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from osteoplan.errors import InputError
from osteoplan.io.digest import file_sha256
from osteoplan.training.loop import Task

FILTER_RMS = 0.06  # about where training from nothing leaves them, so the same rates suit


def fine_tuned(task: Task, folder: Path) -> Task:
    """The task, starting from the network of its name in a folder."""
    path = folder / f"{task.name}.onnx"
    if not path.is_file():
        raise InputError(f"{folder} holds no {path.name} to start from. Give a folder that does.")

    def network() -> nn.Module:
        started = task.network()
        images = [task.batch(np.random.default_rng([9, number]))[0] for number in range(4)]
        warm_start(started, path, torch.as_tensor(np.concatenate(images)).float())
        return started

    return replace(task, network=network, fingerprint=task.fingerprint + file_sha256(path))


@torch.no_grad()
def warm_start(network: nn.Module, path: Path, images: Tensor) -> None:
    """Give a network the function of the one at `path`, which may be narrower.

    Channels that it adds feed none of the old ones at first, and added outputs start at zero.
    The export folded each batch norm into its convolution, so they are split again, with the
    statistics of `images`.
    """
    graph = onnx.load(path).graph
    stored = {  # a bundled network keeps its filters in half precision, behind a cast
        one.name.removesuffix(".half"): torch.tensor(numpy_helper.to_array(one)).float()
        for one in graph.initializer
    }
    hooks = []
    for node in graph.node:
        if node.op_type not in ("Conv", "ConvTranspose"):
            continue
        scopes = pairwise(node.name.split("/")[1:])  # /layer1/layer1.0/conv1/Conv
        name = ".".join(outer for outer, inner in scopes if not inner.startswith(f"{outer}."))
        conv: Any = network.get_submodule(name)
        weight, bias = (stored[key] for key in node.input[1:])
        conv.weight.transpose(0, int(conv.transposed))[: len(bias)] = 0
        conv.weight[tuple(map(slice, weight.shape))] = weight
        bias = functional.pad(bias, (0, conv.out_channels - len(bias)))
        if conv.bias is not None:
            conv.bias.copy_(bias)
            continue
        gains = conv.weight.flatten(1).square().mean(dim=1).sqrt().clamp(min=1e-6) / FILTER_RMS
        conv.weight /= gains.view(-1, *[1] * (weight.ndim - 1))
        norm = dict(pairwise(network.modules()))[conv]
        hooks.append(norm.register_forward_pre_hook(partial(_unfold, gains, bias)))
    network.eval()(images)
    for hook in hooks:
        hook.remove()


def _unfold(gains: Tensor, bias: Tensor, norm: Any, inputs: tuple[Tensor]) -> None:
    """Make a batch norm multiply by `gains` and add `bias`, with its input's own statistics."""
    variance, mean = torch.var_mean(inputs[0].transpose(0, 1).flatten(1), dim=1)
    norm.running_mean.copy_(mean)
    norm.running_var.copy_(variance)
    norm.weight.copy_(gains * (variance + norm.eps).sqrt())
    norm.bias.copy_(bias + gains * mean)
