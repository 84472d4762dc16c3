# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays an action for a simulation: eased in from the rest pose, and then held or looped until the cloth has settled.

All of that happens before the action's first frame, so that wind and other animation keep their timing.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import FCurve

from . import records
from .clips import AT_REST, Clip, Recorder, play
from .curves import write_curve
from .matrices import Array, smoothstep
from .recorders import PoseRecorder
from .skeleton import skeleton_of
from .sources import Source
from .state import frames_per_second, metres_per_unit, only_bones_evaluated, temporary_data
from .steps import Steps
from .temporary_caches import temporary_caches
from .versions import Channelbag, new_channelbag

EASE_SECONDS = 1.0
SETTLE_SECONDS = 1.5

_EASE_METRES_PER_SECOND = 2  # an action that starts far from the rest pose takes longer, or it would fling the cloth
_LONGEST_EASE_SECONDS = 10
_LOOP_TOLERANCE = 0.03  # of the skeleton's size: real loops end a few centimetres from their start
_NEAR_SEAM = 0.15  # of the action. The speed is averaged over this, since a loop may reverse exactly at its seam
_LEAST_SPEED_AT_SEAM = 0.3  # of the mean speed


@dataclass(frozen=True)
class RunUp:
    ease_seconds: float
    loops: bool


def plan_run_up(clip: Clip) -> Steps[RunUp]:
    """Finds how long to ease into the action and whether it loops, from the heads and tails of the deforming bones."""
    rig = clip.armatures[0]
    skeleton = skeleton_of(rig, without=records.baked_bones(rig))
    poses = PoseRecorder(rig, skeleton)
    with only_bones_evaluated():
        yield from play([clip], f'Simulating "{clip.name}"', poses)
    bones = [skeleton.names.index(name) for name in skeleton.deforming]
    ends = np.array([[(0, 0, 0, 1), (0, rig.data.bones[name].length, 0, 1)] for name in skeleton.deforming])
    worlds, rests = metres_per_unit() * poses.worlds[:, None, :3], skeleton.rests[bones]
    matrices = np.concatenate([worlds[:1] @ rests, worlds @ poses.skinning_matrices[:, bones] @ rests])
    points = np.einsum("fbij,bej->fbei", matrices, ends).reshape(len(matrices), -1, 3)

    rest, frames = points[0], points[1:]
    seconds = np.linalg.norm(frames[0] - rest, axis=1).max() / _EASE_METRES_PER_SECOND
    loops = bool(clip.action and clip.action.use_cyclic and clip.action.use_frame_range) or _is_loop(frames, rest)
    return RunUp(float(np.clip(seconds, EASE_SECONDS, _LONGEST_EASE_SECONDS)), loops)


def _is_loop(frames: Array, rest: Array) -> bool:
    """Whether it ends as it starts, apart from travel. An attack may too, but it comes to rest at one end."""
    moved = frames[-1] - frames[0]
    mismatch = np.linalg.norm(moved - np.median(moved, axis=0), axis=1).max()
    speeds = np.linalg.norm(np.diff(frames, axis=0), axis=2).mean(axis=1)
    closes = mismatch <= _LOOP_TOLERANCE * np.linalg.norm(np.ptp(rest, axis=0))
    near = math.ceil(_NEAR_SEAM * len(speeds))
    return bool(closes and min(speeds[:near].mean(), speeds[-near:].mean()) > _LEAST_SPEED_AT_SEAM * speeds.mean())


def simulate(clip: Clip, run_up: RunUp, source: Source, *recorders: Recorder, lead: int = 0) -> Steps[None]:
    """Plays the run-up and the clip, in temporary caches. Recording begins `lead` frames before the clip."""
    weights, times = _schedule(run_up, len(clip.frames) - 1)
    frames = range(clip.frames[-1] + 1 - len(times), clip.frames[-1] + 1)
    with temporary_data():
        bag = _action_with_run_up(clip, frames, weights, times)
        with temporary_caches(frames, source.objects):
            recorded = replace(clip, frames=frames[-(lead + len(clip.frames)) :], channelbag=bag, run_up_from=frames[0])
            yield from play([recorded], f'Simulating "{clip.name}"', *recorders)


def _schedule(run_up: RunUp, length: int) -> tuple[Array, Array]:
    """For each frame, the action's weight against the rest pose, and its time, which is negative in earlier loops."""
    along = np.linspace(0, 1, math.ceil(run_up.ease_seconds * frames_per_second()) + 1)
    settling = math.ceil(SETTLE_SECONDS * frames_per_second())
    weights = np.concatenate([smoothstep(along), np.ones(settling)])
    speeds = weights * run_up.loops  # a loop gathers speed as it fades in
    before = -np.cumsum(speeds[::-1])[::-1]
    return np.concatenate([weights, np.ones(length + 1)]), np.concatenate([before, np.arange(length + 1)])


def _action_with_run_up(clip: Clip, frames: range, weights: Array, times: Array) -> Channelbag:
    assert clip.channelbag
    by_path: dict[str, list[FCurve]] = defaultdict(list)
    for curve in clip.channelbag.curves:
        if not (curve.mute or curve.is_empty or (curve.group and curve.group.mute)):
            by_path[curve.data_path].append(curve)
    bag = new_channelbag("Run-up", clip.armatures[0])
    for path, curves in by_path.items():
        values = _values(path, curves, clip.frames, weights, times)
        for curve, column in zip(curves, values.T, strict=True):
            write_curve(bag, path, curve.array_index, np.array(frames), column)
    return bag


def _values(path: str, curves: list[FCurve], frames: range, weights: Array, times: Array) -> Array:
    """Frames x curves, for one property. Only bones are eased: the object and any switches start as the action does."""
    name, length = path.rpartition(".")[2], len(frames) - 1
    cycles = np.minimum(times // length, 0)
    values = np.array([[curve.evaluate(time) for curve in curves] for time in frames[0] + times - cycles * length])
    travel = (values[-1] - values[-len(frames)]) * (name == "location")
    values += np.outer(cycles, travel)
    if not (path.startswith("pose.bones") and name in AT_REST):
        return values

    rest = np.array([AT_REST[name][curve.array_index] for curve in curves]) + np.outer(times / length, travel)
    easing = weights < 1
    posed, rest = values[easing], rest[easing]
    if name == "rotation_quaternion":  # by the shorter way, and with no change of sign where the loop wraps
        agreement = (posed * np.concatenate([rest[:1], posed[:-1]])).sum(axis=1)
        posed *= np.cumprod(np.where(agreement < 0, -1, 1))[:, None] if len(curves) == 4 else 1
    elif name == "rotation_euler":
        posed = np.unwrap(np.concatenate([rest[:1], posed]), axis=0)[1:]
    values[easing] = rest + weights[easing, None] * (posed - rest)
    return values
