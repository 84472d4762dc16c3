# SPDX-License-Identifier: GPL-3.0-or-later
"""A rig, its meshes and its clips as the library's `Model`.

The model is in the armature's own space, scaled to metres: bones are rigid only there.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, ShapeKey

import bonewright

from . import matrices
from .checks import evaluated_among
from .clips import Clip, Recorder, frame_slices, play
from .matrices import Array, Transforms, array_of, inverse, rescaled, scaling, transform_points
from .meshes import RestMesh, faces_of, is_as_stored, joined_faces, positions_of, read_rest_mesh, shape_keys
from .recorders import PoseRecorder, ShapeKeyRecorder
from .skeleton import Skeleton, local_transforms, points_along
from .skins import Skin, joined_skins, meshes_on, modifiers_above, read_skin
from .state import frames_per_second, metres_per_unit, only_bones_evaluated, temporary_data
from .steps import Refusal, Steps

NO_BONE = "(no bone)"  # a node for the vertices that no bone moves; it has no parent and no children

_BODY_VERTICES = 4096  # of each mesh: enough to tell which bones are near a garment
_POINTS_PER_BONE = 8
_LEAST_SHEAR = 2e-6  # less than this is Blender's rounding


@dataclass(frozen=True)
class SkinnedMesh:
    """A mesh as the Armature modifier receives it, in the model's space."""

    name: str
    positions: Array
    faces: Sequence[Sequence[int]]
    skin: Skin
    shapes: dict[str, Array]
    normals: Array | None = None
    normal_offsets: Mapping[str, Array] = field(default_factory=dict)  # of those shapes that have any


def joined_meshes(meshes: Sequence[SkinnedMesh], bones: Sequence[str]) -> SkinnedMesh:
    """One mesh with the name of the first. Shapes of one name become one. It has normals only if all have."""
    if len(meshes) == 1 and meshes[0].skin.bones == bones:
        return meshes[0]

    def by_name(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
        names, pairs = dict.fromkeys(name for part in parts for name in part), list(zip(parts, meshes, strict=True))
        return {n: np.concatenate([p.get(n, np.zeros_like(mesh.positions)) for p, mesh in pairs]) for n in names}

    normals = [mesh.normals for mesh in meshes if mesh.normals is not None]
    has_normals = len(normals) == len(meshes)
    return SkinnedMesh(
        meshes[0].name,
        np.concatenate([mesh.positions for mesh in meshes]),
        joined_faces([mesh.faces for mesh in meshes], [len(mesh.positions) for mesh in meshes]),
        joined_skins([mesh.skin for mesh in meshes], bones),
        by_name([mesh.shapes for mesh in meshes]),
        np.concatenate(normals) if has_normals else None,
        by_name([mesh.normal_offsets for mesh in meshes]) if has_normals else {},
    )


def model_scale(rig: Object) -> float:
    """Metres for each unit of the armature's own space."""
    return matrices.mean_scale(array_of(rig.matrix_world)) * metres_per_unit()


def into_model(item: Object, rig: Object) -> Array:
    return scaling(model_scale(rig)) @ inverse(array_of(rig.matrix_world)) @ array_of(item.matrix_world)


def object_motion(worlds: Array, first: Array) -> Array:
    """How the armature object has turned and moved from `first`, in its own space there. A garment feels that too."""
    return matrices.rigid(inverse(first) @ worlds)


def up_in_armature(world: Array) -> Array:
    """The direction against the scene's gravity, for an armature with that world matrix."""
    gravity = np.array(bpy.context.scene.gravity)
    up = inverse(world)[:3, :3] @ (-gravity if gravity.any() else (0, 0, 1))
    return up / np.linalg.norm(up)


def read_poses(rig: Object, skeleton: Skeleton, clips: Sequence[Clip]) -> Steps[PoseRecorder]:
    poses = PoseRecorder(rig, skeleton)
    with only_bones_evaluated():
        yield from play(clips, "Reading the actions", poses)
    return poses


def read_skinned_mesh(
    item: Object, rig: Object, skeleton: Skeleton, keys: Sequence[ShapeKey], most: int = 0
) -> SkinnedMesh:
    """Reads a mesh and its weights. With `most`, it reads only about that many vertices, and no faces."""
    into, applied = into_model(item, rig), modifiers_above(item)
    as_stored = is_as_stored(item, applied)
    with nullcontext() if as_stored else temporary_data():
        rest = RestMesh(item.data, positions_of(item.data), {}) if as_stored else read_rest_mesh(item, applied, keys)
        stride = max(1, len(rest.positions) // most) if most else 1
        skin = read_skin(item, rest.mesh, skeleton.deforming, stride)
        faces = () if most else faces_of(rest.mesh)
    shapes = {name: (offsets @ into[:3, :3].T).astype(np.float32) for name, offsets in rest.shapes.items()}
    return SkinnedMesh(item.name, transform_points(into, rest.positions[::stride]), faces, skin, shapes)


def read_body(rig: Object, skeleton: Skeleton, without: Sequence[Object | None]) -> list[SkinnedMesh]:
    """Samples of the rig's meshes, which tell where each bone's skin is. With no mesh, points along the bones."""
    body, skipped = [], set(without)
    for item in evaluated_among(item for item in meshes_on(rig) if item not in skipped):
        try:
            skinned = read_skinned_mesh(item, rig, skeleton, (), _BODY_VERTICES)
        except Refusal:
            continue  # a mesh that is bound in some other way says nothing about the bones
        if (held := skinned.skin.influences > 0).any():
            skin = Skin(skinned.skin.bones, skinned.skin.joints[held], skinned.skin.weights[held])
            body.append(SkinnedMesh(skinned.name, skinned.positions[held], (), skin, {}))
    if body:
        return body
    points = np.concatenate([points_along(rig, name, _POINTS_PER_BONE) for name in skeleton.deforming])
    joints = np.repeat(np.arange(len(skeleton.deforming)), _POINTS_PER_BONE)[:, None]
    return [
        SkinnedMesh(
            rig.name, points * model_scale(rig), (), Skin(skeleton.deforming, joints, np.ones(joints.shape)), {}
        )
    ]


@dataclass(frozen=True)
class Character:
    model: bonewright.Model
    skeleton: Skeleton
    meshes: list[SkinnedMesh]
    skinning_matrices: Array  # as `PoseRecorder` has them
    fps: float


def read_character(
    rig: Object,
    skeleton: Skeleton,
    meshes: Sequence[Object],
    clips: Sequence[Clip],
    *recorders: Recorder,
    left_out: Sequence[ShapeKey] = (),
    with_shear: bool,
) -> Steps[Character]:
    """Plays the clips and builds the model. `recorders` see each frame too. The `left_out` shape keys are skipped."""
    scale, skipped = model_scale(rig), set(left_out)
    skinned = [
        read_skinned_mesh(m, rig, skeleton, [key for key in shape_keys(m) if key not in skipped]) for m in meshes
    ]
    for mesh in skinned:
        if not mesh.skin.used_bones:
            raise Refusal(f'"{mesh.name}" has no weight on any deforming bone of "{rig.name}": skin it first')
    poses = PoseRecorder(rig, skeleton)
    amounts = [ShapeKeyRecorder(item, list(mesh.shapes)) for item, mesh in zip(meshes, skinned, strict=True)]
    yield from play(clips, "Reading the rig", poses, *amounts, *recorders)

    skinning_matrices = poses.skinning_matrices
    if np.allclose(skinning_matrices, np.eye(4), atol=1e-4):
        raise Refusal(f'No bone of "{rig.name}" moves: give it an action, or tick one that poses it')
    model = build_model(
        skeleton, scale, skinned, clips, skinning_matrices, [a.amounts for a in amounts], with_shear=with_shear
    )
    return Character(model, skeleton, skinned, skinning_matrices, _fps(clips[0]))


def build_model(
    skeleton: Skeleton,
    scale: float,
    meshes: Sequence[SkinnedMesh],
    clips: Sequence[Clip],
    skinning_matrices: Array,
    amounts: Sequence[Array] = (),
    *,
    with_shear: bool,
    unkeyed: Collection[int] = (),
) -> bonewright.Model:
    """Builds the model, in which node i is bone i. With shear it plays as in Blender; without, as in an engine.

    The bones in `unkeyed` get no channels.
    """
    rests = rescaled(skeleton.rests, scale)
    poses = rescaled(np.concatenate([[skeleton.rests], skinning_matrices @ skeleton.rests]), scale)
    names, parents = [*skeleton.names, NO_BONE], [*skeleton.parents, None]
    transforms = local_transforms(skeleton.parents, poses)
    transforms.append(matrices.decompose(np.broadcast_to(np.eye(4), poses[:, 0].shape)))
    if with_shear and matrices.is_uneven(poses):
        _add_shear_nodes(names, parents, transforms, poses)

    tracks = [
        {"translation": t.translation, "rotation": matrices.quaternions(t.rotation), "scale": t.scale}
        for t in transforms
    ]
    nodes = [
        bonewright.Node(name, parent, *(tuple(values[0]) for values in track.values()))
        for name, parent, track in zip(names, parents, tracks, strict=True)
    ]
    columns = [(node, name, values[1:]) for node, track in enumerate(tracks) for name, values in track.items()]
    columns = [column for column in columns if column[0] not in unkeyed]
    columns += [(mesh, "amounts", values) for mesh, values in enumerate(amounts) if values.size]
    return bonewright.Model(nodes, [_mesh(mesh, skeleton, rests) for mesh in meshes], _clips(clips, columns))


def _add_shear_nodes(names: list[str], parents: list[int | None], transforms: list[Transforms], poses: Array) -> None:
    """Splits each sheared bone into two nodes: a node cannot shear, but a rotation under a non-uniform scale can."""
    for bone, parent in enumerate(parents[: poses.shape[1]]):
        local = poses[:, bone] if parent is None else inverse(poses[:, parent]) @ poses[:, bone]
        transforms[bone] = matrices.decompose(local)
        if np.abs(transforms[bone].composed() - local).max() > _LEAST_SHEAR:
            scaled, rotation = matrices.split(local)
            transforms[bone] = Transforms(np.zeros_like(scaled.translation), rotation, np.ones_like(scaled.scale))
            parents[bone] = len(names)
            names.append(f"(shear {bone})")
            parents.append(parent)
            transforms.append(scaled)


def _mesh(mesh: SkinnedMesh, skeleton: Skeleton, rests: Array) -> bonewright.Mesh:
    skin = mesh.skin.with_default_joint(len(skeleton.deforming))
    nodes = [skeleton.names.index(name) for name in skeleton.deforming] + [len(skeleton.names)]
    inverse_binds = inverse(np.concatenate([rests, [np.eye(4)]])[nodes])
    shapes = [bonewright.Shape(name, offsets, mesh.normal_offsets.get(name)) for name, offsets in mesh.shapes.items()]
    joints = np.array(nodes, np.uint32)
    return bonewright.Mesh(
        mesh.name, mesh.positions, mesh.normals, mesh.faces, skin.joints, skin.weights, joints, inverse_binds, shapes
    )


def _fps(clip: Clip) -> float:
    return frames_per_second() / clip.frames.step


def _clips(clips: Sequence[Clip], columns: Sequence[tuple[int, str, Array]]) -> list[bonewright.Clip]:
    found = []
    for clip, rows in zip(clips, frame_slices(clips), strict=True):
        times = (np.arange(len(clip.frames)) / _fps(clip)).astype(np.float32)
        channels = [bonewright.Channel(target, name, times, values[rows]) for target, name, values in columns]
        found.append(bonewright.Clip(clip.name, channels))
    return found


def played_by_library(character: Character, clips: Sequence[Clip]) -> Array:
    """Frames x vertices x 3: the model's clips, which are these, with linear blend skinning."""
    times = [(number, frame / character.fps) for number, clip in enumerate(clips) for frame in range(len(clip.frames))]
    return np.array([character.model.play(number, seconds) for number, seconds in times])


def problem_of(frames: Array, clips: Sequence[Clip], faces: Any = ()) -> bonewright.Problem:
    """A problem that reads `frames` in place, without a copy."""
    rows = frame_slices(clips)
    problem = bonewright.Problem(frames[rows[0]], faces, fps=_fps(clips[0]), name=clips[0].name)
    for clip, its_rows in zip(clips[1:], rows[1:], strict=True):
        problem.add_clip(frames[its_rows], fps=_fps(clip), name=clip.name)
    return problem
