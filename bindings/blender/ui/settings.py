# SPDX-License-Identifier: GPL-3.0-or-later
"""`scene.bonewright`: each tool's settings and its latest report."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.props import CollectionProperty, PointerProperty
from bpy.types import Action, Collection, Object, PropertyGroup

from ..scene.clips import action_clips, clips_of
from ..scene.meshes import enabled_modifiers
from ..scene.sculpt_records import rig_of_copy
from ..scene.skins import rig_of
from ..scene.steps import Refusal
from ..tools.results import RunSettings
from . import options
from .corrective_options import CorrectiveOptions
from .operator_settings import more_keywords
from .properties import bool_property, enum_property, float_property, int_property
from .stored_reports import BonewrightReport


class BonewrightChoice(PropertyGroup):
    use: bool_property("Use", "Include it", default=True)
    gap_mm: float_property("Gap", "Between plain skinning and the reference, at the joint's widest bend")


def refill(choices: Any, names: Sequence[str]) -> None:
    """Replaces a list's items. Those that were disabled stay disabled."""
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
    action: PointerProperty(
        name="Action", description="The rig's action to bake. It gets the new keyframes", type=Action
    )
    frame_start: int_property("Start", "Its first frame", default=1)
    frame_end: int_property("End", "Its last frame", default=250)


def _source_chosen(bake: Any, _context: Any) -> None:
    """Clears the vertex groups that the new source lacks. For a cloth, Pinned becomes its pin group."""
    if source := bake.source:
        cloth = next((modifier for modifier in enabled_modifiers(source) if modifier.type == "CLOTH"), None)
        bake.pin_group = cloth.settings.vertex_group_mass if cloth else ""
        for name in ("pin_group", "importance_group"):
            if getattr(bake, name) not in source.vertex_groups:
                setattr(bake, name, "")
        bake.shapes = bake.shapes and source.data.shape_keys is not None


def _rig_chosen(bake: Any, _context: Any) -> None:
    if bake.rig:
        bake.list_actions()


class BonewrightBakeSettings(options.BakeOptions, PropertyGroup):
    source: PointerProperty(
        name="Source", description="The animated mesh", type=Object, poll=_is_mesh, update=_source_chosen
    )
    clips: CollectionProperty(name="More Clips", type=BonewrightClip)
    targets: PointerProperty(
        name="Targets",
        description="More meshes for the same bones. They must lie on the source, as modelled or on its first frame",
        type=Collection,
    )
    start: PointerProperty(
        name="Start From",
        description="Bones for the bake to start from: an armature, or a skinned mesh with the source's vertices",
        type=Object,
        poll=lambda _, item: item.type in ("MESH", "ARMATURE"),
    )
    rig: PointerProperty(
        name="Add to Rig",
        description="The character's armature that gets the new bones. If empty, a new armature is made",
        type=Object,
        poll=lambda _, item: item.type == "ARMATURE",
        update=_rig_chosen,
    )
    actions: CollectionProperty(name="Actions", type=BonewrightChoice)
    active_action: int_property("Action", "The highlighted row of the list")
    colliders: PointerProperty(
        name="Colliders",
        description="Objects on the rig's bones. The garment stays outside a capsule that fills each one's bounding "
        "box. With none, capsules are fitted to the body",
        type=Collection,
    )
    report: PointerProperty(type=BonewrightReport)

    def list_actions(self) -> None:
        """Lists the rig's actions. The ticked ones stay ticked, and if there are none the active action is."""
        names = [clip.name for clip in action_clips(self.rig) if self.rig in clip.armatures]
        ticked = {item.name for item in self.actions if item.use}.intersection(names)
        if not ticked and (data := self.rig.animation_data) and data.action:
            ticked = {data.action.name}
        self.actions.clear()
        for name in names:
            item = self.actions.add()
            item.name, item.use = name, name in ticked


class BonewrightBudgetSettings(options.BudgetOptions, PropertyGroup):
    report: PointerProperty(type=BonewrightReport)


class BonewrightCorrectiveSettings(CorrectiveOptions, PropertyGroup):
    target_object: PointerProperty(
        name="Object",
        description="It must have the vertices of one of the armature's meshes, and lie on that mesh as it moves",
        type=Object,
        poll=_is_mesh,
    )
    target_mesh: PointerProperty(
        name="Stands For",
        description="The mesh that is to match the Object. If empty, the one with as many vertices",
        type=Object,
        poll=lambda _, item: item.type == "MESH" and rig_of(item) is not None,
    )
    joints: CollectionProperty(type=BonewrightChoice)
    joints_of: PointerProperty(type=Object)
    active_joint: int_property("Joint", "The highlighted row of the list")
    report: PointerProperty(type=BonewrightReport)


class BonewrightExportSettings(options.ExportOptions, PropertyGroup):
    report: PointerProperty(type=BonewrightReport)


def active_rig() -> Object | None:
    """The active armature, or the one that deforms the active mesh or has it as a sculpt."""
    active = bpy.context.view_layer.objects.active
    return rig_of(active) or rig_of_copy(active)


def required_rig() -> Object:
    if (rig := active_rig()) is None:
        raise Refusal("Select an armature, or a mesh that one deforms")
    return rig


def _list_actions(settings: Any, _context: Any) -> None:
    if not settings.all_actions and (rig := active_rig()):
        settings.list_actions(rig)


class BonewrightSettings(options.RunOptions, PropertyGroup):
    bake: PointerProperty(type=BonewrightBakeSettings)
    budget: PointerProperty(type=BonewrightBudgetSettings)
    correctives: PointerProperty(type=BonewrightCorrectiveSettings)
    export: PointerProperty(type=BonewrightExportSettings)
    all_actions: bool_property(
        "All Actions", "Use every action that fits the armature", default=True, update=_list_actions
    )
    actions: CollectionProperty(type=BonewrightChoice)
    active_action: int_property("Action", "The highlighted row of the list")
    heat_map: enum_property(
        "Heat Map",
        "The report whose gaps are shown on the mesh",
        items=[(name.upper(), name.title(), "") for name in ("none", "bake", "budget", "correctives", "export")],
    )

    def run_settings(self, fail_above_mm: float = 0) -> RunSettings:
        more = more_keywords("run", self) | {"fail_above_mm": fail_above_mm}
        return RunSettings(self.device.lower(), self.memory_limit, more)

    @property
    def enabled_actions(self) -> list[str] | None:
        return None if self.all_actions else [item.name for item in self.actions if item.use]

    def list_actions(self, rig: Object) -> None:
        refill(self.actions, [clip.name for clip in clips_of(rig)])


def settings() -> Any:
    return bpy.context.scene.bonewright


CLASSES = (
    *(BonewrightChoice, BonewrightClip),
    *(BonewrightBakeSettings, BonewrightBudgetSettings, BonewrightCorrectiveSettings, BonewrightExportSettings),
    BonewrightSettings,
)
