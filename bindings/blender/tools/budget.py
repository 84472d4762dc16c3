# SPDX-License-Identifier: GPL-3.0-or-later
"""Engine Budget."""

import json
import uuid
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
from ..scene.fit_records import Fit, add_fit
from ..scene.matrices import Array
from ..scene.recorders import MeshRecorder
from ..scene.sculpt_records import clear_sculpts
from ..scene.skeleton import Skeleton, skeleton_of
from ..scene.skins import Skin, modifiers_above, skinning_of, write_skin
from ..scene.state import all_overridden, delete, link_beside, preserved_scene, select_only, temporary_data
from ..scene.steps import Refusal, Steps, quoted_list, wait_for
from .budget_helpers import added_helpers, clips_to_key
from .budget_meshes import checked_rig
from .delta_mush import delta_mush, up_axis, up_to_skinning, with_uneven_scale
from .page import Page, triangles_of
from .results import RunSettings, ToolResult, compare_for_page, gaps_between, plural, summarize

_AGAINST = {"none": "", "delta_mush": ", against Delta Mush", "dual_quaternion": ", against Preserve Volume"}


@dataclass(frozen=True)
class BudgetOptions:
    meshes: Sequence[Object]  # of one armature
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
    originals = options.meshes
    with preserved_scene():
        rig = checked_rig(originals, options.deformer)
        bonewright.check_options("budget", **_solver_options(options))
        clips = chosen_clips(rig, options.clips)
        keyed = clips_to_key(rig) if options.helper_bones else []
        options.run_settings.require_memory_for(originals, clips, 4)
        read = [*clips, *(clip for clip in keyed if clip not in clips)]
        character = yield from read_character(rig, skeleton_of(rig), originals, read, with_shear=True)
    solved = yield from wait_for(
        bonewright.start_budget(
            character.model, **_solver_options(options), clips=[clip.name for clip in clips], fps=character.fps
        )
    )
    removed = [name for name in json.loads(solved.report.json)["removed_bones"] if name != NO_BONE]
    smoothing = solved.report.smoothing  # the iterations that were used, if the target is Delta Mush
    has_helpers = len(solved.model.nodes) > len(character.model.nodes)

    with preserved_scene(), temporary_data(keep_on_success=True), ExitStack() as stack:
        checked_rig(originals, options.deformer)  # the user may have edited the scene during the solve
        new_rig = _rig_without(rig, removed, options.suffix) if removed or has_helpers else rig
        copies = _copies(originals, character, new_rig, options.suffix)
        adding = added_helpers(originals[0], copies[0], character, solved.model, keyed or clips, keyed=bool(keyed))
        made = stack.enter_context(adding) if has_helpers else None
        helpers = list(made.record["names"]) if made else []
        for copy, fitted in zip(copies, solved.model.meshes, strict=True):
            bones = [*character.skeleton.deforming, NO_BONE, *helpers]
            write_skin(copy, Skin(bones, fitted.skin_joints, fitted.skin_weights), new_rig)
        limited = _limited_copies(options, character, new_rig, removed)

        clips = [replace(c, armatures=(rig, new_rig)) if new_rig != rig and rig in c.armatures else c for c in clips]
        (reference, fitted_frames, limited_frames), triangles, counts = yield from _play(
            options, character, [originals, copies, limited], clips, smoothing
        )
        measured = compare_for_page(reference, fitted_frames, triangles, clips, options.run_settings)
        baseline = gaps_between(reference, limited_frames, clips, options.run_settings)
        delete(block for item in limited for block in (item, item.data))
        key, rig_copy = made.key if made else uuid.uuid4().hex, new_rig if new_rig != rig else None
        add_fit(Fit(key, dict(zip(copies, originals, strict=True)), rig_copy, rig, len(new_rig.data.bones)))

    notes: list[str | bonewright.Message] = [*solved.report.note_details]
    notes += checks.bendy_bone_notes(rig, _used_bones(character))
    if removed:
        notes.append(f'In "{new_rig.name}" these no longer deform: {quoted_list(removed)}.')
    if has_helpers and keyed:
        notes.append(
            f'"{new_rig.name}" has {plural(len(helpers), "helper bone")}, keyed in {plural(len(keyed), "action")}.'
        )
    summary = f"{plural(options.influences, 'bone')} per vertex, on {plural(frame_count(clips), 'frame')}"
    summary += _AGAINST[options.deformer]
    title = (rig if originals[1:] else originals[0]).name
    page = Page.of(title, measured, clips).beside("limit total", baseline).after(solved.report)
    page = replace(page, up=up_axis(rig)) if options.deformer == "delta_mush" else page
    gaps, counted = summarize(measured.gaps, clips), list(zip(copies, counts, strict=True))
    return ToolResult(summary, gaps, counted, summarize(baseline, clips), notes, page=page, smoothing=smoothing)


def _used_bones(character: Character) -> list[str]:
    used = {name for mesh in character.meshes for name in mesh.skin.used_bones}
    return [name for name in character.skeleton.deforming if name in used]


def _solver_options(options: BudgetOptions) -> Any:
    same = ("engine", "influences", "remove_bones", "helper_bones", "deformer")
    keywords = {name: getattr(options, name) for name in same}
    if options.deformer == "delta_mush":
        keywords |= {"smoothing": options.smoothing, "smoothing_type": options.smoothing_type}
    elif skinning_of(options.meshes[0]).use_deform_preserve_volume:
        keywords |= {"deformer": "dual_quaternion"}
    return {**keywords, **options.more, **options.run_settings.keywords}


def _play(
    options: BudgetOptions,
    character: Character,
    versions: Sequence[Sequence[Object]],
    clips: Sequence[Clip],
    smoothing: int | None,
) -> Steps[tuple[list[Array], Array, list[int]]]:
    """Returns the frames of each version of the meshes, their triangles, and each mesh's vertex count.

    The first version is the originals, deformed as the reference.
    """
    is_delta_mush, skinnings = options.deformer == "delta_mush", [skinning_of(mesh) for mesh in options.meshes]
    rig = skinnings[0].object
    space = (rig, model_scale(rig)) if is_delta_mush else ()
    recorders = [MeshRecorder(items, frame_count(clips), *space) for items in versions]
    volume = all_overridden(skinnings * (options.deformer != "none"), use_deform_preserve_volume=not is_delta_mush)
    with volume, up_to_skinning([item for items in versions for item in items] if is_delta_mush else ()):
        yield from play(clips, "Measuring", *recorders)
        triangles = triangles_of(options.meshes)
    for mesh, *counts in zip(options.meshes, *(recorder.counts for recorder in recorders), strict=True):
        if len(set(counts)) > 1:
            raise Refusal(f'The modifiers of "{mesh.name}" make other vertices with other weights: apply them first')
    frames = [recorder.frames for recorder in recorders]
    if is_delta_mush:
        assert smoothing
        frames[0] = yield from delta_mush(character.model, frames[0], smoothing, options.smoothing_type)
        with_uneven_scale(rig, *frames)
    return frames, triangles, recorders[0].counts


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


def _copies(originals: Sequence[Object], character: Character, new_rig: Object, suffix: str) -> list[Object]:
    pairs = zip(originals, character.meshes, strict=True)
    return [_copy(mesh, new_rig, mesh.name + suffix, len(read.positions)) for mesh, read in pairs]


def _limited_copies(
    options: BudgetOptions, character: Character, new_rig: Object, removed: Sequence[str]
) -> list[Object]:
    """The baseline: copies with Blender's own Limit Total."""
    copies = _copies(options.meshes, character, new_rig, " Limit Total")
    kept = [name for name in _used_bones(character) if name not in removed]
    for copy, read in zip(copies, character.meshes, strict=True):
        write_skin(copy, _with_weights_reassigned(read.skin, character.skeleton, removed, kept), new_rig)
        _limit_total(copy, options.influences)
    return copies


def _copy(mesh: Object, new_rig: Object, name: str, vertices: int) -> Object:
    """A copy of the mesh on `new_rig`, with linear blend skinning as in an engine."""
    rig, copy = skinning_of(mesh).object, _duplicate(mesh, name)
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


def _with_weights_reassigned(skin: Skin, skeleton: Skeleton, removed: Sequence[str], kept: Sequence[str]) -> Skin:
    """The baseline for removed bones: each one's weight goes to its nearest kept parent, or else child."""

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
