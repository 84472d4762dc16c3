# SPDX-License-Identifier: GPL-3.0-or-later
"""New bones, from the library's model into an armature."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from bpy.types import Bone, Object
from mathutils import Matrix

import bonewright

from ..scene import records
from ..scene.clips import Clip, frame_count, frame_slices
from ..scene.curves import CURVES, bone_curves
from ..scene.detail_keys import OPPOSITE, add_amounts, amount_count, amount_curve
from ..scene.matrices import Array, array_of, decompose, inverse, is_uneven, rescaled
from ..scene.skeleton import Skeleton
from ..scene.skins import Skin
from ..scene.state import editing_bones, frames_per_second, overridden

_LONGEST_PREFIX = 48  # bytes; Blender cuts a bone's name at 63
_LONGEST_CHAIN_PREFIX = 44  # the names of a chain's bones have longer endings
_RELATIVE_LENGTH = 0.06  # of the mesh's size: long enough to select, and short enough not to hide the mesh
_RELATIVE_LENGTHS = 0.01, 0.2  # the least and the most for a bone that is sized by its skin
_CLEAR_OF_GIMBAL_LOCK = np.sin(np.radians(85))
# The first two only exchange the bone's axes.
_ROLLS = np.array([Matrix.Rotation(roll, 4, "Y") for roll in np.radians([0, 90, 45, 135])], np.double)
_UNSCALED = 1e-4  # the library's own bound, below which it writes no scale keys
_UNMOVED = 2e-4  # of the skin's radius: a smaller translation is rounding


@dataclass(frozen=True)
class NewBone:
    """A bone to add. Its matrices are in the armature's space, and its frames are those of all clips in a row."""

    name: str  # its final name, which an earlier bake's bone may still have
    parent: str | None
    rest: Array
    length: float
    deforms: bool
    motion: Array  # frames x 4 x 4: its skinning matrix, relative to its parent's
    node: int | None = None  # in the model; None if the model has no node for it
    keyed: Mapping[str, Array] = field(default_factory=dict)  # for each curve, if any: which frames have a keyframe
    skin_radius: float = 0  # about the furthest that its skin is from it
    in_chain: bool = False  # it does not translate
    connected: bool = False

    @cached_property
    def curves(self) -> dict[str, Array]:
        """The values of its pose bone's properties on each frame. It has scale only if that changes."""
        transforms = decompose(inverse(self.rest) @ self.motion @ self.rest)
        curves = bone_curves(transforms, with_scale=bool(np.abs(transforms.scale - 1).max() > _UNSCALED))
        if self.in_chain:
            del curves["location"]
        return curves

    def displacement_per_unit(self, curve: str) -> float:
        """How far the bone's skin can move if that curve's value changes by one."""
        scaled_radius = self.skin_radius * max(1.0, float(np.abs(self.curves.get("scale", 1)).max()))
        return {"location": 1, "rotation_quaternion": 2 * scaled_radius, "scale": self.skin_radius}[curve]


@dataclass(frozen=True, kw_only=True)
class DetailBone(NewBone):
    """The bone that holds the amounts of the detail keys. It stays at rest, and deforms nothing."""

    amounts: Array  # frames x keys
    largest_offsets: Mapping[str, float]  # for each key's curve, in the armature's units

    @cached_property
    def curves(self) -> dict[str, Array]:
        return {amount_curve(number): column[:, None] for number, column in enumerate(self.amounts.T, 1)}

    def displacement_per_unit(self, curve: str) -> float:
        return self.largest_offsets[curve]


class SolvedModel:
    """The library's result, converted to the armature's space. Its nodes from `first_new` on are new bones."""

    def __init__(
        self,
        model: bonewright.Model,
        first_new: int,
        clips: Sequence[Clip],
        scale: float,
        chains: Sequence[bonewright.Chain] = (),
    ) -> None:
        self._model, self._clips, self._nodes, self._scale = model, clips, model.nodes, scale
        self._new = range(first_new, chains[0].nodes.start if chains else len(model.nodes))  # the free bones
        self._chains = chains
        self._rests = rescaled(model.pose(None), 1 / scale)
        poses = [model.pose(clip.name, i / frames_per_second()) for clip in clips for i in range(len(clip.frames))]
        self._skinning_matrices = rescaled(np.array(poses), 1 / scale) @ inverse(self._rests)
        self._size = float(np.linalg.norm(np.ptp(model.meshes[-1].positions, axis=0))) / scale
        self._length = _RELATIVE_LENGTH * self._size
        self._identity = np.broadcast_to(np.eye(4), (frame_count(clips), 4, 4))

    def free_prefix(self, stem: str, taken: Collection[str]) -> str:
        """A prefix for the new bones that gives none of them a name in `taken`, and none that Blender would cut."""
        stem = stem.encode()[: _LONGEST_CHAIN_PREFIX if self._chains else _LONGEST_PREFIX].decode(errors="ignore")
        return bonewright.find_free_prefix(stem, len(self._new), taken)

    def root(self, prefix: str) -> NewBone:
        return NewBone(f"{prefix}_Root", None, np.eye(4), 2 * self._length, False, self._identity)

    def new_bones(self, prefix: str, root: NewBone | None = None) -> list[NewBone]:
        """The free bones, and then the chains' bones. `root` stands for node 0, if no skeleton was given."""
        bones = self._free_bones(prefix, root)
        names = {0: root.name} if root else {}
        names |= {bone.node: bone.name for bone in bones if bone.node is not None}
        for chain in self._chains:
            for node, child in zip(chain.nodes, [*chain.nodes[1:], chain.end_node], strict=True):
                parent, rest = self._nodes[node].parent or 0, self._rests[node]
                names[node] = f"{prefix}_{self._nodes[node].name.partition('_')[2]}"
                length = float(np.linalg.norm(self._rests[child, :3, 3] - rest[:3, 3]))
                bone = NewBone(
                    names[node], names.get(parent, self._nodes[parent].name), rest, length, True, self._identity
                )
                bones.append(
                    replace(self._with_motion_of(bone, node, parent), in_chain=True, connected=parent in chain.nodes)
                )
        return bones

    def _free_bones(self, prefix: str, root: NewBone | None) -> list[NewBone]:
        bones, lengths = [], self._lengths_by_skin()
        for number, node in enumerate(self._new, 1):
            parent = self._nodes[node].parent or 0
            rest = np.eye(4)  # along +Y with no roll, which Blender stores exactly
            rest[:3, 3] = self._rests[node, :3, 3]
            parent_name = root.name if root else self._nodes[parent].name
            bone = NewBone(f"{prefix}_{number:03}", parent_name, rest, float(lengths[node]), True, self._identity)
            bone = self._with_motion_of(bone, node, parent)
            rolls = _ROLLS
            if is_uneven(bone.motion) and "scale" in bone.curves:  # it must have the axes that it was solved along
                bone, rolls = replace(bone, rest=self._rests[node]), _ROLLS[:2]
            bones.append(_clear_of_gimbal_lock(bone, self._rests[parent], rolls))
        return bones

    def _lengths_by_skin(self) -> Array:
        """For each node, the RMS distance of its skin from that skin's centre."""
        sums = np.zeros((len(self._nodes), 5))  # of the weights, and of the weighted positions and their squares
        for mesh in self._model.meshes:
            positions = mesh.positions.astype(np.double) / self._scale
            moments = np.column_stack([np.ones(len(positions)), positions, np.square(positions).sum(axis=1)])
            for joints, weights in zip(mesh.skin_joints.T, mesh.skin_weights.T, strict=True):
                np.add.at(sums, mesh.joints[joints], weights[:, None] * moments)
        means = sums[:, 1:] / sums[:, :1].clip(1e-30)
        radii = np.sqrt((means[:, 3] - np.square(means[:, :3]).sum(axis=1)).clip(0))
        return np.where(sums[:, 0] > 0, radii.clip(*np.multiply(_RELATIVE_LENGTHS, self._size)), self._length)

    def detail_bones(self, name: str, parent: str | None, mesh: int) -> list[NewBone]:
        """The bone for the amounts of that mesh's shapes, or an empty list if it has none."""
        mesh %= len(self._model.meshes)
        if not (shapes := numbered_shapes(self._model.meshes[mesh])):
            return []
        amounts, keyed = np.zeros((len(self._identity), max(shapes))), np.zeros(len(self._identity), bool)
        for channel, rows, frames in self._channels(mesh, ("amounts",)):
            all_frames = np.arange(rows.stop - rows.start)
            for number, column in zip(shapes, channel.values.T, strict=True):
                amounts[rows, abs(number) - 1] += np.sign(number) * np.interp(all_frames, frames, column)
            keyed[rows][np.round(frames).astype(int).clip(max=all_frames[-1])] = True
        positions = self._model.meshes[mesh].positions
        vertices = len(positions)
        largest = {
            amount_curve(number): float(np.linalg.norm(shape.dense(vertices), axis=1).max(initial=1e-9)) / self._scale
            for number, shape in shapes.items()
            if number > 0
        }
        rest = np.eye(4)
        rest[:3, 3] = positions.mean(axis=0) / self._scale
        fields = name, parent, rest, self._length, False, self._identity, None, dict.fromkeys(largest, keyed)
        return [DetailBone(*fields, amounts=amounts, largest_offsets=largest)]

    def kept_bones(self, earlier: records.Bake) -> list[NewBone]:
        """The earlier bake's bones, each given the motion of the nearest solved bone. Any rest pose can play any
        motion whose scale is uniform.
        """
        bones = [self._copy_of(earlier.rig, name) for name in earlier.bones if not amount_count(earlier.rig, name)]
        node_of = {node.name: index for index, node in enumerate(self._nodes[: self._new.start])}
        deforming = [index for index, bone in enumerate(bones) if bone.deforms]
        heads = np.array([bones[index].rest[:3, 3] for index in deforming]).reshape(-1, 1, 3)
        distances = np.linalg.norm(heads - self._rests[self._new, :3, 3], axis=2)
        matched: set[int] = set()
        for pair in np.argsort(distances, axis=None, kind="stable").tolist():
            if len(matched) == min(distances.shape):
                break
            index, node = deforming[pair // len(self._new)], self._new[pair % len(self._new)]
            if bones[index].node is None and node not in matched:
                bones[index] = self._with_motion_of(bones[index], node, node_of.get(bones[index].parent or "", 0))
                matched.add(node)
        return bones

    def given_bones(self, rig: Object, skeleton: Skeleton, names: Collection[str]) -> list[NewBone]:
        """The named bones of the warm start, with their solved motion."""
        bones = []
        for node, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
            if name in names:
                length = rig.data.bones[name].length if name in rig.data.bones else 2 * self._length
                above, deforms = skeleton.parent_name(name), name in skeleton.deforming
                bone = NewBone(name, above, skeleton.rests[node], length, deforms, self._identity)
                bones.append(_still_in_chain(self._with_motion_of(bone, node, parent), rig.data.bones.get(name)))
        return bones

    def skin(self, mesh: int, bones: Mapping[str, NewBone]) -> Skin:
        """The weights of one of the model's meshes. `bones` are the new bones, by their names in the armature."""
        solved, names = self._model.meshes[mesh], {bone.node: name for name, bone in bones.items()}
        joints = [names.get(node, self._nodes[node].name) for node in solved.joints.tolist()]
        return Skin(joints, solved.skin_joints, solved.skin_weights)

    def _copy_of(self, rig: Object, name: str) -> NewBone:
        old = rig.data.bones[name]
        parent, rest = old.parent and old.parent.name, array_of(old.matrix_local)
        keyed = self._keyed(None) if parent else {}
        return NewBone(name, parent, rest, old.length, old.use_deform, self._identity, None, keyed, self._size / 2)

    def _with_motion_of(self, bone: NewBone, node: int, parent: int | None) -> NewBone:
        motion = (
            self._skinning_matrices[:, node]
            if parent is None
            else inverse(self._skinning_matrices[:, parent]) @ self._skinning_matrices[:, node]
        )
        return replace(bone, motion=motion, node=node, keyed=self._keyed(node), skin_radius=self._size / 2)

    def _keyed(self, node: int | None) -> dict[str, Array]:
        keyed = {curve: np.zeros(len(self._identity), bool) for curve in CURVES.values()}
        for channel, rows, frames in self._channels(node, CURVES):
            of_clip = keyed[CURVES[channel.property]][rows]
            of_clip[np.round(frames).astype(int).clip(max=len(of_clip) - 1)] = True
        return keyed

    def _channels(
        self, target: int | None, properties: Collection[str]
    ) -> Iterator[tuple[bonewright.Channel, slice, Array]]:
        """Each with its clip's rows, and its keyframes' times in frames from the clip's first."""
        for channel, rows in self._channels_by_target.get(target, ()):
            if channel.property in properties:
                yield channel, rows, np.asarray(channel.times, np.double) * frames_per_second()

    @cached_property
    def _channels_by_target(self) -> dict[int | None, list[tuple[bonewright.Channel, slice]]]:
        found: dict[int | None, list[tuple[bonewright.Channel, slice]]] = {}
        channels = {clip.name: clip.channels for clip in self._model.clips}
        for clip, rows in zip(self._clips, frame_slices(self._clips), strict=True):
            for channel in channels[clip.name]:
                found.setdefault(channel.target, []).append((channel, rows))
        return found


def numbered_shapes(mesh: bonewright.Mesh) -> dict[int, bonewright.Shape]:
    """A solved mesh's detail keys and their opposites, in the order of its amounts."""
    keys = [shape.name for shape in mesh.shapes if not shape.name.endswith(OPPOSITE)]
    return {(1 if s.name in keys else -1) * (keys.index(s.name.removesuffix(OPPOSITE)) + 1): s for s in mesh.shapes}


def _still_in_chain(bone: NewBone, old: Bone | None) -> NewBone:
    """A chain's bone stays one, unless it now has to translate: the library knows chains only by their bones' names."""
    if old is None or not records.is_in_chain(old):
        return bone
    if np.abs(bone.curves["location"]).max() > _UNMOVED * bone.skin_radius:
        return bone
    return replace(bone, in_chain=True, connected=old.use_connect and old.parent.name == bone.parent)


def _clear_of_gimbal_lock(bone: NewBone, parent_rest: Array, rolls: Array) -> NewBone:
    """Rolls the bone so that its X axis stays off its parent's Z, where FBX's Euler angles lose millimetres."""
    rests = bone.rest @ rolls
    nearness = np.abs(inverse(parent_rest)[2] @ bone.motion @ rests[:, :, 0].T).max(axis=0)
    return replace(bone, rest=rests[int(np.argmin(np.maximum(nearness, _CLEAR_OF_GIMBAL_LOCK)))])


def add_bones(bake: records.Bake, bones: Sequence[NewBone]) -> dict[str, NewBone]:
    """Adds the bones to the armature. Returns them by the names, and with the rest poses, that Blender gave them."""
    made: dict[str, str] = {}
    # With X-Axis Mirror, placing a bone on one side would move its namesake on the other.
    with overridden(bake.rig.data, use_mirror_x=False), editing_bones(bake.rig) as edit_bones:
        for bone in bones:
            new = edit_bones.new(bone.name)
            bake.claim_bone(new, in_chain=bone.in_chain)
            new.tail = (0, bone.length, 0)
            new.matrix = Matrix(bone.rest.tolist())
            new.use_deform = bone.deforms
            new.parent = edit_bones.get(made.get(bone.parent, bone.parent)) if bone.parent else None
            new.use_connect = bone.connected
            made[bone.name] = new.name
    for bone in bones:
        if isinstance(bone, DetailBone):
            add_amounts(bake.rig, made[bone.name], len(bone.curves))
    return as_stored(bake.rig, {made[bone.name]: bone for bone in bones})


def as_stored(rig: Object, bones: Mapping[str, NewBone]) -> dict[str, NewBone]:
    return {name: replace(bone, rest=array_of(rig.data.bones[name].matrix_local)) for name, bone in bones.items()}
