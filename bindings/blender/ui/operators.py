# SPDX-License-Identifier: GPL-3.0-or-later
"""`bpy.ops.bonewright`. Each docstring is its button's tooltip."""

from pathlib import Path

import bpy
from bpy.types import Object

from ..exchange.formats import DESTINATIONS
from ..scene.clips import scene_frames
from ..scene.corrective_records import correctives_on
from ..scene.skins import skinning_of
from ..scene.steps import Refusal, Steps
from ..tools import budget, budget_removal, driven_export, export, mesh_comparison, unity
from ..tools.budget_meshes import selected_skins
from ..tools.results import ToolResult, vertex_count
from . import options
from .job import InstantOperator
from .operator_settings import more_keywords
from .properties import bool_property, enum_property, library_value, string_property
from .reporting import SECONDS_TO_CORRECT, SECONDS_TO_PLAY, ReportingOperator, position_count
from .settings import required_rig, settings
from .unused import unused_budget_settings

_SECONDS_PER_HELPER = 0.3
_ACTIONS, _SIMULATED = ("ACTIONS", "Actions", ""), ("SIMULATED", "Simulated Actions", "")


class BONEWRIGHT_OT_budget(options.BudgetOptions, ReportingOperator):
    """Make copies of the selected meshes with weights that fit the engine, and measure them beside Limit Total"""

    bl_idname, bl_label, tool = "bonewright.budget", "Fit to Engine Budget", "budget"

    def steps(self) -> Steps[ToolResult]:
        meshes, values = selected_skins(), self.settings
        if not meshes:
            if (active := bpy.context.view_layer.objects.active) and active.type == "MESH":
                skinning_of(active)  # it names the cause
            raise Refusal("Select a mesh that an armature deforms, or an armature whose meshes are visible")
        values.ignore(unused_budget_settings(values))
        parts = library_value(options.BUDGET["remove_bones"], values.remove_bones)
        engine, influences = values.engine_and_influences()
        return budget.budget(
            budget.BudgetOptions(
                *(meshes, engine, influences, parts, settings().enabled_actions),
                run_settings=settings().run_settings(values.fail_above_mm),
                helper_bones=values.helper_bones,
                deformer=values.deformer.lower(),
                smoothing=values.number_or_auto("smoothing"),
                smoothing_type=values.smoothing_type.lower(),
                more=more_keywords("budget", values),
            )
        )

    def expected_seconds(self) -> float:
        playing = 4 * SECONDS_TO_PLAY * position_count(selected_skins())
        return float(playing + _SECONDS_PER_HELPER * self.settings.helper_bones)


class BONEWRIGHT_OT_remove_budget(InstantOperator):
    """Delete the fitted copies of the meshes and of the armature, and the helper bones' keyframes"""

    bl_idname, bl_label = "bonewright.remove_budget", "Remove Fit"

    fit: string_property("Fit", "The fit's key. If empty, the fit of the active object, or the only one")

    def act(self) -> None:
        budget_removal.remove_fit(budget_removal.find_fit(self.fit, bpy.context.view_layer.objects.active))
        if settings().budget.report.worst_mesh is None:
            settings().budget.report.clear()


class BONEWRIGHT_OT_measure_selected(options.LimitOptions, ReportingOperator):
    """Play the two selected meshes, and measure the gap of the active one from the other. Any tool may have made it"""

    bl_idname, bl_label, tool = "bonewright.measure_selected", "Measure Selected", "bake"

    def source_and_result(self) -> tuple[Object, Object]:
        objects = bpy.context.view_layer.objects
        others = [item for item in objects.selected if item.type == "MESH" and item != objects.active]
        if len(others) != 1 or objects.active is None or objects.active.type != "MESH":
            raise Refusal("Select two meshes: first the source, and then the one to measure against it")
        return others[0], objects.active

    def steps(self) -> Steps[ToolResult]:
        run_settings = settings().run_settings(self.settings.fail_above_mm)
        return mesh_comparison.compare_meshes(*self.source_and_result(), run_settings)

    def expected_seconds(self) -> float:
        return SECONDS_TO_PLAY * vertex_count(self.source_and_result()) * len(scene_frames())


class Export(ReportingOperator):
    tool = "export"

    def folder_and_name(self) -> tuple[Path, str]:
        directory, name = self.settings.directory, self.settings.filename or bpy.path.clean_name(required_rig().name)
        if (not directory or directory.startswith("//")) and not bpy.data.filepath:
            raise Refusal("Choose a Folder under Export, or save the .blend file to export beside it")
        if Path(name).name != name:
            raise Refusal(f'The name "{name}" has a folder in it: put that in Folder')
        has_ending = Path(name).suffix.lower() in {destination.suffix for destination in DESTINATIONS.values()}
        return Path(bpy.path.abspath(directory or "//")).absolute(), Path(name).stem if has_ending else name

    def expected_seconds(self) -> float:
        slowest = SECONDS_TO_CORRECT if correctives_on(required_rig()) else 2 * SECONDS_TO_PLAY
        return slowest * position_count(export.exported_meshes(required_rig()))


class EngineExport(options.ExportOptions, Export):
    def gather(self) -> export.ExportOptions:
        (folder, name), engine = self.folder_and_name(), self.settings.engine.lower()
        path = folder / f"{name}{DESTINATIONS[engine].suffix}"
        return export.ExportOptions(
            required_rig(), engine, path, self.settings.overwrite, settings().enabled_actions, settings().run_settings()
        )


class BONEWRIGHT_OT_export(EngineExport):
    """Write the armature and its visible meshes for the engine, import them again, and measure the gap"""

    bl_idname, bl_label = "bonewright.export", "Export"

    def steps(self) -> Steps[ToolResult]:
        return export.export(self.gather())


class BONEWRIGHT_OT_export_driven(EngineExport):
    """Export with a driver table in place of the correctives' keyframes, for the Godot add-on or the C runtime"""

    bl_idname, bl_label = "bonewright.export_driven", "Export with Drivers"

    def steps(self) -> Steps[ToolResult]:
        job = self.gather()
        if job.engine == "roblox":
            raise Refusal("Roblox runs no drivers: press Export, or choose another Engine")
        if not driven_export.has_drivers(job.rig):
            raise Refusal(f'"{job.rig.name}" has no correctives, garment or helper bones to drive: press Export')
        return driven_export.export_driven(job)


class BONEWRIGHT_OT_export_unity(options.FileOptions, Export):
    """Write the FBX, the driver table, and once for each project the package that plays it. Nothing is overwritten"""

    bl_idname, bl_label = "bonewright.export_unity", "Export for Unity"

    def steps(self) -> Steps[ToolResult]:
        return unity.export_for_unity(
            required_rig(), *self.folder_and_name(), settings().enabled_actions, settings().run_settings()
        )


class BONEWRIGHT_OT_list_actions(InstantOperator):
    """List the actions that fit the active armature"""

    bl_idname, bl_label = "bonewright.list_actions", "List Actions"

    items: enum_property("List", "The list to fill", items=[_ACTIONS, _SIMULATED])

    def act(self) -> None:
        if self.items == "ACTIONS":
            settings().list_actions(required_rig())
        elif settings().bake.rig:
            settings().bake.list_actions()
        else:
            raise Refusal("Set Add to Rig to the armature whose actions are to be simulated")


class BONEWRIGHT_OT_tick_all(InstantOperator):
    """Tick or untick the whole list"""

    bl_idname, bl_label = "bonewright.tick_all", "Tick All"

    items: enum_property("List", "The list to change", items=[("JOINTS", "Joints", ""), _ACTIONS, _SIMULATED])
    use: bool_property("Use", "Tick them", default=True)

    def act(self) -> None:
        owner = settings().bake if self.items == "SIMULATED" else settings()
        for item in settings().correctives.joints if self.items == "JOINTS" else owner.actions:
            item.use = self.use


CLASSES = tuple(value for name, value in globals().items() if name.startswith("BONEWRIGHT_OT_"))
