"""Correctives: Delta Mush, or any better deformation, as shape keys that the bones drive."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Floats, indices, pointer
from ._library import InputError, Owned, call
from .drivers import DriverTable
from .jobs import Job, Progress, Solved, source_of, target_handle
from .model import Model
from .options import CorrectOptions, option_structs
from .problem import Problem
from .report import Joint, read_report

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Corrected(Solved):
    """Its model is the character, with the shape keys as each mesh's last shapes."""

    drivers: DriverTable  # as `model.drivers` has it


def _structs(character: Model, options: Mapping[str, Any], skip_vertices: ArrayLike = ()) -> Any:
    if np.asarray(skip_vertices).dtype == bool:
        raise InputError("skip_vertices holds flags; it must hold the vertices' numbers, as np.flatnonzero gives them")
    structs = option_structs("correct", character._origin.with_defaults(options))
    skipped = indices("skip_vertices", skip_vertices)
    structs.skipped = skipped  # to keep it alive
    structs.correct.contents.skip_vertices = pointer(skipped, _abi.Indices)
    structs.correct.contents.skip_vertex_count = skipped.size
    return structs


def _start(
    function: str, character: Model, target: Problem | None, skip_vertices: ArrayLike, options: Mapping[str, Any]
) -> Owned:
    if target and target._inputs.source:  # a file cannot have the poses of `list_poses` unless the user says so
        kind = options.get("target_kind", target._target_kind or "clips")
        if target._target_kind not in (None, kind):
            raise InputError(f"target_kind is {kind!r}, but load_target's sculpts= made it {target._target_kind!r}")
        options = {**options, "target_kind": kind}
    job, structs = Owned("job"), _structs(character, options, skip_vertices)
    job.keeps.append(character)
    structs.correct.contents.target = target_handle(target, character)
    call(function, character._handle, structs.correct, structs.run, job.out)
    return job


def start_correct(
    character: Model, *, target: Problem | None = None, skip_vertices: ArrayLike = (), **options: Unpack[CorrectOptions]
) -> Job[Corrected]:
    """Starts `correct`, and returns at once."""

    def collect(handle: Owned, report: Owned) -> Corrected:
        model = Model._adopt(handle, character._origin.after_fit(handle, source_of(target), options, "correct"))
        drivers = model.drivers
        assert drivers
        return Corrected(model, read_report(report, with_baseline=True), drivers)

    return Job(_start("bw_correct_start", character, target, skip_vertices, options), collect, target)


def correct(
    character: Model,
    *,
    target: Problem | None = None,
    skip_vertices: ArrayLike = (),
    progress: Progress | None = None,
    **options: Unpack[CorrectOptions],
) -> Corrected:
    """Fits the shape keys. None moves `skip_vertices`, which count mesh after mesh.

    `target` is a deformation of your own. It has a frame for each of `list_poses`; or with `target_kind="clips"` or
    `"sculpts"`, a clip for each of the character's clips to fit on. `load_target` reads one from files.
    """
    return start_correct(character, target=target, skip_vertices=skip_vertices, **options).result(progress)


def start_find_joints(
    character: Model, *, target: Problem | None = None, skip_vertices: ArrayLike = (), **options: Unpack[CorrectOptions]
) -> Job[list[Joint]]:
    """Starts `find_joints`, and returns at once."""
    job = _start("bw_find_joints_start", character, target, skip_vertices, options)
    return Job(job, lambda _, report: read_report(report, with_baseline=False).joints, target)


def find_joints(
    character: Model,
    *,
    target: Problem | None = None,
    skip_vertices: ArrayLike = (),
    progress: Progress | None = None,
    **options: Unpack[CorrectOptions],
) -> list[Joint]:
    """The bones whose rotation in the clips bends skin, the largest gap first."""
    return start_find_joints(character, target=target, skip_vertices=skip_vertices, **options).result(progress)


def list_poses(character: Model, **options: Unpack[CorrectOptions]) -> Model:
    """The character with one clip, which has a pose at each whole second: those that a `target` must give."""
    model, structs = Owned("model"), _structs(character, options)
    call("bw_list_poses", character._handle, structs.correct, structs.run, model.out)
    return Model._adopt(model, character._origin.after_fit(model, None, {}, "list_poses"))


def delta_mush(
    character: Model, frames: ArrayLike, *, skip_vertices: ArrayLike = (), **options: Unpack[CorrectOptions]
) -> Floats:
    """Delta Mush of frames x vertices x 3: the character's posed vertices in the world, mesh after mesh."""
    moved = np.array(frames, np.float32, order="C")
    if moved.ndim != 3 or moved.shape[2] != 3:
        raise InputError(f"frames has the shape {moved.shape}; it must be frames x vertices x 3")
    structs = _structs(character, options, skip_vertices)
    call("bw_delta_mush", character._handle, structs.correct, structs.run, pointer(moved), *moved.shape[:2])
    return moved
