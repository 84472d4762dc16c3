# SPDX-License-Identifier: GPL-3.0-or-later
"""Remove Bake: takes away exactly what a bake made."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Action, Object

from ..scene import checks, records
from ..scene.clips import channelbags_on
from ..scene.curves import remove_bone_curves
from ..scene.state import delete, editing_bones, preserved_scene
from ..scene.steps import Refusal, quoted_list
from ..scene.versions import channelbags_in
from .bone_collections import remove_collections


def find_bake(key: str, *hints: Object | None) -> records.Bake:
    """The bake with that key; or else the one that the first matching hint belongs to; or else the only one."""
    found = records.all_bakes("bake")
    found = [bake for bake in found if bake.key == key] or found
    for hint in hints:
        found = [bake for bake in found if hint and hint in bake.meshes] or found
        found = [bake for bake in found if hint and hint in (*bake.originals, *bake.meshes, bake.rig)] or found
    if not found:
        raise Refusal("There is no bake in this scene")
    if len(found) > 1:
        names = quoted_list([bake.name for bake in found])
        raise Refusal(f"There are several bakes ({names}): select the mesh of one")
    return found[0]


def dependants(bake: records.Bake) -> list[Object]:
    """The objects, apart from its own meshes, that the bake's bones move."""
    bones, own = set(bake.bones), set(bake.meshes)

    @functools.cache
    def bones_in(rig: Object | None) -> set[str]:
        fitted_copy = rig and rig != bake.rig and not records.Bake(rig, bake.key).exists  # it shares the actions
        return set(records.Bake(rig, bake.key).bones if rig == bake.rig or fitted_copy else ())

    def is_moved(item: Object) -> bool:
        if item.parent == bake.rig and (bake.record["own_rig"] or item.parent_bone in bones):
            return True
        return item.type == "MESH" and not bones_in(item.find_armature()).isdisjoint(item.vertex_groups.keys())

    return [item for item in bpy.context.scene.objects if item not in own and is_moved(item)]


def require_unused(bake: records.Bake) -> None:
    """Refuses if another bake uses this one's bones: it would lose its record and its weights with them."""
    attached = set(dependants(bake))
    for other in records.bakes_on(bake.rig):
        if not attached.isdisjoint(other.copies):
            raise Refusal(f'"{other.name}" was baked onto the bones of this bake: remove that bake first')


def remove_bake(bake: records.Bake) -> None:
    checks.require_editable(bake.rig)
    require_unused(bake)
    with preserved_scene():
        to_delete = remove_bones_and_record(bake)
    delete(to_delete)


@contextmanager
def undone_on_failure(bake: records.Bake) -> Iterator[None]:
    """Removes the bake if the block fails. Use it within `temporary_data`, which deletes its data-blocks."""
    try:
        yield
    except BaseException:
        remove_bones_and_record(bake)
        raise


def remove_bones_and_record(bake: records.Bake) -> list[bpy.types.ID]:
    """Removes the bake's bones, F-curves and record. Returns the data-blocks that the caller must delete."""
    rig, record, bones = bake.rig, bake.record, bake.bones
    to_delete = [block for mesh in bake.meshes for block in _with_own_data(mesh)]
    bake.show_originals()

    # An action that was not playing when a bone was renamed still has the name that the bake gave it.
    names = {*bones, *(name for name in record["names"] if name not in rig.data.bones)}
    duplicates = [other for other in bpy.data.objects if other != rig and records.Bake(other, bake.key).exists]
    for action in bake.actions:
        on_rig = any(bag.action == action for bag in channelbags_on(rig))
        if any(bag.action == action for duplicate in duplicates for bag in channelbags_on(duplicate)):
            if on_rig and records.was_made(action):  # a duplicate of the armature still plays it
                _stop_playing(rig, action)
        elif bake.is_users_copy(action):
            bake.release(action)
            action.use_fake_user = True
        else:
            _remove_curves(bake, action, names)

    if bake.tool == "budget" or (record["own_rig"] and len(bones) == len(rig.data.bones)):
        to_delete += _with_own_data(rig)
    else:
        _remove_bones(rig, bones)
        remove_collections(bake)
    if (collection := bake.collection) and not collection.children and set(collection.objects) <= set(to_delete):
        to_delete.append(collection)
    bake.release(rig)
    return to_delete


def _remove_bones(rig: Object, names: list[str]) -> None:
    if names:
        with editing_bones(rig) as edit_bones:
            for name in names:
                edit_bones.remove(edit_bones[name])


def _with_own_data(item: Object) -> list[bpy.types.ID]:
    return [item, item.data] if item.data.users == 1 else [item]


def _remove_curves(bake: records.Bake, action: Action, bones: set[str]) -> None:
    for bag in channelbags_in(action):
        remove_bone_curves(bag, bones)
    bake.release(action)
    if records.was_made(action) and not any(bag.curves for bag in channelbags_in(action)):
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
