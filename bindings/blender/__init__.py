# SPDX-License-Identifier: GPL-3.0-or-later
"""Bonewright for Blender. The bundled `bonewright` package does the solving; this reads and writes the scene.

`ui/` has the operators and panels, `tools/` the work behind each button, `exchange/` file import and export, and
`scene/` access to Blender's data. Each imports only from those later in that list.
"""

import bpy

from .ui import (
    bake_operators,
    corrective_operators,
    gap_view,
    job,
    operators,
    options,
    panels,
    save_page,
    sculpt_operators,
    settings,
    stored_reports,
)

_CLASSES = (
    *stored_reports.CLASSES,
    *settings.CLASSES,
    *bake_operators.CLASSES,
    *corrective_operators.CLASSES,
    *sculpt_operators.CLASSES,
    *operators.CLASSES,
    *gap_view.CLASSES,
    *save_page.CLASSES,
    *panels.CLASSES,
)
_HANDLERS = {
    "undo_pre": job.cancel_running,
    "redo_pre": job.cancel_running,
    "load_pre": job.cancel_running,
    "depsgraph_update_post": gap_view.scene_changed,
    "frame_change_post": gap_view.scene_changed,
}


def register() -> None:
    for registered in _CLASSES:
        bpy.utils.register_class(registered)
    bpy.types.Scene.bonewright = bpy.props.PointerProperty(type=settings.BonewrightSettings)
    for name, declared in options.OBJECT_PROPERTIES.items():
        setattr(bpy.types.Object, name, declared)
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)
    gap_view.OVERLAY.start()


def unregister() -> None:
    job.cancel_running()
    gap_view.OVERLAY.stop()
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    del bpy.types.Scene.bonewright
    for name in options.OBJECT_PROPERTIES:
        delattr(bpy.types.Object, name)
    for registered in reversed(_CLASSES):
        bpy.utils.unregister_class(registered)
