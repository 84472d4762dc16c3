# SPDX-License-Identifier: GPL-3.0-or-later
"""Engine Budget's helper bones. They go into a copy of the armature, and their keyframes into the shared actions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
from bpy.types import Object

import bonewright

from ..scene import records
from ..scene.character import Character, model_scale
from ..scene.clips import Clip, action_clips, frame_slices
from ..scene.skins import skinning_of
from ..scene.steps import Refusal
from .bake_bones import SolvedModel, add_bones
from .bake_removal import undone_on_failure
from .driven_actions import write_clips
from .fingerprints import mark_as_keyed
from .keyframe_destination import require_editable_action
from .stored_drivers import stored_driver


def clips_to_key(rig: Object) -> list[Clip]:
    clips = action_clips(rig)
    if not clips:
        raise Refusal(f'"{rig.name}" has no action to key helper bones in: give it one, or set Helper Bones to 0')
    for clip in clips:
        assert clip.channelbag
        require_editable_action(clip.channelbag)
        if rig not in clip.armatures:
            raise Refusal(
                f'The action "{clip.name}" is on "{clip.armatures[0].name}", and helper bones need keyframes on '
                f'"{rig.name}" itself: bake the action onto that, or set Helper Bones to 0'
            )
    return clips


@contextmanager
def added_helpers(
    mesh: Object, copy: Object, character: Character, model: bonewright.Model, clips: Sequence[Clip], *, keyed: bool
) -> Iterator[records.Bake]:
    """Adds the helper bones to the armature of `copy`, and gives their record. A failure in the block removes them.

    Without `keyed` they only follow their parents, as the bone does that takes a root's weights for Roblox.
    """
    rig = skinning_of(copy).object
    solved_model = SolvedModel(model, len(character.model.nodes), clips, model_scale(rig))
    # An earlier fit shares the actions, so the bones of every armature count.
    taken = {name for armature in bpy.data.armatures for name in armature.bones.keys()}  # noqa: SIM118
    made = records.Bake.create(rig, source=mesh, own_rig=False, tool="budget")
    with undone_on_failure(made):
        made.record["mesh"] = copy
        bones = add_bones(made, solved_model.new_bones(solved_model.free_prefix("Helper", taken)))
        made.record["names"] = dict.fromkeys(bones, True)
        if keyed:
            write_clips(made, bones, clips, frame_slices(clips))
            mark_as_keyed(made, clips)
        if keyed and model.drivers:
            made.set_driver(stored_driver(copy.name, model, bones, model_scale(rig)))
        yield made
