# SPDX-License-Identifier: GPL-3.0-or-later
"""`bpy.ops.bonewright`. Each docstring is its button's tooltip."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ..exchange.formats import DESTINATIONS
from ..scene import records
from ..scene.clips import chosen_clips, frame_count
from ..scene.steps import Refusal, Steps
from ..tools import bake_removal, budget, correctives, export, unity
from ..tools.outcome import Outcome, counted, vertex_count
from . import options
from .job import Quick
from .measured import SECONDS_TO_PLAY, Measured
from .settings import active_rig, refill, settings

_SECONDS_TO_CORRECT = 4e-6  # as `SECONDS_TO_PLAY`
_SECONDS_PER_HELPER = 0.3


def _rig() -> Object:
    if (rig := active_rig()) is None:
        raise Refusal("Select an armature, or a mesh that one deforms")
    return rig


def _positions(meshes: list[Object]) -> int:
    """On all the ticked actions of the active rig."""
    return vertex_count(meshes) * frame_count(chosen_clips(_rig(), settings().ticked_actions))


class BONEWRIGHT_OT_budget(options.BudgetOptions, Measured):
    """Make a copy of the active mesh with weights that fit the engine, and measure it beside Limit Total"""

    bl_idname, bl_label, tool = "bonewright.budget", "Fit to Engine Budget", "budget"

    def steps(self) -> Steps[Outcome]:
        mesh, chosen = bpy.context.view_layer.objects.active, self.chosen
        if mesh is None or mesh.type != "MESH":
            raise Refusal("Select a mesh that an armature deforms")
        parts = [part.strip() for part in chosen.remove_bones.split(",") if part.strip()]
        engine, influences = chosen.engine_and_influences()
        if chosen.deformer != "DELTA_MUSH" and (chosen.was_given("smoothing") or chosen.was_given("smoothing_type")):
            raise Refusal("Smoothing is Delta Mush's, and Target is not that: drop one of them")
        return budget.budget(
            budget.BudgetOptions(
                *(mesh, engine, influences, parts, settings().ticked_actions, settings().machine),
                helper_bones=chosen.helper_bones,
                deformer=chosen.deformer.lower(),
                smoothing=chosen.smoothing,
                smoothing_type=chosen.smoothing_type.lower(),
            )
        )

    def expected_seconds(self) -> float:
        playing = 4 * SECONDS_TO_PLAY * _positions([bpy.context.view_layer.objects.active])
        return float(playing + _SECONDS_PER_HELPER * self.chosen.helper_bones)


class BONEWRIGHT_OT_remove_budget(Quick):
    """Delete the fitted copy of the mesh and of the armature, and the helper bones' keys"""

    bl_idname, bl_label = "bonewright.remove_budget", "Remove Fit"

    fit: options.text("Fit", "Its key. If empty, the fit of the active object, or the only one")

    def act(self) -> None:
        bake_removal.remove_bake(bake_removal.find_bake(self.fit, bpy.context.view_layer.objects.active, tool="budget"))
        if settings().budget.report.worst_mesh is None:
            settings().budget.report.clear()


class Corrective(options.CorrectiveOptions, Measured):
    tool = "correctives"

    def gather(self) -> correctives.CorrectiveOptions:
        rig, chosen = _rig(), self.chosen
        same = ("sample_every", "twist", "smoothing", "skip_below_mm", "mixed_poses", "max_keys", "every")
        return correctives.CorrectiveOptions(
            rig=rig,
            clips=settings().ticked_actions,
            skip_joints=[joint.name for joint in chosen.joints if not joint.use and chosen.joints_of == rig],
            smoothing_type=chosen.smoothing_type.lower(),
            machine=settings().machine,
            **{name: getattr(chosen, name) for name in same},
        )

    def expected_seconds(self) -> float:
        return float(_SECONDS_TO_CORRECT * _positions(correctives.skins_of(_rig())) / self.chosen.every)


class BONEWRIGHT_OT_find_joints(Corrective):
    """List the bones whose turning bends skin, each with its gap from Delta Mush at its widest bend"""

    bl_idname, bl_label = "bonewright.find_joints", "Find Joints"

    def steps(self) -> Steps[Any]:
        job = self.gather()
        self._searched = job.rig
        return correctives.find_joints(job)

    def finish(self, result: Any) -> None:
        found = settings().correctives
        if found.joints_of != self._searched:
            found.joints.clear()
        joints = sorted(result, key=lambda joint: -joint.gap_mm)
        refill(found.joints, [joint.name for joint in joints])
        found.joints.foreach_set("gap_mm", [joint.gap_mm for joint in joints])
        found.joints_of, found.active_joint = self._searched, 0
        self.report({"INFO"}, f"Found {counted(len(joints), 'joint')}")

    def expected_seconds(self) -> float:
        return SECONDS_TO_PLAY * _positions(correctives.skins_of(_rig()))


class BONEWRIGHT_OT_build_correctives(Corrective):
    """Fit shape keys that the ticked joints drive, and measure them. Earlier correctives are replaced"""

    bl_idname, bl_label = "bonewright.build_correctives", "Build Correctives"

    def steps(self) -> Steps[Outcome]:
        return correctives.build(self.gather())


class BONEWRIGHT_OT_measure_correctives(Corrective):
    """Play the actions, and measure plain skinning and the corrected mesh against Delta Mush"""

    bl_idname, bl_label = "bonewright.measure_correctives", "Measure on Animation"

    def steps(self) -> Steps[Outcome]:
        return correctives.measure(self.gather())


class BONEWRIGHT_OT_compare(Quick):
    """Switch the correctives off or on"""

    bl_idname, bl_label = "bonewright.compare", "Compare"

    def act(self) -> None:
        correctives.toggle(_rig())


class BONEWRIGHT_OT_remove_correctives(Quick):
    """Delete the corrective keys and their drivers"""

    bl_idname, bl_label = "bonewright.remove_correctives", "Remove Correctives"

    def act(self) -> None:
        correctives.remove(_rig())
        settings().correctives.report.clear()


class Export(Measured):
    tool = "export"

    def folder_and_name(self) -> tuple[Path, str]:
        directory, name = self.chosen.directory, self.chosen.filename or bpy.path.clean_name(_rig().name)
        if (not directory or directory.startswith("//")) and not bpy.data.filepath:
            raise Refusal("Choose a Folder under Export, or save the .blend file to export beside it")
        if Path(name).name != name:
            raise Refusal(f'The name "{name}" has a folder in it: put that in Folder')
        has_ending = Path(name).suffix.lower() in {destination.suffix for destination in DESTINATIONS.values()}
        return Path(bpy.path.abspath(directory or "//")).absolute(), Path(name).stem if has_ending else name

    def expected_seconds(self) -> float:
        slowest = _SECONDS_TO_CORRECT if records.correctives_on(_rig()) else 2 * SECONDS_TO_PLAY
        return slowest * _positions(export.exported_meshes(_rig()))


class BONEWRIGHT_OT_export(options.ExportOptions, Export):
    """Write the armature and its visible meshes for the engine, import them again, and measure the gap"""

    bl_idname, bl_label = "bonewright.export", "Export"

    def steps(self) -> Steps[Outcome]:
        (folder, name), engine = self.folder_and_name(), self.chosen.engine.lower()
        path = folder / f"{name}{DESTINATIONS[engine].suffix}"
        return export.export(
            export.ExportOptions(
                _rig(), engine, path, self.chosen.overwrite, settings().ticked_actions, settings().machine
            )
        )


class BONEWRIGHT_OT_export_unity(options.FileOptions, Export):
    """Write the FBX, the driver table, and once for each project the package that plays it. Nothing is overwritten"""

    bl_idname, bl_label = "bonewright.export_unity", "Export for Unity"

    def steps(self) -> Steps[Outcome]:
        return unity.export_for_unity(_rig(), *self.folder_and_name(), settings().ticked_actions, settings().machine)


class BONEWRIGHT_OT_list_actions(Quick):
    """List the actions that fit the active armature"""

    bl_idname, bl_label = "bonewright.list_actions", "List Actions"

    def act(self) -> None:
        settings().list_actions(_rig())


class BONEWRIGHT_OT_tick_all(Quick):
    """Tick or untick the whole list"""

    bl_idname, bl_label = "bonewright.tick_all", "Tick All"

    items: options.choice("List", "Which", items=[("JOINTS", "Joints", ""), ("ACTIONS", "Actions", "")])
    use: options.tick("Use", "Tick them", default=True)

    def act(self) -> None:
        for item in settings().correctives.joints if self.items == "JOINTS" else settings().actions:
            item.use = self.use


CLASSES = tuple(value for name, value in globals().items() if name.startswith("BONEWRIGHT_OT_"))
