"""The shoulder's trained models, each loaded when first needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from osteoplan.shoulder.shape_model.atlas import Atlas
from osteoplan.shoulder.uncertainty import ErrorModel
from osteoplan.weights import model_path

if TYPE_CHECKING:
    from osteoplan.weights.network import Network


@dataclass(frozen=True)
class Models:
    """A site's models where `folder` has them, else the bundled ones."""

    folder: Path | None = None

    @cached_property
    def atlas(self) -> Atlas:
        """The deformable humerus."""
        return Atlas.load(model_path("atlas.npz", self.folder))

    @cached_property
    def elbow(self) -> Atlas:
        """The deformable lower humerus."""
        return Atlas.load(model_path("elbow.npz", self.folder))

    @cached_property
    def errors(self) -> ErrorModel:
        """The calibration of the 90% bounds."""
        return ErrorModel.load(model_path("uncertainty.json", self.folder))

    def network(self, name: str) -> "Network":
        """One of locator, surface, refiner, fracture and cortex, or a stage of the cascade."""
        from osteoplan.weights.network import load_network  # a mesh needs no ONNX Runtime

        return load_network(model_path(f"{name}.onnx", self.folder))
