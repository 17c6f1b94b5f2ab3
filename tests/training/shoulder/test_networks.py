import json
from dataclasses import replace

import numpy as np
import pytest
from dicom_writer import as_nifti

from osteoplan import InputError, plan_shoulder
from osteoplan.evaluation.shoulder.planes import plane_errors
from osteoplan.geometry.arrays import unit
from osteoplan.phantom.shoulder.library import Library
from osteoplan.shoulder.uncertainty import ErrorSources
from osteoplan.training.shoulder.atlas import build
from osteoplan.training.shoulder.uncertainty import calibrate
from osteoplan.weights import BUNDLED
from osteoplan.weights.network import load_network


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch", reason="training needs the train extra")


@pytest.fixture(scope="module")
def tasks(torch, bone, ct, pose, tmp_path_factory):
    from osteoplan.training.shoulder import cortex, fracture, locator, refiner, surface
    from osteoplan.training.shoulder.real_heads import real_heads
    from osteoplan.training.shoulder.scans import TrainingScans

    folder = tmp_path_factory.mktemp("training")
    head = {
        "file": as_nifti(ct, folder).name,
        "use": "train",
        "head_centers_mm": {"right": list(pose[:3, 3])},
    }
    held_out = {"file": "never opened", "use": "test only"}
    (folder / "labels.json").write_text(json.dumps({"native": [held_out], "coarse": [head]}))
    library = Library([bone], folder, seed=0, count=10)
    (folder / "real").mkdir()
    native = {"native": [held_out, head | {"file": f"../{head['file']}"}]}
    (folder / "real/labels.json").write_text(json.dumps(native))
    scans = TrainingScans(library, real_heads(folder / "real", None), count=10)
    return {
        "locator": locator.task(scans, folder),
        "fracture": fracture.task(scans),
        "cortex": cortex.task(scans),
        "surface": surface.task(scans),
        "refiner": refiner.task(scans),
    }


@pytest.mark.parametrize("name", ["locator", "fracture", "cortex", "surface", "refiner"])
def test_the_loss_falls_and_onnx_matches_pytorch(torch, tasks, name, tmp_path):
    from osteoplan.training.loop import Schedule, train

    batch, losses = tasks[name].batch(np.random.default_rng(0)), []
    task = replace(tasks[name], batch=lambda rng: batch)
    network = train(task, Schedule(6, checkpoint_steps=1), tmp_path, lambda _, x: losses.append(x))
    assert losses[-1] < losses[0]
    expected = network(torch.as_tensor(batch[0])).detach().numpy()
    np.testing.assert_allclose(
        load_network(tmp_path / f"{name}.onnx")(batch[0]), expected, atol=1e-3
    )


def test_a_step_that_overflows_spoils_no_weight(torch, tasks, tmp_path):
    from osteoplan.training.loop import Schedule, train

    task = replace(tasks["refiner"], loss=lambda output, *_: output.sum() * np.inf)
    network = train(task, Schedule(2), tmp_path, lambda *_: None)
    assert all(weights.isfinite().all() for weights in network.parameters())


def test_a_killed_run_resumes_to_the_same_weights(torch, tasks, tmp_path):
    from osteoplan.training.loop import Schedule, train

    def kill(step, loss):
        raise KeyboardInterrupt

    task, schedule, steps = tasks["refiner"], Schedule(4, checkpoint_steps=2), []
    unbroken = train(task, schedule, tmp_path / "a", lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        train(task, schedule, tmp_path / "b", kill)
    resumed = train(task, schedule, tmp_path / "b", lambda step, _: steps.append(step))
    assert steps == [4]
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())
    with pytest.raises(InputError, match="seed"):
        train(task, replace(schedule, seed=1), tmp_path / "b", kill)
    with pytest.raises(InputError, match="other data"):
        train(replace(task, fingerprint="new films"), schedule, tmp_path / "b", kill)


@pytest.mark.parametrize("name", ["locator", "surface", "refiner", "fracture", "cortex"])
def test_fine_tuning_starts_from_the_exported_networks_answers(torch, tasks, name):
    from osteoplan.training.warm_start import fine_tuned

    image = tasks[name].batch(np.random.default_rng(1))[0][:1]
    expected = load_network(BUNDLED / f"{name}.onnx")(image)
    found = fine_tuned(tasks[name], BUNDLED).network()(torch.as_tensor(image)).detach().numpy()
    np.testing.assert_allclose(found[:, : expected.shape[1]], expected, atol=1e-3)


def test_a_wider_network_starts_from_a_narrower_ones_answers_and_learns_in_all_its_channels(
    torch, tmp_path
):
    from osteoplan.training.export import export
    from osteoplan.training.unet import UNet
    from osteoplan.training.warm_start import warm_start

    torch.manual_seed(0)
    image, narrow = torch.randn(4, 2, 16, 16), UNet(2, 2, 1, (4, 6), halve=True).eval()
    for parameter in narrow.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    export(narrow, image.numpy(), tmp_path / "narrow.onnx")
    wide = UNet(2, 2, 2, (8, 12), halve=True)
    warm_start(wide, tmp_path / "narrow.onnx", image)
    output = wide(image)
    torch.testing.assert_close(output[:, :1], narrow(image), atol=1e-3, rtol=0)
    assert not output[:, 1].any()
    output.sum().backward()
    assert wide.head.weight.grad.flatten(1).any(dim=1).all()


def test_echoes_join_each_new_batch_and_none_is_made_twice(torch, tmp_path):
    from osteoplan.training.loop import Schedule, Task, train
    from osteoplan.training.unet import UNet

    made, shown = [], []

    def batch(rng):
        made.append(rng.integers(10**6))
        return np.ones((1, 1, 4, 4), "f4"), np.array(made[-1:])

    def loss(output, numbers):
        assert output.dtype == torch.float32
        shown.append(numbers.tolist())
        return output.square().mean()

    task = Task("echoed", lambda: UNet(2, 1, 1, (2, 2), halve=False), batch, loss, echoes=2)
    train(task, Schedule(12, bfloat16=True), tmp_path, lambda *_: None)
    assert [numbers[0] for numbers in shown] == made[:12]
    assert all(len(n) == 3 and set(n) <= set(made[: step + 1]) for step, n in enumerate(shown))
    assert any(len(set(numbers)) == 3 for numbers in shown)


def test_an_atlas_carries_the_plane_that_its_labels_give(bone, tmp_path):
    relabelled = replace(
        bone,
        center_mm=bone.center_mm + 2 * bone.normal,
        normal=unit(bone.normal + np.array([0, 0.1, 0])),
    )
    (tmp_path / "atlas.npz").write_bytes(build([relabelled]).to_bytes())
    found = plan_shoulder(bone.mesh, models=tmp_path).shoulders[0]
    assert plane_errors(found, relabelled.center_mm, relabelled.normal)["normal_deg"] < 1
    assert np.subtract(
        found.plane.center_mm, relabelled.center_mm
    ) @ relabelled.normal == pytest.approx(0, abs=0.2)


def test_calibrated_bounds_cover_their_share_of_new_errors():
    rng = np.random.default_rng(0)
    names = ("center_mm", "normal_deg", "inclination_deg", "retroversion_deg")
    doubts = [ErrorSources(rng.uniform(1, 5), *rng.uniform(0, 0.5, 9)) for _ in range(2000)]
    cases = [
        (d, dict.fromkeys(names, abs(rng.normal(0, np.hypot(d.slice_mm, 9 * d.departure_mm)))))
        for d in doubts
    ]
    model = calibrate(cases[:500])
    for part in (lambda d: d.slice_mm < 3, lambda d: d.slice_mm >= 3):
        inside = [
            e["normal_deg"] <= model.bound("normal_deg", d) for d, e in cases[500:] if part(d)
        ]
        assert np.mean(inside) == pytest.approx(0.93, abs=0.04)


def test_osteophytes_widen_a_bound_beyond_their_errors_on_bones_that_the_networks_know():
    rng = np.random.default_rng(0)
    names = ("center_mm", "normal_deg", "inclination_deg", "retroversion_deg")
    plain, ridged = (ErrorSources(2, 0.2, osteophytes, 0.3, 0, 0) for osteophytes in (0, 0.4))
    cases = [
        (sources, dict.fromkeys(names, abs(rng.normal(0, sd))))
        for sources, sd in [(plain, 1), (ridged, 2)] * 1000
    ]
    model = calibrate(cases)
    widening = model.bound("normal_deg", ridged) / model.bound("normal_deg", plain)
    assert widening == pytest.approx(np.sqrt(1 + 2.5 * 3), rel=0.1)


def test_a_trace_of_contrast_in_two_unlucky_cases_does_not_blow_up_its_bound():
    rng = np.random.default_rng(0)
    names = ("center_mm", "normal_deg", "inclination_deg", "retroversion_deg")
    plain = ErrorSources(2, 0.2, 0, 0.3, 0, 0)
    cases = [(plain, dict.fromkeys(names, abs(rng.normal()))) for _ in range(40)]
    cases += [(replace(plain, contrast=0.15), dict.fromkeys(names, 2.5))] * 2
    assert calibrate(cases).bound("retroversion_deg", replace(plain, contrast=1)) < 4
