# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings of Motion to Bones. Those that few bakes need are in closed sections."""

from typing import Any

from bpy.types import UILayout

from ..scene import records
from ..scene.skins import rig_of
from ..tools.bake_options import earlier_bake
from ..tools.bake_source import live_candidates
from .bake_settings import target_meshes_in
from .options import TARGET_LIMITS
from .settings import has_shape_keys, settings
from .unused import unused_bake_settings
from .widgets import (
    draw_actions,
    draw_key_button,
    draw_more_options,
    draw_number_or_auto,
    draw_props,
    draw_report,
    main_button,
    section,
)


class BakePanel:
    def __init__(self) -> None:
        self._bake = settings().bake
        self._source = self._bake.chosen_source()
        self._objects = self._source.objects if self._source else ()
        self._hidden = unused_bake_settings(self._bake)

    def draw(self, layout: UILayout) -> None:
        bake = self._bake
        layout.operator("bonewright.use_selected", icon="RESTRICT_SELECT_OFF")
        self._draw_source(layout)
        if bake.shapes or has_shape_keys(self._source):
            self._props(layout, "shapes")
        growing = bake.max_gap_mm and "max_gap_mm" not in self._hidden
        count = "most_bones" if growing else "new_bones" if self._value("start") else "bones"
        self._props(layout, "skeleton", "springs")
        if count == "bones" and self._source and self._source.may_have_pieces:
            draw_number_or_auto(layout, bake, count)
        else:
            self._props(layout, count)
        self._props(layout, "max_gap_mm", "engine", "influences")
        self._props(layout, "use_actions", "use_scene_range")
        if self._value("use_actions"):
            draw_actions(layout, "SIMULATED", bake)
        if not bake.use_scene_range:
            self._props(layout, "frame_start", "frame_end")
        if earlier_bake(self._source):
            self._props(layout, "keep_skeleton")
        self._sections(layout.column())
        main_button(layout, "bake", "BONE_DATA")
        draw_report(layout, "bake")
        for made in records.all_bakes():
            _draw_bake(layout, made, takes_clips=not self._value("use_actions"))
        draw_key_button(layout, "bake")

    def _draw_source(self, layout: UILayout) -> None:
        bake, several = self._bake, len(self._objects) > 1
        self._props(layout, "collection" if bake.collection else "source")
        if several:
            row = layout.row()
            row.alignment = "RIGHT"
            row.label(text=f"{len(self._objects)} objects" if bake.collection else f"and {len(self._objects) - 1} more")
        self._props(layout, *["join"] * several, "rig")

    def _sections(self, layout: UILayout) -> None:
        """Draws the closed sections. One with a setting that is in use shows a check mark."""
        bake, moves = self._bake, not self._bake.shapes
        keys = self._any("loop", "loop_clips", "find_loop_seconds", "key_tolerance_mm") or bake.every > 1
        folds = self._any("detail_keys") or self._value("bone_scale") not in (None, "NONE")
        other_actions = bake.other_clips != "FOLLOW" or self._any("colliders", "collider_file")
        mesh = self._any("targets", "pin_group", "importance_group", "keep_rest", "rig_bones")
        mesh |= self._value("rest") not in (None, "AUTO")
        sections = [  # each with whether it is shown, and whether it is in use
            ("Keys", self._keys, moves, keys),
            ("Folds and Scale", self._folds, not {"detail_keys", "bone_scale"} <= self._hidden.keys(), folds),
            ("More Clips", self._clips, "clips" not in self._hidden, self._any("clips")),
            ("Other Actions", self._other_actions, "other_clips" not in self._hidden, other_actions),
            ("Mesh", self._mesh, True, mesh),
            ("Start From", self._start, moves, self._any("start")),
            (
                "Solver",
                self._solver,
                True,
                self._any("iterations", "fail_above_mm", "prefix") or bake.quality != "NORMAL",
            ),
        ]
        for label, draw, shown, in_use in sections:
            if shown and (body := section(layout, label, in_use=in_use)):
                draw(body)
        draw_more_options(layout, self._bake, "bake", self._hidden)

    def _keys(self, layout: UILayout) -> None:
        self._props(layout, "every", "key_tolerance_mm", "loop", "loop_clips")
        self._props(layout, *["loop_frames"] * self._any("loop", "loop_clips"), "find_loop_seconds")

    def _folds(self, layout: UILayout) -> None:
        self._props(layout, "detail_keys", "positive_amounts", "bone_scale")

    def _clips(self, layout: UILayout) -> None:
        on_rig = self._bake.rig or self._bake.start
        for index, clip in enumerate(self._bake.clips):
            box = layout.box()
            row = box.row()
            row.use_property_split = False
            row.prop(clip, "action" if on_rig else "name", text="")
            row.operator("bonewright.unlist_clip", text="", icon="X", emboss=False).index = index
            draw_props(box, clip, "source", *(() if on_rig else ("frame_start", "frame_end")))
        layout.operator("bonewright.list_clip", icon="ADD")

    def _other_actions(self, layout: UILayout) -> None:
        self._props(layout, "other_clips", "colliders", "collider_file")

    def _mesh(self, layout: UILayout) -> None:
        bake = self._bake
        self._props(layout, *["collection"] * (not bake.collection), "targets")
        sources = [*self._objects, *(clip.source for clip in bake.clips)]
        target_meshes = target_meshes_in(bake.targets, sources) if bake.targets else []
        limited = any(getattr(item, name) for item in target_meshes for name in TARGET_LIMITS.values())
        if target_meshes and (body := section(layout, "Levels of Detail", in_use=limited)):
            for item in target_meshes:
                body.label(text=item.name, icon="OUTLINER_OB_MESH", translate=False)
                draw_props(body, item, *TARGET_LIMITS.values())
        for name in ("pin_group", "importance_group"):
            self._search(layout, name, self._with_group(getattr(bake, name)), "vertex_groups")
        if bake.rig and "rig_bones" not in self._hidden:
            layout.prop_search(bake, "rig_bones", bake.rig.data, "collections_all", results_are_suggestions=True)
        self._props(layout, *["importance"] * bool(bake.importance_group), "keep_rest")
        self._props(layout, "rest", "rest_frame", "rest_mesh")
        if any(map(live_candidates, self._objects)):
            self._props(layout, "modifiers")

    def _with_group(self, name: str) -> Any:
        """The source's object whose vertex groups are offered: one that has this group, or else any."""
        objects = [item for item in (self._bake.source, *self._objects) if item and item.vertex_groups]
        return next(
            (item for item in objects if name in item.vertex_groups), next(iter([*objects, *self._objects]), None)
        )

    def _start(self, layout: UILayout) -> None:
        start = self._bake.start
        layout.prop(self._bake, "start", text="Object")
        self._props(layout, "keep")
        rig = rig_of(start)
        self._search(layout, "locked_bones", rig and rig.data, "collections_all")
        self._search(layout, "locked_group", start if start != rig else None, "vertex_groups")

    def _solver(self, layout: UILayout) -> None:
        self._props(layout, "quality", "iterations", "fail_above_mm", "prefix")

    def _value(self, name: str) -> Any:
        return None if name in self._hidden else getattr(self._bake, name)

    def _any(self, *names: str) -> bool:
        return any(map(self._value, names))

    def _props(self, layout: UILayout, *names: str) -> None:
        if shown := [name for name in names if name not in self._hidden]:
            draw_props(layout, self._bake, *shown)

    def _search(self, layout: UILayout, name: str, owner: Any, collection: str) -> None:
        if owner and name not in self._hidden:
            layout.prop_search(self._bake, name, owner, collection)
        elif self._value(name):  # it must be possible to clear it
            self._props(layout, name)


def _draw_bake(layout: UILayout, made: records.Bake, *, takes_clips: bool) -> None:
    column = layout.column(align=True)
    column.label(text=made.name, icon="OUTLINER_OB_MESH", translate=False)
    row = column.row(align=True)
    row.operator("bonewright.measure").bake = made.key
    row.operator("bonewright.remove_bake").bake = made.key
    if takes_clips:  # that reads the timeline, whose settings Simulate Actions hides
        column.operator("bonewright.add_clip").bake = made.key
