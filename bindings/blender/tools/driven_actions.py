# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses the actions that a driver keyframes, and writes its keyframes into them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import bpy
from bpy.types import Object

from ..scene import records
from ..scene.clips import Clip, action_clips, channelbags_on
from ..scene.curves import remove_bone_curves
from ..scene.skins import rig_of
from ..scene.steps import quoted_list
from ..scene.versions import Channelbag
from .bake_bones import NewBone
from .bake_keyframes import write_keyframes
from .bake_options import BakeOptions
from .keyframe_destination import ActionSpan, KeyframeDestination


def keyable_clips(rig: Object) -> list[Clip]:
    """The rig's actions that can hold keyframes for its added bones."""
    foreign = _foreign_channelbags(rig)
    return [clip for clip in action_clips(rig) if _is_editable_on(rig, clip) and clip.channelbag not in foreign]


def unkeyable_notes(rig: Object) -> list[str]:
    """Notes on the rig's other actions, which say how to get keyframes into them."""
    foreign, clips = _foreign_channelbags(rig), action_clips(rig)
    notes = []
    if fixed := [clip.name for clip in clips if not _is_editable_on(rig, clip)]:
        cure = f'Such an action must be local, and animate "{rig.name}" itself.'
        notes.append(f"The new bones have no keys in {quoted_list(fixed)}. {cure}")
    if others := [clip.name for clip in clips if _is_editable_on(rig, clip) and clip.channelbag in foreign]:
        cure = f'To key such an action, assign it to "{rig.name}" too, or delete the other armature.'
        notes.append(f"Only another armature uses {quoted_list(others)}, so the new bones get no keys there. {cure}")
    return notes


def _is_editable_on(rig: Object, clip: Clip) -> bool:
    return bool(clip.action and rig in clip.armatures and not (clip.action.library or clip.action.override_library))


def _foreign_channelbags(rig: Object) -> set[Channelbag]:
    """Those that only other characters use. An armature and Engine Budget's copy of it are one character."""
    own = {rig}
    for fit in records.all_bakes("budget"):
        if rig in (pair := (fit.rig, rig_of(fit.source))):
            own.update(filter(None, pair))
    used = {bag for item in bpy.data.objects if item.type == "ARMATURE" for bag in channelbags_on(item)}
    return used.difference(*map(channelbags_on, own))


def write_clips(
    made: records.Bake, bones: Mapping[str, NewBone], clips: Sequence[Clip], rows: Sequence[slice], tolerance: float = 0
) -> None:
    """Replaces the bones' keyframes in each clip's action. `rows` are the clips' in the bones' motion."""
    for clip, its_rows in zip(clips, rows, strict=True):
        assert clip.channelbag
        remove_bone_curves(clip.channelbag, bones)
        write_keyframes(made, bones, [ActionSpan.whole(clip.channelbag, clip.frames)], clip.frames, its_rows, tolerance)


def other_clips(options: BakeOptions, destination: KeyframeDestination) -> list[Clip]:
    """The rig's actions that are not simulated, and that can have keyframes without changing the simulated frames."""
    if options.rig is None:
        return []
    taken = [clip.channelbag for clip in options.clips] + [span.channelbag for span in destination.spans]
    return [clip for clip in keyable_clips(options.rig) if clip.channelbag not in (*taken, *destination.above)]


def driven_clips(options: BakeOptions, destination: KeyframeDestination) -> list[Clip]:
    """Those that the driver is to keyframe."""
    clips = other_clips(options, destination) if options.fits_driver else []
    clips = [clip for clip in clips if clip.channelbag not in destination.combined]
    timeline = options.clips[0].name  # an action may have that name too
    return [replace(clip, name=f"{clip.name} (action)") if clip.name == timeline else clip for clip in clips]
