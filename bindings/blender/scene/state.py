# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes that last only as long as a `with` block, so that an error or a cancel leaves the scene as it was."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any

import bpy
from bpy.types import ID, Collection, Object

from .simulations import discard_inexact_caches
from .versions import channelbag_of, data_paths

_KINDS_OF_DATA = (
    *("objects", "meshes", "armatures", "actions", "collections", "scenes"),
    *("materials", "images", "textures", "node_groups", "worlds", "cameras", "lights"),
)


def metres_per_unit() -> float:
    units = bpy.context.scene.unit_settings
    return 1.0 if units.system == "NONE" else float(units.scale_length)


def frames_per_second() -> float:
    render = bpy.context.scene.render
    return float(render.fps / render.fps_base)


@contextmanager
def overridden(owner: Any, **values: Any) -> Iterator[None]:
    """Sets properties for the block. It skips those that are right already: any edit discards a simulation's cache."""
    with ExitStack() as stack:
        for name, value in values.items():
            if (before := getattr(owner, name)) != value:
                stack.callback(setattr, owner, name, before)
                setattr(owner, name, value)
        yield


@contextmanager
def all_overridden(owners: Iterable[Any], **values: Any) -> Iterator[None]:
    with ExitStack() as stack:
        for owner in owners:
            stack.enter_context(overridden(owner, **values))
        yield


def only_bones_evaluated() -> AbstractContextManager[None]:
    """Disables the meshes, so that none is skinned or simulated. Blender still evaluates any that a bone depends on."""
    return all_overridden([item for item in bpy.context.scene.objects if item.type == "MESH"], hide_viewport=True)


class SavedProperties:
    """Saves the current values of an object's properties, by their data paths, to restore them later."""

    def __init__(self, animated: Object, paths: Iterable[str]) -> None:
        self._animated = animated
        self.values: dict[str, Any] = {}
        for path in paths:
            with suppress(ValueError):  # a curve for a bone that this object lacks
                self.values[path] = self._read(path)

    def restore(self) -> None:
        for path, value in self.values.items():
            with suppress(ValueError, ReferenceError):
                if self._read(path) != value:
                    self._write(path, value)

    def _read(self, path: str) -> Any:
        value = self._animated.path_resolve(path)
        return value if isinstance(value, str) or not hasattr(value, "__len__") else tuple(value)

    def _write(self, path: str, value: Any) -> None:
        custom = path.endswith('"]')
        parent, _, name = path[:-2].rpartition('["') if custom else path.rpartition(".")
        owner = self._animated.path_resolve(parent) if parent else self._animated
        if custom:
            owner[bpy.utils.unescape_identifier(name)] = value
            self._animated.update_tag()
        else:
            setattr(owner, name, value)


def set_mode(mode: str) -> None:
    active = bpy.context.view_layer.objects.active
    if active is not None and active.mode != mode and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode=mode)


def select_only(objects: Iterable[Object], active: Object | None) -> None:
    layer = bpy.context.view_layer
    layer.update()
    wanted = set(objects)
    for item in layer.objects:
        if item.select_get() != (item in wanted):
            item.select_set(item in wanted)
    layer.objects.active = active if active in set(layer.objects) else None


@contextmanager
def preserved_scene() -> Iterator[None]:
    """Enters Object Mode. Afterwards it restores the frame, the selection, the mode and poses that have no keyframe.

    A rigid body goes back to its keyframes instead, since to move it would discard the simulation's cache.
    """
    scene, layer = bpy.context.scene, bpy.context.view_layer
    layer.update()
    frame, subframe, active = scene.frame_current, scene.frame_subframe, layer.objects.active
    selected, mode = list(layer.objects.selected), active.mode if active else "OBJECT"
    playing = {item: bag for item in layer.objects if (bag := channelbag_of(item.animation_data))}
    posed = [SavedProperties(item, data_paths([bag])) for item, bag in playing.items() if not item.rigid_body]
    set_mode("OBJECT")
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        for channels in posed:
            channels.restore()
        select_only(selected, active)
        set_mode(mode)
        discard_inexact_caches()


@contextmanager
def editing_bones(rig: Object) -> Iterator[Any]:
    """Gives the rig's edit bones, in Edit Mode. Use it within `preserved_scene`: it changes the selection."""
    layer = bpy.context.view_layer
    layer.update()
    hidden = rig.hide_get()
    rig.hide_set(False)
    select_only([rig], rig)
    try:
        with bpy.context.temp_override(active_object=rig, object=rig):
            bpy.ops.object.mode_set(mode="EDIT")
            try:
                yield rig.data.edit_bones
            finally:
                bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        rig.hide_set(hidden)


def _all_data() -> list[ID]:
    return [block for kind in _KINDS_OF_DATA for block in getattr(bpy.data, kind)]


@contextmanager
def temporary_data(*, keep_on_success: bool = False) -> Iterator[None]:
    """Afterwards, deletes every data-block that the block created."""
    before = {block.session_uid for block in _all_data()}
    keep = False
    try:
        yield
        keep = keep_on_success
    finally:
        if not keep:
            delete(block for block in _all_data() if block.session_uid not in before)


def delete(blocks: Iterable[ID]) -> None:
    if to_delete := set(blocks):
        if bpy.context.scene.rigidbody_world and any(isinstance(block, Object | Collection) for block in to_delete):
            _unlink(to_delete)
        bpy.data.batch_remove(to_delete)


def _unlink(blocks: set[ID]) -> None:
    """To delete what is still in the scene would discard the rigid bodies' cache."""
    for parent in (bpy.context.scene.collection, *bpy.data.collections):
        for members in () if parent.library or parent.override_library else (parent.objects, parent.children):
            for block in blocks.intersection(members):
                members.unlink(block)
    bpy.context.view_layer.update()


def link_beside(new: Object, old: Object) -> None:
    """Links `new` into a collection that `old` is in and that can be edited and seen, or else into the scene's.

    That is never one of the rigid body world, where Blender would make it a rigid body.
    """
    scene = bpy.context.scene
    own = set(scene.collection.children_recursive)
    if (world := scene.rigidbody_world) and world.collection:
        own -= {world.collection, *world.collection.children_recursive}
    homes = [c for c in old.users_collection if c in own and not (c.library or c.override_library or c.hide_viewport)]
    (homes[0] if homes else scene.collection).objects.link(new)
