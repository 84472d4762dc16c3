# SPDX-License-Identifier: GPL-3.0-or-later
"""An export whose correctives have no keyframes: the engine sets their amounts, by the driver table."""

from dataclasses import replace

from bpy.types import Object

import bonewright

from ..scene import drivers
from ..scene.corrective_records import correctives_on
from ..scene.steps import Steps
from .corrective_shape_keys import drive_by_table
from .export import ExportOptions, export, exported_meshes
from .export_table import has_bone_drivers, require_fitting_correctives
from .results import ToolResult


def has_drivers(rig: Object) -> bool:
    """Whether it has correctives, a garment's driver or helper bones."""
    return drivers.SWITCH in rig or has_bone_drivers(rig)


def export_driven(options: ExportOptions) -> Steps[ToolResult]:
    """Without correctives it is an ordinary export."""
    if (record := correctives_on(options.rig)) is None:
        return (yield from export(options))
    table = bonewright.DriverTable.from_json(record.table)
    require_fitting_correctives(options.rig, exported_meshes(options.rig), table)

    def drive(imported_rig: Object, mesh: Object) -> None:
        drivers.set_switch(imported_rig, True)
        drive_by_table(record.table, imported_rig, mesh, {})

    return (yield from export(replace(options, always_table=True), [key.shape for key in table.keys], drive))
