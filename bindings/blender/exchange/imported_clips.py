# SPDX-License-Identifier: GPL-3.0-or-later
"""Lays out an imported file's clips on the timeline, one after another.

The importers make a separate action for each object that a clip moves. NLA strips make those play together.
"""

import math
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Object

from ..scene.clips import Clip
from ..scene.curves import add_track, write_curves
from ..scene.versions import Channelbag, assign, channelbag_of, channelbags_in, new_channelbag
from .formats import tree_of_glb

ChannelbagsByOwner = dict[ID, Channelbag]

_ON_A_FRAME = 0.01  # key times are floats


def clips_of_fbx() -> list[Clip]:
    """The importer names each action OWNER|CLIP, if the clip's one layer has the clip's name, and that has no bar."""
    clips: dict[str, ChannelbagsByOwner] = {}
    owners = _animated()
    for action in sorted(bpy.data.actions, key=lambda action: action.session_uid):
        owner_name, _, name = action.name.rpartition("|")
        assigned = [owner for owner in owners if owner.animation_data.action == action]
        named = [owner for owner in owners if owner.name == owner_name]
        if (assigned or named) and channelbags_in(action):
            clips.setdefault(name.partition(".")[0], {})[(assigned or named)[0]] = channelbags_in(action)[0]
    return _laid_out(clips, 1, from_zero=True)


def clips_of_ascii_fbx() -> list[Clip]:
    """Blender 5's own importer makes an action of each clip, with a slot for each thing that it moves."""
    owners = {(owner.id_type, owner.name): owner for owner in _animated()}
    clips: dict[str, ChannelbagsByOwner] = {}
    for action in sorted(bpy.data.actions, key=lambda action: action.session_uid):
        for bag in channelbags_in(action):
            if owner := owners.get((bag.slot.target_id_type, bag.slot.name_display)):
                clips.setdefault(action.name, {})[owner] = bag
    return _laid_out(clips, 1 / bpy.context.scene.render.fps_base, from_zero=False)


def clips_of_gltf(path: Path, scale: float) -> list[Clip]:
    """The importer makes an NLA track for each clip, with the clip's name, and creates the last clip first."""
    strips = [
        (owner, t.name, t.strips[0]) for owner in _animated() for t in owner.animation_data.nla_tracks if t.strips
    ]
    clips: dict[str, ChannelbagsByOwner] = {}
    for owner, name, strip in sorted(strips, key=lambda found: -found[2].action.session_uid):
        if bag := channelbag_of(strip):
            clips.setdefault(name, {})[owner] = bag
    own = [clip.get("name") or str(index) for index, clip in enumerate(tree_of_glb(path).get("animations", []))]
    if len(set(own)) == len(own) == len(clips):  # to the program, one with no name is known by its number
        clips = dict(zip(own, clips.values(), strict=True))
    return _laid_out(clips, scale, from_zero=True)


def _animated() -> list[ID]:
    return [owner for owner in (*bpy.data.objects, *bpy.data.shape_keys) if owner.animation_data]


def _laid_out(clips: dict[str, ChannelbagsByOwner], scale: float, *, from_zero: bool) -> list[Clip]:
    """Adds the strips. `scale` is the number of scene frames for each frame of the actions."""
    for owner in _animated():
        _clear_tracks(owner)
    laid_out, first_frame = [], 0
    for name, by_owner in clips.items():
        ranges = np.array([bag.action.frame_range for bag in by_owner.values()])
        first, last = 0 if from_zero else ranges.min(), ranges.max()
        frames = math.ceil((last - first) * scale - _ON_A_FRAME) + 1
        for owner, bag in by_owner.items():
            strip = add_track(owner, name, bag)
            strip.extrapolation, strip.use_sync_length = "NOTHING", False
            strip.action_frame_end = first + frames / scale
            strip.action_frame_start = first
            strip.scale = scale
            strip.frame_start_ui = first_frame
        laid_out.append(Clip(name, range(first_frame, first_frame + frames)))
        first_frame += frames + 2
    return laid_out


def _clear_tracks(owner: ID) -> None:
    data = owner.animation_data
    assign(data, None)
    for track in list(data.nla_tracks):
        data.nla_tracks.remove(track)
    if isinstance(owner, Object):  # in a clip that does not move it, it would else fall to the origin
        rest = new_channelbag("Rest", owner)
        for path in ("location", "rotation_euler", "rotation_quaternion", "scale"):
            write_curves(rest, path, np.zeros(1), np.array([getattr(owner, path)]))
        add_track(owner, "Rest", rest)
