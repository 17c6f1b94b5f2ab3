"""The bundled models, and the choice between them and a site's own."""

from pathlib import Path

from osteoplan.errors import InputError

BUNDLED = Path(__file__).parent


def model_names() -> list[str]:
    """The files that a site's folder may replace."""
    return sorted(p.name for p in BUNDLED.iterdir() if p.suffix in {".onnx", ".npz", ".json"})


def model_path(name: str, models: Path | None = None) -> Path:
    """The file `name` in a site's folder if that has one, else the bundled file."""
    if models is None:
        return BUNDLED / name
    known = model_names()
    if not any((models / file).is_file() for file in known):
        raise InputError(
            f"{models} holds no model. Give a folder that `osteoplan train` wrote, "
            f"with any of: {', '.join(known)}."
        )
    return models / name if (models / name).is_file() else BUNDLED / name
