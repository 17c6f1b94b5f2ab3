"""The one shape of every network that gives a picture."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn


class UNet(nn.Module):
    """A residual U-Net in two or three dimensions.

    With `halve`, the first layer has stride 2 and the last undoes it, so that no wide layer runs
    at the input's resolution. That is what makes training on two cores practical.
    """

    def __init__(
        self, dims: int, inputs: int, outputs: int, widths: Sequence[int], halve: bool
    ) -> None:
        super().__init__()
        conv, up, norm = (
            (nn.Conv2d, nn.ConvTranspose2d, nn.BatchNorm2d)
            if dims == 2
            else (nn.Conv3d, nn.ConvTranspose3d, nn.BatchNorm3d)
        )

        def layer(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Module:
            mix = conv(before, after, size, stride, (size - stride) // 2, bias=False)
            return nn.Sequential(mix, norm(after, momentum=0.03), nn.ReLU(inplace=True))

        self.stem = layer(inputs, widths[0], 4, 2) if halve else layer(inputs, widths[0], 1)
        self.encode = nn.ModuleList(layer(width, width) for width in widths)
        self.down = nn.ModuleList(layer(a, b, 2, 2) for a, b in pairwise(widths))
        self.bottom = layer(widths[-1], widths[-1])
        self.up = nn.ModuleList(up(b, a, 2, 2) for a, b in pairwise(widths))
        self.decode = nn.ModuleList(layer(width, width) for width in widths[:-1])
        self.head = up(widths[0], outputs, 4, 2, 1) if halve else conv(widths[0], outputs, 3, 1, 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, image: Tensor) -> Tensor:
        """Map (batch, inputs, ...) to (batch, outputs, ...) of the same size."""
        features, skips = self.stem(image), []
        for level, down in enumerate(self.down):
            skips.append(features + self.encode[level](features))
            features = down(skips[-1])
        features = features + self.bottom(self.encode[-1](features))
        for level in reversed(range(len(skips))):
            features = skips[level] + self.up[level](features)
            features = features + self.decode[level](features)
        return self.head(features)
