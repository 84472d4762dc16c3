"""The driver table: how bones set corrective shape keys, and move garments and helper bones.

docs/driver-table.md defines it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Floats, pointer
from ._library import InputError, Owned, call, decode, get
from .options import RunOptions, option_structs

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .jobs import Job, Progress
    from .model import Model


@dataclass(frozen=True)
class DriverJoint:
    bone: str
    parent: str
    node: int  # in the corrected model
    rest: tuple[float, ...]  # in the parent's space; quaternions are (x, y, z, w)
    frame: tuple[float, ...]  # the rotation that takes Y to the bone's direction


@dataclass(frozen=True)
class DriverKey:
    shape: str
    joint: int
    axis: str  # swing_x, twist or swing_z
    angles: tuple[float, ...]  # four, in radians: off outside the outer two, fully on between the inner


@dataclass(frozen=True)
class SpringJoint:
    """A spring bone, with the names and the meaning of VRMC_springBone 1.0."""

    tail: tuple[float, ...]  # in its own space
    stiffness: float
    gravity_power: float
    gravity_direction: tuple[float, ...]
    drag_force: float
    hit_radius: float


@dataclass(frozen=True)
class SpringCollider:
    """A capsule that all of a garment's spring bones collide with."""

    input: int  # the bone that carries it, among the driver's inputs
    ends: tuple[tuple[float, ...], tuple[float, ...]]  # in that bone's space
    radius: float


@dataclass(frozen=True)
class BoneDriver:
    """The driver of a garment, or of one helper bone."""

    name: str
    inputs: tuple[str, ...]  # the bones that it reads
    outputs: tuple[str, ...]  # and those that it moves
    simulated: tuple[str, ...]  # the clips in which a garment has solved keys
    detail_keys: tuple[str, ...] = ()  # the shapes whose amounts a garment's driver sets
    springs: tuple[SpringJoint, ...] = ()  # one for each output, chain after chain, if they are spring bones
    spring_colliders: tuple[SpringCollider, ...] = ()


def _bone_driver(struct: Any) -> BoneDriver:
    inputs, outputs, simulated, detail_keys = (
        tuple(map(decode, names))
        for names in (
            struct.inputs[: struct.input_count],
            struct.outputs[: struct.output_count],
            struct.simulated[: struct.simulated_count],
            struct.detail_keys[: struct.detail_key_count],
        )
    )
    springs = tuple(
        SpringJoint((*j.tail,), j.stiffness, j.gravity_power, (*j.gravity_direction,), j.drag_force, j.hit_radius)
        for j in (struct.springs[: struct.output_count] if struct.springs else ())
    )
    colliders = tuple(
        SpringCollider(c.input, ((*c.ends[:3],), (*c.ends[3:],)), c.radius)
        for c in struct.spring_colliders[: struct.spring_collider_count]
    )
    return BoneDriver(decode(struct.name), inputs, outputs, simulated, detail_keys, springs, colliders)


class DriverTable:
    """Get one from `correct`, from a model's `drivers`, or from `from_json`."""

    def __init__(self, handle: Owned) -> None:
        if not isinstance(handle, Owned):
            raise TypeError("a DriverTable is not made directly; DriverTable.from_json reads one")
        self._handle = handle
        info = get(_abi.bw_drivers_info, "bw_drivers_get_info", handle)
        joints = (get(_abi.bw_driver_joint, "bw_drivers_get_joint", handle, i) for i in range(info.joints))
        keys = (get(_abi.bw_driver_key, "bw_drivers_get_key", handle, i) for i in range(info.keys))
        self.json = decode(info.json)
        self.joints = [DriverJoint(decode(j.bone), decode(j.parent), j.node, (*j.rest,), (*j.frame,)) for j in joints]
        self.keys = [DriverKey(decode(k.shape), k.joint, _abi.AXES[k.axis], (*k.angles,)) for k in keys]
        garments = (get(_abi.bw_bone_driver, "bw_drivers_get_garment", handle, i) for i in range(info.garments))
        helpers = (get(_abi.bw_bone_driver, "bw_drivers_get_helper", handle, i) for i in range(info.helpers))
        self.garments, self.helpers = list(map(_bone_driver, garments)), list(map(_bone_driver, helpers))

    @classmethod
    def from_json(cls, json: str | bytes) -> DriverTable:
        data, handle = json.encode() if isinstance(json, str) else json, Owned("drivers")
        call("bw_drivers_from_json", data, len(data), handle.out)
        return cls(handle)

    def amounts(self, model: Model, clip: int | str | None = 0, seconds: float = 0) -> Floats:
        """Each shape key's amount, from 0 to 1, at that time in a clip of any model that has these bones."""
        amounts = np.empty(len(self.keys), np.float32)
        call("bw_drivers_play", self._handle, model._handle, model._number(clip), seconds, pointer(amounts))
        return amounts

    def evaluate(self, rotations: ArrayLike) -> Floats:
        """Each shape key's amount, from a quaternion for each joint (joints x 4) in its parent's space."""
        given, amounts = np.ascontiguousarray(rotations, np.float64), np.empty(len(self.keys), np.float32)
        if given.shape != (len(self.joints), 4):
            raise InputError(f"rotations has the shape {given.shape}; it must be {(len(self.joints), 4)}")
        call("bw_drivers_evaluate", self._handle, pointer(given, _abi.Doubles), pointer(amounts))
        return amounts


def start_drive(
    corrected: Model,
    drivers: DriverTable,
    animations: Model,
    *,
    clips: Sequence[str] = (),
    fps: float | None = None,
    **run: Unpack[RunOptions],
) -> Job[Model]:
    """Starts `drive`, and returns at once."""
    from .jobs import Job  # not at the top: `jobs` imports `model`, which imports this module

    if drivers is None:
        raise InputError("the character has no driver table; load_model's drivers= names one")
    given = {} if fps is None else {"fps": fps}
    rate = animations._origin.job_defaults.get("fps")
    options = corrected._origin.with_defaults({"clips": clips} | ({"fps": rate} if rate else {}) | given)
    structs, running = option_structs("correct", options), option_structs("run", run)
    job = Owned("job")
    job.keeps += [corrected, animations]
    call(
        "bw_drive_start", corrected._handle, drivers._handle, animations._handle, structs.correct, running.run, job.out
    )
    return Job(
        job, lambda model, _: corrected._adopt(model, corrected._origin.after_drive(model, animations._origin, given))
    )


def drive(
    corrected: Model,
    drivers: DriverTable,
    animations: Model,
    *,
    clips: Sequence[str] = (),
    fps: float | None = None,
    progress: Progress | None = None,
    **run: Unpack[RunOptions],
) -> Model:
    """The character with the clips of `animations` in place of its own, and all that the table drives keyed in them.

    `fps` is that of the files, if they have one, or else 30. When it is saved, its other clips are there too.
    """
    return start_drive(corrected, drivers, animations, clips=clips, fps=fps, **run).result(progress)
