# SPDX-License-Identifier: GPL-3.0-or-later
"""`bpy.ops.bonewright`. Each docstring is its button's tooltip."""

from pathlib import Path

import bpy

from ..exchange.formats import DESTINATIONS
from ..scene.corrective_records import correctives_on
from ..scene.steps import Refusal, Steps
from ..tools import bake_removal, budget, export, unity
from ..tools.results import ToolResult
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
    """Make a copy of the active mesh with weights that fit the engine, and measure it beside Limit Total"""

    bl_idname, bl_label, tool = "bonewright.budget", "Fit to Engine Budget", "budget"

    def steps(self) -> Steps[ToolResult]:
        mesh, values = bpy.context.view_layer.objects.active, self.settings
        if mesh is None or mesh.type != "MESH":
            raise Refusal("Select a mesh that an armature deforms")
        values.ignore(unused_budget_settings(values))
        parts = library_value(options.BUDGET["remove_bones"], values.remove_bones)
        engine, influences = values.engine_and_influences()
        return budget.budget(
            budget.BudgetOptions(
                *(mesh, engine, influences, parts, settings().enabled_actions),
                run_settings=settings().run_settings(values.fail_above_mm),
                helper_bones=values.helper_bones,
                deformer=values.deformer.lower(),
                smoothing=values.number_or_auto("smoothing"),
                smoothing_type=values.smoothing_type.lower(),
                more=more_keywords("budget", values),
            )
        )

    def expected_seconds(self) -> float:
        playing = 4 * SECONDS_TO_PLAY * position_count([bpy.context.view_layer.objects.active])
        return float(playing + _SECONDS_PER_HELPER * self.settings.helper_bones)


class BONEWRIGHT_OT_remove_budget(InstantOperator):
    """Delete the fitted copy of the mesh and of the armature, and the helper bones' keyframes"""

    bl_idname, bl_label = "bonewright.remove_budget", "Remove Fit"

    fit: string_property("Fit", "The fit's key. If empty, the fit of the active object, or the only one")

    def act(self) -> None:
        bake_removal.remove_bake(bake_removal.find_bake(self.fit, bpy.context.view_layer.objects.active, tool="budget"))
        if settings().budget.report.worst_mesh is None:
            settings().budget.report.clear()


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


class BONEWRIGHT_OT_export(options.ExportOptions, Export):
    """Write the armature and its visible meshes for the engine, import them again, and measure the gap"""

    bl_idname, bl_label = "bonewright.export", "Export"

    def steps(self) -> Steps[ToolResult]:
        (folder, name), engine = self.folder_and_name(), self.settings.engine.lower()
        path = folder / f"{name}{DESTINATIONS[engine].suffix}"
        return export.export(
            export.ExportOptions(
                required_rig(),
                engine,
                path,
                self.settings.overwrite,
                settings().enabled_actions,
                settings().run_settings(),
            )
        )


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
