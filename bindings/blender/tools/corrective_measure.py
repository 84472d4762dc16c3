# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures plain skinning and the corrected skin, as Blender plays them, against what the keys were built for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

import bonewright

from ..scene import checks, drivers, meshes
from ..scene.clips import Clip, play
from ..scene.corrective_records import DELTA_MUSH, OBJECT, SCULPTS, CorrectiveRecord
from ..scene.matrices import Array
from ..scene.skins import skinning_of
from ..scene.state import all_overridden
from ..scene.steps import Refusal, Steps, quoted_list
from .corrective_scene import CorrectiveScene
from .corrective_skins import joined_flags
from .delta_mush import delta_mush, up_axis, with_uneven_scale
from .page import Page, gap_fields, triangles_of
from .results import (
    GapSummary,
    KeyFigures,
    Row,
    RunSettings,
    ToolResult,
    compare_for_page,
    gaps_between,
    plural,
    summarize,
)

DUAL_QUATERNION = "dual_quaternion"  # as a target, beside those of `corrective_records`

_TARGET_IN_REPORT = {DELTA_MUSH: "delta mush", DUAL_QUATERNION: "dual quaternion", OBJECT: "clips", SCULPTS: "sculpts"}
_CHANGED = 1e-4  # metres between a given target and plain skinning. Less may be a cache's rounding
_MISSED_SCULPT_MM = 1


def measure_scene(scene: CorrectiveScene, record: CorrectiveRecord, run_settings: RunSettings) -> Steps[ToolResult]:
    rig, skins, clips, built_for = scene.rig, scene.skins, scene.clips, record.reference
    counted = np.concatenate([_moved_vertices(mesh, rig) for mesh in skins])
    if not counted.any():
        raise Refusal(f'The corrective keys of "{rig.name}" have been deleted: build them again')
    kept_out, plain, corrected = joined_flags(skins, built_for.kept_out), scene.recorder(), scene.recorder()
    character = yield from scene.read(plain)
    with scene.skinning(corrected=True):
        yield from play(clips, "Measuring", corrected)
        triangles = triangles_of(skins)
    notes = checks.bendy_bone_notes(rig, sorted({name for mesh in character.meshes for name in mesh.skin.used_bones}))
    if scene.target:
        given = yield from scene.target.read(plain.frames)
        reference, notes = given.frames, [*given.notes, *notes]
        reference[:, kept_out] = plain.frames[:, kept_out]
        counted |= np.abs(reference - plain.frames).max(axis=(0, 2)) > _CHANGED  # or what no key reaches would not show
    elif built_for.target == DUAL_QUATERNION:
        reference = yield from _with_preserve_volume(scene)
        reference[:, kept_out] = plain.frames[:, kept_out]
    else:
        smoothing = built_for.smoothing, built_for.smoothing_type
        reference = yield from delta_mush(character.model, plain.frames, *smoothing, np.flatnonzero(kept_out))
    with_uneven_scale(rig, reference, plain.frames, corrected.frames)

    measured = compare_for_page(reference, corrected.frames, triangles, clips, run_settings)
    baseline = gaps_between(reference, plain.frames, clips, run_settings)
    reference = np.compress(counted, reference, axis=1)
    before, after = (
        gaps_between(reference, np.compress(counted, frames, axis=1), clips, run_settings)
        for frames in (plain.frames, corrected.frames)
    )
    if not counted.all():
        notes.append(_all_vertices_note(counted, baseline, measured.gaps, has_target=scene.target is not None))
    rows = _sculpt_rows(after, clips) if built_for.target == SCULPTS else []

    table = bonewright.DriverTable.from_json(record.table)
    keys, smoothing_used = len(table.keys), built_for.smoothing or None
    fields = {"tool": "correct", "target": _TARGET_IN_REPORT[built_for.target], "keys": keys, **record.cost}
    over_counted = gap_fields(after, vertices=int(counted.sum()), baseline=gap_fields(before))
    page = Page.of(rig.name, measured, clips, moved=over_counted, smoothing=smoothing_used, **fields)
    return ToolResult(
        summary=f"{plural(keys, 'key')} on {plural(len({key.joint for key in table.keys}), 'joint')}"
        + _against(record),
        gaps=_over_all(after, counted, clips),
        meshes=list(zip(skins, plain.counts, strict=True)),
        baseline=summarize(before, clips),
        notes=[*_missed_notes(rows), *notes],
        frames_worse=bonewright.count_worse_frames(after.frame_worst_mm, before.frame_worst_mm),
        page=replace(page.beside("plain skinning", baseline), up=up_axis(rig)),
        rows=rows,
        smoothing=smoothing_used,
        keys=KeyFigures.of(keys, record.cost) if record.cost else None,
    )


def _with_preserve_volume(scene: CorrectiveScene) -> Steps[Array]:
    recorder = scene.recorder()
    with (
        scene.skinning(corrected=False),
        all_overridden(map(skinning_of, scene.skins), use_deform_preserve_volume=True),
    ):
        yield from play(scene.clips, "Reading the target", recorder)
    return recorder.frames


def _against(record: CorrectiveRecord) -> str:
    if item := record.reference.target_object:
        return f', against "{item.name}"'
    return {SCULPTS: ", against the sculpts", DUAL_QUATERNION: ", against Preserve Volume"}.get(
        record.reference.target, ""
    )


def _sculpt_rows(gaps: bonewright.Gaps, clips: Sequence[Clip]) -> list[Row]:
    figures = zip(clips, gaps.frame_worst_mm.tolist(), gaps.frame_typical_mm.tolist(), strict=True)
    return [Row(clip.name, worst_mm, typical_mm) for clip, worst_mm, typical_mm in figures]


def _missed_notes(sculpts: Sequence[Row]) -> list[str]:
    missed = [row.name for row in sculpts if row.worst_mm > _MISSED_SCULPT_MM]
    return [
        f"The keys miss {quoted_list(missed)} by more than {_MISSED_SCULPT_MM} mm. Heat Map shows where. A key moves "
        "only the skin around a joint that is bent and ticked, and sculpts must agree where their poses do."
    ] * bool(missed)


def _all_vertices_note(counted: Array, before: bonewright.Gaps, after: bonewright.Gaps, *, has_target: bool) -> str:
    movers = "keys or the target" if has_target else "keys"
    return (
        f"The panel's table is of the {counted.sum()} vertices that {movers} move. Over all {len(counted)}, the worst "
        f"gap went from {_rounded(before.worst_mm)} to {_rounded(after.worst_mm)} mm and the typical from "
        f"{_rounded(before.typical_mm)} to {_rounded(after.typical_mm)} mm."
    )


def _rounded(mm: float) -> str:
    return f"{mm:.3g}" if mm < 100 else f"{mm:.0f}"


def _moved_vertices(mesh: Object, rig: Object) -> Array:
    moved = np.zeros(len(mesh.data.vertices), bool)
    for key in drivers.driven_shape_keys(mesh, rig):
        moved |= (meshes.points_of(key) != meshes.points_of(key.relative_key)).any(axis=1)
    return moved


def _over_all(gaps: bonewright.Gaps, counted: Array, clips: Sequence[Clip]) -> GapSummary:
    """The summary, with a gap for every vertex (zero where it is not counted), for the heat map."""
    each = np.zeros(len(counted), np.float32)
    each[counted] = gaps.vertex_worst_mm
    return replace(summarize(gaps, clips), vertex_worst_mm=each)
