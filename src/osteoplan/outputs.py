"""A plan's folder: plan.json, its report and its exports, always from one and the same run.

A hidden record lists each file that osteoplan wrote, with its hash. Only those are ever moved or
removed, so whatever else the folder holds, `correction.json` included, stays as it is.
plan.json is the first file to go and the last to come: where it stands, its run is complete.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from osteoplan.errors import InputError
from osteoplan.io.atomic import write_atomic
from osteoplan.plan.base import Plan

PLAN = "plan.json"
REPORT = "report.html"
RECORD = ".osteoplan.json"
OLD = ".old"


def case_name(source: Path) -> str:
    """An input's name without its suffix; a folder or a DICOMDIR gives the folder's name."""
    if source.name.upper() == "DICOMDIR":
        source = source.parent
    if source.is_dir():
        return source.resolve().name or "case"
    return Path(source.stem).stem if source.suffix.lower() == ".gz" else source.stem


def plan_json(plan: Plan) -> str:
    """The text of plan.json."""
    return plan.model_dump_json(indent=2) + "\n"


def write_plan(
    folder: Path,
    plan: Plan,
    files: Mapping[str, bytes | str] | None = None,
    stamp: str | None = None,
) -> None:
    """Replace an earlier run's results in `folder` by `plan` and `files`.

    Args:
        folder: Created if need be.
        plan: Written as plan.json.
        files: The report and exports, by file name.
        stamp: What the run depended on, for `is_finished`.

    Raises:
        InputError: If an export would overwrite a file that osteoplan did not write.
    """
    write_files(folder, {**(files or {}), PLAN: plan_json(plan)}, stamp)


def write_files(folder: Path, files: Mapping[str, bytes | str], stamp: str | None = None) -> None:
    """Replace an earlier run's files by these, written in this order."""
    contents = {
        name: content.encode(errors="replace") if isinstance(content, str) else content
        for name, content in files.items()
    }
    check_clear(folder, contents.keys() - {PLAN, REPORT})
    older = set_aside(folder)
    for name in contents:
        _keep(folder / name)
    hashes = {name: _hash(content) for name, content in contents.items()}
    _write_record(folder, older | hashes, stamp)
    for name, content in contents.items():
        write_atomic(folder / name, content)
    for name in older:
        (folder / name).unlink()


def check_clear(folder: Path, names: Iterable[str]) -> None:
    """Refuse if one of these names belongs to a file that osteoplan did not write."""
    written, _ = read_record(folder)
    for name in names:
        if name not in written and (folder / name).exists():
            raise InputError(
                f"{folder / name} is in the way, and osteoplan did not write it. "
                "Move it, or choose another folder with -o."
            )


def set_aside(folder: Path) -> dict[str, str]:
    """Add `.old` to the names of an earlier run's files, so that none passes for a new result.

    The next plan written there removes them. A file that someone has edited is kept for good.

    Returns:
        The hash of each file that now stands aside, by name.
    """
    written, _ = read_record(folder)
    aside = {}
    for name in sorted(written, key=lambda name: (not name.endswith(OLD), name != PLAN)):
        if _is_intact(folder / name, written[name]):
            new_name = name.removesuffix(OLD) + OLD
            (folder / name).replace(folder / new_name)
            aside[new_name] = written[name]
        else:
            _keep(folder / name)
    if written:
        _write_record(folder, aside, None)
    return aside


@contextmanager
def plan_folder(folder: Path) -> Iterator[Path]:
    """Wrap a job that is to write to `folder`: if it fails, no earlier plan is left standing."""
    try:
        yield folder
    except BaseException:
        with suppress(OSError):  # the job's own error is the one to report
            set_aside(folder)
        raise


def is_finished(folder: Path, stamp: str) -> bool:
    """Whether `folder` holds every file of a run with this stamp, and its plan is unchanged."""
    written, last_stamp = read_record(folder)
    return (
        last_stamp == stamp
        and _is_intact(folder / PLAN, written.get(PLAN))
        and all((folder / name).exists() for name in written if not name.endswith(OLD))
    )


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_intact(path: Path, sha256: str | None) -> bool:
    return path.is_file() and _hash(path.read_bytes()) == sha256


def _keep(path: Path) -> None:
    """Move a person's version of a result to a name that no run uses."""
    if path.is_file():
        path.replace(path.with_name(f"{path.name}.kept-{_hash(path.read_bytes())[:8]}"))


def read_record(folder: Path) -> tuple[dict[str, str], str | None]:
    """The hash of each file that osteoplan wrote in `folder`, and the stamp of its run."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        files = {name: h for name, h in record["files"].items() if name == Path(name).name}
        return files, record["stamp"]
    except (FileNotFoundError, ValueError, KeyError):
        return {}, None


def _write_record(folder: Path, files: Mapping[str, str], stamp: str | None) -> None:
    write_atomic(folder / RECORD, json.dumps({"schema": 1, "stamp": stamp, "files": files}))
