# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures how far a character's bones and shape keys alone are from the way in which its file plays it."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Depsgraph, Object

from ..scene.matrices import Array, array_of, scaling, transform_points
from ..scene.meshes import enabled_modifiers, positions_of
from ..scene.skeleton import local_transforms
from ..scene.skins import armature_modifiers
from ..scene.state import metres_per_unit
from ..scene.steps import quoted_list
from .character import ExportCharacter, ExportMesh

_MOST_FRAMES = 32
_WORTH_A_NOTE_MM = 0.1
_ROUNDING = 1e-5  # of the largest coordinate


class SomeFrames:
    """A recorder of the meshes' vertices, in metres, on evenly spread frames."""

    def __init__(self, meshes: Sequence[Object], frames: int) -> None:
        self.meshes, self._seen = meshes, 0
        self._wanted = set(np.linspace(0, frames - 1, _MOST_FRAMES).round().tolist())
        self.positions: dict[int, list[Array]] = {}

    def __call__(self, graph: Depsgraph, _: str) -> None:
        if self._seen in self._wanted:
            shown, into = [mesh.evaluated_get(graph) for mesh in self.meshes], scaling(metres_per_unit())
            found = [transform_points(into @ array_of(mesh.matrix_world), positions_of(mesh.data)) for mesh in shown]
            self.positions[self._seen] = [positions.astype(np.float32) for positions in found]
        self._seen += 1


def has_dual_quaternions(meshes: Sequence[Object]) -> bool:
    """Whether all the skinning is by dual quaternions alone."""
    return {modifier.use_deform_preserve_volume for mesh in meshes for modifier in armature_modifiers(mesh)} == {True}


def fidelity_notes(character: ExportCharacter, played: SomeFrames) -> list[str]:
    frames = list(played.positions)
    gaps: dict[Object, float] = {}
    matrices = _without_shear(character, character.skinning_matrices[frames])
    for index, (mesh, exported) in enumerate(zip(played.meshes, character.meshes, strict=True)):
        for frame, of_frame in zip(frames, matrices, strict=True):
            if len(truth := played.positions[frame][index]) == len(exported.rest.positions):
                gap = np.linalg.norm(_skinned(character, exported, of_frame, frame) - truth, axis=1).max()
                if gap > max(_WORTH_A_NOTE_MM / 1000, _ROUNDING * np.abs(truth).max()):
                    gaps[mesh] = max(gaps.get(mesh, 0), 1000 * gap)
    if not gaps:
        return []
    words = (
        f"With linear blend skinning, {quoted_list([mesh.name for mesh in gaps])} is {max(gaps.values()):.1f} mm or "
        f"more from how the file plays it. A result cannot have its {' or '.join(_causes(list(gaps)))}."
    )
    if has_dual_quaternions(played.meshes):
        words += " `budget` fits to dual quaternions, and so does `correct` with --deformer dual-quaternion."
    return [words]


def _causes(meshes: list[Object]) -> list[str]:
    skins = [modifier for mesh in meshes for modifier in armature_modifiers(mesh)]
    others = sorted({m.name for mesh in meshes for m in enabled_modifiers(mesh) if m.type != "ARMATURE"})
    causes = {
        "dual quaternion skinning": any(skin.use_deform_preserve_volume for skin in skins),
        "envelopes": any(skin.use_bone_envelopes for skin in skins),
        "bendy bones": any(bone.bbone_segments > 1 for skin in skins for bone in skin.object.data.bones),
        f"modifiers ({quoted_list(others)})": bool(others),
    }
    return [cause for cause, found in causes.items() if found] or ["shear, or a mesh's own motion"]


def _without_shear(character: ExportCharacter, skinning_matrices: Array) -> Array:
    """As keyframes play them."""
    parents, poses = character.skeleton.parents, skinning_matrices @ character.rests
    for bone, local in enumerate(local_transforms(parents, poses)):
        poses[:, bone] = (np.eye(4) if parents[bone] is None else poses[:, parents[bone]]) @ local.composed()
    return poses @ np.linalg.inv(character.rests)


def _skinned(character: ExportCharacter, mesh: ExportMesh, matrices: Array, frame: int) -> Array:
    shapes = zip(mesh.amounts[frame], mesh.rest.shapes.values(), strict=True)
    points = transform_points(mesh.transform, mesh.rest.positions + sum(a * offsets for a, offsets in shapes if a))
    own = matrices[[character.skeleton.names.index(name) for name in mesh.skin.bones], :3]
    columns = zip(mesh.skin.joints.T, mesh.skin.weights.T, strict=True)
    blended = np.asarray(sum(weights[:, None, None] * own[joints] for joints, weights in columns))
    return np.einsum("vij,vj->vi", blended[..., :3], points) + blended[..., 3]
