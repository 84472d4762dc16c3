# SPDX-License-Identifier: GPL-3.0-or-later
"""Engine Budget."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import bpy
import numpy as np
from bpy.types import Object

import bonewright

from ..scene import checks, meshes, records
from ..scene.character import NO_BONE, Character, model_scale, read_character
from ..scene.clips import Clip, chosen_clips, frame_count, play
from ..scene.detail_keys import copy_detail_drivers
from ..scene.drivers import copy_shape_key_value, retarget
from ..scene.matrices import Array
from ..scene.recorders import MeshRecorder
from ..scene.sculpt_records import clear_sculpts
from ..scene.skeleton import Skeleton, skeleton_of
from ..scene.skins import Skin, modifiers_above, skinning_of, write_skin
from ..scene.state import delete, link_beside, overridden, preserved_scene, select_only, temporary_data
from ..scene.steps import Refusal, Steps, quoted_list, wait_for
from .budget_helpers import added_helpers, clips_to_key
from .delta_mush import delta_mush, up_axis, up_to_skinning, with_uneven_scale
from .page import Page, triangles_of
from .results import RunSettings, ToolResult, compare_for_page, gaps_between, plural, summarize

_WEIGHT_CHANGERS = ("VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY", "DATA_TRANSFER")
_AGAINST = {"none": "", "delta_mush": ", against Delta Mush", "dual_quaternion": ", against Preserve Volume"}


@dataclass(frozen=True)
class BudgetOptions:
    mesh: Object
    engine: str
    influences: int
    remove_bones: Sequence[str]  # parts of their names
    clips: Sequence[str] | None  # None for all
    run_settings: RunSettings
    helper_bones: int = 0
    deformer: str = "none"  # as the library names them
    smoothing: int | Literal["auto"] = 20
    smoothing_type: str = "simple"
    more: Mapping[str, Any] = field(default_factory=dict)  # further keywords for the library

    @property
    def suffix(self) -> str:
        return f"_Budget{self.influences}"


def budget(options: BudgetOptions) -> Steps[ToolResult]:
    mesh = options.mesh
    with preserved_scene():
        rig = _check(mesh)
        bonewright.check_options("budget", **_solver_options(options))
        clips = chosen_clips(rig, options.clips)
        keyed = clips_to_key(rig) if options.helper_bones else []
        options.run_settings.require_memory_for([mesh], clips, 4)
        read = [*clips, *(clip for clip in keyed if clip not in clips)]
        character = yield from read_character(rig, skeleton_of(rig), [mesh], read, with_shear=True)
    solved = yield from wait_for(
        bonewright.start_budget(
            character.model, **_solver_options(options), clips=[clip.name for clip in clips], fps=character.fps
        )
    )
    removed = [name for name in json.loads(solved.report.json)["removed_bones"] if name != NO_BONE]
    smoothing = solved.report.smoothing  # the iterations that were used, if the target is Delta Mush
    original, has_helpers = character.meshes[0].skin, len(solved.model.nodes) > len(character.model.nodes)

    with preserved_scene(), temporary_data(keep_on_success=True), ExitStack() as stack:
        _check(mesh)  # the user may have edited the scene during the solve
        new_rig = _rig_without(rig, removed, options.suffix) if removed or has_helpers else rig
        fitted = solved.model.meshes[0]
        copy = _copy(mesh, rig, new_rig, mesh.name + options.suffix, len(fitted.positions))
        adding = added_helpers(mesh, copy, character, solved.model, keyed or clips, keyed=bool(keyed))
        helpers = stack.enter_context(adding) if has_helpers else []
        write_skin(copy, Skin([*original.bones, NO_BONE, *helpers], fitted.skin_joints, fitted.skin_weights), new_rig)
        limited = _copy(mesh, rig, new_rig, "Limit Total", len(fitted.positions))
        write_skin(limited, _with_weights_reassigned(original, character.skeleton, removed), new_rig)
        _limit_total(limited, options.influences)

        clips = [replace(c, armatures=(rig, new_rig)) if new_rig != rig and rig in c.armatures else c for c in clips]
        (reference, fitted_frames, limited_frames), triangles = yield from _play(
            options, character, [mesh, copy, limited], clips, smoothing
        )
        measured = compare_for_page(reference, fitted_frames, triangles, clips, options.run_settings)
        baseline = gaps_between(reference, limited_frames, clips, options.run_settings)
        delete([limited, limited.data])

    notes: list[str | bonewright.Message] = [*solved.report.note_details]
    notes += checks.bendy_bone_notes(rig, original.used_bones)
    if removed:
        notes.append(f'In "{new_rig.name}" these no longer deform: {quoted_list(removed)}.')
    if has_helpers and keyed:
        notes.append(
            f'"{new_rig.name}" has {plural(len(helpers), "helper bone")}, keyed in {plural(len(keyed), "action")}.'
        )
    summary = f"{plural(options.influences, 'bone')} per vertex, on {plural(frame_count(clips), 'frame')}"
    summary += _AGAINST[options.deformer]
    page = Page.of(mesh.name, measured, clips).beside("limit total", baseline).after(solved.report)
    page = replace(page, up=up_axis(rig)) if options.deformer == "delta_mush" else page
    gaps = summarize(measured.gaps, clips)
    counts = [(copy, reference.shape[1])]
    return ToolResult(summary, gaps, counts, summarize(baseline, clips), notes, page=page, smoothing=smoothing)


def _solver_options(options: BudgetOptions) -> Any:
    same = ("engine", "influences", "remove_bones", "helper_bones", "deformer")
    keywords = {name: getattr(options, name) for name in same}
    if options.deformer == "delta_mush":
        keywords |= {"smoothing": options.smoothing, "smoothing_type": options.smoothing_type}
    elif skinning_of(options.mesh).use_deform_preserve_volume:
        keywords |= {"deformer": "dual_quaternion"}
    return {**keywords, **options.more, **options.run_settings.keywords}


def _play(
    options: BudgetOptions, character: Character, items: Sequence[Object], clips: Sequence[Clip], smoothing: int | None
) -> Steps[tuple[list[Array], Array]]:
    """Returns each mesh's frames, and their triangles. The first mesh is the original, deformed as the reference."""
    mesh, is_delta_mush = options.mesh, options.deformer == "delta_mush"
    skinning = skinning_of(mesh)
    space = (skinning.object, model_scale(skinning.object)) if is_delta_mush else ()
    recorders = [MeshRecorder([item], frame_count(clips), *space) for item in items]
    volume = skinning.use_deform_preserve_volume if options.deformer == "none" else not is_delta_mush
    with overridden(skinning, use_deform_preserve_volume=volume), up_to_skinning(items if is_delta_mush else ()):
        yield from play(clips, "Measuring", *recorders)
        triangles = triangles_of([mesh])
    if len({recorder.counts[0] for recorder in recorders}) > 1:
        raise Refusal(f'The modifiers of "{mesh.name}" make other vertices with other weights: apply them first')
    frames = [recorder.frames for recorder in recorders]
    if is_delta_mush:
        assert smoothing
        frames[0] = yield from delta_mush(character.model, frames[0], smoothing, options.smoothing_type)
        with_uneven_scale(skinning.object, *frames)
    return frames, triangles


def _check(mesh: Object) -> Object:
    """Refuses a mesh that cannot be fitted. Returns its armature."""
    checks.require_evaluated(mesh)
    for modifier in modifiers_above(mesh):
        if modifier.type in _WEIGHT_CHANGERS:
            raise Refusal(f'"{mesh.name}" has the modifier "{modifier.name}" before its Armature: apply that first')
    rig = skinning_of(mesh).object
    checks.require_posable(rig)
    return rig


def _duplicate(item: Object, name: str) -> Object:
    copy = item.copy()
    copy.data = item.data.copy()
    copy.name = copy.data.name = name
    link_beside(copy, item)
    return copy


def _rig_without(rig: Object, removed: Sequence[str], suffix: str) -> Object:
    copy = _duplicate(rig, rig.name + suffix)
    records.clear_bakes(copy)
    clear_sculpts(copy)
    for name in removed:
        copy.data.bones[name].use_deform = False
    return copy


def _copy(mesh: Object, rig: Object, new_rig: Object, name: str, vertices: int) -> Object:
    """A copy of the mesh on `new_rig`, with linear blend skinning as in an engine."""
    copy = _duplicate(mesh, name)
    skinning = skinning_of(copy)
    skinning.object, skinning.use_deform_preserve_volume = new_rig, False
    if copy.parent == rig and new_rig != rig:
        parent_inverse = copy.matrix_parent_inverse.copy()
        copy.parent = new_rig
        copy.matrix_parent_inverse = parent_inverse
    retarget(copy, rig, new_rig)
    if len(copy.data.vertices) != vertices:
        _apply_modifiers_above(copy, mesh)
    if len(copy.data.vertices) != vertices:
        raise Refusal(f'"{mesh.name}" was edited during the solve: fit it again')
    copy_detail_drivers(mesh, copy, new_rig)
    return copy


def _apply_modifiers_above(copy: Object, original: Object) -> None:
    """Applies the modifiers before the Armature: vertices from a Mirror or Subdivision need weights of their own."""
    above, old, name = modifiers_above(copy), copy.data, copy.data.name
    applied = meshes.read_rest_mesh(copy, above, meshes.shape_keys(copy))
    copy.data = applied.mesh
    delete([old])
    copy.data.name = name
    for modifier in above:
        copy.modifiers.remove(modifier)
    for key in applied.add_shapes_to(copy):
        copy_shape_key_value(key, original.data.shape_keys.key_blocks[key.name])


def _with_weights_reassigned(skin: Skin, skeleton: Skeleton, removed: Sequence[str]) -> Skin:
    """The baseline for removed bones: each one's weight goes to its nearest kept parent, or else child."""
    kept = [name for name in skin.used_bones if name not in removed]

    def with_ancestors(name: str | None) -> list[str]:
        return [name, *with_ancestors(skeleton.parent_name(name))] if name else []

    def replacement(name: str) -> str:
        parents = (above for above in with_ancestors(name) if above in kept)
        return next(parents, None) or next((below for below in kept if name in with_ancestors(below)), name)

    replacements = np.array([skin.bones.index(replacement(name) if name in removed else name) for name in skin.bones])
    return Skin(skin.bones, replacements[skin.joints], skin.weights)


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
