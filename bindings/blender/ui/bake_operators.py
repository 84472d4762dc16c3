# SPDX-License-Identifier: GPL-3.0-or-later
"""The operators of Motion to Bones. Each docstring is its button's tooltip."""

from dataclasses import replace

import bpy
from bpy.types import Collection, Object

from ..scene import checks, records
from ..scene.clips import scene_frames
from ..scene.run_up import EASE_SECONDS, SETTLE_SECONDS
from ..scene.sources import can_be_baked, count_geometry
from ..scene.state import frames_per_second
from ..scene.steps import Refusal, Steps, quoted_list
from ..tools import bake, bake_clip, bake_measure, bake_removal, new_actions
from ..tools.bake_options import BakeOptions, SourceClip, earlier_bake
from ..tools.bake_source import is_simulated_live
from ..tools.results import ToolResult, vertex_count
from . import options
from .bake_settings import BakeSettings, clip_options
from .job import InstantOperator, JobOperator
from .properties import int_property, string_property
from .reporting import SECONDS_TO_PLAY, ReportingOperator
from .settings import settings

_SECONDS_TO_SIMULATE = 2e-5  # as `SECONDS_TO_PLAY`
_MANY_VERTICES = 300_000


def _seconds_to_read(job: BakeOptions) -> float:
    def seconds(source_clip: SourceClip) -> float:
        source, eased = source_clip.source, source_clip.eased
        live = [item for item in source.objects if item.type == "MESH" and (eased or is_simulated_live(item))]
        simulated = sum(len(item.data.vertices) for item in live) * _SECONDS_TO_SIMULATE
        frames = len(source_clip.clip.frames) + eased * (EASE_SECONDS + SETTLE_SECONDS) * frames_per_second()
        return frames * (count_geometry(source)[0] * SECONDS_TO_PLAY + simulated)

    return sum(map(seconds, job.source_clips))


def _bake_and_keep_start(job: BakeOptions) -> Steps[ToolResult]:
    """Bakes. If Start From was the earlier bake, it is then set to the bake that replaced that."""
    start, earlier = settings().bake.start, earlier_bake(job.source)
    from_mesh, from_rig = (start in earlier.copies, start == earlier.rig) if start and earlier else (False, False)
    left_out = _left_out_notes()
    result = yield from bake.bake(job)
    if (from_mesh or from_rig) and (made := earlier_bake(job.source)):
        settings().bake.start = made.mesh if from_mesh else made.rig
    return replace(result, notes=[*result.notes, *left_out])


def _left_out_notes() -> list[str]:
    values = settings().bake
    objects = values.objects_in_collection() if values.collection else []
    names = sorted(item.name for item in set(objects).difference(checks.evaluated_among(objects)))
    return [f"Left out, as excluded or disabled in viewports: {quoted_list(names)}."] * bool(names)


class BONEWRIGHT_OT_use_selected(InstantOperator):
    """Take the selected meshes as the source, and a selected armature as the rig to add to. With no mesh selected, \
take the active collection"""

    bl_idname, bl_label = "bonewright.use_selected", "Use Selected"

    collection: string_property("Collection", "The name of a collection to take in place of the selected meshes")

    def act(self) -> None:
        layer = bpy.context.view_layer
        selected = sorted(layer.objects.selected, key=lambda item: item != layer.objects.active)
        objects = [] if self.collection else [item for item in selected if can_be_baked(item)]
        rigs = [item for item in selected if item.type == "ARMATURE"]
        for made in records.all_bakes():
            objects, rigs = _with_sources_of(made, objects, rigs)
        rigs = rigs[:1] if layer.objects.active in rigs else rigs
        collection = None if objects else self._collection()
        if collection:  # the armature of its earlier bake may still be selected
            inside = set(collection.all_objects)
            own = [made.rig for made in records.all_bakes() if made.record["own_rig"] and inside & set(made.sources)]
            rigs = [rig for rig in rigs if rig not in own]
        if not (objects or collection) or len(rigs) > 1:
            raise Refusal(
                "Select the animated meshes or their collection, and one armature if the bones are to go into it"
            )
        settings().bake.choose(objects, collection, rigs[0] if rigs else None)

    def _collection(self) -> Collection | None:
        """The one that is named, or else the active one, unless that is the scene's own."""
        scene, active = bpy.context.scene, bpy.context.view_layer.active_layer_collection.collection
        found = next(
            (c for c in scene.collection.children_recursive if c.name == (self.collection or active.name)), None
        )
        if self.collection and found is None:
            raise Refusal(f'This scene has no collection "{self.collection}"')
        if found and not any(map(can_be_baked, found.all_objects)):
            raise Refusal(f'Select the animated meshes: the collection "{found.name}" has none')
        return found


def _with_sources_of(
    made: records.Bake, objects: list[Object], rigs: list[Object]
) -> tuple[list[Object], list[Object]]:
    """A bake's result stands for its whole source, and for the rig that it was added to."""
    if set(objects).isdisjoint(made.copies) or not (sources := list(filter(checks.is_in_scene, made.sources))):
        return objects, rigs
    results = set(made.meshes)
    objects = list(dict.fromkeys([*sources, *(item for item in objects if item not in results)]))
    return objects, [rig for rig in rigs if rig != made.rig] if made.record["own_rig"] else [made.rig]


class BONEWRIGHT_OT_bake(options.BakeOptions, ReportingOperator):
    """Solve bones, weights and keyframes that play the source's motion. An earlier bake of that source is replaced"""

    bl_idname, bl_label, tool = "bonewright.bake", "Bake to Bones", "bake"

    def steps(self) -> Steps[ToolResult]:
        return _bake_and_keep_start(BakeSettings(self).options())

    def expected_seconds(self) -> float:
        return _seconds_to_read(BakeSettings(self).options())

    def must_ask(self) -> bool:
        return super().must_ask() or count_geometry(BakeSettings(self).options().source)[0] > _MANY_VERTICES


class BONEWRIGHT_OT_list_clip(InstantOperator):
    """List a further clip, which the next bake solves with the same bones and weights"""

    bl_idname, bl_label = "bonewright.list_clip", "Another Clip"

    def act(self) -> None:
        clips = settings().bake.clips
        name = next(name for number in range(2, len(clips) + 3) if (name := f"Clip{number}") not in clips)
        clip = clips.add()
        clip.name, clip.frame_start, clip.frame_end = name, scene_frames().start, scene_frames().stop - 1


class BONEWRIGHT_OT_unlist_clip(InstantOperator):
    """Leave this clip out of the next bake"""

    bl_idname, bl_label = "bonewright.unlist_clip", "Leave Out"

    index: int_property("Clip", "The clip's index in the list", min=0)

    def act(self) -> None:
        if self.index >= len(clips := settings().bake.clips):
            raise Refusal(f"There is no clip {self.index}: the list has {len(clips)}")
        clips.remove(self.index)


class BONEWRIGHT_OT_tick_suggested(InstantOperator):
    """Tick the actions that are least like the simulated ones, for the next bake to simulate too"""

    bl_idname, bl_label = "bonewright.tick_suggested", "Tick These"

    def act(self) -> None:
        values = settings().bake
        if not (values.rig and values.report.simulate_next):
            raise Refusal("No action is suggested: bake a garment onto a rig that has other actions")
        made = None if values.use_actions else earlier_bake(values.chosen_source())
        solved = [action.name for action in made.driver.solved] if made and made.driver else []
        values.use_actions = True
        for item in values.actions:
            item.use |= item.name in values.report.simulate_next or item.name in solved


class BONEWRIGHT_OT_key_new_actions(JobOperator):
    """Keyframe garments and helper bones, by their drivers, in the actions that were added or changed since"""

    bl_idname, bl_label = "bonewright.key_new_actions", "Key New Actions"

    def steps(self) -> Steps[new_actions.KeyedActions]:
        return new_actions.key_new_actions(settings().run_settings())

    def finish(self, result: new_actions.KeyedActions) -> None:
        self.report({"INFO"}, f"Keyed {quoted_list(result.names)}" if result.names else "No action needs new keys")
        for note in result.notes:
            self.report({"WARNING"}, note)

    def expected_seconds(self) -> float:
        return 0  # only bones are played


class OfOneBake:
    bake: string_property("Bake", "The bake's key. If empty, the bake of the active object or of the source")

    def find(self) -> records.Bake:
        hints = source.objects[:1] if (source := settings().bake.chosen_source()) else ()
        return bake_removal.find_bake(self.bake, bpy.context.view_layer.objects.active, *hints)


class BONEWRIGHT_OT_add_clip(options.ClipOptions, OfOneBake, ReportingOperator):
    """Solve keyframes that play the Source's motion on this bake's bones. Its weights and other clips are kept"""

    bl_idname, bl_label, tool = "bonewright.add_clip", "Add Source as a Clip", "bake"

    clip_name: string_property("Name", "The new action's name. If empty, it is named after the source")

    def steps(self) -> Steps[ToolResult]:
        job = clip_options(self.settings)
        return bake_clip.add_clip(self.find(), job, self.clip_name or f"{job.source.name}_Clip")

    def expected_seconds(self) -> float:
        return _seconds_to_read(clip_options(self.settings))


class BONEWRIGHT_OT_measure(options.LimitOptions, OfOneBake, ReportingOperator):
    """Play the source and the baked mesh, and measure the gap between them"""

    bl_idname, bl_label, tool = "bonewright.measure", "Measure Again", "bake"

    def steps(self) -> Steps[ToolResult]:
        return bake_measure.measure_again(self.find(), settings().run_settings(self.settings.fail_above_mm))

    def expected_seconds(self) -> float:
        made = self.find()
        frames = sum(len(clip.frames) for clip in made.clips)
        return float(frames * vertex_count(made.copies) * SECONDS_TO_PLAY)


class BONEWRIGHT_OT_remove_bake(OfOneBake, InstantOperator):
    """Delete the baked meshes, their bones and keyframes, and show the source again"""

    bl_idname, bl_label = "bonewright.remove_bake", "Remove Bake"

    def act(self) -> None:
        bake_removal.remove_bake(self.find())
        if settings().bake.report.worst_mesh is None:
            settings().bake.report.clear()


CLASSES = tuple(value for name, value in globals().items() if name.startswith("BONEWRIGHT_OT_"))
