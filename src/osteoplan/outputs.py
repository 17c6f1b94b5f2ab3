"""A plan's folder: plan.json, its report and its exports, always from one and the same run.

A hidden record lists each file that osteoplan wrote, with its hash. Only those are ever moved or
removed, so whatever else the folder holds, `correction.json` included, stays as it is.
plan.json is the first file to go and the last to come: where it stands, its run is complete.
The record also says where the input lies, which no plan or report may.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osteoplan.errors import InputError
from osteoplan.io.atomic import write_atomic
from osteoplan.plan.base import Plan

PLAN = "plan.json"
REPORT = "report.html"
RECORD = ".osteoplan.json"
CORRECTION = "correction.json"
AUTOMATIC = "automatic.json"  # the job's own plan, where plan.json has been through review
OLD = ".old"


@dataclass(frozen=True)
class Origin:
    """A run's input, and its options by their names on the command line."""

    source: Path
    options: dict[str, Any]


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
    origin: Origin | None = None,
) -> None:
    """Replace an earlier run's results in `folder` by `plan` and `files`.

    Args:
        folder: Created if need be.
        plan: Written as plan.json.
        files: The report and exports, by file name.
        stamp: What the run depended on, for `is_finished`.
        origin: What a review needs to run it again.

    Raises:
        InputError: If an export would overwrite a file that osteoplan did not write.
    """
    write_files(folder, {**(files or {}), PLAN: plan_json(plan)}, stamp, origin)


def write_files(
    folder: Path,
    files: Mapping[str, bytes | str],
    stamp: str | None = None,
    origin: Origin | None = None,
) -> None:
    """Replace an earlier run's files by these, in this order, once all of them are on disk."""
    contents = {
        name: content.encode(errors="replace") if isinstance(content, str) else content
        for name, content in files.items()
    }
    check_clear(folder, contents.keys() - {PLAN, REPORT})
    staged = {name: folder / f".{name}.new" for name in contents}
    try:
        for name, content in contents.items():
            write_atomic(staged[name], content)
        older = set_aside(folder, keep_reviewed=AUTOMATIC not in contents)
        for name in contents:
            keep(folder / name)
        hashes = {name: _hash(content) for name, content in contents.items()}
        _write_record(folder, older | hashes, stamp, origin)
        for name, path in staged.items():
            path.replace(folder / name)
    finally:
        for path in staged.values():
            path.unlink(missing_ok=True)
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


def set_aside(folder: Path, keep_reviewed: bool = True) -> dict[str, str]:
    """Add `.old` to the names of an earlier run's files, so that none passes for a new result.

    The next plan written there removes them. A file that someone has edited is kept for good,
    and so, in a folder of their own, are results that have been through review.

    Returns:
        The hash of each file that now stands aside, by name.
    """
    written, _ = read_record(folder)
    if keep_reviewed and AUTOMATIC in written:
        kept = folder / f"reviewed-{_hash(repr(written).encode())[:8]}"
        _write_record(kept, written, None, read_origin(folder))
        for name in sorted(written, key=lambda name: name != PLAN):
            with suppress(FileNotFoundError):
                (folder / name).replace(kept / name)
    aside = {}
    for name in sorted(written, key=lambda name: (not name.endswith(OLD), name != PLAN)):
        if _is_intact(folder / name, written[name]):
            new_name = name.removesuffix(OLD) + OLD
            (folder / name).replace(folder / new_name)
            aside[new_name] = written[name]
        else:
            keep(folder / name)
    if written:
        _write_record(folder, aside)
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


def review_note(folder: Path) -> str:
    """What to tell of a folder that holds a correction; otherwise nothing."""
    if not (folder / CORRECTION).exists():
        return ""
    if AUTOMATIC in read_record(folder)[0]:
        return "Reviewed by a person: see the plan's first note."
    return (
        "This result is automatic. An earlier review is kept in correction.json, and its files in "
        "reviewed-*. To apply it again, open the case in `osteoplan review` and save."
    )


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_intact(path: Path, sha256: str | None) -> bool:
    return path.is_file() and _hash(path.read_bytes()) == sha256


def keep(path: Path) -> None:
    """Move a person's version of a result to a name that no run uses."""
    if path.is_file():
        path.replace(path.with_name(f"{path.name}.kept-{_hash(path.read_bytes())[:8]}"))


def read_record(folder: Path) -> tuple[dict[str, str], str | None]:
    """The hash of each file that osteoplan wrote in `folder`, and the stamp of its run."""
    record = _record(folder)
    files = {name: h for name, h in record.get("files", {}).items() if name == Path(name).name}
    return files, record.get("stamp")


def read_origin(folder: Path) -> Origin | None:
    """Where the run's files lay or, if they were moved together with `folder`, where they lie."""

    def found(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        places = [Path(value["absolute"]), folder.resolve() / value["relative"]]
        return next((place.resolve() for place in places if place.exists()), places[0])

    if not (origin := _record(folder).get("origin")):
        return None
    return Origin(found(origin["source"]), {n: found(v) for n, v in origin["options"].items()})


def write_origin(folder: Path, origin: Origin) -> None:
    """Record the origin of a plan that already stands in `folder`."""
    if read_origin(folder) != origin:
        _write_record(folder, *read_record(folder), origin)


def _record(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def _write_record(
    folder: Path, files: Mapping[str, str], stamp: str | None = None, origin: Origin | None = None
) -> None:
    def placed(path: Path) -> dict[str, str]:
        path, home = Path(path).resolve(), folder.resolve()
        relative = os.path.relpath(path, home) if path.drive == home.drive else path
        return {"absolute": str(path), "relative": str(relative)}

    record = {"schema": 1, "stamp": stamp, "files": files, "origin": origin and vars(origin)}
    write_atomic(folder / RECORD, json.dumps(record, default=placed))
