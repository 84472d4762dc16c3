# SPDX-License-Identifier: GPL-3.0-or-later
"""Engine Budget's helper bones. They go into a copy of the armature, and their keys into the actions that both play."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
from bpy.types import Object

import bonewright

from ..scene import records
from ..scene.character import Character, model_scale
from ..scene.clips import Clip, action_clips, rows_of
from ..scene.skins import skinning_of
from ..scene.steps import Refusal
from .bake_bones import Solution, add_bones, free_prefix
from .bake_keys import key_clip
from .bake_removal import undone_on_failure
from .placement import Stretch, require_editable_take


def clips_to_key(rig: Object) -> list[Clip]:
    clips = action_clips(rig)
    if not clips:
        raise Refusal(f'"{rig.name}" has no action to key helper bones in: give it one, or set Helper Bones to 0')
    for clip in clips:
        assert clip.take
        require_editable_take(clip.take)
        if rig not in clip.players:
            raise Refusal(
                f'The action "{clip.name}" is on "{clip.players[0].name}", and helper bones need keys on "{rig.name}" '
                "itself: bake the action onto that, or set Helper Bones to 0"
            )
    return clips


@contextmanager
def added_helpers(
    mesh: Object, copy: Object, character: Character, model: bonewright.Model, clips: Sequence[Clip]
) -> Iterator[list[str]]:
    """Their names, in the model's order, in the armature of `copy`. If the block fails, their keys go again."""
    rig = skinning_of(copy).object
    solution = Solution(model, len(character.model.nodes), clips, model_scale(rig))
    taken = {name for armature in bpy.data.armatures for name in armature.bones.keys()}  # noqa: SIM118
    made = records.Bake.create(rig, source=mesh, own_rig=False, tool="budget")
    with undone_on_failure(made):
        made.record["mesh"] = copy
        bones = add_bones(made, solution.fresh_bones(free_prefix("Helper", taken)))  # an earlier fit shares the actions
        made.record["names"] = dict.fromkeys(bones, True)
        for clip, rows in zip(clips, rows_of(clips), strict=True):
            assert clip.take
            key_clip(made, bones, [Stretch(clip.take, clip.frames)], clip.frames, rows)
        yield list(bones)
