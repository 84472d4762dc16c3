# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings of Correctives. Those that few characters need are in closed sections."""

from bpy.types import Object, UILayout

from ..scene import drivers
from ..scene.corrective_records import was_built_for_sculpts
from ..scene.sculpt_records import sculpts_on
from ..tools.corrective_skins import skins_of
from .sections import draw_section
from .settings import settings
from .unused import unused_corrective_settings
from .widgets import draw_choices, draw_more_options, draw_props, main_button, paragraph, section

_SECTIONS = {
    "Smoothing": ("smoothing", "smoothing_type"),
    "Shape Keys": ("max_keys", "sample_every", "twist", "skip_below_mm"),
    "Keep Out": ("skip_group", "skip_meshes"),
    "Solver": ("influences", "mixed_poses", "every", "fail_above_mm"),
}


class CorrectivePanel:
    def __init__(self, rig: Object) -> None:
        self._rig, self._values = rig, settings().correctives
        self._hidden = unused_corrective_settings(self._values)

    def draw(self, layout: UILayout) -> None:
        rig, values = self._rig, self._values
        layout.label(text=rig.name, icon="OUTLINER_OB_ARMATURE", translate=False)
        several = values.target_mesh or len(skins_of(rig, values.target_object)) > 1
        self._props(layout, "engine", "target", "target_object", *["target_mesh"] * bool(several))
        if values.target == "SCULPTS":
            self._sculpts(layout)
        self._sections(layout.column())
        main_button(layout, "build_correctives", "SHAPEKEY_DATA")
        if drivers.SWITCH in rig:
            column, on = layout.column(align=True), bool(rig[drivers.SWITCH])
            measured = "Sculpts" if was_built_for_sculpts(rig) else "Animation"
            column.operator("bonewright.measure_correctives", text=f"Measure on {measured}")
            column.operator("bonewright.compare", text=f"Compare: {'On' if on else 'Off'}", depress=on)
            column.operator("bonewright.remove_correctives")

    def _sculpts(self, layout: UILayout) -> None:
        box = layout.box()
        if not (sculpts := sculpts_on(self._rig)):
            paragraph(box, "Pose the armature, add a sculpt, and shape its copy of the mesh.")
        column = box.column(align=True)
        for sculpt in sculpts:
            row = column.row(align=True)
            row.alert = sculpt.is_deleted
            row.label(text=sculpt.name, icon="ERROR" if sculpt.is_deleted else "SCULPTMODE_HLT", translate=False)
            row.operator("bonewright.go_to_sculpt", text="", icon="POSE_HLT").sculpt = sculpt.key
            row.operator("bonewright.remove_sculpt", text="", icon="X").sculpt = sculpt.key
        box.operator("bonewright.add_sculpt", icon="ADD")

    def _sections(self, layout: UILayout) -> None:
        values = self._values
        listed = values.joints_of == self._rig
        if body := section(layout, "Joints", in_use=listed and not all(joint.use for joint in values.joints)):
            body.operator("bonewright.find_joints", icon="VIEWZOOM")
            if listed:
                draw_choices(body, "JOINTS", values, "joints", "active_joint")
        for label, names in _SECTIONS.items():
            draw_section(layout, "correctives", label, names, self._hidden)
        draw_more_options(layout, values, "correct", self._hidden)

    def _props(self, layout: UILayout, *names: str) -> None:
        draw_props(layout, self._values, *(name for name in names if name not in self._hidden))
