# SPDX-License-Identifier: GPL-3.0-or-later
"""What moves a mesh: a rig, whichever action it plays, or the scene's time."""

from typing import Any

from bpy.types import Object

from .clips import channelbags_on, constraint_targets, controllers_of
from .meshes import enabled_modifiers
from .simulations import point_caches

_CACHE_MODIFIERS = ("MESH_CACHE", "MESH_SEQUENCE_CACHE")


def follows_any_action(item: Object, rig: Object) -> bool:
    """Whether the rig deforms the object, perhaps through others, and none of them has a cache or keyframes."""
    armatures, sources = controllers_of(rig), [item]
    for source in sources:  # it grows as it is walked
        if source not in armatures:
            if _has_own_timing(source):
                return False
            sources += dict.fromkeys(other for other in _followed_by(source) if other not in sources)
    return any(source in armatures for source in sources)


def _followed_by(item: Object) -> list[Object]:
    values = (getattr(m, p.identifier) for m in enabled_modifiers(item) for p in m.bl_rna.properties if _is_pointer(p))
    return [*(value for value in values if isinstance(value, Object)), *constraint_targets(item)]


def _is_pointer(declared: Any) -> bool:
    return bool(declared.type == "POINTER")


def _has_own_timing(item: Object) -> bool:
    shape_keys = getattr(item.data, "shape_keys", None)
    keyed = channelbags_on(item) or (shape_keys and channelbags_on(shape_keys))
    cached = any(m.type in _CACHE_MODIFIERS or (m.type == "NODES" and m.bakes) for m in enabled_modifiers(item))
    return bool(keyed or cached or any(cache.is_baked for cache in point_caches(item)))
