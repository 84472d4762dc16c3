# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes and removes keys."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, NlaStrip, Object

from .clips import bone_of
from .matrices import Array, Parts, quaternions
from .meshes import read
from .versions import Take, assign, takes_in

CURVES = {"translation": "location", "rotation": "rotation_quaternion", "scale": "scale"}  # by the library's names

_LINEAR = 1  # a keyframe's interpolation, as `foreach_set` takes it


def _new_curve(take: Take, path: str, index: int, group: str, keys: int) -> FCurve:
    owner = take.owner()
    if stale := owner.fcurves.find(path, index=index):
        owner.fcurves.remove(stale)
    curve = owner.fcurves.new(path, index=index)
    if group:
        curve.group = owner.groups.get(group) or owner.groups.new(group)
    curve.keyframe_points.add(keys)
    return curve


def write_curves(take: Take, path: str, times: Array, values: Array, group: str = "") -> None:
    """One curve for each column of `values`, in place of any that a deleted bone left behind."""
    for index, column in enumerate(values.T):
        curve = _new_curve(take, path, index, group, len(times))
        curve.keyframe_points.foreach_set("co", np.column_stack([times, column]).astype(np.float32).ravel())
        curve.keyframe_points.foreach_set("interpolation", np.full(len(times), _LINEAR, np.int32))
        curve.update()


def bone_curves(keys: Parts, *, with_scale: bool) -> dict[str, Array]:
    """The values of a pose bone's properties, key by key."""
    curves = {"location": keys.translation, "rotation_quaternion": np.roll(quaternions(keys.rotation), 1, axis=1)}
    return curves | ({"scale": keys.scale} if with_scale else {})


def _path_of(bone: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"]'


def key_property(take: Take, bone: str, curve: str, times: Array, values: Array) -> None:
    write_curves(take, f"{_path_of(bone)}.{curve}", times, values, bone)


def key_bone(take: Take, bone: str, times: Array, keys: Parts, *, with_scale: bool) -> None:
    for curve, values in bone_curves(keys, with_scale=with_scale).items():
        key_property(take, bone, curve, times, values)


def rename_bone(rig: Object, old: str, new: str, actions: Iterable[Action]) -> None:
    """Blender renames its vertex groups, and its curves in what is playing; this does so in those actions too."""
    rig.data.bones[old].name = new
    for take in (take for action in actions for take in takes_in(action)):
        for curve in take.curves:
            if bone_of(curve) == old:
                curve.data_path = _path_of(new) + curve.data_path.removeprefix(_path_of(old))
        if group := take.owner().groups.get(old):
            group.name = new


@contextmanager
def kept_curves(takes: Sequence[Take], bones: Collection[str]) -> Iterator[None]:
    """If the block fails, these bones get back the curves that they had in those takes."""
    before = [
        (take, curve.data_path, curve.array_index, bone_of(curve), _key_fields(curve))
        for take in takes
        for curve in take.curves
        if bone_of(curve) in bones
    ]
    try:
        yield
    except BaseException:
        for take in takes:
            unkey_bones(take, bones)
        for take, path, index, bone, fields in before:
            curve = _new_curve(take, path, index, bone or "", len(fields["co"]))
            for name, values in fields.items():
                curve.keyframe_points.foreach_set(name, values.ravel())
            curve.update()
        raise


def _key_fields(curve: FCurve) -> dict[str, Array]:
    points = curve.keyframe_points
    kinds = {
        name: read(points, name, kind=np.int32) for name in ("interpolation", "handle_left_type", "handle_right_type")
    }
    return kinds | {name: read(points, name, 2) for name in ("co", "handle_left", "handle_right")}


def unkey_bones(take: Take, bones: Collection[str]) -> None:
    owner = take.owner()
    for curve in [curve for curve in owner.fcurves if bone_of(curve) in bones]:
        owner.fcurves.remove(curve)
    for name in [group.name for group in owner.groups if group.name in bones and not group.channels]:
        owner.groups.remove(owner.groups[name])


def add_track(animated: ID, name: str, take: Take) -> NlaStrip:
    """On top of the others, with one strip that plays the take, which has its keys, in the scene's time."""
    tracks = animated.animation_data_create().nla_tracks
    track = tracks.new(prev=tracks[-1]) if tracks else tracks.new()
    track.name = name
    strip = track.strips.new(name, int(take.action.frame_range[0]), take.action)
    strip.name = name
    assign(strip, take)
    return strip
