# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures a bake as Blender plays it, and adds the solver's own figures and notes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Action, Object

import bonewright

from ..scene import checks, records
from ..scene.clips import TIMELINE, Clip, action_clips, frame_count, frame_slices, play
from ..scene.matrices import Array
from ..scene.recorders import MeshRecorder
from ..scene.run_up import plan_run_up
from ..scene.simulations import rigid_body_cache
from ..scene.state import all_overridden, preserved_scene
from ..scene.steps import Refusal, Steps
from ..scene.versions import channelbag_of
from .bake_pieces import VISIBLE_GAP_MM
from .bake_shading import EnginePlayback
from .bake_source import read_frames, shape_frames
from .page import Page, triangles_of
from .results import Row, RunSettings, ToolResult, compare_for_page, plural, summarize

_SIMULATED_AGAIN = (
    "Rigid bodies can fall differently each time that Blender simulates them. To keep one fall, bake their cache."
)


def measure_again(made: records.Bake, run_settings: RunSettings) -> Steps[ToolResult]:
    scene_objects, recorded = set(bpy.context.scene.objects), made.clips
    needed = [*(mesh for _, mesh in made.source_meshes), *(item for clip in recorded for item in clip.source.objects)]
    if gone := [item for item in needed if item not in scene_objects]:
        which = f', "{gone[0].name}",' if gone[0] else ""
        raise Refusal(f'A source or a baked mesh of "{made.rig.name}"{which} has been deleted: bake again')
    if any(clip.eased and clip.action is None for clip in recorded):
        raise Refusal(f'An action that "{made.name}" was simulated in has been deleted: bake again')
    with preserved_scene():
        checks.require_evaluated(made.rig, *needed)
        run_settings.require_memory_for(made.copies, [Clip("", clip.frames) for clip in recorded], 2)
        references = []
        for clip in recorded:
            shaped = clip.source.objects[0]
            references.append(shape_frames(shaped, made.mesh) if clip.shapes else (yield from _read_again(clip)))
        result = yield from measure(made, recorded, references, run_settings)
    if result.gaps.worst_mm > VISIBLE_GAP_MM and (cache := rigid_body_cache(made.sources)) and not cache.is_baked:
        result = replace(result, notes=[_SIMULATED_AGAIN])
    return replace(result, garment=driver.figures) if (driver := made.driver) else result


def _read_again(clip: records.BakedClip) -> Steps[Array]:
    played = replace(_as_played(clip.player, clip.action, clip.frames, named=clip.eased), simulated=True)
    run_up = (yield from plan_run_up(played)) if clip.eased else None
    return (yield from read_frames(clip.source, played, run_up, "Reading the source"))


def measure(
    made: records.Bake,
    recorded: Sequence[records.BakedClip],
    references: Sequence[Array],
    run_settings: RunSettings,
    names: Mapping[Action, str] | None = None,
    stand_in: Object | None = None,
) -> Steps[ToolResult]:
    """`references` are the source's frames in each recorded clip. `names` are the final names of the new actions.

    `stand_in` is measured in place of the baked meshes.
    """
    copies = [stand_in] if stand_in else made.copies
    clips = [_result_of(made, clip, alone=len(made.clips) == 1) for clip in recorded]
    clips = [replace(c, name=names.get(c.channelbag.action, c.name)) if names and c.channelbag else c for c in clips]
    played, engine = MeshRecorder(copies, frame_count(clips)), EnginePlayback(copies, made.rig)
    with all_overridden(_to_disable(recorded), hide_viewport=True):
        yield from play(clips, "Measuring", played, engine)
        triangles = triangles_of(copies)  # later, a source would cache this frame without those before it
        skinned = engine.read_mesh()
    vertices = sum(played.counts)
    for clip, reference in zip(recorded, references, strict=True):
        if reference.shape[:2] != (len(clip.frames), vertices):
            raise Refusal(
                f'"{made.name}" has {vertices} vertices and "{clip.source.name}" has '
                f"{reference.shape[1]}: give them the same modifiers and shape keys, or bake again"
            )
    reference = references[0] if len(references) == 1 else np.concatenate(references)
    measured = compare_for_page(reference, played.frames, triangles, clips, run_settings, preview_bytes=0)
    lit = None
    if skinned and len(skinned.positions) == vertices:
        lit = engine.measure(skinned, reference, triangles, clips, run_settings)
    shading_deg = lit.shading_deg if lit else None
    if not (lit and _agree(lit.gaps, measured.gaps)):  # the page must show the gaps that it reports
        lit, measured = None, compare_for_page(reference, played.frames, triangles, clips, run_settings)

    bones = sum(made.rig.data.bones[name].use_deform for name in made.bones)
    of_shapes = [clip.shapes for clip in recorded] == [True]
    span = plural(len(reference) - 1, "shape") if of_shapes else plural(len(reference), "frame")
    summary = f"{plural(bones, 'bone') if bones else 'New weights'} on {span}"
    if (objects := len(recorded[0].source.objects)) > 1:
        summary = f"{objects} objects, {summary}"
    page = Page.of(recorded[0].source.name, measured, clips, bones=bones, shading_deg=shading_deg)
    return ToolResult(
        summary,
        summarize(measured.gaps, clips),
        list(zip(copies, played.counts, strict=True)),
        page=replace(page, lit=lit),
        rows=_clip_rows(measured.gaps, clips),
        shading_deg=shading_deg,
    )


def _to_disable(recorded: Sequence[records.BakedClip]) -> set[Object]:
    """The sources, or they would be simulated again. To disable any object discards the rigid bodies' cache, though."""
    sources = {item for clip in recorded for item in clip.source.objects}
    return set() if rigid_body_cache(sources) else sources


def _agree(in_engine: bonewright.Gaps, in_blender: bonewright.Gaps) -> bool:
    """They differ under a live modifier, a bendy bone or Preserve Volume."""
    return bool(np.allclose(in_engine.frame_worst_mm, in_blender.frame_worst_mm, rtol=0.05, atol=0.05))


def _result_of(made: records.Bake, clip: records.BakedClip, *, alone: bool) -> Clip:
    if not made.record["own_rig"]:
        return _as_played(clip.player, clip.action, clip.frames, named=clip.eased)
    return Clip(TIMELINE, clip.frames) if alone else _as_played(made.rig, clip.keys, clip.frames, named=True)


def _as_played(player: Object | None, action: Action | None, frames: range, *, named: bool = False) -> Clip:
    """A clip that plays the action alone. It is the timeline if there is no action, or it is active and not `named`."""
    active = player and channelbag_of(player.animation_data)
    if player is None or action is None or (active and active.action == action and not named):
        return Clip(TIMELINE, frames)
    clip = next((clip for clip in action_clips(player) if clip.name == action.name), None)
    if clip is None:
        raise Refusal(f'The action "{action.name}" no longer fits "{player.name}": bake again')
    return replace(clip, frames=frames)


def _clip_rows(gaps: bonewright.Gaps, clips: Sequence[Clip]) -> list[Row]:
    rows = zip(clips, frame_slices(clips), strict=True) if len(clips) > 1 else ()
    return [Row(c.name, gaps.frame_worst_mm[r].max(), float(np.median(gaps.frame_typical_mm[r]))) for c, r in rows]


def with_solver_report(
    result: ToolResult,
    report: bonewright.Report,
    target_meshes: Sequence[str],
    notes: Sequence[str],
    *,
    bones_asked: bool = True,
) -> ToolResult:
    """Adds what only the solver can measure. Without `bones_asked`, it is no news that some bones were not needed."""
    measured = [
        *zip(target_meshes, report.targets, strict=True),
        ("Unlooped", report.unlooped),
        ("Mixes", report.mixes),
    ]
    rows = [*result.rows, *(Row(name, gaps.worst_mm, gaps.typical_mm) for name, gaps in measured if gaps)]
    if report.pinned_mm is not None:
        rows.append(Row("Pinned", report.pinned_mm))
    curve = [(step.bones, step.worst_mm) for step in report.curve]
    page = result.page and result.page.after(report)
    # The library's warm start is only a copy of the scene's rig, so the user loses nothing if a clip of it is replaced.
    dropped = {"clip_replaced"} if bones_asked else {"clip_replaced", "unused_bones"}
    found = [note for note in report.note_details if note.code not in dropped]
    return replace(result, rows=rows, curve=curve, page=page, notes=[*found, *notes], loop_cost_mm=report.loop_cost_mm)
