# SPDX-License-Identifier: GPL-3.0-or-later
"""Remove Fit: takes away the copies that a fit made, and nothing of the user's."""

import bpy
from bpy.types import Object

from ..scene import checks, records
from ..scene.clips import constraint_targets
from ..scene.fit_records import Fit, all_fits, forget_fit
from ..scene.sculpt_records import sculpts_on
from ..scene.skins import rig_of
from ..scene.state import delete, set_mode
from ..scene.steps import Refusal, quoted_list
from .bake_removal import remove_bones_and_record
from .bake_replacement import reparent


def find_fit(key: str, active: Object | None) -> Fit:
    """The fit with that key. With none, the one that the active object is a copy or an original of, or the only one."""
    found = [fit for fit in all_fits() if key in ("", fit.key)]
    if active:
        found = [fit for fit in found if active in fit.objects] or found
        found = [fit for fit in found if active in (*fit.objects, *fit.originals.values())] or found
    if not found:
        raise Refusal(f'There is no fit with the key "{key}" in this scene' if key else "There is no fit in this scene")
    if len(found) > 1:
        raise Refusal(f"There are several fits ({quoted_list([fit.name for fit in found])}): select the mesh of one")
    return found[0]


def remove_fit(fit: Fit) -> None:
    """What the user has attached to the copies goes over to the originals."""
    for item in fit.objects:
        checks.require_local(item)
    _require_originals(fit)
    _require_no_work_on(fit)
    users = {copy: _users_of(copy, fit) for copy in fit.objects}
    if fit.rig:
        _require_movable(users[fit.rig], fit)
    if bpy.context.view_layer.objects.active in fit.objects:
        set_mode("OBJECT")
    for copy, original in {**fit.originals, fit.rig: fit.original_rig}.items():
        if copy and original:
            reparent(users[copy], copy, original)
    forget_fit(fit)
    if helpers := fit.helpers:
        remove_bones_and_record(helpers)
    shared = {item.data for item in bpy.data.objects if item not in fit.objects}
    delete({*fit.objects, *(item.data for item in fit.objects if item.data not in shared)})


def _users_of(copy: Object, fit: Fit) -> list[Object]:
    """The user's objects that are children of the copy, or that it deforms."""
    others = [item for item in bpy.data.objects if item not in fit.objects and item.users_scene]
    return [
        o for o in others if o.parent == copy or any(m.type == "ARMATURE" and m.object == copy for m in o.modifiers)
    ]


def _require_originals(fit: Fit) -> None:
    for copy, original in {**fit.originals, fit.rig: fit.original_rig}.items():
        if copy and copy.users_scene and not (original and original.users_scene):
            raise Refusal(f'The original of "{copy.name}" has been deleted: to lose the copy too, delete it by hand')


def _require_no_work_on(fit: Fit) -> None:
    for other in all_fits():
        if other != fit and any(item in fit.objects for item in (*other.originals.values(), other.original_rig)):
            raise Refusal(f'"{other.name}" was fitted from a copy that this fit made: remove that fit first')
    for item in bpy.context.scene.objects:
        if item not in fit.objects and (followed := [t for t in constraint_targets(item) if t in fit.objects]):
            raise Refusal(f'A constraint of "{item.name}" follows "{followed[0].name}": give it another target first')
    if fit.rig is None or not fit.rig.users_scene:
        return
    if bakes := records.bakes_on(fit.rig):
        raise Refusal(f'"{bakes[0].name}" was baked onto "{fit.rig.name}": remove that bake first')
    if sculpts := [sculpt for sculpt in sculpts_on(fit.rig) if not sculpt.is_deleted]:
        raise Refusal(f'"{fit.rig.name}" holds the pose of the sculpt "{sculpts[0].name}": remove that sculpt first')
    if len(fit.rig.data.bones) > fit.bones:
        raise Refusal(f'You have added bones to "{fit.rig.name}", which would be lost: delete them first')


def _require_movable(users: list[Object], fit: Fit) -> None:
    """Refuses if any of them needs a bone that only the copy of the armature has."""
    assert fit.rig
    lacking = set(fit.rig.data.bones.keys()).difference(fit.original_rig.data.bones.keys() if fit.original_rig else ())
    for item in users:
        needed = [item.parent_bone] * (item.parent == fit.rig and item.parent_type == "BONE")
        needed += item.vertex_groups.keys() if item.type == "MESH" and rig_of(item) == fit.rig else []
        if bones := sorted(lacking.intersection(needed)):
            raise Refusal(
                f'"{item.name}" hangs on {quoted_list(bones)}, which only "{fit.rig.name}" has: bind it to other bones '
                "first"
            )
