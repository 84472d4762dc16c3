# SPDX-License-Identifier: GPL-3.0-or-later
"""Moves an earlier bake's clips, its meshes' edits and the objects on its bones to the bake that replaces it."""

from collections.abc import Sequence
from dataclasses import replace

from bpy.types import Action, Object

from ..scene import records
from ..scene.curves import remove_bone_curves
from ..scene.detail_keys import bone_with_amounts
from ..scene.steps import quoted_list
from ..scene.versions import channelbags_in
from .bake_options import BakeOptions
from .bake_removal import dependants
from .mesh_edits import carry_edits, keep_if_edited
from .results import plural


def transfer_to_new_bake(earlier: records.Bake, made: records.Bake, options: BakeOptions) -> list[str]:
    """Call it before the earlier bake is removed. Returns notes on what cannot be transferred.

    `options` have all the frames that were asked for, also of a clip in which a loop was found.
    """
    warm_start = options.warm_start if options.warm_start and options.warm_start.rig == earlier.rig else None
    notes, attached = _transfer_edits(earlier, made), dependants(earlier)
    if warm_start or options.keep_skeleton:
        reparent(attached, earlier.rig, made.rig)
    elif attached:
        names = quoted_list([item.name for item in attached])
        notes.append(f"The bones of the earlier bake are gone, and these hung on them: {names}. Bind them again.")

    further = [clip for clip in earlier.clips if not _is_baked_again(clip, made, options)]
    if warm_start and warm_start.keep:
        _transfer_clips(further, earlier, made)
        _transfer_driver(earlier, made)
    elif lost := len(earlier.clips) > 1 and len(further):
        notes.append(f"The earlier bake had {plural(lost, 'clip')} that this one lacks: add again what you need.")
    if options.warm_start and earlier.has_driver and not made.has_driver:
        notes.append("With Start From no driver is fitted, so the new bones are at rest in the other actions.")
    return notes


def _copies(bake: records.Bake) -> list[tuple[object, Object | None]]:
    """Each baked mesh with its original. A joined mesh is of all the sources."""
    own = [("joined" if bake.is_joined else original, mesh) for original, mesh in bake.source_meshes]
    return [*own, *bake.target_meshes]


def _transfer_edits(earlier: records.Bake, made: records.Bake) -> list[str]:
    before, after = _copies(earlier), _copies(made)
    successors, notes = dict(after), []
    for original, old in before:
        if old:
            notes += carry_edits(old, new) if (new := successors.get(original)) else keep_if_edited(old)
    return notes


def reparent(items: Sequence[Object], old: Object, new: Object) -> None:
    """Moves the items that are children of `old`, or are deformed by it, to `new`."""
    for item in items if old != new else ():
        if item.parent == old:
            kind, bone, inverse = item.parent_type, item.parent_bone, item.matrix_parent_inverse.copy()
            item.parent = new
            item.parent_type, item.parent_bone, item.matrix_parent_inverse = kind, bone, inverse
        for modifier in item.modifiers:
            if modifier.type == "ARMATURE" and modifier.object == old:
                modifier.object = new


def _is_baked_again(clip: records.BakedClip, made: records.Bake, options: BakeOptions) -> bool:
    if made.record["own_rig"]:
        ranges = [new.clip.frames for new in options.source_clips if new.source == clip.source]
        return any(set(clip.frames) <= set(frames) if clip.found_loop else clip.frames == frames for frames in ranges)
    return (clip.keys or clip.action) in (None, *made.actions)


def _transfer_clips(clips: Sequence[records.BakedClip], earlier: records.Bake, made: records.Bake) -> None:
    """Gives the clips to the new bake. Their keyframes need no change, since both bakes have the same bind pose."""
    clips = [clip for clip in clips if (clip.keys or clip.action) in earlier.actions]
    for action in {clip.keys or clip.action for clip in clips}:
        _transfer_action(action, earlier, made)
    made.set_clips([*made.clips, *clips])


def _transfer_driver(earlier: records.Bake, made: records.Bake) -> None:
    """Gives the new bake the driver, and the keyframes that it made."""
    if (driver := earlier.driver) is None or made.rig != earlier.rig:
        return
    made.set_driver(replace(driver, solved=[*dict.fromkeys([*driver.solved, *made.actions])]))
    for action in earlier.actions:
        if action in made.actions:
            made.set_fingerprint(action, earlier.fingerprint(action))
        else:
            _transfer_action(action, earlier, made)


def _transfer_action(action: Action, earlier: records.Bake, made: records.Bake) -> None:
    made.claim_action(action)
    made.set_fingerprint(action, earlier.fingerprint(action))
    earlier.release(action)
    if (bone := bone_with_amounts(earlier)) and not bone_with_amounts(made):
        for bag in channelbags_in(action):
            remove_bone_curves(bag, [bone])
