# SPDX-License-Identifier: GPL-3.0-or-later
"""Empty caches for the scene's simulations, for as long as a `with` block. The user's own are not touched."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Modifier, Object

from .simulations import simulation_modifiers
from .state import overridden


@contextmanager
def temporary_caches(frames: range, sources: Collection[Object]) -> Iterator[None]:
    """Makes every simulation in the scene start anew on the first of `frames`, since `sources` may follow any of them.

    Other simulated objects are disabled, unless they are colliders. Blender still evaluates any that `sources` need.
    """
    scene = bpy.context.scene
    with ExitStack() as stack:
        for item in list(scene.objects):
            editable = not (item.library or item.override_library)
            simulations = [modifier for modifier in simulation_modifiers(item) if editable and modifier.show_viewport]
            for modifier in simulations:
                stack.enter_context(_added_cache(modifier, frames))
            if simulations and item not in sources and all(modifier.type != "COLLISION" for modifier in item.modifiers):
                stack.enter_context(overridden(item, hide_viewport=True))
            zones = [zone for modifier in item.modifiers if modifier.type == "NODES" for zone in modifier.bakes]
            for zone in zones:
                stack.enter_context(overridden(zone, use_custom_simulation_frame_range=False))
                item.update_tag(refresh={"DATA"})  # or Blender 4.2 may keep the frames that it has
        stack.enter_context(overridden(scene, use_custom_simulation_range=True))
        stack.enter_context(_range_of(scene, "simulation_frame", frames))
        if (world := scene.rigidbody_world) and not world.point_cache.is_baked:
            stack.enter_context(_range_of(world.point_cache, "frame", frames))
        yield


@contextmanager
def _added_cache(modifier: Modifier, frames: range) -> Iterator[None]:
    """A simulation has a list of caches, and uses only the active one. This adds one, and removes it afterwards."""
    active = modifier.point_cache.point_caches.active_index
    with bpy.context.temp_override(point_cache=modifier.point_cache):
        bpy.ops.ptcache.add()
    try:
        modifier.point_cache.frame_start, modifier.point_cache.frame_end = frames[0], frames[-1]
        yield
    finally:
        with bpy.context.temp_override(point_cache=modifier.point_cache):
            bpy.ops.ptcache.remove()
        if active:
            modifier.point_cache.point_caches.active_index = active


@contextmanager
def _range_of(owner: Any, prefix: str, frames: range) -> Iterator[None]:
    """Makes a frame range start with `frames`, and cover them. The end is set first, or Blender would move it."""
    with (
        overridden(owner, **{f"{prefix}_end": max(frames[-1], getattr(owner, f"{prefix}_end"))}),
        overridden(owner, **{f"{prefix}_start": frames[0]}),
    ):
        yield
