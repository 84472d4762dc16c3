# SPDX-License-Identifier: GPL-3.0-or-later
"""What becomes of an earlier bake's clips, and of the things that hang on its bones, when a new bake replaces it."""

from collections.abc import Sequence

from bpy.types import Object

from ..scene import records
from ..scene.steps import listed
from .bake_options import BakeOptions
from .bake_removal import dependants
from .outcome import counted


def hand_over(earlier: records.Bake, made: records.Bake, options: BakeOptions) -> list[str]:
    """Call it before the earlier one is taken apart. Returns notes on what cannot go over."""
    resumed = options.start if options.start and options.start.rig == earlier.rig else None
    notes, hanging = [], dependants(earlier)
    if resumed or options.keep_skeleton:
        _hang_on(hanging, earlier.rig, made.rig)
    elif hanging:
        names = listed([item.name for item in hanging])
        notes.append(f"The bones of the earlier bake are gone, and these hung on them: {names}. Bind them again.")

    further = [clip for clip in earlier.clips if not _is_baked_again(clip, made)]
    if resumed and resumed.keep:
        _take_clips(further, earlier, made)
    elif lost := len(earlier.clips) > 1 and len(further):
        notes.append(f"The earlier bake had {counted(lost, 'clip')} that this one lacks: add again what you need.")
    return notes


def _hang_on(items: Sequence[Object], old: Object, new: Object) -> None:
    for item in items if old != new else ():
        if item.parent == old:
            kind, bone, inverse = item.parent_type, item.parent_bone, item.matrix_parent_inverse.copy()
            item.parent = new
            item.parent_type, item.parent_bone, item.matrix_parent_inverse = kind, bone, inverse
        for modifier in item.modifiers:
            if modifier.type == "ARMATURE" and modifier.object == old:
                modifier.object = new


def _is_baked_again(clip: records.BakedClip, made: records.Bake) -> bool:
    if made.record["own_rig"]:
        return any((new.source, new.frames) == (clip.source, clip.frames) for new in made.clips)
    return (clip.keys or clip.action) in (None, *made.actions)


def _take_clips(clips: Sequence[records.BakedClip], earlier: records.Bake, made: records.Bake) -> None:
    """Their keys fit as they are, since the bones were bound alike."""
    clips = [clip for clip in clips if (clip.keys or clip.action) in earlier.actions]
    for action in {clip.keys or clip.action for clip in clips}:
        earlier.release(action)
        made.claim_action(action)
    made.set_clips([*made.clips, *clips])
