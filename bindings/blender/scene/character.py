# SPDX-License-Identifier: GPL-3.0-or-later
"""A rig, its meshes and its clips as the library's `Model`.

The model is in the armature's own space, scaled to metres: bones are rigid only there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object, ShapeKey

import bonewright

from . import matrices
from .checks import is_evaluated
from .clips import Clip, Recorder, play, rows_of
from .matrices import Array, Parts, array_of, carried, inverse, rescaled, scaling
from .meshes import faces_of, shape_keys, unposed
from .recorders import AmountRecorder, PoseRecorder
from .skeleton import Skeleton, local_parts, points_along
from .skins import Skin, meshes_on, modifiers_above, read_skin
from .state import frames_per_second, metres_per_unit, scratch_data
from .steps import Refusal, Steps

STILL = "(no bone)"  # a node for the vertices that no bone moves; it is no bone's relative

_BODY_VERTICES = 4096  # of each mesh: enough to tell which bones are near a garment
_POINTS_PER_BONE = 8
_LEAST_SHEAR = 2e-6  # less than this is Blender's rounding


@dataclass(frozen=True)
class Bound:
    """A mesh as the Armature modifier receives it, in the model's space."""

    name: str
    positions: Array
    faces: Sequence[Sequence[int]]
    skin: Skin
    shapes: dict[str, Array]


def model_scale(rig: Object) -> float:
    """Metres for each unit of the armature's own space."""
    return matrices.mean_scale(array_of(rig.matrix_world)) * metres_per_unit()


def into_model(item: Object, rig: Object) -> Array:
    return scaling(model_scale(rig)) @ inverse(array_of(rig.matrix_world)) @ array_of(item.matrix_world)


def read_bound(item: Object, rig: Object, skeleton: Skeleton, keys: Sequence[ShapeKey], most: int = 0) -> Bound:
    """With `most`, only about that many of its vertices, and no faces."""
    into = into_model(item, rig)
    with scratch_data():
        rest = unposed(item, modifiers_above(item), keys)
        stride = max(1, len(rest.positions) // most) if most else 1
        skin = read_skin(item, rest.mesh, skeleton.deforming, stride)
        faces = () if most else faces_of(rest.mesh)
    shapes = {name: (offsets @ into[:3, :3].T).astype(np.float32) for name, offsets in rest.shapes.items()}
    return Bound(item.name, carried(into, rest.positions[::stride]), faces, skin, shapes)


def read_body(rig: Object, skeleton: Skeleton, without: Sequence[Object | None]) -> list[Bound]:
    """Where each bone's skin is. A rig that has no other mesh gets points along its bones."""
    body = []
    for item in meshes_on(rig):
        if item in without or not is_evaluated(item):
            continue
        try:
            bound = read_bound(item, rig, skeleton, (), _BODY_VERTICES)
        except Refusal:
            continue  # a mesh that is bound in some other way says nothing about the bones
        if (held := bound.skin.influences > 0).any():
            skin = Skin(bound.skin.bones, bound.skin.joints[held], bound.skin.weights[held])
            body.append(Bound(bound.name, bound.positions[held], (), skin, {}))
    if body:
        return body
    points = np.concatenate([points_along(rig, name, _POINTS_PER_BONE) for name in skeleton.deforming])
    joints = np.repeat(np.arange(len(skeleton.deforming)), _POINTS_PER_BONE)[:, None]
    return [Bound(rig.name, points * model_scale(rig), (), Skin(skeleton.deforming, joints, np.ones(joints.shape)), {})]


@dataclass(frozen=True)
class Character:
    model: bonewright.Model
    skeleton: Skeleton
    meshes: list[Bound]
    carries: Array  # as `PoseRecorder` has them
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
    """Plays the clips, for any further recorders too. The shape keys that are `left_out` are not in the model."""
    scale, skipped = model_scale(rig), set(left_out)
    bound = [read_bound(m, rig, skeleton, [key for key in shape_keys(m) if key not in skipped]) for m in meshes]
    for mesh in bound:
        if not mesh.skin.used_bones:
            raise Refusal(f'"{mesh.name}" has no weight on any deforming bone of "{rig.name}": skin it first')
    poses = PoseRecorder(rig, skeleton)
    amounts = [AmountRecorder(item, list(mesh.shapes)) for item, mesh in zip(meshes, bound, strict=True)]
    yield from play(clips, "Reading the rig", poses, *amounts, *recorders)

    carries = poses.carries
    if np.allclose(carries, np.eye(4), atol=1e-4):
        raise Refusal(f'No bone of "{rig.name}" moves: give it an action, or tick one that poses it')
    model = build_model(skeleton, scale, bound, clips, carries, [a.amounts for a in amounts], with_shear=with_shear)
    return Character(model, skeleton, bound, carries, _fps(clips[0]))


def build_model(
    skeleton: Skeleton,
    scale: float,
    meshes: Sequence[Bound],
    clips: Sequence[Clip],
    carries: Array,
    amounts: Sequence[Array] = (),
    *,
    with_shear: bool,
) -> bonewright.Model:
    """Node i is bone i. Without shear it is what an engine plays, and with it what Blender does."""
    rests = rescaled(skeleton.rests, scale)
    poses = rescaled(np.concatenate([[skeleton.rests], carries @ skeleton.rests]), scale)
    names, parents = [*skeleton.names, STILL], [*skeleton.parents, None]
    keys = local_parts(skeleton.parents, poses)
    keys.append(matrices.decompose(np.broadcast_to(np.eye(4), poses[:, 0].shape)))
    if with_shear and matrices.is_uneven(poses):
        _add_shear_nodes(names, parents, keys, poses)

    tracks = [
        {"translation": k.translation, "rotation": matrices.quaternions(k.rotation), "scale": k.scale} for k in keys
    ]
    nodes = [
        bonewright.Node(name, parent, *(tuple(values[0]) for values in track.values()))
        for name, parent, track in zip(names, parents, tracks, strict=True)
    ]
    columns = [(node, name, values[1:]) for node, track in enumerate(tracks) for name, values in track.items()]
    columns += [(mesh, "amounts", values) for mesh, values in enumerate(amounts) if values.size]
    return bonewright.Model(nodes, [_mesh(mesh, skeleton, rests) for mesh in meshes], _clips(clips, columns))


def _add_shear_nodes(names: list[str], parents: list[int | None], keys: list[Parts], poses: Array) -> None:
    """A node cannot shear, but a turn below a stretch can. So a bone that shears gets a node above it."""
    for bone, parent in enumerate(parents[: poses.shape[1]]):
        local = poses[:, bone] if parent is None else inverse(poses[:, parent]) @ poses[:, bone]
        keys[bone] = matrices.decompose(local)
        if np.abs(keys[bone].composed() - local).max() > _LEAST_SHEAR:
            stretch, turn = matrices.split(local)
            keys[bone] = Parts(np.zeros_like(stretch.translation), turn, np.ones_like(stretch.scale))
            parents[bone] = len(names)
            names.append(f"(shear {bone})")
            parents.append(parent)
            keys.append(stretch)


def _mesh(mesh: Bound, skeleton: Skeleton, rests: Array) -> bonewright.Mesh:
    skin = mesh.skin.anchored(len(skeleton.deforming))
    nodes = [skeleton.names.index(name) for name in skeleton.deforming] + [len(skeleton.names)]
    unbind = inverse(np.concatenate([rests, [np.eye(4)]])[nodes])
    shapes = [bonewright.Shape(name, offsets) for name, offsets in mesh.shapes.items()]
    joints = np.array(nodes, np.uint32)
    return bonewright.Mesh(
        mesh.name, mesh.positions, None, mesh.faces, skin.joints, skin.weights, joints, unbind, shapes
    )


def _fps(clip: Clip) -> float:
    return frames_per_second() / clip.frames.step


def _clips(clips: Sequence[Clip], columns: Sequence[tuple[int, str, Array]]) -> list[bonewright.Clip]:
    found = []
    for clip, rows in zip(clips, rows_of(clips), strict=True):
        times = (np.arange(len(clip.frames)) / _fps(clip)).astype(np.float32)
        channels = [bonewright.Channel(target, name, times, values[rows]) for target, name, values in columns]
        found.append(bonewright.Clip(clip.name, channels))
    return found


def problem_of(frames: Array, clips: Sequence[Clip], faces: Any = ()) -> bonewright.Problem:
    """It borrows the frames."""
    rows = rows_of(clips)
    problem = bonewright.Problem(frames[rows[0]], faces, fps=_fps(clips[0]), name=clips[0].name)
    for clip, its_rows in zip(clips[1:], rows[1:], strict=True):
        problem.add_clip(frames[its_rows], fps=_fps(clip), name=clip.name)
    return problem
