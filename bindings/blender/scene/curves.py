# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes and removes F-curves and their keyframes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, NlaStrip, Object

from .clips import bone_of
from .matrices import Array, Transforms, quaternions
from .meshes import read
from .versions import Channelbag, assign, channelbags_in, new_curve

CURVES = {"translation": "location", "rotation": "rotation_quaternion", "scale": "scale"}  # by the library's names

_LINEAR = 1  # a keyframe's interpolation, as `foreach_set` takes it


def _new_curve(owner: Any, path: str, index: int, group: str, count: int, *, is_new: bool = False) -> FCurve:
    """Replaces any that has that path and index. `owner` is a channelbag's."""
    if not is_new and (stale := owner.fcurves.find(path, index=index)):
        owner.fcurves.remove(stale)
    curve = new_curve(owner, path, index, group)
    curve.keyframe_points.add(count)
    return curve


def write_curve(bag: Channelbag, path: str, index: int, times: Array, values: Array, group: str = "") -> None:
    """Writes an F-curve with linear keyframes, replacing any that already has that path and index."""
    write_curves(bag, path, times, values[:, None], group, first=index)


def write_curves(
    bag: Channelbag, path: str, times: Array, values: Array, group: str = "", *, first: int = 0, is_new: bool = False
) -> None:
    """Writes one F-curve for each column of `values`, with the indices from `first` on.

    `is_new` says that there is none to replace. That halves the time for many bones, as each search is through all.
    """
    owner, linear = bag.owner(), np.full(len(times), _LINEAR, np.int32)
    points = np.empty((len(times), 2), np.float32)
    for index, column in enumerate(values.T, first):
        curve = _new_curve(owner, path, index, group, len(times), is_new=is_new)
        points[:, 0], points[:, 1] = times, column
        curve.keyframe_points.foreach_set("co", points.ravel())
        curve.keyframe_points.foreach_set("interpolation", linear)
        curve.update()


def bone_curves(transforms: Transforms, *, with_scale: bool) -> dict[str, Array]:
    """The values of a pose bone's properties on each keyframe, by the property's name."""
    curves = {
        "location": transforms.translation,
        "rotation_quaternion": np.roll(quaternions(transforms.rotation), 1, axis=1),
    }
    return curves | ({"scale": transforms.scale} if with_scale else {})


def _path_of(bone: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"]'


def keyframe_property(
    bag: Channelbag, bone: str, curve: str, times: Array, values: Array, *, is_new: bool = False
) -> None:
    """`curve` is the name of one of the pose bone's properties, or a custom property's in brackets."""
    write_curves(bag, _path_of(bone) + "." * (curve[0] != "[") + curve, times, values, bone, is_new=is_new)


def is_cyclic(curve: FCurve) -> bool:
    return any(modifier.type == "CYCLES" and not modifier.mute for modifier in curve.modifiers)


def make_cyclic(bag: Channelbag, bones: Collection[str]) -> None:
    """Makes the bones' F-curves repeat before and after their keyframes."""
    for curve in bag.curves:
        if bone_of(curve) in bones and not curve.modifiers:
            curve.modifiers.new("CYCLES")


def keyframe_bone(bag: Channelbag, bone: str, times: Array, transforms: Transforms, *, with_scale: bool) -> None:
    for curve, values in bone_curves(transforms, with_scale=with_scale).items():
        keyframe_property(bag, bone, curve, times, values)


def rename_bones(rig: Object, names: Mapping[str, str], actions: Iterable[Action]) -> None:
    """Renames bones, and their F-curves in `actions`. Blender itself updates only the actions that are playing."""
    bags = [bag for action in actions for bag in channelbags_in(action)] if names else []
    curves = [
        (curve, old, curve.data_path) for bag in bags for curve in bag.curves if (old := bone_of(curve) or "") in names
    ]
    groups = [(group, group.name) for bag in bags for group in bag.owner().groups if group.name in names]
    for old, new in names.items():
        rig.data.bones[old].name = new
    for curve, old, path in curves:
        curve.data_path = _path_of(names[old]) + path.removeprefix(_path_of(old))
    for group, old in groups:
        group.name = names[old]


@contextmanager
def curves_restored_on_failure(bags: Sequence[Channelbag], bones: Collection[str]) -> Iterator[None]:
    """If the block fails, these bones get back the F-curves that they had in `bags`."""
    before = [
        (bag, curve.data_path, curve.array_index, bone_of(curve), is_cyclic(curve), _keyframe_fields(curve))
        for bag in bags
        for curve in bag.curves
        if bone_of(curve) in bones
    ]
    try:
        yield
    except BaseException:
        for bag in bags:
            remove_bone_curves(bag, bones)
        for bag, path, index, bone, cyclic, fields in before:
            curve = _new_curve(bag.owner(), path, index, bone or "", len(fields["co"]))
            for name, values in fields.items():
                curve.keyframe_points.foreach_set(name, values.ravel())
            if cyclic:
                curve.modifiers.new("CYCLES")
            curve.update()
        raise


def _keyframe_fields(curve: FCurve) -> dict[str, Array]:
    points = curve.keyframe_points
    kinds = {
        name: read(points, name, kind=np.int32) for name in ("interpolation", "handle_left_type", "handle_right_type")
    }
    return kinds | {name: read(points, name, 2) for name in ("co", "handle_left", "handle_right")}


def remove_bone_curves(bag: Channelbag, bones: Collection[str]) -> None:
    owner = bag.owner()
    for curve in [curve for curve in owner.fcurves if bone_of(curve) in bones]:
        owner.fcurves.remove(curve)
    for name in [group.name for group in owner.groups if group.name in bones and not group.channels]:
        owner.groups.remove(owner.groups[name])


def add_track(animated: ID, name: str, bag: Channelbag) -> NlaStrip:
    """Adds an NLA track on top, with one strip that plays `bag` in the scene's time. Write its keyframes first."""
    tracks = animated.animation_data_create().nla_tracks
    track = tracks.new(prev=tracks[-1]) if tracks else tracks.new()
    track.name = name
    strip = track.strips.new(name, int(bag.action.frame_range[0]), bag.action)
    strip.name = name
    assign(strip, bag)
    return strip
