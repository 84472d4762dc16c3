# SPDX-License-Identifier: GPL-3.0-or-later
"""A tool's latest report, as properties that the .blend file keeps."""

import uuid
from collections.abc import Sequence

import numpy as np
from bpy.props import CollectionProperty, PointerProperty
from bpy.types import Object, PropertyGroup

import bonewright

from ..tools.page import Page
from ..tools.results import Asset, KeyFigures, ToolResult
from .properties import bool_property, float_property, int_property, string_property

PAGES: dict[str, Page] = {}  # of the latest reports. They are too large to go in the .blend file
_MOST_PAGES = 6


class BonewrightMeasuredMesh(PropertyGroup):
    """Its custom property "gaps_mm" has each evaluated vertex's worst gap."""

    mesh: PointerProperty(type=Object)


class BonewrightRow(PropertyGroup):
    worst_mm: float_property("Worst Gap", "Of the clip, mesh or vertices that this row names")
    typical_mm: float_property("Typical Gap", "Of the clip, mesh or vertices that this row names")
    has_typical: bool_property("Has Typical Gap", "Whether that was measured")


class BonewrightGrowthStep(PropertyGroup):
    bones: int_property("Bones", "The number of bones at this step towards Max Gap")
    worst_mm: float_property("Worst Gap", "The worst gap with this many bones")


class BonewrightKeyStep(PropertyGroup):
    count: int_property("Keys", "A number of shape keys")
    typical_mm: float_property("Typical Gap", "Over all vertices, with this many shape keys")
    rms_mm: float_property("RMS Gap", "Over all vertices, with this many shape keys")
    measured: bool_property("Measured", "Otherwise the gaps are estimated, on a sample of the frames and vertices")


class BonewrightKeyCost(PropertyGroup):
    count: int_property("Keys", "How many corrective shape keys there are; 0 if their cost is not known")
    engine: string_property("Engine", "The engine that they were built for")
    file_bytes: float_property("File", "The bytes of the shape keys in glTF, without keyframes of their amounts")
    memory_bytes: float_property("Memory", "The bytes of the shape keys in the engine's memory")
    mean_active: float_property("Mean On", "How many shape keys are on at once, as a mean over the fitted frames")
    most_active: int_property("Most On", "The most shape keys that are on at once in the fitted frames")
    curve: CollectionProperty(type=BonewrightKeyStep)

    def fill(self, figures: KeyFigures | None) -> None:
        self.curve.clear()
        self.count = figures.keys if figures else 0
        if figures:
            for name in ("engine", "file_bytes", "memory_bytes", "mean_active", "most_active"):
                setattr(self, name, getattr(figures, name))
            for step in figures.curve:
                item = self.curve.add()
                item.count, item.measured = step.keys, step.measured
                item.typical_mm, item.rms_mm = step.typical_mm, step.rms_mm


class BonewrightName(PropertyGroup):
    pass


class BonewrightReport(PropertyGroup):
    summary: string_property("Summary", "Empty if there is no report")
    worst_mm: float_property("Worst Gap", "The largest distance on any vertex and frame")
    typical_mm: float_property("Typical Gap", "What 95% of the vertices stay within, as a median over the frames")
    worst_frame: int_property("Frame", "The frame with the worst gap")
    worst_clip: string_property("Action", "The action with the worst gap; empty for the timeline")
    worst_sculpt: string_property("Sculpt", "The sculpt with the worst gap, if sculpts were measured")
    worst_mesh: PointerProperty(type=Object)
    worst_vertex: int_property("Vertex", "The evaluated mesh's vertex with the worst gap")
    has_baseline: bool_property("Has Baseline", "Whether Limit Total, or plain skinning, was measured too")
    baseline_worst_mm: float_property("Worst Gap", "The baseline's worst gap")
    baseline_typical_mm: float_property("Typical Gap", "The baseline's typical gap")
    frames_worse: int_property("Frames Worse", "How many frames have a larger worst gap than the baseline")
    above_limit: bool_property("Above Limit", "Whether the worst gap was larger than Warn Above")
    has_driver: bool_property("Has Driver", "Whether a driver was fitted for the actions that were not simulated")
    expected_rms_mm: float_property("Expected Gap", "The RMS gap to expect in those actions; 0 if it is not known")
    inside_pct: float_property("Inside", "How much of the garment is inside the body in those actions, in percent")
    simulate_next: CollectionProperty(type=BonewrightName)
    has_shading: bool_property("Has Shading Angle", "Whether that was measured")
    shading_deg: float_property(
        "Shading Angle", "The mean angle, in degrees, between the source's normals and those that an engine lights with"
    )
    detail_keys_would_help: bool_property("Detail Keys Would Help", "Whether it has none, and a large shading angle")
    has_loop: bool_property("Has Loop", "Whether any clip was made to loop")
    loop_cost_mm: float_property("Loop Cost", "What the loops add to the worst gap")
    bones: int_property("Bones", "The deforming bones that the bake added")
    detail_keys: int_property("Detail Keys", "The shape keys that the bake added")
    mesh_bytes: float_property("Mesh", "The bytes of the meshes and their detail keys in glTF; 0 if not known")
    animation_bytes: float_property("Animation", "The bytes of the bake's keyframes in glTF")
    smoothing: int_property("Smoothing", "The iterations of Delta Mush that were used; 0 with any other target")
    key_cost: PointerProperty(type=BonewrightKeyCost)
    notes: string_property("Notes", "One to a line")
    page: string_property("Page", "Its key in PAGES")
    meshes: CollectionProperty(type=BonewrightMeasuredMesh)
    rows: CollectionProperty(type=BonewrightRow)
    curve: CollectionProperty(type=BonewrightGrowthStep)

    def clear(self) -> None:
        self.summary, self.notes, self.worst_mesh, self.has_driver = "", "", None, False
        for items in (self.meshes, self.rows, self.curve, self.simulate_next):
            items.clear()

    def fill(self, result: ToolResult, notes: Sequence[str]) -> None:
        self.clear()
        gaps, baseline = result.gaps, result.baseline
        self.summary, self.notes, self.frames_worse = result.summary, "\n".join(notes), result.frames_worse
        self.worst_mm, self.typical_mm, self.worst_frame = gaps.worst_mm, gaps.typical_mm, gaps.worst_frame
        self.worst_clip = gaps.worst_clip.name if gaps.worst_clip.channelbag else ""
        self.worst_sculpt = gaps.worst_clip.name if gaps.worst_clip.pose else ""
        self.smoothing = result.smoothing or 0
        self.key_cost.fill(result.keys)
        self.above_limit = result.above_limit is not None
        self.has_baseline = baseline is not None
        if baseline:
            self.baseline_worst_mm, self.baseline_typical_mm = baseline.worst_mm, baseline.typical_mm
        if garment := result.garment:
            self.has_driver = True
            self.expected_rms_mm, self.inside_pct = garment.expected_rms_mm or 0, garment.inside_pct
            for name in garment.simulate_next:
                self.simulate_next.add().name = name
        self._fill_bake_figures(result)
        self.page = uuid.uuid4().hex
        if result.page:
            PAGES[self.page] = result.page
        for key in list(PAGES)[:-_MOST_PAGES]:
            del PAGES[key]
        for row in result.rows:
            item = self.rows.add()
            item.name, item.worst_mm = row.name, row.worst_mm
            item.has_typical, item.typical_mm = row.typical_mm is not None, row.typical_mm or 0
        for bones, worst_mm in result.curve:
            step = self.curve.add()
            step.bones, step.worst_mm = bones, worst_mm
        worst, first = int(np.argmax(gaps.vertex_worst_mm)), 0
        for mesh, count in result.meshes:
            measured = self.meshes.add()
            measured.mesh, measured["gaps_mm"] = mesh, np.ascontiguousarray(gaps.vertex_worst_mm[first:][:count])
            if first <= worst < first + count:
                self.worst_mesh, self.worst_vertex = mesh, worst - first
            first += count

    def _fill_bake_figures(self, result: ToolResult) -> None:
        self.has_shading, self.shading_deg = result.shading_deg is not None, result.shading_deg or 0
        self.has_loop, self.loop_cost_mm = result.loop_cost_mm is not None, result.loop_cost_mm or 0
        asset = result.asset or Asset(0, bonewright.AssetCost(0, 0, 0, 0), False)
        self.bones, self.detail_keys_would_help = asset.bones, asset.detail_keys_would_help
        for name in ("detail_keys", "mesh_bytes", "animation_bytes"):
            setattr(self, name, getattr(asset.cost, name))


CLASSES = tuple(value for name, value in globals().items() if name.startswith("Bonewright"))
