# SPDX-License-Identifier: GPL-3.0-or-later
"""Engine Budget."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

import bonewright

from ..scene import checks, meshes, records
from ..scene.character import STILL, Character, model_scale, problem_of, read_character
from ..scene.clips import Clip, chosen_clips, frame_count, play
from ..scene.drivers import follow_key
from ..scene.recorders import MeshRecorder
from ..scene.skeleton import Skeleton, skeleton_of
from ..scene.skins import Skin, modifiers_above, skinning_of, write_skin
from ..scene.state import delete, kept_scene, link_beside, scratch_data, select_only
from ..scene.steps import Refusal, Steps, listed, wait_for
from .outcome import Machine, Outcome, compare_for_page, counted, figures_of, gaps_between, in_blender_terms
from .page import Page, triangles_of

_WEIGHT_CHANGERS = ("VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY", "DATA_TRANSFER")


@dataclass(frozen=True)
class BudgetOptions:
    mesh: Object
    engine: str
    influences: int
    remove_bones: Sequence[str]  # parts of their names
    clips: Sequence[str] | None  # None for all
    machine: Machine


def budget(options: BudgetOptions) -> Steps[Outcome]:
    mesh = options.mesh
    with kept_scene():
        rig = _check(mesh)
        clips = chosen_clips(rig, options.clips)
        options.machine.require_room([mesh], clips, 3)
        character, target = yield from _read(mesh, rig, clips)
    chosen: Any = {"engine": options.engine, "influences": options.influences, "remove_bones": options.remove_bones}
    chosen |= {"fps": character.fps, "max_memory": options.machine.memory_bytes}
    solved = yield from wait_for(bonewright.start_budget(character.model, target=target, **chosen))
    removed = json.loads(solved.report.json)["removed_bones"]
    removed = [name for name in removed if name != STILL]
    original, fitted = character.meshes[0].skin, solved.model.meshes[0]

    with kept_scene(), scratch_data(keep_on_success=True):
        _check(mesh)  # the user may have been at work
        suffix = f"_Budget{options.influences}"
        new_rig = _rig_without(rig, removed, suffix) if removed else rig
        copy = _copy(mesh, rig, new_rig, mesh.name + suffix, len(fitted.positions))
        write_skin(copy, Skin([*original.bones, STILL], fitted.skin_joints, fitted.skin_weights), new_rig)
        limited = _copy(mesh, rig, new_rig, "Limit Total", len(fitted.positions))
        write_skin(limited, _handed_over(original, character.skeleton, removed), new_rig)
        _limit_total(limited, options.influences)

        clips = [replace(c, players=(rig, new_rig)) if removed and rig in c.players else c for c in clips]
        recorders = [MeshRecorder([item], frame_count(clips)) for item in (mesh, copy, limited)]
        yield from play(clips, "Measuring", *recorders)
        if len({recorder.counts[0] for recorder in recorders}) > 1:
            raise Refusal(f'The modifiers of "{mesh.name}" make other vertices with other weights: apply them first')
        reference, ours, theirs = (recorder.frames for recorder in recorders)
        measured = compare_for_page(reference, ours, triangles_of([copy]), clips, options.machine)
        baseline = gaps_between(reference, theirs, clips, options.machine)
        delete([limited, limited.data])

    notes = [in_blender_terms(note) for note in solved.report.notes]
    notes += checks.bendy_bone_notes(rig, original.used_bones)
    if removed:
        notes.append(f'In "{new_rig.name}" these no longer deform: {listed(removed)}.')
    summary = f"{counted(options.influences, 'bone')} per vertex, on {counted(frame_count(clips), 'frame')}"
    page = Page.of(mesh.name, measured, clips).beside("limit total", baseline).after(solved.report)
    figures = figures_of(measured.gaps, clips)
    return Outcome(summary, figures, [(copy, recorders[1].counts[0])], figures_of(baseline, clips), notes, page=page)


def _check(mesh: Object) -> Object:
    """Returns its armature."""
    checks.require_evaluated(mesh)
    for modifier in modifiers_above(mesh):
        if modifier.type in _WEIGHT_CHANGERS:
            raise Refusal(f'"{mesh.name}" has the modifier "{modifier.name}" before its Armature: apply that first')
    rig = skinning_of(mesh).object
    checks.require_posable(rig)
    return rig


def _read(mesh: Object, rig: Object, clips: Sequence[Clip]) -> Steps[tuple[Character, bonewright.Problem | None]]:
    """The library plays a linear skin itself. With Preserve Volume, it needs Blender's frames as its target."""
    skeleton, skinning = skeleton_of(rig), skinning_of(mesh)
    if not skinning.use_deform_preserve_volume:
        return (yield from read_character(rig, skeleton, [mesh], clips, with_shear=True)), None
    target = MeshRecorder([mesh], frame_count(clips), rig, model_scale(rig))
    with meshes.only_modifiers(mesh, [*modifiers_above(mesh), skinning]):
        character = yield from read_character(rig, skeleton, [mesh], clips, target, with_shear=True)
    return character, problem_of(target.frames, clips)


def _duplicate(item: Object, name: str) -> Object:
    copy = item.copy()
    copy.data = item.data.copy()
    copy.name = copy.data.name = name
    link_beside(copy, item)
    return copy


def _rig_without(rig: Object, removed: Sequence[str], suffix: str) -> Object:
    copy = _duplicate(rig, rig.name + suffix)
    records.disown_copy(copy)
    for name in removed:
        copy.data.bones[name].use_deform = False
    return copy


def _copy(mesh: Object, rig: Object, new_rig: Object, name: str, vertices: int) -> Object:
    """It is skinned linearly, as an engine would."""
    copy = _duplicate(mesh, name)
    skinning = skinning_of(copy)
    skinning.object, skinning.use_deform_preserve_volume = new_rig, False
    if copy.parent == rig and new_rig != rig:
        parent_inverse = copy.matrix_parent_inverse.copy()
        copy.parent = new_rig
        copy.matrix_parent_inverse = parent_inverse
    if len(copy.data.vertices) != vertices:
        _apply_modifiers_above(copy, mesh)
    if len(copy.data.vertices) != vertices:
        raise Refusal(f'"{mesh.name}" was edited during the solve: fit it again')
    return copy


def _apply_modifiers_above(copy: Object, original: Object) -> None:
    """The vertices that a Mirror or a Subdivision makes need weights of their own."""
    above, old, name = modifiers_above(copy), copy.data, copy.data.name
    applied = meshes.unposed(copy, above, meshes.shape_keys(copy))
    copy.data = applied.mesh
    delete([old])
    copy.data.name = name
    for modifier in above:
        copy.modifiers.remove(modifier)
    for key in applied.add_shapes_to(copy):
        follow_key(key, original.data.shape_keys.key_blocks[key.name])


def _handed_over(skin: Skin, skeleton: Skeleton, removed: Sequence[str]) -> Skin:
    """What one would do by hand: a removed bone's weight goes to its nearest kept parent, or else child."""
    kept = [name for name in skin.used_bones if name not in removed]

    def lineage(name: str | None) -> list[str]:
        return [name, *lineage(skeleton.parent_name(name))] if name else []

    def heir(name: str) -> str:
        parents = (above for above in lineage(name) if above in kept)
        return next(parents, None) or next((below for below in kept if name in lineage(below)), name)

    heirs = np.array([skin.bones.index(heir(name) if name in removed else name) for name in skin.bones])
    return Skin(skin.bones, heirs[skin.joints], skin.weights)


def _limit_total(item: Object, influences: int) -> None:
    item.data.use_paint_mask = item.data.use_paint_mask_vertex = False  # or only selected vertices would count
    for collection in item.users_collection:  # where nothing can keep it from being selected
        collection.objects.unlink(item)
    bpy.context.scene.collection.objects.link(item)
    item.hide_select = False
    select_only([item], item)  # the operator takes the view layer's selection, whatever the context says
    with bpy.context.temp_override(object=item, active_object=item):
        bpy.ops.object.vertex_group_limit_total(group_select_mode="BONE_DEFORM", limit=influences)
        bpy.ops.object.vertex_group_normalize_all(group_select_mode="BONE_DEFORM", lock_active=False)
