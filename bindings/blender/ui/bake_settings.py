# SPDX-License-Identifier: GPL-3.0-or-later
"""From the settings of Motion to Bones to a bake's options."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Collection, Object

from ..scene import meshes, records
from ..scene.clips import TIMELINE, Clip, action_clips, scene_frames
from ..scene.skins import rig_of
from ..scene.steps import Refusal
from ..tools.bake_options import BakeOptions, SourceClip, WarmStart, earlier_bake
from .operator_settings import OperatorSettings, more_keywords
from .options import BAKE, TARGET_LIMITS
from .properties import library_value
from .settings import settings
from .unused import unused_bake_settings, unused_loop_settings


class BakeSettings(OperatorSettings):
    def __init__(self, operator: Any) -> None:
        super().__init__(operator, settings().bake)
        self.ignore(unused_bake_settings(self))

    def options(self) -> BakeOptions:
        start, source = self._warm_start(), _source(self)
        rig = self.rig
        if start and start.keep == "bones" and not _is_replaced(start.rig, source):
            rig = rig or start.rig  # the bones stay as they are, so they need no copy
        if self.use_actions:
            first, *more = _ticked_actions(self.actions, source, rig)
        else:
            first = _shapes(source) if self.shapes else _timeline(self)
            more = [_further_clip(item, source, start.rig if start else rig) for item in self.clips or ()]
        engine, influences = self.engine_and_influences()
        target_meshes = self._target_meshes([first, *more])
        return BakeOptions(
            [first, *more],
            rig,
            settings().run_settings(self.fail_above_mm),
            bones=self._bones(),
            engine=engine,
            influences=influences,
            max_gap_mm=self.max_gap_mm,
            keep_live=self.modifiers == "LIVE",
            keep_rest=self.keep_rest,
            keep_skeleton=self.keep_skeleton,
            shapes=self.shapes,
            chains=self.skeleton == "CHAINS",
            springs=self.springs,
            detail_keys=self.detail_keys,
            positive_amounts=self.positive_amounts,
            loop_clips=library_value(BAKE["loop_clips"], self.loop_clips),
            target_meshes=target_meshes,
            target_limits={item: _limits_of(item) for item in target_meshes},
            pin_group=self.pin_group,
            warm_start=start,
            other_clips=self.other_clips.lower(),
            collider_objects=self._collider_objects(),
            collider_file=Path(bpy.path.abspath(self.collider_file)) if self.collider_file else None,
            **_of_any_clip(self),
        )

    def _bones(self) -> int:
        if self.start and self.keep != "NOTHING":
            return 0
        if self.was_given("bones"):
            return int(self.bones)
        return int(self.most_bones if self.max_gap_mm else self.new_bones if self.start else self.bones)

    def _warm_start(self) -> WarmStart | None:
        if self.start is None:
            return None
        if (rig := rig_of(self.start)) is None:
            raise Refusal(f'"{self.start.name}" has no Armature modifier that is on: set Start From to a skinned mesh')
        group = rig.data.collections_all.get(self.locked_bones) if self.locked_bones else None
        if self.locked_bones and group is None:
            raise Refusal(f'"{rig.name}" has no bone collection "{self.locked_bones}": choose another, or none')
        return WarmStart(
            rig,
            self.start if self.start.type == "MESH" else None,
            {"NOTHING": None, "BONES": "bones", "WEIGHTS": "weights"}[self.keep],
            [bone.name for bone in group.bones_recursive] if group else (),
            self.locked_group,
        )

    def _collider_objects(self) -> list[Object]:
        if self.colliders and not self.colliders.all_objects:
            raise Refusal(f'The collection "{self.colliders.name}" is empty: fill it, or clear Colliders')
        return sorted(self.colliders.all_objects, key=lambda item: item.name) if self.colliders else []

    def _target_meshes(self, source_clips: list[SourceClip]) -> list[Object]:
        if self.targets is None:
            return []
        if found := target_meshes_in(self.targets, [source_clip.source for source_clip in source_clips]):
            return found
        raise Refusal(f'The collection "{self.targets.name}" has no other mesh to skin: fill it, or clear Targets')


def target_meshes_in(targets: Collection, sources: list[Object]) -> list[Object]:
    others = {*sources, *(mesh for bake in records.all_bakes() for mesh in bake.meshes)}
    found = [item for item in targets.all_objects if item.type == "MESH" and item not in others]
    return sorted(found, key=lambda item: item.name)


def _limits_of(target_mesh: Object) -> dict[str, int]:
    return {keyword: getattr(target_mesh, name) for keyword, name in TARGET_LIMITS.items()}


def clip_options(values: OperatorSettings) -> BakeOptions:
    """For one more clip of an existing bake."""
    values.ignore(unused_loop_settings(values))
    return BakeOptions([_timeline(values)], None, settings().run_settings(values.fail_above_mm), **_of_any_clip(values))


def _of_any_clip(values: OperatorSettings) -> Any:
    same = ("every", "iterations", "loop", "loop_frames", "key_tolerance_mm", "importance_group", "importance")
    others = {name: getattr(values, name).lower() for name in ("quality", "bone_scale")}
    others |= {"find_loop_seconds": values.find_loop_seconds, "more": more_keywords("bake", values)}
    return {name: getattr(values, name) for name in same} | others


def _is_replaced(rig: Object, source: Object) -> bool:
    earlier = earlier_bake(source)
    return bool(earlier and earlier.rig == rig and earlier.record["own_rig"])


def _source(values: OperatorSettings) -> Object:
    if values.source is None:
        raise Refusal("There is no source: select the animated mesh and press Use Selected")
    return values.source


def _timeline(values: OperatorSettings) -> SourceClip:
    first, last = scene_frames().start, scene_frames().stop - 1
    if values.was_given("frame_start") or not values.use_scene_range:
        first = values.frame_start
    if values.was_given("frame_end") or not values.use_scene_range:
        last = values.frame_end
    return SourceClip(_source(values), Clip(TIMELINE, range(first, last + 1)))


def _shapes(source: Object) -> SourceClip:
    if not (keys := meshes.shape_keys(source)):
        raise Refusal(f'"{source.name}" has no shape keys: untick Shape Keys to Bones')
    return SourceClip(source, Clip("Shapes", range(len(keys) + 1)))


def _ticked_actions(choices: Any, source: Object, rig: Object) -> list[SourceClip]:
    clips, ticked = {clip.name: clip for clip in action_clips(rig)}, [item.name for item in choices if item.use]
    if not ticked:
        raise Refusal(f'No action of "{rig.name}" is ticked: tick those to simulate, or untick Simulate Actions')
    if gone := [name for name in ticked if name not in clips]:
        raise Refusal(f'"{rig.name}" has no action "{gone[0]}" any more: refresh the list, and tick it again')
    return [SourceClip(source, clips[name], eased=True) for name in ticked]


def _further_clip(item: Any, source: Object, rig: Object | None) -> SourceClip:
    """With a rig a clip is one of its actions, and without one a range of the timeline."""
    if rig is None:
        return SourceClip(item.source or source, Clip(item.name or "Clip", range(item.frame_start, item.frame_end + 1)))
    if item.action is None:
        raise Refusal(f'A further clip has no Action: choose one of "{rig.name}", or remove the clip')
    clip = next((clip for clip in action_clips(rig) if clip.name == item.action.name), None)
    if clip is None:
        raise Refusal(f'The action "{item.action.name}" does not fit "{rig.name}": choose another')
    return SourceClip(item.source or source, replace(clip, simulated=True))
