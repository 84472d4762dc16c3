# SPDX-License-Identifier: GPL-3.0-or-later
"""A bake's options, and the checks that are made before any frame is played."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from bpy.types import Object

import bonewright

from ..scene import checks, records
from ..scene.clips import Clip, frame_count, playing_tracks
from ..scene.recorders import BYTES_PER_POSITION
from ..scene.simulations import point_caches
from ..scene.sources import Source, count_geometry
from ..scene.state import frames_per_second
from ..scene.steps import Refusal, quoted_list
from ..scene.versions import Channelbag, channelbag_of
from .keyframe_destination import KeyframeDestination, find_keyframe_destination, require_editable_action
from .results import RunSettings

# Blender interpolates quaternions linearly, and the library by slerp. This fraction of Key Tolerance covers that.
_TOLERANCE_FOR_BLENDER = 0.1
_AS_IN_THE_LIBRARY = (
    *("bones", "every", "iterations", "quality", "detail_keys", "positive_amounts", "bone_scale"),
    *("loop", "loop_clips", "find_loop_seconds", "springs"),
)


@dataclass(frozen=True)
class SourceClip:
    """One clip of a bake: a source, and how the scene is played to move it."""

    source: Source
    clip: Clip
    eased: bool = False  # the clip is an action, which is simulated anew after a run-up
    found_loop: bool = False  # the clip has been cut down to the loop that the solver found


@dataclass(frozen=True)
class WarmStart:
    """Start From: existing bones, and perhaps weights, from which the solver starts."""

    rig: Object
    meshes: Sequence[Object]  # together they have the source's vertices; empty if only the bones are given
    keep: Literal["bones", "weights"] | None
    locked_bones: Sequence[str] = ()
    locked_group: str = ""  # of `meshes`
    with_detail_keys: bool = False  # the result gets those that `meshes` have, with new amounts

    @property
    def mesh(self) -> Object | None:
        return self.meshes[0] if self.meshes else None


@dataclass(frozen=True)
class BakeOptions:
    source_clips: Sequence[SourceClip]  # the first is on the timeline, is eased, or is the source's shape keys
    rig: Object | None  # that gets the result; None for a new armature
    run_settings: RunSettings
    bones: int = 0  # new ones; with `max_gap_mm`, the most
    auto_bones: bool = False  # each rigid piece gets a bone, and `bones` is for a piece that deforms
    auto_scale: bool = False  # the bones scale if pieces do
    join: bool = False  # the source's objects become one mesh
    rig_bones: Sequence[str] = ()  # those that the mesh may follow; if empty, the library chooses
    engine: str = "custom"
    influences: int = 4
    every: int = 1
    iterations: int = 0
    quality: str = "normal"
    max_gap_mm: float = 0
    key_tolerance_mm: float = 0
    loop: bool = False
    loop_frames: int = 0
    loop_clips: Sequence[str] = ()
    find_loop_seconds: float = 0
    detail_keys: int = 0
    positive_amounts: bool = False
    bone_scale: str = "none"
    chains: bool = False
    springs: bool = False
    keep_live: bool = False  # Solidify and Subdivision at the end of the stack
    keep_rest: bool = False  # the source's shape as it was modelled
    rest: str = "auto"  # otherwise: "solve", or exactly `rest_frame` ("frame") or `rest_mesh` ("mesh")
    rest_frame: int = 1  # as the scene counts it
    rest_mesh: Object | None = None
    prefix: str = ""  # of the new bones' names; if empty, the source's name
    keep_skeleton: bool = False  # that of an earlier bake of this source
    shapes: bool = False
    target_meshes: Sequence[Object] = ()
    target_limits: Mapping[Object, Mapping[str, int]] = field(default_factory=dict)  # as keywords of `add_target`
    pin_group: str = ""
    importance_group: str = ""
    importance: float = 1  # of a vertex with full weight in that group
    warm_start: WarmStart | None = None
    other_clips: str = "follow"  # as the library names them
    collider_objects: Sequence[Object] = ()
    collider_file: Path | None = None
    more: Mapping[str, Any] = field(default_factory=dict)  # further keywords for the library

    @property
    def source(self) -> Source:
        return self.source_clips[0].source

    @property
    def frames(self) -> range:
        return self.source_clips[0].clip.frames

    @property
    def clips(self) -> list[Clip]:
        return [source_clip.clip for source_clip in self.source_clips]

    @property
    def fits_driver(self) -> bool:
        return bool(self.rig and not self.warm_start and self.other_clips != "rest")

    def keyframe_destination(self) -> KeyframeDestination:
        """Of the timeline's frames, if they are baked onto a character."""
        on_timeline = self.rig and not self.source_clips[0].eased
        return find_keyframe_destination(self.rig, self.frames) if on_timeline else KeyframeDestination()

    @property
    def _interpolation_mm(self) -> float:
        return _TOLERANCE_FOR_BLENDER * self.key_tolerance_mm

    def tolerance(self, metres_per_unit: float) -> float:
        """The error that Blender's own interpolation may add, in units of that size."""
        return self._interpolation_mm / 1000 / metres_per_unit

    def for_solver(self) -> Any:
        keywords = {name: getattr(self, name) for name in _AS_IN_THE_LIBRARY}
        if not (self.warm_start and self.warm_start.keep == "weights"):
            keywords |= {"engine": self.engine, "influences": self.influences}
        if self.rest != "auto":
            keywords["rest"] = "solve" if self.rest == "solve" else "keep"
        if self.rest == "frame":
            keywords["rest_frame"] = self.rest_frame - self.frames.start
        return keywords | {
            "skeleton": "chains" if self.chains else "auto",
            "other_clips": self.other_clips,
            "max_gap_mm": self.max_gap_mm and self.max_gap_mm - self._interpolation_mm,
            "key_tolerance_mm": self.key_tolerance_mm - self._interpolation_mm,
            "loop_seconds": bool(self.loop or self.loop_clips) * self.loop_frames / frames_per_second(),
            "device": self.run_settings.device,
            **self.run_settings.keywords,
            **self.more,
        }


def earlier_bakes(source: Source | None) -> list[records.Bake]:
    """The bakes that have any of the source's objects, those with most of them first."""
    objects = set(source.objects if source else ())
    shared = {bake: len(objects.intersection(bake.sources)) for bake in records.all_bakes()}
    return sorted((bake for bake, count in shared.items() if count), key=lambda bake: -shared[bake])


def earlier_bake(source: Source | None) -> records.Bake | None:
    return next(iter(earlier_bakes(source)), None)


def in_order_of(bake: records.Bake | None, source: Source) -> Source:
    """If the bake has the same objects, the source with those in its order, which renaming does not change."""
    same = bake and set(bake.sources) == set(source.objects)
    return replace(source, objects=tuple(bake.sources)) if bake and same else source


def record_of(options: BakeOptions, source_clip: SourceClip, created: Channelbag | None) -> records.BakedClip:
    """The record of one baked clip. `created` is the action that was created for it, if any."""
    clip, player = source_clip.clip, options.warm_start.rig if options.warm_start else options.rig
    bag = clip.channelbag
    if bag is None and player and not playing_tracks(player):  # the timeline plays this today, and perhaps not tomorrow
        bag = channelbag_of(player.animation_data)
    if bag and records.was_made(bag.action):
        bag = None
    player = clip.armatures[0] if clip.armatures else player
    return records.BakedClip(
        source_clip.source,
        clip.frames,
        player=bag and player,
        action=bag and bag.action,
        keys=created and created.action,
        shapes=options.shapes,
        eased=source_clip.eased,
        found_loop=source_clip.found_loop,
    )


def check(options: BakeOptions) -> None:
    _check_clips(options)
    _check_loops(options)
    _check_rest(options)
    _check_target_meshes(options)
    if rig := options.rig:
        checks.require_editable(rig)
        checks.require_posable(rig)
        _check_actions(options, rig)
    if warm_start := options.warm_start:
        checks.require_posable(warm_start.rig)
        checks.require_evaluated(*warm_start.meshes)
        if rig not in (None, warm_start.rig):
            raise Refusal(
                f'Add to Rig is "{rig.name}", but Start From is on "{warm_start.rig.name}": clear one of them'
            )
    _check_with_library(options)
    _check_memory(options)


def check_against(options: BakeOptions, earlier: records.Bake) -> None:
    checks.require_editable(earlier.rig)
    if options.keep_skeleton and set(earlier.sources) != set(options.source.objects):
        raise Refusal(f'"{earlier.name}" was baked from other objects: use the same ones, or untick Keep Skeleton')
    if options.keep_skeleton and options.rig != (None if earlier.record["own_rig"] else earlier.rig):
        raise Refusal(f'The skeleton to keep is in "{earlier.rig.name}": set Add to Rig as it was, or do not keep it')
    if options.keep_skeleton and options.bone_scale == "axes":
        raise Refusal(
            "Keep Skeleton cannot go with Bone Scale: Axes, which turns the bones' rest pose. To scale the earlier "
            "bones along the axes that they have, set Start From to the earlier bake"
        )
    if options.keep_skeleton and earlier.has_chains:
        raise Refusal(
            "Keep Skeleton cannot go with a bake that has Skeleton: Chains, whose joints are placed anew. To keep "
            "those chains, set Start From to the earlier bake"
        )
    if options.keep_skeleton and options.chains:
        raise Refusal(
            "Keep Skeleton cannot go with Skeleton: Chains, since the earlier bones are free: drop one of them"
        )
    if earlier.record["own_rig"] and options.rig == earlier.rig:
        raise Refusal(f'"{earlier.rig.name}" belongs to the bake that this one replaces: clear Add to Rig')


def _check_with_library(options: BakeOptions) -> None:
    """Max Gap and Key Tolerance are checked as the user gave them, before a part is set aside for Blender."""
    warm_start = options.warm_start
    inputs = {
        "rig": bool(options.rig and not warm_start),
        "start": bool(warm_start),
        "keep": (warm_start and warm_start.keep) or "nothing",
        "shapes": options.shapes,
        "targets": bool(options.target_meshes),
        "importance": bool(options.importance_group),
        "rest_mesh": options.keep_rest or options.rest == "mesh",
        "rig_bones": bool(options.rig_bones),
        "colliders": bool(options.collider_objects or options.collider_file),
    }
    as_given = {"max_gap_mm": options.max_gap_mm, "key_tolerance_mm": options.key_tolerance_mm}
    bonewright.check_options("bake", **options.for_solver() | as_given | inputs)


def _check_clips(options: BakeOptions) -> None:
    names = [clip.name for clip in options.clips]
    for source_clip in options.source_clips:
        source, clip = source_clip.source, source_clip.clip
        if len(clip.frames) < 2 and source_clip.eased:
            raise Refusal(f'The action "{clip.name}" has only one frame: untick it')
        if len(clip.frames) < 2:
            first, last = clip.frames.start, clip.frames.stop - 1
            raise Refusal(f"The range {first} to {last} has no motion in it: give at least two frames")
        checks.require_evaluated(*source.objects)
        if names.count(clip.name) > 1:
            raise Refusal(f'Two clips are named "{clip.name}": give each its own name or action')
        shared = sum(other.source == source for other in options.source_clips) > 1
        for item in source.objects if clip.channelbag else ():
            if source_clip.eased and point_caches(item):
                checks.require_local(item)
            elif shared and any(cache.is_baked for cache in point_caches(item)):
                raise Refusal(
                    f'The simulation of "{item.name}" is baked, so it cannot follow the action "{clip.name}": '
                    "delete that bake, give the clip a source of its own, or use Simulate Actions"
                )


def _check_loops(options: BakeOptions) -> None:
    """The library finds these too, but only after the frames have been played."""
    names = [clip.name for clip in options.clips]
    if unknown := [name for name in options.loop_clips if name not in (*names, "auto")]:
        raise Refusal(f'Loop Clips has "{unknown[0]}", which is not baked: the clips are {quoted_list(names, 12)}')
    for clip in options.clips:
        seconds = (len(clip.frames) - 1) / frames_per_second()
        if seconds < options.find_loop_seconds - 1e-6 and (not options.loop_clips or clip.name in options.loop_clips):
            raise Refusal(f'"{clip.name}" lasts {seconds:.3g} s: give it more frames, or lower Find Loop')


def _check_rest(options: BakeOptions) -> None:
    if options.rest == "frame" and options.rig:
        raise Refusal("Rest Shape: Frame cannot go with Add to Rig, whose own rest pose binds the mesh: give a Mesh")
    if options.rest == "frame" and options.rest_frame not in (frames := options.frames):
        raise Refusal(f"Rest Frame is {options.rest_frame}, and frames {frames[0]} to {frames[-1]} are baked: use one")
    if options.rest == "mesh":
        if options.rest_mesh is None:
            raise Refusal("Rest Shape is Mesh, and Rest Mesh is empty: choose a mesh with the source's vertices")
        checks.require_evaluated(options.rest_mesh)


def _check_target_meshes(options: BakeOptions) -> None:
    checks.require_evaluated(*options.target_meshes)
    for target_mesh, limits in options.target_limits.items():
        if limits["influences"] > options.influences:
            raise Refusal(
                f'The target "{target_mesh.name}" is to have {limits["influences"]} bones per vertex, and Bones per '
                f"Vertex is {options.influences}: a target cannot have more"
            )


def _check_actions(options: BakeOptions, rig: Object) -> None:
    playing = [span.channelbag for span in options.keyframe_destination().spans]
    for clip in options.clips:
        if clip.channelbag is None:
            continue
        require_editable_action(clip.channelbag)
        if rig not in clip.armatures:
            raise Refusal(f'The action "{clip.name}" is another armature\'s, so it cannot hold keys for "{rig.name}"')
        if clip.channelbag in playing:
            raise Refusal(f'The action "{clip.name}" plays on the timeline, which is baked anyway: remove that clip')


def _check_memory(options: BakeOptions) -> None:
    source, frames = options.source, frame_count(options.clips)
    vertices, corners = count_geometry(source)
    bones = options.bones + (len(options.warm_start.rig.data.bones) if options.warm_start else 0)
    needed = bonewright.estimate_memory(max(vertices, 1), corners, frames, **options.for_solver() | {"bones": bones})
    needed += vertices * frames * BYTES_PER_POSITION * (1 + options.keep_live)  # the frames to measure with
    checks.require_memory(source.name, needed, options.run_settings.memory_bytes, "shorten the frame range")
