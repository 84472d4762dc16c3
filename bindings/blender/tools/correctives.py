# SPDX-License-Identifier: GPL-3.0-or-later
"""Correctives: finding the joints, building the shape keys and measuring them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object

import bonewright

from ..scene import checks, drivers, meshes, records
from ..scene.character import Character, into_model, model_scale, read_character
from ..scene.clips import Clip, chosen_clips, frame_count, play
from ..scene.matrices import Array, is_uneven
from ..scene.recorders import MeshRecorder
from ..scene.skeleton import skeleton_of
from ..scene.skins import meshes_on, modifiers_above, skinning_of
from ..scene.state import preserved_scene
from ..scene.steps import Refusal, Steps, quoted_list, wait_for
from .corrective_shape_keys import (
    CorrectiveSet,
    Offsets,
    correctives_enabled,
    remove_correctives,
    replacing_correctives,
    with_short_names,
)
from .delta_mush import delta_mush, up_axis, up_to_skinning, with_uneven_scale
from .page import Page, gap_fields, triangles_of
from .results import (
    GapSummary,
    RunSettings,
    ToolResult,
    compare_for_page,
    gaps_between,
    plural,
    summarize,
)


@dataclass(frozen=True)
class CorrectiveOptions:
    rig: Object
    clips: Sequence[str] | None  # None for all
    skip_joints: Sequence[str]
    every: int  # Blender skips the frames, so the library is not given this
    keywords: Mapping[str, Any]  # for the library, with at least `smoothing` and `smoothing_type`
    run_settings: RunSettings


def find_joints(options: CorrectiveOptions) -> Steps[list[bonewright.Joint]]:
    with preserved_scene():
        skins, clips = _check(options)
        character = yield from _read(options.rig, skins, clips)
    keywords = _solver_options(replace(options, skip_joints=()), character, skins)
    joints = yield from wait_for(bonewright.start_find_joints(character.model, **keywords), "Finding joints")
    return [joint for joint in joints if joint.name in character.skeleton.names[1:]]


def build(options: CorrectiveOptions) -> Steps[ToolResult]:
    rig = options.rig
    with preserved_scene():
        skins, clips = _check(options)
        spaces = [into_model(mesh, rig) for mesh in skins]
        character = yield from _read(rig, skins, clips)
    keywords = _solver_options(options, character, skins)
    corrected = yield from wait_for(bonewright.start_correct(character.model, amounts="driven", **keywords))
    if not corrected.drivers.keys:
        raise Refusal(f'No joint of "{rig.name}" needs a key: tick more joints or actions, or lower Skip Below')

    with preserved_scene():
        now, _ = _check(options)  # the user may have edited the scene during the solve
        if now != skins or [len(m.data.vertices) for m in skins] != [len(m.positions) for m in character.meshes]:
            raise Refusal(f'The meshes of "{rig.name}" were edited during the solve: build again')
        with replacing_correctives(
            rig, _corrective_set(options, character, corrected, dict(zip(skins, spaces, strict=True)))
        ):
            result = yield from _measure(options, skins, clips)
    notes = corrected.report.note_details
    return replace(result, notes=[*result.notes, *notes], page=result.page and result.page.after(corrected.report))


def measure(options: CorrectiveOptions) -> Steps[ToolResult]:
    """Measures the enabled actions against the reference that the shape keys were built for."""
    _require_built(options.rig)
    with preserved_scene():
        return (yield from _measure(options, *_check(options)))


def remove(rig: Object) -> None:
    _require_built(rig)
    checks.require_editable(rig)
    with preserved_scene():
        remove_correctives(rig)


def toggle(rig: Object) -> None:
    _require_built(rig)
    drivers.set_switch(rig, not rig.get(drivers.SWITCH))


def _require_built(rig: Object) -> None:
    if records.correctives_on(rig) is None:
        raise Refusal(f'"{rig.name}" has no correctives: build them first')


def skins_of(rig: Object) -> list[Object]:
    """The rig's meshes, without simulated and baked garments: smoothing would undo their folds."""
    garments = records.garments()
    simulated = ("CLOTH", "SOFT_BODY")
    return [m for m in meshes_on(rig) if m not in garments and not any(s.type in simulated for s in m.modifiers)]


def _check(options: CorrectiveOptions) -> tuple[list[Object], list[Clip]]:
    bonewright.check_options("correct", **options.keywords)
    rig, skins = options.rig, skins_of(options.rig)
    checks.require_editable(rig)
    checks.require_posable(rig)
    if not skins:
        raise Refusal(f'"{rig.name}" deforms no mesh: give one an Armature modifier')
    for mesh in skins:
        checks.require_editable(mesh)
        above = modifiers_above(mesh)
        for count, modifier in enumerate(above, 1):
            with meshes.only_modifiers(mesh, above[:count]):
                changed = len(meshes.evaluated(mesh).data.vertices) != len(mesh.data.vertices)
            if changed:
                raise Refusal(
                    f'The modifier "{modifier.name}" changes the vertex count of "{mesh.name}": '
                    "move it below the Armature modifier, or apply it"
                )
    if len({skinning_of(mesh).use_deform_preserve_volume for mesh in skins}) > 1:
        names = quoted_list([mesh.name for mesh in skins if skinning_of(mesh).use_deform_preserve_volume])
        raise Refusal(f'Of the meshes of "{rig.name}", only {names} use Preserve Volume: set it alike on all')
    clips = [clip.thinned(options.every) for clip in chosen_clips(rig, options.clips)]
    with up_to_skinning(skins):
        options.run_settings.require_memory_for(skins, clips, 4)
    return skins, clips


def _read(rig: Object, skins: list[Object], clips: list[Clip], *recorders: MeshRecorder) -> Steps[Character]:
    """Reads the character, without its correctives."""
    skeleton = skeleton_of(rig, without=records.baked_bones(rig))
    ours = [key for mesh in skins for key in drivers.driven_shape_keys(mesh, rig)]
    with correctives_enabled(rig, False), up_to_skinning(skins):
        return (yield from read_character(rig, skeleton, skins, clips, *recorders, left_out=ours, with_shear=False))


def _solver_options(options: CorrectiveOptions, character: Character, skins: Sequence[Object]) -> Any:
    names = character.skeleton.names
    return {
        **options.keywords,
        **options.run_settings.keywords,
        "skip_joints": [names[0], *(name for name in options.skip_joints if name in names)],
        "skinning": "dual_quaternion" if skinning_of(skins[0]).use_deform_preserve_volume else "linear",
        "twist_axis": "y",
        "fps": character.fps,
    }


def _corrective_set(
    options: CorrectiveOptions, character: Character, corrected: bonewright.Corrected, spaces: dict[Object, Array]
) -> CorrectiveSet:
    shapes = {}
    for (mesh, into), before, after in zip(spaces.items(), character.meshes, corrected.model.meshes, strict=True):
        back = np.linalg.inv(into[:3, :3]).T
        if added := after.shapes[len(before.shapes) :]:
            shapes[mesh] = {shape.name: Offsets(np.asarray(shape.vertices), shape.offsets @ back) for shape in added}
    joints = [corrected.drivers.joints[joint] for joint in sorted({key.joint for key in corrected.drivers.keys})]
    proxies = {j.bone: j.parent for j in joints if _needs_proxy_bone(options.rig, character, j.bone, j.parent)}
    reference = {name: options.keywords[name] for name in ("smoothing", "smoothing_type")}
    return with_short_names(CorrectiveSet(corrected.drivers.json, shapes, proxies, reference))


def _needs_proxy_bone(rig: Object, character: Character, name: str, parent: str) -> bool:
    """Whether a driver on the bone itself would read a different rotation than the engine will."""
    bone = rig.data.bones[name]
    if bone.parent is None:
        return parent in rig.data.bones
    stretched = is_uneven(character.skinning_matrices[:, character.skeleton.names.index(parent)])
    return bone.parent.name != parent or not bone.use_inherit_rotation or stretched


def _measure(options: CorrectiveOptions, skins: list[Object], clips: list[Clip]) -> Steps[ToolResult]:
    rig, record = options.rig, records.correctives_on(options.rig)
    plain, corrected = (MeshRecorder(skins, frame_count(clips), rig, model_scale(rig)) for _ in range(2))
    character = yield from _read(rig, skins, clips, plain)
    with correctives_enabled(rig, True), up_to_skinning(skins):
        yield from play(clips, "Measuring", corrected)
        triangles = triangles_of(skins)
    reference = yield from delta_mush(character.model, plain.frames, record["smoothing"], record["smoothing_type"])
    with_uneven_scale(rig, reference, plain.frames, corrected.frames)

    moved = np.concatenate([_moved_vertices(mesh, rig) for mesh in skins])
    if not moved.any():
        raise Refusal(f'The corrective keys of "{rig.name}" have been deleted: build them again')
    measured = compare_for_page(reference, corrected.frames, triangles, clips, options.run_settings)
    whole = gaps_between(reference, plain.frames, clips, options.run_settings), measured.gaps
    reference = np.compress(moved, reference, axis=1)
    before, after = (
        gaps_between(reference, np.compress(moved, frames, axis=1), clips, options.run_settings)
        for frames in (plain.frames, corrected.frames)
    )

    table = bonewright.DriverTable.from_json(record["table"])
    summary = f"{plural(len(table.keys), 'key')} on {plural(len({key.joint for key in table.keys}), 'joint')}"
    notes = checks.bendy_bone_notes(rig, sorted({name for mesh in character.meshes for name in mesh.skin.used_bones}))
    if not moved.all():
        notes.append(
            f"The panel's table is of the {moved.sum()} vertices that keys move. Over all {len(moved)}, the worst gap "
            f"went from {_rounded(whole[0].worst_mm)} to {_rounded(whole[1].worst_mm)} mm and the typical from "
            f"{_rounded(whole[0].typical_mm)} to {_rounded(whole[1].typical_mm)} mm."
        )
    worse = bonewright.count_worse_frames(after.frame_worst_mm, before.frame_worst_mm)
    counts = list(zip(skins, plain.counts, strict=True))
    fields = {"tool": "correct", "target": "delta mush", "keys": len(table.keys)}
    over_moved = gap_fields(after, vertices=int(moved.sum()), baseline=gap_fields(before))
    page = Page.of(rig.name, measured, clips, moved=over_moved, **fields)
    page = replace(page.beside("plain skinning", whole[0]), up=up_axis(rig))
    return ToolResult(summary, _over_all(after, moved, clips), counts, summarize(before, clips), notes, worse, page)


def _rounded(mm: float) -> str:
    return f"{mm:.3g}" if mm < 100 else f"{mm:.0f}"


def _moved_vertices(mesh: Object, rig: Object) -> Array:
    moved = np.zeros(len(mesh.data.vertices), bool)
    for key in drivers.driven_shape_keys(mesh, rig):
        moved |= (meshes.points_of(key) != meshes.points_of(key.relative_key)).any(axis=1)
    return moved


def _over_all(gaps: bonewright.Gaps, moved: Array, clips: Sequence[Clip]) -> GapSummary:
    """The summary, with a gap for every vertex (zero where no shape key moves it), for the heat map."""
    each = np.zeros(len(moved), np.float32)
    each[moved] = gaps.vertex_worst_mm
    return replace(summarize(gaps, clips), vertex_worst_mm=each)
