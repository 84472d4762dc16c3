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
from ..scene.sources import Source
from ..scene.steps import Refusal
from ..tools.bake_options import BakeOptions, SourceClip, WarmStart, earlier_bake, in_order_of
from .operator_settings import OperatorSettings, has_default, more_keywords
from .options import BAKE, TARGET_LIMITS
from .properties import library_value
from .settings import has_shape_keys, settings
from .unused import unused_bake_settings, unused_loop_settings


class BakeSettings(OperatorSettings):
    def __init__(self, operator: Any) -> None:
        super().__init__(operator, settings().bake)
        self.ignore(unused_bake_settings(self))

    def options(self) -> BakeOptions:
        start, source = self._warm_start(), _source(self)
        automatic = self._is_automatic()
        rig = self.rig
        if start and start.keep == "bones" and not _is_replaced(start.rig, source):
            rig = rig or start.rig  # the bones stay as they are, so they need no copy
        if self.use_actions:
            first, *more = _ticked_actions(self.actions, source, rig)
        else:
            first = _shapes(source) if self.shapes else _timeline(self, source)
            more = [_further_clip(item, source, start.rig if start else rig) for item in self.clips or ()]
        engine, influences = self.engine_and_influences()
        target_meshes = self._target_meshes([first, *more])
        return BakeOptions(
            [first, *more],
            rig,
            settings().run_settings(self.fail_above_mm),
            bones=self._bones(),
            auto_bones=automatic and not self.start and not (self.max_gap_mm and self._limits_growth()),
            auto_scale=automatic and _may_choose_scale(self),
            join=self.join and source.has_several,
            rig_bones=_bones_named(self.rig_bones, rig) if rig else (),
            engine=engine,
            influences=influences,
            max_gap_mm=self.max_gap_mm,
            keep_live=self.modifiers == "LIVE",
            keep_rest=self.keep_rest,
            rest=self.rest.lower(),
            rest_frame=self.rest_frame,
            rest_mesh=self.rest_mesh,
            prefix=self.prefix.strip(),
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

    def _is_automatic(self) -> bool:
        return self.number_or_auto("bones") == "auto" if self.auto_bones else False

    def _limits_growth(self) -> bool:
        return self.was_given("most_bones") or not has_default(self, "most_bones")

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
            _with_its_pieces(self.start) if self.start.type == "MESH" else (),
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
        if found := target_meshes_in(self.targets, [item for clip in source_clips for item in clip.source.objects]):
            return found
        raise Refusal(f'The collection "{self.targets.name}" has no other mesh to skin: fill it, or clear Targets')


def target_meshes_in(targets: Collection, sources: list[Object]) -> list[Object]:
    others = {*sources, *(mesh for bake in records.all_bakes() for mesh in bake.meshes)}
    found = [item for item in targets.all_objects if item.type == "MESH" and item not in others]
    return sorted(found, key=lambda item: item.name)


def _with_its_pieces(mesh: Object) -> list[Object]:
    """One of a bake's skinned copies of its source stands for all."""
    return next((made.copies for made in records.all_bakes() if mesh in made.copies), [mesh])


def _bones_named(text: str, rig: Object) -> list[str]:
    """A name that no bone has may be a bone collection's, and then stands for the rig's own deforming bones in it."""
    bones, groups, found = rig.data.bones, rig.data.collections_all, []
    for name in [text] if text in bones or text in groups else filter(None, map(str.strip, text.split(","))):
        if name in bones:
            found.append(name)
        elif name not in groups:
            raise Refusal(f'Rig Bones has "{name}", and "{rig.name}" has no such bone or bone collection: correct it')
        elif own := {b.name for b in groups[name].bones_recursive if b.use_deform} - records.baked_bones(rig):
            found += sorted(own)
        else:
            raise Refusal(f'Rig Bones has "{name}", which holds no deforming bone of the rig\'s own: choose another')
    return list(dict.fromkeys(found))


def _may_choose_scale(values: OperatorSettings) -> bool:
    return not values.was_given("bone_scale") and "bone_scale" not in unused_bake_settings(values)


def _limits_of(target_mesh: Object) -> dict[str, int]:
    return {keyword: getattr(target_mesh, name) for keyword, name in TARGET_LIMITS.items()}


def clip_options(values: OperatorSettings) -> BakeOptions:
    """For one more clip of an existing bake."""
    values.ignore(unused_loop_settings(values))
    clips, run_settings = [_timeline(values, _source(values))], settings().run_settings(values.fail_above_mm)
    auto_scale = values.auto_bones and not values.was_given("bone_scale")
    return BakeOptions(clips, None, run_settings, auto_scale=auto_scale, **_of_any_clip(values))


def _of_any_clip(values: OperatorSettings) -> Any:
    same = ("every", "iterations", "loop", "loop_frames", "key_tolerance_mm", "importance_group", "importance")
    others = {name: getattr(values, name).lower() for name in ("quality", "bone_scale")}
    others |= {"find_loop_seconds": values.find_loop_seconds, "more": more_keywords("bake", values)}
    return {name: getattr(values, name) for name in same} | others


def _is_replaced(rig: Object, source: Source) -> bool:
    earlier = earlier_bake(source)
    return bool(earlier and earlier.rig == rig and earlier.record["own_rig"])


def _source(values: OperatorSettings) -> Source:
    if (source := values.chosen_source()) is None and values.collection:
        raise Refusal(f'The collection "{values.collection.name}" has no mesh that is enabled in this view layer')
    if source is None:
        raise Refusal("There is no source: select the animated mesh and press Use Selected")
    return in_order_of(earlier_bake(source), source)


def _timeline(values: OperatorSettings, source: Source) -> SourceClip:
    first, last = scene_frames().start, scene_frames().stop - 1
    if values.was_given("frame_start") or not values.use_scene_range:
        first = values.frame_start
    if values.was_given("frame_end") or not values.use_scene_range:
        last = values.frame_end
    return SourceClip(source, Clip(TIMELINE, range(first, last + 1)))


def _shapes(source: Source) -> SourceClip:
    if source.has_several:
        raise Refusal("Shape Keys to Bones cannot go with a Source of several objects: join them, or choose one")
    if not (keys := meshes.shape_keys(*source.objects) if has_shape_keys(source) else []):
        raise Refusal(f'"{source.name}" has no shape keys: untick Shape Keys to Bones')
    return SourceClip(source, Clip("Shapes", range(len(keys) + 1)))


def _ticked_actions(choices: Any, source: Source, rig: Object) -> list[SourceClip]:
    clips, ticked = {clip.name: clip for clip in action_clips(rig)}, [item.name for item in choices if item.use]
    if not ticked:
        raise Refusal(f'No action of "{rig.name}" is ticked: tick those to simulate, or untick Simulate Actions')
    if gone := [name for name in ticked if name not in clips]:
        raise Refusal(f'"{rig.name}" has no action "{gone[0]}" any more: refresh the list, and tick it again')
    return [SourceClip(source, clips[name], eased=True) for name in ticked]


def _further_clip(item: Any, source: Source, rig: Object | None) -> SourceClip:
    """With a rig a clip is one of its actions, and without one a range of the timeline."""
    source = Source.of(item.source) if item.source else source
    if rig is None:
        return SourceClip(source, Clip(item.name or "Clip", range(item.frame_start, item.frame_end + 1)))
    if item.action is None:
        raise Refusal(f'A further clip has no Action: choose one of "{rig.name}", or remove the clip')
    clip = next((clip for clip in action_clips(rig) if clip.name == item.action.name), None)
    if clip is None:
        raise Refusal(f'The action "{item.action.name}" does not fit "{rig.name}": choose another')
    return SourceClip(source, replace(clip, simulated=True))
