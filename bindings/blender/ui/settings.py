# SPDX-License-Identifier: GPL-3.0-or-later
"""`scene.bonewright`: each tool's settings and its latest report."""

import uuid
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, PointerProperty
from bpy.types import Action, Collection, Object, PropertyGroup

from ..scene.clips import clips_of
from ..scene.meshes import enabled_modifiers
from ..scene.skins import rig_of
from ..tools.outcome import Machine, Outcome
from ..tools.page import Page
from . import options
from .options import amount, choice, number, text, tick

PAGES: dict[str, Page] = {}  # of the latest reports. They are too large to go in the .blend file
_MOST_PAGES = 6


class BonewrightMeasuredMesh(PropertyGroup):
    """Its custom property "gaps_mm" has each evaluated vertex's worst gap."""

    mesh: PointerProperty(type=Object)


class BonewrightRow(PropertyGroup):
    worst_mm: amount("Worst Gap", "Of what the row names")
    typical_mm: amount("Typical Gap", "Of what the row names")
    has_typical: tick("Has Typical Gap", "Whether that was measured")


class BonewrightGrowthStep(PropertyGroup):
    bones: number("Bones", "At this step towards Max Gap")
    worst_mm: amount("Worst Gap", "With that many")


class BonewrightReport(PropertyGroup):
    summary: text("Summary", "Empty if there is no report")
    worst_mm: amount("Worst Gap", "The largest distance on any vertex and frame")
    typical_mm: amount("Typical Gap", "What 95% of the vertices stay within, as a median over the frames")
    worst_frame: number("Frame", "Of the worst gap")
    worst_clip: text("Action", "Of the worst gap; empty for the timeline")
    worst_mesh: PointerProperty(type=Object)
    worst_vertex: number("Vertex", "Of the worst gap, in the evaluated mesh")
    has_baseline: tick("Has Baseline", "Whether Limit Total, or plain skinning, was measured too")
    baseline_worst_mm: amount("Worst Gap", "Of the baseline")
    baseline_typical_mm: amount("Typical Gap", "Of the baseline")
    frames_worse: number("Frames Worse", "On which the worst gap is larger than the baseline's")
    notes: text("Notes", "One to a line")
    page: text("Page", "Its key in PAGES")
    meshes: CollectionProperty(type=BonewrightMeasuredMesh)
    rows: CollectionProperty(type=BonewrightRow)
    curve: CollectionProperty(type=BonewrightGrowthStep)

    def clear(self) -> None:
        self.summary, self.notes, self.worst_mesh = "", "", None
        for items in (self.meshes, self.rows, self.curve):
            items.clear()

    def fill(self, outcome: Outcome) -> None:
        self.clear()
        figures, baseline = outcome.figures, outcome.baseline
        self.summary, self.notes, self.frames_worse = outcome.summary, "\n".join(outcome.notes), outcome.frames_worse
        self.worst_mm, self.typical_mm, self.worst_frame = figures.worst_mm, figures.typical_mm, figures.worst_frame
        self.worst_clip = figures.worst_clip.name if figures.worst_clip.take else ""
        self.has_baseline = baseline is not None
        if baseline:
            self.baseline_worst_mm, self.baseline_typical_mm = baseline.worst_mm, baseline.typical_mm
        self.page = uuid.uuid4().hex
        if outcome.page:
            PAGES[self.page] = outcome.page
        for key in list(PAGES)[:-_MOST_PAGES]:
            del PAGES[key]
        for row in outcome.rows:
            item = self.rows.add()
            item.name, item.worst_mm = row.name, row.worst_mm
            item.has_typical, item.typical_mm = row.typical_mm is not None, row.typical_mm or 0
        for bones, worst_mm in outcome.curve:
            step = self.curve.add()
            step.bones, step.worst_mm = bones, worst_mm
        worst, first = int(np.argmax(figures.vertex_worst_mm)), 0
        for mesh, count in outcome.meshes:
            measured = self.meshes.add()
            measured.mesh, measured["gaps_mm"] = mesh, np.ascontiguousarray(figures.vertex_worst_mm[first:][:count])
            if first <= worst < first + count:
                self.worst_mesh, self.worst_vertex = mesh, worst - first
            first += count


class BonewrightChoice(PropertyGroup):
    use: tick("Use", "Include it", default=True)
    gap_mm: amount("Gap", "Between plain skinning and the reference, at the joint's widest bend")


def refill(choices: Any, names: Sequence[str]) -> None:
    """Those that were unticked stay so."""
    unticked = {item.name for item in choices if not item.use}
    choices.clear()
    for name in names:
        item = choices.add()
        item.name, item.use = name, name not in unticked


def _is_mesh(_owner: Any, item: Object) -> bool:
    return bool(item.type == "MESH")


class BonewrightClip(PropertyGroup):
    """A further clip of a bake. With a rig it is an action, and without one it has a name and frames."""

    source: PointerProperty(
        name="Source", description="A mesh with the same vertices. If empty, the bake's own", type=Object, poll=_is_mesh
    )
    action: PointerProperty(name="Action", description="What the rig plays, and what gets the keys", type=Action)
    frame_start: number("Start", "Its first frame", default=1)
    frame_end: number("End", "Its last frame", default=250)


def _source_chosen(bake: Any, _context: Any) -> None:
    """Another mesh has other vertex groups. A cloth's own pins become the bake's."""
    if source := bake.source:
        cloth = next((modifier for modifier in enabled_modifiers(source) if modifier.type == "CLOTH"), None)
        bake.pin_group = cloth.settings.vertex_group_mass if cloth else ""
        for name in ("pin_group", "importance_group"):
            if getattr(bake, name) not in source.vertex_groups:
                setattr(bake, name, "")
        bake.shapes = bake.shapes and source.data.shape_keys is not None


class BonewrightBakeSettings(options.BakeOptions, PropertyGroup):
    source: PointerProperty(
        name="Source", description="The animated mesh", type=Object, poll=_is_mesh, update=_source_chosen
    )
    clips: CollectionProperty(name="More Clips", type=BonewrightClip)
    targets: PointerProperty(
        name="Targets",
        description="Other meshes to skin to the same bones. They lie on the source, as modelled or on its first frame",
        type=Collection,
    )
    start: PointerProperty(
        name="Start From",
        description="A skinned mesh with the source's vertices, or an armature, whose bones the bake goes on from",
        type=Object,
        poll=lambda _, item: item.type in ("MESH", "ARMATURE"),
    )
    rig: PointerProperty(
        name="Add to Rig",
        description="The character's armature that gets the new bones. If empty, a new armature is made",
        type=Object,
        poll=lambda _, item: item.type == "ARMATURE",
    )
    report: PointerProperty(type=BonewrightReport)


class BonewrightBudgetSettings(options.BudgetOptions, PropertyGroup):
    report: PointerProperty(type=BonewrightReport)


class BonewrightCorrectiveSettings(options.CorrectiveOptions, PropertyGroup):
    joints: CollectionProperty(type=BonewrightChoice)
    joints_of: PointerProperty(type=Object)
    active_joint: number("Joint", "The highlighted one")
    report: PointerProperty(type=BonewrightReport)


class BonewrightExportSettings(options.ExportOptions, PropertyGroup):
    report: PointerProperty(type=BonewrightReport)


def active_rig() -> Object | None:
    """The active armature, or the one that deforms the active mesh."""
    return rig_of(bpy.context.view_layer.objects.active)


def _list_actions(settings: Any, _context: Any) -> None:
    if not settings.all_actions and (rig := active_rig()):
        settings.list_actions(rig)


class BonewrightSettings(PropertyGroup):
    bake: PointerProperty(type=BonewrightBakeSettings)
    budget: PointerProperty(type=BonewrightBudgetSettings)
    correctives: PointerProperty(type=BonewrightCorrectiveSettings)
    export: PointerProperty(type=BonewrightExportSettings)
    all_actions: tick("All Actions", "Use every action that fits the armature", default=True, update=_list_actions)
    actions: CollectionProperty(type=BonewrightChoice)
    active_action: number("Action", "The highlighted one")
    heat_map: choice(
        "Heat Map",
        "The report whose gaps are shown on the mesh",
        items=[(name.upper(), name.title(), "") for name in ("none", "bake", "budget", "correctives", "export")],
    )
    device: choice(
        "Device",
        "Where Motion to Bones is solved",
        items=[
            ("AUTO", "Automatic", "On a CUDA GPU if there is one and the job is large enough to gain"),
            ("CPU", "CPU", "On the processor"),
            ("CUDA", "CUDA", "On an NVIDIA GPU"),
        ],
    )
    memory_limit: amount("Memory Limit (GB)", "A job that would need more is refused", default=3, min=0.001)

    @property
    def machine(self) -> Machine:
        return Machine(self.device.lower(), self.memory_limit)

    @property
    def ticked_actions(self) -> list[str] | None:
        return None if self.all_actions else [item.name for item in self.actions if item.use]

    def list_actions(self, rig: Object) -> None:
        refill(self.actions, [clip.name for clip in clips_of(rig)])


def settings() -> Any:
    return bpy.context.scene.bonewright


CLASSES = (
    *(BonewrightMeasuredMesh, BonewrightRow, BonewrightGrowthStep, BonewrightReport, BonewrightChoice, BonewrightClip),
    *(BonewrightBakeSettings, BonewrightBudgetSettings, BonewrightCorrectiveSettings, BonewrightExportSettings),
    BonewrightSettings,
)
