# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the keyframes of new bones."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..scene import records
from ..scene.clips import bone_of
from ..scene.curves import add_track, bone_curves, bone_keyframes, keyframe_property, make_cyclic, write_properties
from ..scene.detail_keys import amount_count, amount_curve
from ..scene.matrices import Array, decompose
from ..scene.steps import Refusal
from ..scene.versions import Channelbag, assign, channelbags_in, new_channelbag
from .bake_bones import NewBone
from .fingerprints import fingerprint_kept
from .keyframe_destination import ActionSpan, KeyframeDestination


def write_keyframes(
    bake: records.Bake,
    bones: Mapping[str, NewBone],
    spans: Sequence[ActionSpan],
    frames: range,
    rows: slice,
    tolerance: float = 0,
) -> None:
    """Keyframes one clip, which is on the scene's `frames`, and in `rows` of each bone's motion.

    `tolerance` is in the armature's units. If it is given, a keyframe that the solver dropped is put back wherever
    Blender's interpolation would move the skin further than that.
    """
    for span in spans:
        bake.claim_action(span.channelbag.action)
        properties = [
            bone_keyframes(name, curve, *_keyframes_in(span, bone, curve, frames, rows, tolerance))
            for name, bone in bones.items()
            if bone.keyed
            for curve in bone.curves
        ]
        is_new = bones.keys().isdisjoint(map(bone_of, span.channelbag.curves))
        write_properties(span.channelbag, properties, is_new=is_new)
        if span.cyclic:
            make_cyclic(span.channelbag, bones)


def _keyframes_in(
    span: ActionSpan, bone: NewBone, curve: str, frames: range, rows: slice, tolerance: float
) -> tuple[Array, Array]:
    """The times and the values of one of the bone's properties."""
    values = bone.curves[curve]
    within = np.arange(len(values))[rows][np.array(span.frames) - frames[0]]
    keyed = bone.keyed[curve][within]
    keyed[[0, -1]] = True
    if tolerance:
        _add_needed(keyed, values[within], tolerance / bone.displacement_per_unit(curve))
    order = np.flatnonzero(keyed)[:: 1 if span.rate > 0 else -1]
    times = span.offset + span.rate * (span.frames[0] + order)
    return np.clip(times, *span.limits), values[within[order]]


def _add_needed(keyed: Array, path: Array, most: float) -> None:
    """Adds keyframes until linear interpolation stays within `most` of the path. Quaternions are normalised first."""
    frames = np.arange(len(path))
    while not keyed.all():
        played = np.column_stack([np.interp(frames, frames[keyed], column[keyed]) for column in path.T])
        if path.shape[1] == 4:
            played /= np.linalg.norm(played, axis=1, keepdims=True)
        errors = np.linalg.norm(played - path, axis=1) * ~keyed
        if errors.max() <= most:
            return
        keyed[errors.argmax()] = True


def new_action(bake: records.Bake, name: str) -> Channelbag:
    bag = new_channelbag(name, bake.rig)
    records.mark_made(bag.action, garment=not bake.record["own_rig"])
    bake.claim_action(bag.action)
    return bag


def play_new_action(bake: records.Bake, bag: Channelbag, destination: KeyframeDestination) -> None:
    """Makes the armature play the new action. Write its keyframes first."""
    if destination.new_track:
        add_track(bake.rig, bag.action.name, bag)
    else:
        assign(bake.rig.animation_data_create(), bag)


def scaled_bones(bones: Mapping[str, NewBone]) -> dict[str, bool]:
    """For each bone, whether it gets scale keyframes."""
    return {name: "scale" in bone.curves for name, bone in bones.items()}


def keyframe_at_rest(bake: records.Bake, bag: Channelbag, scaled: Mapping[str, bool]) -> None:
    """Gives each bone one keyframe. With none it would keep the pose of the last action that played."""
    rest, time = decompose(np.eye(4)[None]), np.array([bag.action.curve_frame_range[0]])
    bake.claim_action(bag.action)
    for name, with_scale in scaled.items():
        if count := amount_count(bake.rig, name):
            for number in range(1, count + 1):
                keyframe_property(bag, name, amount_curve(number), time, np.zeros((1, 1)))
        else:
            for curve, values in bone_curves(rest, with_scale=with_scale).items():
                if curve != "location" or not records.is_in_chain(bake.rig.data.bones[name]):
                    keyframe_property(bag, name, curve, time, values)


def keyframe_missing_scales(bake: records.Bake) -> None:
    """A bone that scales in one action gets a scale of 1 in the others, where it would keep the last that played."""
    bones, bags = set(bake.bones), [bag for action in bake.actions for bag in channelbags_in(action)]
    keyed = {bag: bones.intersection(map(bone_of, bag.curves)) for bag in bags}
    scaled = {bag: {bone_of(c) for c in bag.curves if c.data_path.endswith(".scale")} for bag in bags}
    for bag in bags:
        if missing := sorted(keyed[bag].intersection(set().union(*scaled.values())) - scaled[bag]):
            time = np.array([bag.action.curve_frame_range[0]])
            with fingerprint_kept(bake, bag):
                for name in missing:
                    keyframe_property(bag, name, "scale", time, np.ones((1, 3)))


def require_quaternions(bake: records.Bake) -> None:
    if euler := [name for name in bake.bones if bake.rig.pose.bones[name].rotation_mode != "QUATERNION"]:
        raise Refusal(f'The keys are quaternions, and "{euler[0]}" has another rotation mode: set that back')


def count_keyframes(bake: records.Bake, clips: Sequence[records.BakedClip]) -> str:
    """For the summary: how many keyframes the bones have, and how many they would have with one on every frame."""
    bones, actions = set(bake.bones), {clip.keys or clip.action for clip in clips}
    bags = [bag for action in bake.actions if None in actions or action in actions for bag in channelbags_in(action)]
    curves = [c for bag in bags for c in bag.curves if bone_of(c) in bones and c.array_index == 0]
    most = len({curve.data_path for curve in curves}) * sum(len(clip.frames) for clip in clips)
    return f"with {sum(len(c.keyframe_points) for c in curves if len(c.keyframe_points) > 1)} of {most} keys"
