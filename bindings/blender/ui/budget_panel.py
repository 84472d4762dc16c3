# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings of Engine Budget. Those that few fits need are in closed sections."""

from bpy.types import UILayout

from ..scene.fit_records import all_fits
from ..tools.budget_meshes import selected_skins
from .sections import draw_section
from .settings import settings
from .unused import unused_budget_settings
from .widgets import draw_key_button, draw_more_options, draw_props, draw_report, main_button, paragraph

_SECTIONS = {
    "Bones": ("remove_bones", "helper_bones"),
    "Target": ("deformer", "smoothing", "smoothing_type", "fail_above_mm"),
}


def draw_budget_panel(layout: UILayout) -> None:
    if skins := selected_skins():
        values = settings().budget
        hidden = unused_budget_settings(values)
        paragraph(layout, ", ".join(mesh.name for mesh in skins))
        draw_props(layout, values, "engine", "influences")
        column = layout.column()
        for label, names in _SECTIONS.items():
            draw_section(column, "budget", label, names, hidden)
        draw_more_options(column, values, "budget", hidden)
        main_button(layout, "budget", "MOD_VERTEX_WEIGHT")
    else:
        paragraph(layout, "Select an armature, or meshes that one deforms.")
    draw_report(layout, "budget", "Limit Total", "Fitted")
    for fit in all_fits():
        column = layout.column(align=True)
        column.label(text=fit.name, icon="OUTLINER_OB_MESH", translate=False)
        column.operator("bonewright.remove_budget").fit = fit.key
    draw_key_button(layout, "budget")
