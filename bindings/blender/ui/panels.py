# SPDX-License-Identifier: GPL-3.0-or-later
"""The sidebar's Bonewright tab."""

import functools
from typing import Any, ClassVar

from bpy.types import Context, Panel, UILayout, UIList

import bonewright

from ..scene.steps import Refusal
from ..tools.driven_export import has_drivers
from ..tools.export import exported_meshes
from .bake_panel import BakePanel
from .budget_panel import draw_budget_panel
from .corrective_panel import CorrectivePanel
from .job import RunningJob
from .lengths import gap_text
from .sections import draw_section
from .settings import active_rig, settings
from .widgets import draw_actions, draw_more_options, draw_props, draw_report, main_button, paragraph, section


class BONEWRIGHT_UL_choices(UIList):
    def draw_item(
        self, _context: Context, layout: UILayout, _data: Any, item: Any, _icon: int, _owner: Any, _active: str
    ) -> None:
        layout.use_property_split = False
        row = layout.row(align=True)
        row.prop(item, "use", text="")
        row.label(text=item.name, translate=False)
        if item.gap_mm:
            figure = row.row()
            figure.alignment = "RIGHT"
            figure.label(text=gap_text(item.gap_mm))


class Sidebar(Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Bonewright"
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.enabled = RunningJob.current is None
        try:
            self.fill(self.layout)
        except Refusal as reason:  # the file holds a record of a newer release
            paragraph(self.layout, str(reason))

    def fill(self, layout: UILayout) -> None:
        raise NotImplementedError

    def props(self, owner: Any, *names: str) -> None:
        draw_props(self.layout, owner, *names)

    def rig_or_hint(self) -> Any:
        if (rig := active_rig()) is None:
            paragraph(self.layout, "Select an armature, or a mesh that one deforms.")
        return rig


class BONEWRIGHT_PT_progress(Sidebar):
    bl_label = "Progress"
    bl_options: ClassVar = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return RunningJob.current is not None

    def draw(self, context: Context) -> None:
        if run := RunningJob.current:
            self.layout.label(text=f"{run.title} (Esc to cancel)")
            self.layout.progress(factor=run.progress.done, text=run.status)


class BONEWRIGHT_PT_bake(Sidebar):
    bl_label = "Motion to Bones"
    bl_options: ClassVar = set()

    def fill(self, layout: UILayout) -> None:
        BakePanel().draw(layout)
        if body := section(layout, "Measure Any Mesh"):
            paragraph(body, "Select the source, and then a mesh with the same vertices.")
            body.operator("bonewright.measure_selected")


class BONEWRIGHT_PT_budget(Sidebar):
    bl_label = "Engine Budget"

    def fill(self, layout: UILayout) -> None:
        draw_budget_panel(layout)


class BONEWRIGHT_PT_correctives(Sidebar):
    bl_label = "Correctives"

    def fill(self, layout: UILayout) -> None:
        if rig := self.rig_or_hint():
            CorrectivePanel(rig).draw(layout)
        draw_report(layout, "correctives", "Plain", "Corrected")


class BONEWRIGHT_PT_export(Sidebar):
    bl_label = "Export"

    def fill(self, layout: UILayout) -> None:
        if rig := self.rig_or_hint():
            names = ", ".join(mesh.name for mesh in exported_meshes(rig)) or "no visible mesh"
            paragraph(layout, f"{rig.name}, with {names}")
            values, column = settings().export, layout.column()
            draw_props(column, values, "engine", "directory")
            draw_section(column, "export", "File", ("filename", "overwrite"))
            if values.engine != "ROBLOX" and has_drivers(rig) and (body := section(column, "Drivers at Run Time")):
                paragraph(body, "To follow IK, blended clips and ragdolls in the engine.")
                body.operator("bonewright.export_unity" if values.engine == "UNITY" else "bonewright.export_driven")
            main_button(layout, "export", "EXPORT")
        draw_report(layout, "export")


class BONEWRIGHT_PT_actions(Sidebar):
    bl_label = "Actions"

    def fill(self, layout: UILayout) -> None:
        paragraph(layout, "For Engine Budget, Correctives and Export.")
        self.props(settings(), "all_actions")
        if not settings().all_actions:
            draw_actions(layout, "ACTIONS", settings())


@functools.cache
def _devices() -> list[str]:
    """Describes the devices. It is cached, since asking takes about a second for each card."""
    return [f"{d.device.upper()}: {'. '.join(filter(None, (d.name, d.reason)))}" for d in bonewright.devices()]


class BONEWRIGHT_PT_machine(Sidebar):
    bl_label = "Performance"

    def fill(self, layout: UILayout) -> None:
        self.props(settings(), "device", "memory_limit", "preview_size")
        draw_more_options(layout, settings(), "run")
        for line in _devices():
            paragraph(layout, line)


CLASSES = tuple(value for name, value in globals().items() if name.startswith("BONEWRIGHT_"))
