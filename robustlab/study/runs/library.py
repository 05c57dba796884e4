"""The user's collection of runs, and the shipped examples."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import count
from pathlib import Path

import xxhash

from robustlab.arrays import blamed_on
from robustlab.corruptions import Condition
from robustlab.data import Dataset
from robustlab.data.request import DataRequest
from robustlab.errors import RobustLabError
from robustlab.files import file_name
from robustlab.folders import runs_folder, shipped_folder
from robustlab.study.runs.run import Manifest, Run
from robustlab.study.runs.run_folder import (
    MANIFEST,
    copy_run,
    is_run,
    locked,
    open_run,
    read_manifest,
    write_manifest,
)


@dataclass(frozen=True, slots=True)
class ListedRun:
    folder: Path
    manifest: Manifest | None
    is_example: bool
    problem: str = ""
    """Why there is no manifest."""


def list_runs() -> tuple[ListedRun, ...]:
    """The user's runs, newest first, and then the examples. Reads manifests only."""
    own = sorted(runs_folder().glob("*"), reverse=True)
    examples = sorted(shipped_folder("trained").glob("*"))
    return tuple(_list(folder, folder in examples) for folder in own + examples if is_run(folder))


def _list(folder: Path, is_example: bool) -> ListedRun:
    try:
        with blamed_on(folder / MANIFEST):
            digest = xxhash.xxh3_128_digest((folder / MANIFEST).read_bytes())
        return ListedRun(folder, _manifest(folder, digest), is_example)
    except RobustLabError as error:
        return ListedRun(folder, None, is_example, str(error))


@lru_cache(maxsize=1024)
def _manifest(folder: Path, digest: bytes) -> Manifest:
    """A profile's takes 20 ms to check, and the window lists the runs after every save."""
    return read_manifest(folder)


def example_folder() -> Path:
    """The run that the first launch shows."""
    return shipped_folder("trained") / "digits"


def new_run_folder(name: str) -> Path:
    """Claim an empty folder among the user's runs."""
    stem = f"{datetime.now():%Y-%m-%d-%H%M%S}-{file_name(name)}"
    for attempt in count(1):
        folder = runs_folder() / (stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                folder.mkdir()
                break
        except OSError as error:
            raise RobustLabError(f"Cannot create {folder}: {error.strerror}.") from error
    return folder


def own_copy(run: Run) -> Run:
    """`run` itself or, for a read-only example, a copy among the user's runs."""
    if not run.is_example:
        return run
    folder = new_run_folder(run.study.name)
    copy_run(run.folder, folder)
    return _amend(folder, title=f"{run.title} (copy)", created=datetime.now().astimezone())


def rename_run(run: Run, title: str) -> Run:
    if not title.strip():
        raise RobustLabError("A run needs a name.")
    return _amend(own_copy(run).folder, title=title.strip())


def rank_run(run: Run, tests: Iterable[Condition]) -> Run:
    """With these as the tests that matter. For a read-only example they are not stored."""
    if run.is_example:
        study = run.study.changed(matters=tuple(tests))
        return replace(run, manifest=run.manifest.model_copy(update={"study": study}))
    return _amend(run.folder, study=read_manifest(run.folder).study.changed(matters=tuple(tests)))


def relocate_data(run: Run, request: DataRequest, dataset: Dataset) -> Run:
    """Remember that the run's data, opened from `request` as `dataset`, now lives there."""
    run.locate_test(dataset)
    if run.is_example:
        return run
    return _amend(run.folder, study=run.study.changed(data={"paths": request.paths}))


def _amend(folder: Path, **fields: object) -> Run:
    with locked(folder):
        write_manifest(folder, read_manifest(folder).model_copy(update=fields))
    return open_run(folder)
