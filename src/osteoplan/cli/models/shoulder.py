"""`osteoplan train` and `osteoplan evaluate`, for the shoulder's models."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal

import numpy as np

from osteoplan.cli.console import echo_table, log
from osteoplan.cli.models.training import Output, Training
from osteoplan.evaluation.shoulder import bones as on_bones
from osteoplan.evaluation.shoulder import cascade as on_cascade
from osteoplan.evaluation.shoulder import painted as on_painted
from osteoplan.evaluation.shoulder import phantoms as on_phantoms
from osteoplan.evaluation.shoulder import scans as on_scans
from osteoplan.evaluation.shoulder.planes import HEADER, Scores
from osteoplan.io.atomic import write_atomic
from osteoplan.phantom.shoulder.bones import Bone, load_bones
from osteoplan.phantom.shoulder.library import Library
from osteoplan.plan.shoulder import Method
from osteoplan.training.shoulder.atlas import write_atlases
from osteoplan.training.shoulder.uncertainty import calibrate

if TYPE_CHECKING:
    from osteoplan.training.loop import Task
    from osteoplan.training.shoulder.scans import TrainingScans


def atlas(bones: Path, /, *, output: Output, seed: int = 0) -> None:
    """Build the atlas from the meshes that labels.json in BONES marks `train`."""
    write_atlases(load_bones(bones, "train"), output, seed)
    log(f"Wrote atlas.npz and elbow.npz in {output}")


def _person_by_person(bones: list[Bone], models: Path | None) -> Iterator[tuple[list[Bone], Path]]:
    """Each person's bones, with a copy of `models` whose atlases are built from everyone else."""
    for person in dict.fromkeys(bone.person for bone in bones):
        with TemporaryDirectory() as fold:
            for network in models.glob("*.onnx") if models else ():
                shutil.copy(network, fold)
            write_atlases([bone for bone in bones if bone.person != person], Path(fold), 0)
            yield [bone for bone in bones if bone.person == person], Path(fold)


def _train(
    task_of: "Callable[[TrainingScans], Task]",
    bones: Path,
    scans: Path | None,
    start: Path | None,
    steps: int,
    training: Training,
) -> None:
    """Train on scans of phantoms and of real heads, which the models in `start` pseudo-label."""
    from osteoplan.training.shoulder.real_heads import real_heads
    from osteoplan.training.shoulder.scans import TrainingScans
    from osteoplan.training.warm_start import fine_tuned

    library = Library(load_bones(bones, "train"), training.output / "phantoms", training.seed)
    task = task_of(TrainingScans(library, real_heads(scans, start) if scans else []))
    training.run(fine_tuned(task, start) if start else task, steps)


def locator(
    bones: Path, scans: Path, /, *, start: Path | None = None, steps: int = 4000, training: Training
) -> None:
    """Train the locator on the `train` CT in SCANS and on phantoms of BONES.

    Args:
        start: A folder of models to fine-tune. They, or else the bundled ones, label the CT.
    """
    from osteoplan.training.shoulder.locator import task

    _train(partial(task, folder=scans), bones, scans, start, steps, training)


def surface(
    bones: Path,
    scans: Path | None = None,
    /,
    *,
    start: Path | None = None,
    steps: int = 5500,
    training: Training,
) -> None:
    """Train the surface network on phantoms of the `train` meshes in BONES, and the CT in SCANS.

    Args:
        start: A folder of models to fine-tune. They, or else the bundled ones, label the CT.
    """
    from osteoplan.training.shoulder.surface import task

    _train(task, bones, scans, start, steps, training)


def refiner(
    bones: Path,
    scans: Path | None = None,
    /,
    *,
    start: Path | None = None,
    steps: int = 25000,
    training: Training,
) -> None:
    """Train the surface's refiner on phantoms of the `train` meshes in BONES, and the CT in SCANS.

    Args:
        start: A folder of models to fine-tune. They, or else the bundled ones, label the CT.
    """
    from osteoplan.training.shoulder.refiner import task

    _train(task, bones, scans, start, steps, training)


def fracture(
    bones: Path,
    scans: Path,
    /,
    *,
    start: Path | None = None,
    steps: int = 12000,
    training: Training,
) -> None:
    """Train the fracture network on phantoms of BONES and on the `train` CT in SCANS.

    Args:
        start: A folder of models to fine-tune. They, or else the bundled ones, label the CT.
    """
    from osteoplan.training.shoulder.fracture import task

    _train(task, bones, scans, start, steps, training)


def cortex(
    bones: Path,
    scans: Path,
    /,
    *,
    start: Path | None = None,
    steps: int = 20000,
    training: Training,
) -> None:
    """Train the network that finds a broken cortex, on phantoms of BONES and the CT in SCANS.

    Args:
        start: A folder of models to fine-tune. They, or else the bundled ones, label the CT.
    """
    from osteoplan.training.shoulder.cortex import task

    _train(task, bones, scans, start, steps, training)


def uncertainty(
    bones: Path, /, *, output: Output, models: Path | None = None, count: int = 175, seed: int = 1
) -> None:
    """Calibrate the 90% bounds on COUNT new synthetic scans of the `train` meshes in BONES.

    Each bone gets atlases built without its person, or it would fit too well.
    """
    every = load_bones(bones, "train")
    trials: list[on_phantoms.Trial] = []
    for number, (own, fold) in enumerate(_person_by_person(every, models)):
        share = round(count * len(own) / len(every))
        trials += on_phantoms.trials(own, fold, share, 1000 * seed + number)
    cases = [(t.sources, t.errors) for t in trials if t.sources and t.errors]
    write_atomic(output / "uncertainty.json", calibrate(cases).model_dump_json(indent=1) + "\n")
    log(f"Wrote {output / 'uncertainty.json'}")


def scans(
    folder: Path,
    /,
    *,
    method: Method = "atlas",
    models: Path | None = None,
    repeats: int = 3,
    seed: int = 0,
) -> None:
    """Score the CT that labels.json in FOLDER lists; for the atlas, REPEATS moved copies too."""
    if method == "cascade":
        echo_table(HEADER, on_cascade.evaluate(folder, models).rows())
    else:
        echo_table(HEADER, on_scans.evaluate(folder, models, repeats, seed).rows())


def bones(
    folder: Path,
    /,
    *,
    use: Literal["test only", "train"] = "test only",
    models: Path | None = None,
    seed: int = 0,
) -> None:
    """Score the meshes in FOLDER. A `train` bone gets an atlas built without its person."""
    scores, rng, chosen = Scores(), np.random.default_rng(seed), load_bones(folder, use)
    for own, fold in _person_by_person(chosen, models) if use == "train" else [(chosen, models)]:
        for bone in own:
            on_bones.evaluate(bone, folder, fold, rng, scores)
    echo_table(HEADER, scores.rows())


def phantoms(
    bones: Path, /, *, models: Path | None = None, count: int = 105, seed: int = 3
) -> None:
    """Score COUNT synthetic scans of the `test only` meshes in BONES, and half as many harder."""
    done = list(on_phantoms.trials(load_bones(bones, "test only"), models, count, seed))
    echo_table(HEADER, on_phantoms.summarise(done).rows())


def painted(
    folder: Path,
    /,
    *,
    use: Literal["test only", "train"] = "test only",
    models: Path | None = None,
    seed: int = 0,
) -> None:
    """Score the CT in FOLDER with contrast, fractures or metal painted on, and degraded."""
    echo_table(HEADER, on_painted.evaluate(folder, use, models, seed).rows())
