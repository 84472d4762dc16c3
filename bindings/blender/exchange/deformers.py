# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays the deformers of FBX and USD that Blender's importers leave out: dual quaternions, and in-between shapes."""

from collections.abc import Mapping

import numpy as np
from bpy.types import Mesh, Object, ShapeKey

from ..scene.matrices import Array
from ..scene.skins import armature_modifiers

_WIDEST_SLIDER = 10
_IN_BETWEEN = "in_between_of"  # the name of the variable in an in-between's driver


def widen_sliders(mesh: Mesh) -> None:
    """Blender clamps a shape key's amount to its slider, which importers leave at 0 to 1."""
    for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
        key.slider_min, key.slider_max = -_WIDEST_SLIDER, _WIDEST_SLIDER


def use_dual_quaternions(mesh: Object, shares: Array | None = None) -> None:
    """`shares` has each vertex's share of dual quaternion skinning, if the rest is linear blend skinning."""
    for linear in armature_modifiers(mesh):
        if shares is None or shares.min() >= 1:
            linear.use_deform_preserve_volume = True
        elif shares.max() > 0:
            group = mesh.vertex_groups.new(name="Dual quaternions")
            for vertex in np.flatnonzero(shares > 0).tolist():
                group.add([vertex], shares[vertex], "REPLACE")
            dual = mesh.modifiers.new("Dual quaternions", "ARMATURE")
            dual.object, dual.vertex_group = linear.object, group.name
            dual.use_deform_preserve_volume = dual.use_multi_modifier = True


def drive_in_betweens(main: ShapeKey, in_betweens: Mapping[float, ShapeKey]) -> None:
    """Makes these shape keys follow `main`. Each is fully on at its own value of that, and off at its neighbours'.

    Each must hold what its shape adds to `main` at that value. The sum then runs straight from one shape to the next.
    """
    knots = sorted({0, 1, *in_betweens})
    for value, key in in_betweens.items():
        curve = key.driver_add("value")
        curve.driver.type = "SUM"
        variable = curve.driver.variables.new()
        variable.name, target = _IN_BETWEEN, variable.targets[0]
        target.id_type, target.id, target.data_path = "KEY", main.id_data, main.path_from_id("value")
        for modifier in list(curve.modifiers):
            curve.modifiers.remove(modifier)
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(knots))  # `insert` would merge those that are close
        for point, knot in zip(curve.keyframe_points, knots, strict=True):
            point.co, point.interpolation = (knot, knot == value), "LINEAR"
        curve.extrapolation = "LINEAR"
        curve.update()


def in_betweens_of(mesh: Object) -> list[ShapeKey]:
    keys = mesh.data.shape_keys
    curves = keys.animation_data.drivers if keys and keys.animation_data else ()
    paths = [curve.data_path for curve in curves if _IN_BETWEEN in curve.driver.variables]
    return [keys.path_resolve(path.removesuffix(".value")) for path in paths]
