# SPDX-License-Identifier: GPL-3.0-or-later
"""The keys of new bones: which frames get one, and the actions that they go into."""

from collections.abc import Mapping, Sequence

import bpy
import numpy as np

from ..scene import records
from ..scene.clips import action_clips, bone_of
from ..scene.curves import add_track, bone_curves, key_bone, key_property
from ..scene.matrices import Array, decompose
from ..scene.versions import Take, assign, new_take, takes_in
from .bake_bones import NewBone, is_scaled, keys_of
from .placement import Placement, Stretch, needs_rest_keys


def key_clip(
    bake: records.Bake,
    bones: Mapping[str, NewBone],
    stretches: Sequence[Stretch],
    frames: range,
    rows: slice,
    slack: float = 0,
) -> None:
    """`rows` of the bones' motion are on `frames`. With `slack`, in the armature's units, a key that the solver dropped
    comes back where Blender would stray further than that without it.
    """
    for stretch in stretches:
        bake.claim_action(stretch.take.action)
    for name, bone in bones.items():
        parts = keys_of(bone)
        for curve, values in bone_curves(parts, with_scale=is_scaled(parts)).items() if bone.keyed else ():
            for stretch in stretches:
                within = np.arange(len(values))[rows][np.array(stretch.frames) - frames[0]]
                keyed = bone.keyed[curve][within]
                keyed[[0, -1]] = True
                if slack:
                    _add_needed(keyed, values[within], slack / bone.leverage(curve))
                order = np.flatnonzero(keyed)[:: 1 if stretch.rate > 0 else -1]
                times = stretch.offset + stretch.rate * (stretch.frames[0] + order)
                key_property(stretch.take, name, curve, times, values[within[order]])


def _add_needed(keyed: Array, path: Array, most: float) -> None:
    """Until straight lines between the keys stay within `most` of the path. Quaternions are normalised after that."""
    frames = np.arange(len(path))
    while not keyed.all():
        played = np.column_stack([np.interp(frames, frames[keyed], column[keyed]) for column in path.T])
        if path.shape[1] == 4:
            played /= np.linalg.norm(played, axis=1, keepdims=True)
        errors = np.linalg.norm(played - path, axis=1) * ~keyed
        if errors.max() <= most:
            return
        keyed[errors.argmax()] = True


def new_action(bake: records.Bake, name: str) -> Take:
    take = new_take(name, bake.rig)
    records.mark_made(take.action, garment=not bake.record["own_rig"])
    bake.claim_action(take.action)
    return take


def play_new_action(bake: records.Bake, take: Take, placement: Placement) -> None:
    """Once it has its keys."""
    if placement.new_track:
        add_track(bake.rig, take.action.name, take)
    else:
        assign(bake.rig.animation_data_create(), take)


def add_rest_keys(bake: records.Bake, bones: Sequence[NewBone], placement: Placement) -> None:
    """A bone with no key in a clip would keep the pose of the clip before, so the rig's other actions get one."""
    others = [item for item in bpy.data.objects if item.type == "ARMATURE" and item != bake.rig]
    rest, keyed = decompose(np.eye(4)[None]), bake.actions
    scaled = {bone.name: is_scaled(keys_of(bone)) for bone in bones}
    for clip in action_clips(bake.rig) if bones else ():
        take = clip.take
        assert take
        untouched = take.action not in keyed and take not in placement.above
        if untouched and bake.rig in clip.players and needs_rest_keys(bake.rig, take, others):
            bake.claim_action(take.action)
            for name, with_scale in scaled.items():
                key_bone(take, name, np.array([take.action.curve_frame_range[0]]), rest, with_scale=with_scale)


def count_keys(bake: records.Bake, clips: Sequence[records.BakedClip]) -> str:
    """Those that its bones have, beside one on every frame."""
    bones, actions = set(bake.bones), {clip.keys or clip.action for clip in clips}
    takes = [take for action in bake.actions if None in actions or action in actions for take in takes_in(action)]
    curves = [c for take in takes for c in take.curves if bone_of(c) in bones and c.array_index == 0]
    most = len({curve.data_path for curve in curves}) * sum(len(clip.frames) for clip in clips)
    return f"with {sum(len(c.keyframe_points) for c in curves if len(c.keyframe_points) > 1)} of {most} keys"
