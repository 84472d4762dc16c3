# SPDX-License-Identifier: GPL-3.0-or-later
"""What a bake is asked for, and what of that is refused before any frame is played."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bpy.types import Object

import bonewright

from ..scene import checks, meshes, records
from ..scene.clips import Clip, frame_count, live_tracks
from ..scene.recorders import BYTES_PER_POSITION
from ..scene.simulations import point_caches
from ..scene.state import frames_per_second
from ..scene.steps import Refusal
from ..scene.versions import Take, take_of
from .outcome import Machine, vertex_count
from .placement import place_keys, require_editable_take

# Blender blends rotation keys along a chord, the library along the arc. This share of the key tolerance is for that.
_TOLERANCE_FOR_BLENDER = 0.1


@dataclass(frozen=True)
class Performance:
    """One clip of a bake: a mesh, and how the scene is played to move it."""

    source: Object
    clip: Clip


@dataclass(frozen=True)
class Start:
    """Bones, and perhaps weights, to go on from."""

    rig: Object
    mesh: Object | None
    keep: Literal["bones", "weights"] | None
    locked_bones: Sequence[str] = ()
    locked_group: str = ""  # of `mesh`


@dataclass(frozen=True)
class BakeOptions:
    performances: Sequence[Performance]  # the first is on the timeline, or is the source's shape keys
    rig: Object | None  # that gets the result; None for a new armature
    machine: Machine
    bones: int = 0  # new ones; with `max_gap_mm`, the most
    engine: str = "custom"
    influences: int = 4
    every: int = 1
    iterations: int = 0
    quality: str = "normal"
    max_gap_mm: float = 0
    key_tolerance_mm: float = 0
    loop: bool = False
    loop_frames: int = 0
    keep_live: bool = False  # Solidify and Subdivision at the end of the stack
    keep_rest: bool = False  # the source's shape as it was modelled
    keep_skeleton: bool = False  # that of an earlier bake of this source
    shapes: bool = False
    targets: Sequence[Object] = ()
    pin_group: str = ""
    importance_group: str = ""
    importance: float = 1  # of a vertex with full weight in that group
    start: Start | None = None

    @property
    def source(self) -> Object:
        return self.performances[0].source

    @property
    def frames(self) -> range:
        return self.performances[0].clip.frames

    @property
    def clips(self) -> list[Clip]:
        return [performance.clip for performance in self.performances]

    @property
    def _slack_mm(self) -> float:
        return _TOLERANCE_FOR_BLENDER * self.key_tolerance_mm

    def slack(self, metres_per_unit: float) -> float:
        """What Blender's own interpolation may add to the gap, in such units."""
        return self._slack_mm / 1000 / metres_per_unit

    def for_solver(self) -> Any:
        chosen = {name: getattr(self, name) for name in ("bones", "every", "iterations", "quality", "loop")}
        if not (self.start and self.start.keep == "weights"):
            chosen |= {"engine": self.engine, "influences": self.influences}
        return chosen | {
            "max_gap_mm": self.max_gap_mm and self.max_gap_mm - self._slack_mm,
            "key_tolerance_mm": self.key_tolerance_mm - self._slack_mm,
            "loop_seconds": self.loop * self.loop_frames / frames_per_second(),
            "device": self.machine.device,
            "max_memory": self.machine.memory_bytes,
        }


def earlier_bake(source: Object | None) -> records.Bake | None:
    return next((bake for bake in records.all_bakes() if source and bake.source == source), None)


def record_of(options: BakeOptions, performance: Performance, keys: Take | None) -> records.BakedClip:
    """`keys` is the action that was made for it, if any."""
    clip, player = performance.clip, options.start.rig if options.start else options.rig
    take = clip.take
    if take is None and player and not live_tracks(player):  # the timeline plays this today, and perhaps not tomorrow
        take = take_of(player.animation_data)
    if take and records.was_made(take.action):
        take = None
    player = clip.players[0] if clip.players else player
    return records.BakedClip(
        performance.source, clip.frames, take and player, take and take.action, keys and keys.action, options.shapes
    )


def check(options: BakeOptions) -> None:
    _check_clips(options)
    for target in options.targets:
        checks.require_evaluated(target)
    if rig := options.rig:
        checks.require_editable(rig)
        checks.require_posable(rig)
        _check_actions(options, rig)
    if start := options.start:
        checks.require_posable(start.rig)
        if start.mesh:
            checks.require_evaluated(start.mesh)
        if rig not in (None, start.rig):
            raise Refusal(f'Add to Rig is "{rig.name}", but Start From is on "{start.rig.name}": clear one of them')
    if 0 < options.max_gap_mm <= options.key_tolerance_mm:
        raise Refusal("Key Tolerance is as large as Max Gap, which leaves the bones no room: lower it")
    _check_memory(options)


def check_against(options: BakeOptions, earlier: records.Bake) -> None:
    checks.require_editable(earlier.rig)
    if options.keep_skeleton and options.rig != (None if earlier.record["own_rig"] else earlier.rig):
        raise Refusal(f'The skeleton to keep is in "{earlier.rig.name}": set Add to Rig as it was, or do not keep it')
    if earlier.record["own_rig"] and options.rig == earlier.rig:
        raise Refusal(f'"{earlier.rig.name}" belongs to the bake that this one replaces: clear Add to Rig')


def _check_clips(options: BakeOptions) -> None:
    names = [clip.name for clip in options.clips]
    for performance in options.performances:
        source, clip = performance.source, performance.clip
        if len(clip.frames) < 2:
            first, last = clip.frames.start, clip.frames.stop - 1
            raise Refusal(f"The range {first} to {last} has no motion in it: give at least two frames")
        checks.require_evaluated(source)
        if names.count(clip.name) > 1:
            raise Refusal(f'Two clips are named "{clip.name}": give each its own name or action')
        shared = sum(other.source == source for other in options.performances) > 1
        if clip.take and shared and any(cache.is_baked for cache in point_caches(source)):
            raise Refusal(
                f'The simulation of "{source.name}" is baked, so it cannot follow the action "{clip.name}": '
                "delete that bake, or give the clip a source of its own"
            )


def _check_actions(options: BakeOptions, rig: Object) -> None:
    playing = [stretch.take for stretch in place_keys(rig, options.frames).stretches]
    for clip in options.clips[1:]:
        assert clip.take
        require_editable_take(clip.take)
        if rig not in clip.players:
            raise Refusal(f'The action "{clip.name}" is another armature\'s, so it cannot hold keys for "{rig.name}"')
        if clip.take in playing:
            raise Refusal(f'The action "{clip.name}" plays on the timeline, which is baked anyway: remove that clip')


def _check_memory(options: BakeOptions) -> None:
    source, frames = options.source, frame_count(options.clips)
    vertices, corners = vertex_count([source]), len(meshes.evaluated(source).data.loops)
    bones = options.bones + (len(options.start.rig.data.bones) if options.start else 0)
    needed = bonewright.estimate_memory(max(vertices, 1), corners, frames, **options.for_solver() | {"bones": bones})
    needed += vertices * frames * BYTES_PER_POSITION * (1 + options.keep_live)  # the frames to measure with
    checks.require_memory(source.name, needed, options.machine.memory_bytes, "shorten the frame range")
