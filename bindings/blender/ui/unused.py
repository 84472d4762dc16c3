# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the settings that have no meaning beside the others, each with a message that says why.

The panel hides them, a job ignores them, and an operator refuses them as arguments. The library's table of options
decides, apart from the few that only the extension has.
"""

import functools
from collections.abc import Collection
from typing import Any

import bonewright

from ..scene.corrective_records import OBJECT
from ..tools.bake_options import earlier_bake
from ..tools.correctives import TARGET_KINDS
from .messages import SETTING_OF_OPTION, label, worded
from .options import MORE_OPTIONS

_BONE_COUNTS = ("bones", "new_bones", "most_bones")
_TIMELINE = ("use_scene_range", "frame_start", "frame_end", "clips")
_COLLIDERS = ("colliders", "collider_file")
_REST = ("rest", "rest_frame", "rest_mesh")
_OPTION_OF_SETTING = {
    **{setting: option for option, setting in SETTING_OF_OPTION.items()},
    **dict.fromkeys(_BONE_COUNTS, "bones"),
    "loop_frames": "loop",  # it is used whenever Loop is
}


def unused_bake_settings(values: Any) -> dict[str, str]:
    asked = [*_BONE_COUNTS, "max_gap_mm", "every", "loop", "loop_frames", "key_tolerance_mm"]
    asked += ["locked_bones", "locked_group", "pin_group", "keep_rest"]
    asked += ["loop_clips", "find_loop_seconds", "detail_keys", "bone_scale"]
    state: dict[str, Any]
    if values.start and not values.shapes:
        state = {"start": True, "keep": values.keep.lower()}
    else:
        state = {"shapes": values.shapes}
        asked += ["keep", "rig"]  # with Start From, Add to Rig only says where the result goes
    found = _refused_by_library("bake", state, asked) | _unused_in_blender(values) | _unused_for_garments(values)
    found |= _unused_for_chains(values) | _unused_for_pieces(values) | _unused_for_binding(values)
    if "detail_keys" in found or not values.detail_keys:
        found |= _because_of("a bake without Detail Keys", "positive_amounts")
    return found if "find_loop_seconds" in found else found | unused_loop_settings(values)


def unused_loop_settings(values: Any) -> dict[str, str]:
    if values.rig:  # the character's motion sets each clip's length
        return _because_of("Add to Rig", "find_loop_seconds")
    return _because_of("Find Loop", "loop_frames") if values.find_loop_seconds else {}


def unused_budget_settings(values: Any) -> dict[str, str]:
    state = {"deformer": values.deformer.lower()}
    return _with_auto_smoothing(_refused_by_library("budget", state, ["smoothing", "smoothing_type"]))


def unused_corrective_settings(values: Any) -> dict[str, str]:
    target, names = values.target.lower(), ["smoothing", "smoothing_type", "mixed_poses", "every", "sample_every"]
    if target in TARGET_KINDS:
        found = _refused_by_library("correct", {"target": True, "target_kind": TARGET_KINDS[target]}, names)
    else:
        found = _refused_by_library("correct", {"deformer": target}, ["smoothing", "smoothing_type"])
    if target != OBJECT:
        found |= dict.fromkeys(("target_object", "target_mesh"), "It needs Target: Object")
    return _with_auto_smoothing(found)


def _with_auto_smoothing(found: dict[str, str]) -> dict[str, str]:
    return found | {"auto_smoothing": found["smoothing"]} if "smoothing" in found else found


def _because_of(cause: str, *names: str) -> dict[str, str]:
    return {name: f"{label('bake', name)} cannot go with {cause}: drop one of them" for name in names}


def _unused_for_garments(values: Any) -> dict[str, str]:
    if values.shapes or values.start or not values.rig:
        cause = "Shape Keys to Bones" if values.shapes else "Start From" if values.start else "an empty Add to Rig"
        return _because_of(cause, "use_actions", "other_clips", "rig_bones", *_COLLIDERS)
    found = _because_of("Simulate Actions", *_TIMELINE) if values.use_actions else {}
    return found | (_because_of("Other Actions: Rest", *_COLLIDERS) if values.other_clips == "REST" else {})


def _unused_for_chains(values: Any) -> dict[str, str]:
    if values.shapes or values.start:
        return _because_of("Shape Keys to Bones" if values.shapes else "Start From", "skeleton", "springs")
    if values.skeleton != "CHAINS":
        return _because_of("Skeleton: Free Bones", "springs")
    if values.rig and values.springs:
        return _refused_by_library("bake", {"rig": True, "springs": True}, ["bone_scale", "max_gap_mm", "detail_keys"])
    found = _refused_by_library("bake", {"skeleton": "chains"}, ["bone_scale"])
    return found if values.rig else found | _because_of("an empty Add to Rig", "springs")


def _unused_for_binding(values: Any) -> dict[str, str]:
    """The rest shape and the bones' names, where something else has set them."""
    if values.shapes:
        return _because_of("Shape Keys to Bones", *_REST)
    if values.start:
        has_no_new = {} if values.keep == "NOTHING" else _because_of(f"Keep: {values.keep.title()}", "prefix")
        return _because_of("Start From", *_REST) | has_no_new
    if values.keep_skeleton and earlier_bake(values.chosen_source()):
        return _because_of("Keep Skeleton", *_REST, "prefix")
    if values.keep_rest:
        return _because_of("Keep Rest Shape", *_REST)
    others = {"rest_frame", "rest_mesh"} - {f"rest_{values.rest.lower()}"}
    return _because_of(f"Rest Shape: {'Automatic' if values.rest == 'AUTO' else values.rest.title()}", *others)


def _unused_for_pieces(values: Any) -> dict[str, str]:
    source = values.chosen_source()
    if not (values.join and source and source.has_several):
        return {}
    return {"modifiers": "Modifiers: Keep Live cannot go with Join, since each object has its own: drop one of them"}


def _unused_in_blender(values: Any) -> dict[str, str]:
    """The library would take these, or does not know them. They have no part in what the extension builds."""
    if values.shapes:  # no frame is played, and the result is a new armature
        return _because_of("Shape Keys to Bones", *_TIMELINE, "modifiers", "start", "new_bones", "keep_skeleton")
    if not values.start:
        kept = values.keep_skeleton and earlier_bake(values.chosen_source())
        fixed_count = _because_of("Keep Skeleton", "max_gap_mm", "most_bones") if kept else {}
        return _because_of("an empty Start From", "new_bones") | fixed_count
    found = _because_of("Start From", "keep_skeleton")
    if values.keep == "BONES":  # the given armature is not changed
        return found | _because_of("Keep: Bones", *_BONE_COUNTS, "max_gap_mm")
    if values.keep == "WEIGHTS":
        return found | _because_of("Keep: Weights", "engine", "influences")
    return found


def _refused_by_library(tool: bonewright.options.Tool, state: dict[str, Any], names: Collection[str]) -> dict[str, str]:
    """Those of the named settings, and of the tool's More Options, that cannot be used with the options in `state`."""
    found = {}
    for name in (*names, *(row.name for row in MORE_OPTIONS[tool])):
        option = _OPTION_OF_SETTING.get(name, name)
        if message := _conflict(tool, option, **state):
            needs_another = message.code == "option_needs_another"
            if not (needs_another and name not in names):  # the other one may be set too: the job's check decides
                found[name] = worded(
                    message, "correctives" if tool == "correct" else tool, SETTING_OF_OPTION | {option: name}
                )
    return found


@functools.cache
def _conflict(tool: bonewright.options.Tool, name: str, /, **state: Any) -> bonewright.Message | None:
    """Why the library refuses any value of that option but its default, or None if it does not."""
    option = bonewright.option_table(tool)[name]
    others: dict[str, list[Any]] = {
        "integer": [int(option.most)],
        "number": [option.most],
        "switch": [not option.default],
        "choice": [word for word in option.choices if word != option.default],
        "names": [["any"]],
    }
    message = None
    for value in others.get(option.type, ["any"]):
        try:
            bonewright.check_options(tool, **state, **{name: value})
        except bonewright.InputError as error:
            message = message or error.message
        else:
            return None
    return message
