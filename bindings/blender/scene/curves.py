# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes and removes F-curves and their keyframes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, NlaStrip, Object

from .clips import bone_of
from .matrices import Array, Transforms, quaternions
from .meshes import read
from .versions import Channelbag, assign, channelbags_in

CURVES = {"translation": "location", "rotation": "rotation_quaternion", "scale": "scale"}  # by the library's names

_LINEAR = 1  # a keyframe's interpolation, as `foreach_set` takes it


def _new_curve(bag: Channelbag, path: str, index: int, group: str, count: int) -> FCurve:
    owner = bag.owner()
    if stale := owner.fcurves.find(path, index=index):
        owner.fcurves.remove(stale)
    curve = owner.fcurves.new(path, index=index)
    if group:
        curve.group = owner.groups.get(group) or owner.groups.new(group)
    curve.keyframe_points.add(count)
    return curve


def write_curve(bag: Channelbag, path: str, index: int, times: Array, values: Array, group: str = "") -> None:
    """Writes an F-curve with linear keyframes, replacing any that already has that path and index."""
    curve = _new_curve(bag, path, index, group, len(times))
    curve.keyframe_points.foreach_set("co", np.column_stack([times, values]).astype(np.float32).ravel())
    curve.keyframe_points.foreach_set("interpolation", np.full(len(times), _LINEAR, np.int32))
    curve.update()


def write_curves(bag: Channelbag, path: str, times: Array, values: Array, group: str = "") -> None:
    """Writes one F-curve for each column of `values`."""
    for index, column in enumerate(values.T):
        write_curve(bag, path, index, times, column, group)


def bone_curves(transforms: Transforms, *, with_scale: bool) -> dict[str, Array]:
    """The values of a pose bone's properties on each keyframe, by the property's name."""
    curves = {
        "location": transforms.translation,
        "rotation_quaternion": np.roll(quaternions(transforms.rotation), 1, axis=1),
    }
    return curves | ({"scale": transforms.scale} if with_scale else {})


def _path_of(bone: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"]'


def keyframe_property(bag: Channelbag, bone: str, curve: str, times: Array, values: Array) -> None:
    """`curve` is the name of one of the pose bone's properties, or a custom property's in brackets."""
    write_curves(bag, _path_of(bone) + "." * (curve[0] != "[") + curve, times, values, bone)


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


def rename_bone(rig: Object, old: str, new: str, actions: Iterable[Action]) -> None:
    """Renames a bone, and its F-curves in `actions`. Blender itself updates only the actions that are playing."""
    rig.data.bones[old].name = new
    for bag in (bag for action in actions for bag in channelbags_in(action)):
        for curve in bag.curves:
            if bone_of(curve) == old:
                curve.data_path = _path_of(new) + curve.data_path.removeprefix(_path_of(old))
        if group := bag.owner().groups.get(old):
            group.name = new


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
            curve = _new_curve(bag, path, index, bone or "", len(fields["co"]))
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
