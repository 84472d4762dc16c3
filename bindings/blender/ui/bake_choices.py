# SPDX-License-Identifier: GPL-3.0-or-later
"""From the settings of Motion to Bones to a bake's options."""

from dataclasses import replace
from typing import Any

from bpy.types import Object

from ..scene import meshes, records
from ..scene.clips import TIMELINE, Clip, action_clips, scene_frames
from ..scene.skins import rig_of
from ..scene.steps import Refusal
from ..tools.bake_options import BakeOptions, Performance, Start, earlier_bake
from .options import Chosen
from .settings import settings

_OF_TIME = ("use_scene_range", "frame_start", "frame_end", "every", "loop", "loop_frames", "key_tolerance_mm", "clips")
_OF_A_START = ("keep", "new_bones", "locked_bones", "locked_group")
_OF_NEW_BONES = ("bones", "new_bones", "most_bones", "max_gap_mm")


def overruled(chosen: Any) -> dict[str, str]:
    """The settings that have no meaning now, each with the one that is the cause. The panel leaves them out."""
    if chosen.shapes:
        timed = (*_OF_TIME, *_OF_A_START, "rig", "start", "keep_rest", "modifiers", "keep_skeleton")
        return dict.fromkeys(timed, "Shape Keys to Bones")
    if not chosen.start:
        found = dict.fromkeys(_OF_A_START, "an empty Start From")
        kept = chosen.keep_skeleton and earlier_bake(chosen.source)
        return found | dict.fromkeys(("max_gap_mm", "most_bones") if kept else (), "Keep Skeleton")
    found = dict.fromkeys(("keep_rest", "keep_skeleton", "pin_group"), "Start From")
    if chosen.keep == "BONES":
        idle = (*_OF_NEW_BONES, "locked_bones", "loop", "loop_frames", "key_tolerance_mm")
        return found | dict.fromkeys(idle, "Keep: Bones")
    if chosen.keep == "WEIGHTS":
        return found | dict.fromkeys((*_OF_NEW_BONES, "locked_group", "engine", "influences"), "Keep: Weights")
    return found


class BakeChoices(Chosen):
    """A setting that is overruled has its default. If a script passed another value for it, that is refused."""

    def __init__(self, operator: Any) -> None:
        super().__init__(operator, settings().bake)
        self._overruled = overruled(plain := Chosen(operator, self._settings))
        for name, cause in self._overruled.items():
            if self.was_given(name) and getattr(plain, name) != getattr(self, name):
                raise Refusal(f"{self._settings.bl_rna.properties[name].name} cannot go with {cause}: drop one of them")

    def __getattr__(self, name: str) -> Any:
        if name in self._overruled:
            return getattr(self._settings.bl_rna.properties[name], "default", None)
        return super().__getattr__(name)

    def options(self) -> BakeOptions:
        start, source = self._start(), _source(self)
        rig = self.rig
        if start and start.keep == "bones" and not _is_replaced(start.rig, source):
            rig = rig or start.rig  # the bones stay as they are, so they need no copy
        first = _shapes(source) if self.shapes else _timeline(self)
        more = [_performance(item, source, start.rig if start else rig) for item in self.clips or ()]
        engine, influences = self.engine_and_influences()
        return BakeOptions(
            [first, *more],
            rig,
            settings().machine,
            bones=self._bones(),
            engine=engine,
            influences=influences,
            max_gap_mm=self.max_gap_mm,
            keep_live=self.modifiers == "LIVE",
            keep_rest=self.keep_rest,
            keep_skeleton=self.keep_skeleton,
            shapes=self.shapes,
            targets=self._targets([first, *more]),
            pin_group=self.pin_group,
            start=start,
            **_of_any_clip(self),
        )

    def _bones(self) -> int:
        if self.start and self.keep != "NOTHING":
            return 0
        if self.was_given("bones"):
            return int(self.bones)
        return int(self.most_bones if self.max_gap_mm else self.new_bones if self.start else self.bones)

    def _start(self) -> Start | None:
        if self.start is None:
            return None
        if (rig := rig_of(self.start)) is None:
            raise Refusal(f'"{self.start.name}" has no Armature modifier that is on: set Start From to a skinned mesh')
        group = rig.data.collections_all.get(self.locked_bones) if self.locked_bones else None
        if self.locked_bones and group is None:
            raise Refusal(f'"{rig.name}" has no bone collection "{self.locked_bones}": choose another, or none')
        return Start(
            rig,
            self.start if self.start.type == "MESH" else None,
            {"NOTHING": None, "BONES": "bones", "WEIGHTS": "weights"}[self.keep],
            [bone.name for bone in group.bones_recursive] if group else (),
            self.locked_group,
        )

    def _targets(self, performances: list[Performance]) -> list[Object]:
        if self.targets is None:
            return []
        others = {*(p.source for p in performances), *(mesh for bake in records.all_bakes() for mesh in bake.meshes)}
        if found := [item for item in self.targets.all_objects if item.type == "MESH" and item not in others]:
            return sorted(found, key=lambda item: item.name)
        raise Refusal(f'The collection "{self.targets.name}" has no other mesh to skin: fill it, or clear Targets')


def clip_options(chosen: Chosen) -> BakeOptions:
    """For one more clip of an existing bake."""
    return BakeOptions([_timeline(chosen)], None, settings().machine, **_of_any_clip(chosen))


def _of_any_clip(chosen: Chosen) -> Any:
    same = ("every", "iterations", "loop", "loop_frames", "key_tolerance_mm", "importance_group", "importance")
    return {name: getattr(chosen, name) for name in same} | {"quality": chosen.quality.lower()}


def _is_replaced(rig: Object, source: Object) -> bool:
    earlier = earlier_bake(source)
    return bool(earlier and earlier.rig == rig and earlier.record["own_rig"])


def _source(chosen: Chosen) -> Object:
    if chosen.source is None:
        raise Refusal("There is no source: select the animated mesh and press Use Selected")
    return chosen.source


def _timeline(chosen: Chosen) -> Performance:
    first, last = scene_frames().start, scene_frames().stop - 1
    if chosen.was_given("frame_start") or not chosen.use_scene_range:
        first = chosen.frame_start
    if chosen.was_given("frame_end") or not chosen.use_scene_range:
        last = chosen.frame_end
    return Performance(_source(chosen), Clip(TIMELINE, range(first, last + 1)))


def _shapes(source: Object) -> Performance:
    if not (keys := meshes.shape_keys(source)):
        raise Refusal(f'"{source.name}" has no shape keys: untick Shape Keys to Bones')
    return Performance(source, Clip("Shapes", range(len(keys) + 1)))


def _performance(item: Any, source: Object, rig: Object | None) -> Performance:
    """With a rig a clip is one of its actions, and without one a stretch of the timeline."""
    if rig is None:
        return Performance(
            item.source or source, Clip(item.name or "Clip", range(item.frame_start, item.frame_end + 1))
        )
    if item.action is None:
        raise Refusal(f'A further clip has no Action: choose one of "{rig.name}", or remove the clip')
    clip = next((clip for clip in action_clips(rig) if clip.name == item.action.name), None)
    if clip is None:
        raise Refusal(f'The action "{item.action.name}" does not fit "{rig.name}": choose another')
    return Performance(item.source or source, replace(clip, simulated=True))
