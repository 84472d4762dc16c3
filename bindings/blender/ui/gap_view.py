# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows where the gap is: a heat map that is drawn over the mesh and changes no data, and a jump to the worst."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, kdtree

from ..scene import meshes
from ..scene.clips import Clip, action_clips
from ..scene.matrices import Array, array_of, transform_points
from ..scene.simulations import first_simulated_frame
from ..scene.skins import rig_of
from ..scene.state import select_only, set_mode
from ..scene.steps import Refusal
from ..scene.versions import assign
from ..tools.sculpts import find_sculpt, go_to_pose
from .job import InstantOperator, RunningJob
from .lengths import gap_text
from .properties import enum_property
from .settings import settings

_RAMP = np.array([(0.1, 0.15, 0.55), (0.1, 0.6, 0.75), (0.95, 0.9, 0.25), (0.95, 0.5, 0.1), (0.8, 0.05, 0.05)])
_TOWARDS_THE_EYE = 2e-6  # in clip space, so that the mesh beneath does not show through
_TOOLS = [(name.upper(), name.title(), "") for name in ("bake", "budget", "correctives", "export")]


def colours_of(fractions: Array) -> Array:
    """RGBA, for gaps from 0 to 1 of the scale."""
    stops = np.linspace(0, 1, len(_RAMP))
    return np.column_stack([*(np.interp(fractions, stops, channel) for channel in _RAMP.T), np.ones(len(fractions))])


def gaps_on(positions: Array, gaps: Array) -> Array:
    """A gap for each position. Vertices that a Subdivision or a Mirror added take the nearest measured one's."""
    if len(positions) <= len(gaps):
        return gaps[: len(positions)]
    tree = kdtree.KDTree(len(gaps))
    for index, position in enumerate(positions[: len(gaps)].tolist()):
        tree.insert(position, index)
    tree.balance()
    return gaps[[tree.find(position)[1] for position in positions.tolist()]]


def shown_report() -> Any:
    tool = settings().heat_map
    report = None if tool == "NONE" else getattr(settings(), tool.lower()).report
    return report if report and report.summary and RunningJob.current is None else None


class _Overlay:
    """Draws the heat map. It imports the GPU modules only when it draws: without a window there are none."""

    def __init__(self) -> None:
        self._handles: list[Any] = []
        self._batches: dict[Any, Any] = {}
        self._colours: dict[Any, Array] = {}

    def start(self) -> None:
        add = bpy.types.SpaceView3D.draw_handler_add
        self._handles = [
            add(self._draw_meshes, (), "WINDOW", "POST_VIEW"),
            add(self._draw_scale, (), "WINDOW", "POST_PIXEL"),
        ]

    def stop(self) -> None:
        while self._handles:
            bpy.types.SpaceView3D.draw_handler_remove(self._handles.pop(), "WINDOW")
        self.forget()

    def forget(self) -> None:
        self._batches.clear()

    def _draw_meshes(self) -> None:
        if (report := shown_report()) is None:
            self._colours.clear()
            return
        import gpu

        shader = gpu.shader.from_builtin("SMOOTH_COLOR")
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        with gpu.matrix.push_pop_projection():
            gpu.matrix.load_projection_matrix(
                Matrix.Translation((0, 0, -_TOWARDS_THE_EYE)) @ gpu.matrix.get_projection_matrix()
            )
            for measured in report.meshes:
                if measured.mesh and measured.mesh.visible_get() and measured.mesh.mode != "EDIT":
                    self._batch(shader, measured, report.worst_mm).draw(shader)
        gpu.state.depth_mask_set(False)
        gpu.state.depth_test_set("NONE")

    def _batch(self, shader: Any, measured: Any, scale_mm: float) -> Any:
        from gpu_extras.batch import batch_for_shader

        key = measured.mesh.session_uid, scale_mm
        if key not in self._batches:
            shown = meshes.evaluated(measured.mesh)
            positions = transform_points(array_of(shown.matrix_world), meshes.positions_of(shown.data)).astype(
                np.float32
            )
            if len(self._colours.get(key, ())) != len(positions):
                fractions = gaps_on(positions, np.array(measured["gaps_mm"])) / max(scale_mm, 1e-9)
                self._colours[key] = colours_of(fractions).astype(np.float32)
            triangles = meshes.triangle_vertices(shown.data)
            content = {"pos": positions, "color": self._colours[key]}
            self._batches[key] = batch_for_shader(shader, "TRIS", content, indices=triangles)
        return self._batches[key]

    def _draw_scale(self) -> None:
        if (report := shown_report()) is None:
            return
        import blf
        import gpu
        from gpu_extras.batch import batch_for_shader

        unit = 20 * bpy.context.preferences.system.ui_scale
        left, bottom, height = 3.5 * unit, 2 * unit, 8 * unit
        fractions = np.linspace(0, 1, len(_RAMP))
        corners = [(x, bottom + fraction * height) for fraction in fractions for x in (left, left + unit)]
        shader = gpu.shader.from_builtin("SMOOTH_COLOR")
        content = {"pos": corners, "color": colours_of(np.repeat(fractions, 2)).tolist()}
        batch_for_shader(shader, "TRI_STRIP", content).draw(shader)
        blf.size(0, 0.6 * unit)
        blf.color(0, 1, 1, 1, 1)
        labels = [
            (left + 1.3 * unit, fraction * height - 0.2 * unit, gap_text(fraction * report.worst_mm))
            for fraction in fractions
        ]
        for x, y, label in [*labels, (left, height + 0.7 * unit, "Worst gap on any frame")]:
            blf.position(0, x, bottom + y, 0)
            blf.draw(0, label)


OVERLAY = _Overlay()


@bpy.app.handlers.persistent
def scene_changed(*_: Any) -> None:
    OVERLAY.forget()


class OfOneReport(InstantOperator):
    tool: enum_property("Tool", "The tool whose report is used", items=_TOOLS)

    def find(self) -> Any:
        report = getattr(settings(), self.tool.lower()).report
        if report.worst_mesh not in bpy.context.view_layer.objects.values():
            raise Refusal("The mesh that was measured is not in the view layer: measure again")
        return report


class BONEWRIGHT_OT_heat_map(OfOneReport):
    """Show or hide each vertex's worst gap as a colour on the mesh"""

    bl_idname, bl_label = "bonewright.heat_map", "Heat Map"

    def act(self) -> None:
        if settings().heat_map == self.tool:
            settings().heat_map = "NONE"
        else:
            self.find()
            settings().heat_map = self.tool


class BONEWRIGHT_OT_jump_to_worst(OfOneReport):
    """Go to the action and frame, or the sculpt, of the worst gap, and put the 3D cursor and the view on its vertex"""

    bl_idname, bl_label = "bonewright.jump_to_worst", "Jump to Worst"

    def act(self) -> None:
        report, scene = self.find(), bpy.context.scene
        mesh = report.worst_mesh
        set_mode("OBJECT")
        if report.worst_clip:
            _make_active(mesh, report.worst_clip)
        for frame in range(first_simulated_frame(report.worst_frame), report.worst_frame + 1):
            scene.frame_set(frame)
        if report.worst_sculpt and (rig := rig_of(mesh)):
            go_to_pose(find_sculpt(rig, report.worst_sculpt))
        mesh.hide_set(False)
        select_only([mesh], mesh)
        shown = meshes.evaluated(mesh)
        if report.worst_vertex >= len(shown.data.vertices):
            raise Refusal(f'"{mesh.name}" has changed since it was measured: measure again')
        scene.cursor.location = shown.matrix_world @ shown.data.vertices[report.worst_vertex].co
        if bpy.context.space_data and bpy.context.space_data.type == "VIEW_3D":
            bpy.context.space_data.region_3d.view_location = scene.cursor.location
        self.report(
            {"INFO"}, f"Vertex {report.worst_vertex} on frame {report.worst_frame}: {gap_text(report.worst_mm)}"
        )


def _make_active(mesh: Object, action: str) -> None:
    rig = rig_of(mesh) or rig_of(mesh.parent)
    clips: list[Clip] = [clip for clip in action_clips(rig) if clip.name == action] if rig else []
    if not clips:
        raise Refusal(f'"{mesh.name}" no longer has the action "{action}": measure again')
    data = clips[0].armatures[0].animation_data_create()
    data.use_tweak_mode = False
    if data.action and data.action.name != action and data.action.users == 1:
        data.action.use_fake_user = True  # or it would not be saved
    assign(data, clips[0].channelbag)


CLASSES = (BONEWRIGHT_OT_heat_map, BONEWRIGHT_OT_jump_to_worst)
