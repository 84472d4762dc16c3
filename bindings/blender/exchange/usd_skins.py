# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays a USD file's skins as USD does. Blender's importer knows neither dual quaternions nor in-between shapes."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..scene.curves import write_curves
from ..scene.matrices import Array, array_of
from ..scene.meshes import add_shape_key, points_of, positions_of
from ..scene.skeleton import Skeleton
from ..scene.skins import armature_modifiers
from ..scene.versions import assign, new_channelbag
from .deformers import drive_in_betweens, use_dual_quaternions
from .names import MOST_NAME_BYTES, Aliases, made_unique
from .usd import Stage, usd_module
from .writing import bone_keyframes

DUAL_QUATERNION = "dualQuaternion"


def bake_skins(stage: Stage) -> None:
    """Has USD replace its skins and shapes with the vertices that they give on each frame."""
    usd_module("UsdSkel").BakeSkinning(stage.opened.Traverse())
    stage.opened.GetRootLayer().Save()


def name_joints_apart(stage: Stage) -> dict[str, str]:
    """Before the import, which cuts a long name, and gives the weights of all joints with one name to the first.

    Those joints get a short name of their own in the stage. Returns the name that each stands for.
    """
    stand_ins: dict[str, str] = {}  # by the joint's path
    prims, names = list(stage.opened.Traverse()), {}
    for skeleton in (prim for prim in prims if prim.GetTypeName() == "Skeleton"):
        paths = list(skeleton.GetAttribute("joints").Get() or ())
        for path, name in zip(paths, made_unique([joint_name(path) for path in paths]), strict=True):
            if name != joint_name(path) or len(name.encode()) > MOST_NAME_BYTES:
                names[stand_ins.setdefault(path, f"bonewright_joint_{len(stand_ins)}")] = name

    def renamed(path: str) -> str:
        parts = path.split("/")
        return "/".join(stand_ins.get("/".join(parts[: index + 1]), part) for index, part in enumerate(parts))

    for joints in (prim.GetAttribute(name) for prim in prims for name in ("joints", "skel:joints")):
        if stand_ins and joints and joints.Get():
            joints.Set([renamed(path) for path in joints.Get()])
    stage.opened.GetRootLayer().Save()
    return names


def complete_skins(stage: Stage, joint_names: dict[str, str], aliases: Aliases) -> None:
    """Gives the imported armatures and meshes the poses, skinning methods, in-betweens and names that USD has."""
    posed: set[Object] = set()
    for skeleton, skinning, mesh in _skins(stage):
        bind_to_skeleton(mesh, Matrix(np.array(skinning.GetGeomBindTransform()).T.tolist()))
        if _is_dual(skinning):
            use_dual_quaternions(mesh)
        if mesh.data.shape_keys:
            _complete_shapes(mesh, skinning, skeleton.GetAnimQuery(), stage.frames, aliases)
        for rig in {modifier.object for modifier in armature_modifiers(mesh)} - posed:
            posed.add(rig)
            _key_poses(rig, skeleton, stage.frames)
    for bone in [bone for armature in bpy.data.armatures for bone in armature.bones if bone.name in joint_names]:
        bone.name = aliases.short(joint_names[bone.name])


def joint_name(path: str) -> str:
    return path.rpartition("/")[2]


def bind_to_skeleton(mesh: Object, bind_transform: Matrix) -> None:
    """A skinned mesh is in its skeleton's space, wherever it is in the stage."""
    for modifier in armature_modifiers(mesh):
        mesh.constraints.clear()
        mesh.parent, mesh.matrix_basis = modifier.object, bind_transform


def _is_dual(skinning: Any) -> bool:
    found = usd_module("UsdGeom").PrimvarsAPI(skinning.GetPrim()).FindPrimvarWithInheritance("skel:skinningMethod")
    return bool(found and found.Get() == DUAL_QUATERNION)


def _skins(stage: Stage) -> Iterator[tuple[Any, Any, Object]]:
    """Each skinned mesh's skeleton query and skinning query, and its object, which is known by its name and points."""
    skel, everything = usd_module("UsdSkel"), usd_module("Usd").PrimDefaultPredicate
    cache, meshes = skel.Cache(), [item for item in bpy.context.scene.objects if item.type == "MESH"]
    for root in (skel.Root(prim) for prim in stage.opened.Traverse(everything) if prim.IsA(skel.Root)):
        cache.Populate(root, everything)
        for binding in cache.ComputeSkelBindings(root, everything):
            for skinning in binding.GetSkinningTargets():
                prim = skinning.GetPrim()
                points = np.array(prim.GetAttribute("points").Get(0) or ())
                same = [mesh for mesh in meshes if np.array_equal(positions_of(mesh.data), points)]
                if same:
                    meshes.remove(mesh := max(same, key=lambda mesh: mesh.data.name.split(".")[0] == prim.GetName()))
                    yield cache.GetSkelQuery(binding.GetSkeleton()), skinning, mesh


def _key_poses(rig: Object, skeleton: Any, frames: range) -> None:
    """The importer leaves out poses that do not change, and all poses if a joint is bound mirrored."""
    names, topology = [joint_name(joint) for joint in skeleton.GetJointOrder()], skeleton.GetTopology()
    matrices = [skeleton.ComputeSkinningTransforms(frame) for frame in frames]
    if not all(matrices) or set(names) != set(rig.data.bones.keys()):
        return
    parents = [parent if parent >= 0 else None for parent in topology.GetParentIndices()]
    rests = np.array([array_of(rig.data.bones[name].matrix_local) for name in names])
    poses = np.array([np.array(of_frame) for of_frame in matrices]).swapaxes(2, 3)
    bag = bone_keyframes(Skeleton(names, parents, rests, names), rig, np.array(frames), poses)
    assign(rig.animation_data_create(), bag)


def _complete_shapes(mesh: Object, skinning: Any, animation: Any, frames: range, aliases: Aliases) -> None:
    skel, keys = usd_module("UsdSkel"), mesh.data.shape_keys
    binding, bag = skel.BindingAPI(skinning.GetPrim()), new_channelbag("Shapes", keys)
    animated = list(animation.GetBlendShapeOrder()) if animation else []
    values = [animation.ComputeBlendShapeWeights(frame) or () for frame in frames] if animated else []
    prims = map(skinning.GetPrim().GetStage().GetPrimAtPath, binding.GetBlendShapeTargetsRel().GetTargets())
    shapes = zip(binding.GetBlendShapesAttr().Get() or (), map(skel.BlendShape, prims), strict=False)
    imported = [(name, shape) for name, shape in shapes if shape and shape.GetOffsetsAttr().Get()]
    basis = positions_of(mesh.data)
    for (name, shape), key in zip(imported, keys.key_blocks[1:], strict=True):
        key.name = aliases.short(name)
        if name in animated and all(len(row) == len(animated) for row in values):
            write_curves(bag, key.path_from_id("value"), np.array(frames), np.array(values)[:, [animated.index(name)]])
        in_betweens = {}
        for value, offsets in _in_betweens(shape, len(basis)):
            added = basis + offsets - value * (points_of(key) - basis)
            in_betweens[value] = add_shape_key(mesh, aliases.short(f"{name}_at_{100 * value:g}"), added)
        drive_in_betweens(key, in_betweens)
    if bag.curves:
        assign(keys.animation_data_create(), bag)


def _in_betweens(shape: Any, count: int) -> Iterator[tuple[float, Array]]:
    vertices = np.array(shape.GetPointIndicesAttr().Get() or range(count))
    for in_between in shape.GetInbetweens():
        given, offsets = np.array(in_between.GetOffsets() or ()), np.zeros((count, 3))
        if len(given) == len(vertices) and in_between.GetWeight() not in (0, 1):
            offsets[vertices] = given
            yield in_between.GetWeight(), offsets
