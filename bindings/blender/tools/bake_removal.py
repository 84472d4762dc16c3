# SPDX-License-Identifier: GPL-3.0-or-later
"""Remove Bake: takes away exactly what a bake made."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Action, Object

from ..scene import checks, records
from ..scene.clips import takes_on
from ..scene.curves import unkey_bones
from ..scene.state import delete, editing_bones, kept_scene
from ..scene.steps import Refusal, listed
from ..scene.versions import takes_in


def find_bake(key: str, *hints: Object | None, tool: str = "bake") -> records.Bake:
    """The one with that key; or that the first telling hint is a mesh or the armature of; or else the only one."""
    found = records.all_bakes(tool)
    found = [bake for bake in found if bake.key == key] or found
    for hint in hints:
        found = [bake for bake in found if hint and hint in (*bake.originals, *bake.meshes, bake.rig)] or found
    one, several = ("bake", "bakes") if tool == "bake" else ("fit with helper bones", "fits with helper bones")
    if not found:
        raise Refusal(f"There is no {one} in this scene")
    if len(found) > 1:
        names = listed([(bake.mesh or bake.rig).name for bake in found])
        raise Refusal(f"There are several {several} ({names}): select the mesh of one")
    return found[0]


def remove_bake(bake: records.Bake) -> None:
    checks.require_editable(bake.rig)
    with kept_scene():
        doomed = take_apart(bake)
    delete(doomed)


@contextmanager
def undone_on_failure(bake: records.Bake) -> Iterator[None]:
    """Use it within `scratch_data`, which deletes what is left."""
    try:
        yield
    except BaseException:
        take_apart(bake)
        raise


def take_apart(bake: records.Bake) -> list[bpy.types.ID]:
    """Removes its bones, keys and record, and returns the data-blocks that are left to delete."""
    rig, record, bones = bake.rig, bake.record, bake.bones
    doomed = [block for mesh in bake.meshes for block in _with_own_data(mesh)]
    bake.show_originals()

    # An action that was not playing when a bone was renamed still has the name that the bake gave it.
    names = {*bones, *(name for name in record["names"] if name not in rig.data.bones)}
    twins = [other for other in bpy.data.objects if other != rig and records.Bake(other, bake.key).exists]
    for action in bake.actions:
        on_rig = any(take.action == action for take in takes_on(rig))
        if not any(take.action == action for twin in twins for take in takes_on(twin)):
            _unkey(bake, action, names)
        elif on_rig and records.was_made(action):  # a duplicate of the armature still plays it
            _stop_playing(rig, action)

    if bake.tool == "budget" or (record["own_rig"] and len(bones) == len(rig.data.bones)):
        doomed += _with_own_data(rig)
    elif bones:
        with editing_bones(rig) as edit_bones:
            for name in bones:
                edit_bones.remove(edit_bones[name])
    bake.release(rig)
    return doomed


def _with_own_data(item: Object) -> list[bpy.types.ID]:
    return [item, item.data] if item.data.users == 1 else [item]


def _unkey(bake: records.Bake, action: Action, bones: set[str]) -> None:
    for take in takes_in(action):
        unkey_bones(take, bones)
    bake.release(action)
    if records.was_made(action) and not any(take.curves for take in takes_in(action)):
        _stop_playing(bake.rig, action)
        delete([action])


def _stop_playing(rig: Object, action: Action) -> None:
    if (data := rig.animation_data) is None:
        return
    for track in list(data.nla_tracks):
        strips = [strip for strip in track.strips if strip.action == action]
        for strip in strips:
            track.strips.remove(strip)
        if strips and not track.strips:
            data.nla_tracks.remove(track)
    if data.action == action:
        data.action = None
    if not (data.action or data.nla_tracks or data.drivers):
        rig.animation_data_clear()
