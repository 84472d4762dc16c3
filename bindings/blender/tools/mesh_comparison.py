# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures any mesh against any other, whatever made it."""

from bpy.types import Object

from ..scene import checks
from ..scene.clips import TIMELINE, Clip, play, scene_frames
from ..scene.recorders import MeshRecorder
from ..scene.state import preserved_scene
from ..scene.steps import Refusal, Steps
from .page import Page, triangles_of
from .results import RunSettings, ToolResult, compare_for_page, plural, summarize, vertex_count


def compare_meshes(source: Object, result: Object, run_settings: RunSettings) -> Steps[ToolResult]:
    """Plays the scene's frames. Vertices are matched by their order."""
    pair, clips = (source, result), [Clip(TIMELINE, scene_frames())]
    with preserved_scene():
        for item in pair:
            checks.require_evaluated(item)
        wanted, count = (vertex_count([item]) for item in pair)
        if count != wanted or not count:
            raise Refusal(
                f'"{result.name}" has {count} vertices and "{source.name}" has {wanted}: select two meshes with the '
                "same vertices"
            )
        run_settings.require_memory_for([source], clips, 2)
        reference, played = (MeshRecorder([item], len(scene_frames())) for item in pair)
        yield from play(clips, "Measuring", reference, played)
        measured = compare_for_page(reference.frames, played.frames, triangles_of([source]), clips, run_settings)
    summary = f'"{result.name}" against "{source.name}", on {plural(len(played.frames), "frame")}'
    page = Page.of(source.name, measured, clips)
    return ToolResult(summary, summarize(measured.gaps, clips), [(result, played.counts[0])], page=page)
