# SPDX-License-Identifier: GPL-3.0-or-later
"""Shape keys that bones drive, by simple expressions: they play with scripts off and without the extension."""

from collections.abc import Collection, Sequence

from bpy.types import Driver, Object, ShapeKey

from .state import editing_bones

SWITCH = "bonewright_correctives_on"  # the armature's property that Compare sets. Muting would spoil a glTF export

_PROXY_MARK = "bonewright_reads"  # on a proxy bone: the name of the bone that it copies
_CHANNEL_OF_AXIS = {"swing_x": "ROT_X", "twist": "ROT_Y", "swing_z": "ROT_Z"}


def new_driver(key: ShapeKey) -> Driver:
    curve = key.driver_add("value")
    curve.keyframe_points.clear()  # newer Blenders add two, which snap amounts near 0 and 1
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    return curve.driver


def drive_shape_key(key: ShapeKey, rig: Object, bone: str, axis: str, angles: Sequence[float]) -> None:
    """Adds a driver with the driver table's function. Names go in its variables, so the expression has only numbers."""
    driver = new_driver(key)
    angle = driver.variables.new()
    angle.name, angle.type = "angle", "TRANSFORMS"
    target = angle.targets[0]
    target.id, target.bone_target, target.transform_type = rig, bone, _CHANNEL_OF_AXIS[axis]
    target.rotation_mode, target.transform_space = "SWING_TWIST_Y", "LOCAL_SPACE"
    switch = driver.variables.new()
    switch.name = "on"
    switch.targets[0].id, switch.targets[0].data_path = rig, f'["{SWITCH}"]'
    a, b, c, d = angles
    driver.expression = f"on * clamp(min((angle {-a:+.9g}) / {b - a:.9g}, ({d:.9g} - angle) / {d - c:.9g}))"


def copy_shape_key_value(key: ShapeKey, source: ShapeKey) -> None:
    """Adds a driver that gives `key` the value of `source`."""
    key.slider_min, key.slider_max, key.mute = source.slider_min, source.slider_max, source.mute
    driver = new_driver(key)
    driver.type = "SUM"
    target = driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "KEY", source.id_data, source.path_from_id("value")


def driven_shape_keys(mesh: Object, rig: Object) -> list[ShapeKey]:
    """The mesh's corrective shape keys. They are found by their drivers, so they may have been renamed."""
    keys = mesh.data.shape_keys
    curves = keys.animation_data.drivers if keys and keys.animation_data else ()
    paths = {
        curve.data_path
        for curve in curves
        for variable in curve.driver.variables
        if variable.targets[0].id == rig and variable.targets[0].data_path == f'["{SWITCH}"]'
    }
    return [key for key in keys.key_blocks if key.path_from_id("value") in paths] if paths else []


def set_switch(rig: Object, on: bool) -> None:
    rig[SWITCH] = float(on)
    rig.update_tag()


def add_proxy_bones(rig: Object, parents: dict[str, str]) -> dict[str, str]:
    """Adds a hidden copy of each bone in `parents`, under the parent that the bone will have in the engine.

    A driver can read a bone's rotation only relative to that bone's own parent, so it reads the copy instead. Returns
    each copy's name, by the name of its bone.
    """
    proxies = {}
    if parents:
        with editing_bones(rig) as edit_bones:
            for name, parent in parents.items():
                bone, proxy = edit_bones[name], edit_bones.new(f"Turn-{name}")
                proxy.head, proxy.tail, proxy.roll = bone.head, bone.tail, bone.roll
                proxy.parent, proxy.use_deform, proxy.inherit_scale = edit_bones.get(parent), False, "NONE"
                proxy[_PROXY_MARK] = name
                proxies[name] = proxy.name
    for name, proxy in proxies.items():
        posed = rig.pose.bones[proxy]
        copy = posed.constraints.new("COPY_TRANSFORMS")
        copy.target, copy.subtarget, copy.target_space, copy.owner_space = rig, name, "POSE", "POSE"
        (posed if hasattr(posed, "hide") else posed.bone).hide = True
    return proxies


def proxy_parents(rig: Object) -> dict[str, str]:
    """For each bone that drivers read through a proxy bone, that proxy's parent."""
    proxies = [bone for bone in rig.data.bones if _PROXY_MARK in bone]
    return {bone[_PROXY_MARK]: bone.parent.name if bone.parent else "" for bone in proxies}


def remove_proxy_bones(rig: Object) -> None:
    names: Collection[str] = [bone.name for bone in rig.data.bones if _PROXY_MARK in bone]
    if names:
        with editing_bones(rig) as edit_bones:
            for name in names:
                edit_bones.remove(edit_bones[name])


def retarget(mesh: Object, rig: Object, new_rig: Object) -> None:
    """Makes the drivers of the mesh's corrective shape keys read a copy of the armature."""
    paths = {key.path_from_id("value") for key in driven_shape_keys(mesh, rig)}
    for curve in mesh.data.shape_keys.animation_data.drivers if paths else ():
        for variable in curve.driver.variables if curve.data_path in paths else ():
            variable.targets[0].id = new_rig
