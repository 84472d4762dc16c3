# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulations, and their caches."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Modifier, Object


def simulation_modifiers(item: Object) -> list[Modifier]:
    return [modifier for modifier in item.modifiers if modifier.type in ("CLOTH", "SOFT_BODY")]


def point_caches(item: Object) -> list[Any]:
    caches = [modifier.point_cache for modifier in simulation_modifiers(item)]
    caches += [system.point_cache for system in item.particle_systems if system.settings.type == "EMITTER"]
    canvases = [m.canvas_settings for m in item.modifiers if m.type == "DYNAMIC_PAINT" and m.canvas_settings]
    return caches + [surface.point_cache for canvas in canvases for surface in canvas.canvas_surfaces]


def rigid_body_cache(items: Iterable[Object]) -> Any:
    """The cache of the rigid body world, or None if that moves none of the objects."""
    world = bpy.context.scene.rigidbody_world
    bodies = (item.rigid_body for item in items if item.rigid_body)
    return world.point_cache if world and world.enabled and any(body.type == "ACTIVE" for body in bodies) else None


def _enabled_objects() -> list[Object]:
    return [item for item in bpy.context.view_layer.objects if item and not item.hide_viewport]


def _unbaked_caches() -> list[Any]:
    caches = [cache for item in _enabled_objects() for cache in point_caches(item)]
    if world := bpy.context.scene.rigidbody_world:
        caches.append(world.point_cache)
    return [cache for cache in caches if not cache.is_baked]


def discard_inexact_caches() -> None:
    """If the playhead jumps while a cache is empty, Blender stores that as one step, and later plays it as motion."""
    for cache in _unbaked_caches():
        if cache.is_frame_skip and not cache.is_outdated:
            cache.frame_step = cache.frame_step  # any edit marks it as outdated


def first_simulated_frame(latest: int) -> int:
    """Where the earliest unbaked simulation starts. Any object's counts, since a mesh may follow a proxy."""
    scene, objects = bpy.context.scene, _enabled_objects()
    starts = [cache.frame_start for cache in _unbaked_caches()]
    usual = scene.simulation_frame_start if scene.use_custom_simulation_range else scene.frame_start
    zones = [zone for item in objects for m in item.modifiers if m.type == "NODES" for zone in m.bakes]
    starts += [zone.frame_start if zone.use_custom_simulation_frame_range else usual for zone in zones]
    return int(min([latest, *starts]))
