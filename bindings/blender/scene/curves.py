# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes and removes F-curves and their keyframes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, NlaStrip, Object

from .clips import bone_of
from .matrices import Array, Transforms, quaternions
from .meshes import read
from .versions import Channelbag, assign, channelbags_in, new_curve

CURVES = {"translation": "location", "rotation": "rotation_quaternion", "scale": "scale"}  # by the library's names

_LINEAR = 1  # a keyframe's interpolation, as `foreach_set` takes it


class Keyframes(NamedTuple):
    """Of one property. Each column of `values` is an F-curve, with the indices from `first` on."""

    path: str
    times: Array
    values: Array
    group: str = ""
    first: int = 0


def _new_curve(owner: Any, path: str, index: int, group: str, *, is_new: bool = False) -> FCurve:
    """Replaces any that has that path and index. `owner` is a channelbag's."""
    if not is_new and (stale := owner.fcurves.find(path, index=index)):
        owner.fcurves.remove(stale)
    return new_curve(owner, path, index, group)


def write_properties(bag: Channelbag, properties: Iterable[Keyframes], *, is_new: bool = False) -> None:
    """Writes F-curves with linear keyframes, replacing any that have their paths and indices.

    Blender searches all F-curves for each new one. That is several times faster before they have keyframes, which
    scatter them in memory. `is_new` says that there is none to replace, and saves a second search.
    """
    owner = bag.owner()
    made = [
        (_new_curve(owner, path, index, group, is_new=is_new), times, column)
        for path, times, values, group, first in properties
        for index, column in enumerate(values.T, first)
    ]
    for curve, times, column in made:
        curve.keyframe_points.add(len(times))
        curve.keyframe_points.foreach_set("co", np.column_stack([times, column]).astype(np.float32).ravel())
        curve.keyframe_points.foreach_set("interpolation", np.full(len(times), _LINEAR, np.int32))
        curve.update()


def write_curve(bag: Channelbag, path: str, index: int, times: Array, values: Array, group: str = "") -> None:
    write_properties(bag, [Keyframes(path, times, values[:, None], group, index)])


def write_curves(bag: Channelbag, path: str, times: Array, values: Array) -> None:
    write_properties(bag, [Keyframes(path, times, values)])


def bone_curves(transforms: Transforms, *, with_scale: bool) -> dict[str, Array]:
    """The values of a pose bone's properties on each keyframe, by the property's name."""
    curves = {
        "location": transforms.translation,
        "rotation_quaternion": np.roll(quaternions(transforms.rotation), 1, axis=1),
    }
    return curves | ({"scale": transforms.scale} if with_scale else {})


def _path_of(bone: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"]'


def bone_keyframes(bone: str, curve: str, times: Array, values: Array) -> Keyframes:
    """`curve` is the name of one of the pose bone's properties, or a custom property's in brackets."""
    return Keyframes(_path_of(bone) + "." * (curve[0] != "[") + curve, times, values, bone)


def keyframe_property(bag: Channelbag, bone: str, curve: str, times: Array, values: Array) -> None:
    write_properties(bag, [bone_keyframes(bone, curve, times, values)])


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
            curve = _new_curve(bag.owner(), path, index, bone or "")
            curve.keyframe_points.add(len(fields["co"]))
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
