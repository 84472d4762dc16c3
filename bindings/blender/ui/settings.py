# SPDX-License-Identifier: GPL-3.0-or-later
"""`scene.bonewright`: each tool's settings and its latest report."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.props import CollectionProperty, PointerProperty
from bpy.types import Action, Collection, Object, PropertyGroup

from ..scene import checks, records
from ..scene.clips import action_clips, clips_of
from ..scene.meshes import enabled_modifiers
from ..scene.sculpt_records import rig_of_copy
from ..scene.skins import rig_of
from ..scene.sources import Source, can_be_baked, in_name_order
from ..scene.steps import Refusal
from ..scene.versions import set_quietly
from ..tools.page import MEGABYTE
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


class BonewrightObject(PropertyGroup):
    item: PointerProperty(type=Object)


def _source_chosen(bake: Any, _context: Any) -> None:
    bake.more_sources.clear()
    if bake.source:
        bake.collection = None
        bake.fit_to_source()


def _collection_chosen(bake: Any, _context: Any) -> None:
    if bake.collection:
        bake.source = None
        bake.fit_to_source()


def has_shape_keys(source: Source | None) -> bool:
    """Whether it is one mesh that has some."""
    return bool(
        source and not source.has_several and source.objects[0].type == "MESH" and source.objects[0].data.shape_keys
    )


def _rig_chosen(bake: Any, _context: Any) -> None:
    if bake.rig:
        bake.list_actions()


class BonewrightBakeSettings(options.BakeOptions, PropertyGroup):
    source: PointerProperty(
        name="Source",
        description="The animated mesh, or an object with instances",
        type=Object,
        poll=lambda _, item: can_be_baked(item),
        update=_source_chosen,
    )
    more_sources: CollectionProperty(name="More Sources", type=BonewrightObject)
    collection: PointerProperty(
        name="Collection",
        description="In place of a Source: all the meshes and instances in this collection and in those within it",
        type=Collection,
        update=_collection_chosen,
    )
    clips: CollectionProperty(name="More Clips", type=BonewrightClip)
    targets: PointerProperty(
        name="Targets",
        description="More meshes for the same bones. They must lie on the source, as modelled or on its first frame",
        type=Collection,
    )
    rest_mesh: PointerProperty(
        name="Rest Mesh",
        description="A mesh with the source's vertices, in the shape and at the place in which it is to be bound",
        type=Object,
        poll=_is_mesh,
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

    def chosen_source(self) -> Source | None:
        """A collection is taken as it is now, without what is disabled or is the result of a bake."""
        if self.collection:
            objects = checks.evaluated_among(self.objects_in_collection())
            return Source(in_name_order(objects), self.collection.name) if objects else None
        objects = [item for item in (self.source, *(entry.item for entry in self.more_sources)) if item]
        if self.more_sources:
            in_scene = set(bpy.context.scene.objects)
            objects = [item for item in objects if item in in_scene]
        return Source(in_name_order(objects)) if objects else None

    def objects_in_collection(self) -> list[Object]:
        others = {mesh for made in records.all_bakes() for mesh in made.meshes}
        others.update(*(c.all_objects for c in (self.targets, self.colliders) if c and c != self.collection))
        others.update([self.rest_mesh] if self.rest == "MESH" else [])
        return [item for item in self.collection.all_objects if item not in others and can_be_baked(item)]

    def choose(self, objects: Sequence[Object], collection: Collection | None, rig: Object | None) -> None:
        """Takes the objects or the collection as the source. Rigid bodies keep their cache, and so fall as they did."""
        set_quietly(self, "rig", rig)
        if rig:
            self.list_actions()
        listed = {self.source, *(entry.item for entry in self.more_sources)} - {None}
        if (listed, self.collection) != (set(objects), collection):  # or its vertex groups would be chosen anew
            set_quietly(self, "collection", collection)
            set_quietly(self, "source", objects[0] if objects else None)
            self.more_sources.clear()
            for item in objects[1:]:
                self.more_sources.add().item = item
            self.fit_to_source()

    def fit_to_source(self) -> None:
        """Clears the vertex groups that a new source lacks. For a cloth, Pinned becomes its pin group."""
        objects = source.objects if (source := self.chosen_source()) else ()
        cloths = (modifier for item in objects for modifier in enabled_modifiers(item) if modifier.type == "CLOTH")
        self.pin_group = next(filter(None, (cloth.settings.vertex_group_mass for cloth in cloths)), "")
        if not any(self.importance_group in item.vertex_groups for item in objects):
            self.importance_group = ""
        if not any(self.pin_group in item.vertex_groups for item in objects):
            self.pin_group = ""
        self.shapes = self.shapes and has_shape_keys(source)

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
        return RunSettings(self.device.lower(), self.memory_limit, more, int(self.preview_size * MEGABYTE))

    @property
    def enabled_actions(self) -> list[str] | None:
        return None if self.all_actions else [item.name for item in self.actions if item.use]

    def list_actions(self, rig: Object) -> None:
        refill(self.actions, [clip.name for clip in clips_of(rig)])


def settings() -> Any:
    return bpy.context.scene.bonewright


CLASSES = (
    *(BonewrightChoice, BonewrightClip, BonewrightObject),
    *(BonewrightBakeSettings, BonewrightBudgetSettings, BonewrightCorrectiveSettings, BonewrightExportSettings),
    BonewrightSettings,
)
