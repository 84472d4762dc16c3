# SPDX-License-Identifier: GPL-3.0-or-later
"""Sculpts as the target of correctives. Each is a clip of one frame."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh, Object

from ..scene import checks, meshes
from ..scene.clips import Clip
from ..scene.matrices import Array, transform_points
from ..scene.poses import StoredPose
from ..scene.sculpt_records import PosedCopy, Sculpt, sculpts_on
from ..scene.steps import Progress, Refusal, Steps, quoted_list
from .corrective_skins import vertex_slices
from .given_targets import FAR, TargetFrames, median_distance, size_of, without_subdivision

_CHANGED_SKIN = 1e-4  # metres


@dataclass(frozen=True)
class SculptTarget:
    sculpts: list[Sculpt]
    vertices: dict[Object, slice]  # each skin's, among those of all

    @classmethod
    def checked(cls, rig: Object, skins: Sequence[Object]) -> "SculptTarget":
        if not (sculpts := sculpts_on(rig)):
            raise Refusal(f'"{rig.name}" has no sculpts: pose it, and press Add Sculpt')
        for sculpt in sculpts:
            if sculpt.is_deleted:
                raise Refusal(f'The copy "{sculpt.name}" has been deleted: undo that, or remove it from the sculpts')
            for posed in sculpt.copies:
                checks.require_evaluated(posed.copy)
                if posed.mesh not in skins:
                    raise Refusal(
                        f'The mesh that "{posed.copy.name}" was copied from is no longer a skin of "{rig.name}": '
                        "restore that mesh, or delete the copy"
                    )
        return cls(sculpts, vertex_slices(skins))

    @property
    def clips(self) -> list[Clip]:
        clips = []
        for sculpt in self.sculpts:
            pose = sculpt.pose
            posed = functools.partial(_posed, sculpt.rig, pose, sculpt.name)
            clips.append(Clip(sculpt.name, range(pose.frame, pose.frame + 1), run_up_from=pose.frame, pose=posed))
        return clips

    def read(self, plain: Array) -> Steps[TargetFrames]:
        """Adds what the artist changed to the skin as it is now, so that a sculpt outlasts new weights."""
        frames, sculpted, outdated = plain.copy(), set(), []
        for index, (sculpt, frame) in enumerate(zip(self.sculpts, frames, strict=True)):
            yield Progress("Reading the sculpts", index / len(frames))
            far = FAR * size_of(frame)
            for posed in sculpt.copies:
                skin = frame[self.vertices[posed.mesh]]
                before, after = (transform_points(posed.into_model, p) for p in (posed.skinned, _positions(posed)))
                _require_in_place(posed, median_distance(before, after) <= far, median_distance(before, skin) <= far)
                outdated += [posed.copy.name] * bool(np.abs(before - skin).max() > _CHANGED_SKIN)
                skin += after - before
                if not np.array_equal(before, after):
                    sculpted.add(posed.mesh)
        if not sculpted:
            raise Refusal(
                f"Nothing has been sculpted: change the shape of {quoted_list([s.name for s in self.sculpts])}"
            )
        return TargetFrames(frames, sculpted, self._notes(outdated))

    def _notes(self, outdated: list[str]) -> list[str]:
        partial = [sculpt.name for sculpt in self.sculpts if sculpt.has_lost_a_copy]
        return [
            f"The skin has changed since it was copied for {quoted_list(outdated)}. What you sculpted there is added "
            "to the skin as it is now."
        ] * bool(outdated) + [
            f"A copy that went with {quoted_list(partial)} has been deleted, so its mesh is not sculpted in that pose."
        ] * bool(partial)


@contextmanager
def _posed(rig: Object, pose: StoredPose, name: str) -> Iterator[None]:
    with pose.applied(rig):
        if bones := pose.differing_bones(rig):
            raise Refusal(
                f'"{rig.name}" no longer takes the pose of "{name}" at {quoted_list(bones)}: undo the change to its '
                "bones or constraints, or remove that sculpt"
            )
        yield


def _positions(posed: PosedCopy) -> Array:
    """The copy's vertices in its own space, so it may stand anywhere."""
    assert posed.mesh
    copy, mesh, count = posed.copy, posed.mesh, len(posed.skinned)
    if len(mesh.data.vertices) != count:
        raise Refusal(
            f'"{mesh.name}" had {count} vertices when "{copy.name}" was copied from it, and has '
            f"{len(mesh.data.vertices)} now: undo that, or remove that sculpt"
        )
    with without_subdivision(copy, [count]):
        positions = meshes.positions_of(meshes.evaluated(copy).data)
    if len(positions) != count:
        raise Refusal(
            f'"{copy.name}" has {len(positions)} vertices, but "{mesh.name}" has {count}: sculpt without Dyntopo, '
            "Remesh or Multiresolution"
        )
    fewer, more = sorted((_edges_of(copy.data), _edges_of(mesh.data)), key=len)  # one may have been triangulated
    if not np.isin(fewer, more).all():
        raise Refusal(
            f'"{copy.name}" and "{mesh.name}" no longer have the same edges: undo that, or remove that sculpt'
        )
    return positions


def _edges_of(mesh: Mesh) -> Array:
    """One number for each edge."""
    ends = np.sort(meshes.read(mesh.edges, "vertices", 2, np.int32), axis=1).astype(np.int64)
    return ends[:, 0] << 32 | ends[:, 1]


def _require_in_place(posed: PosedCopy, copy_is: bool, skin_is: bool) -> None:
    if not copy_is:
        raise Refusal(
            f'Most vertices of "{posed.copy.name}" have moved far, as when its transform is applied: undo that, or '
            "remove that sculpt"
        )
    if not skin_is:
        raise Refusal(
            f'The skin is no longer where it was when "{posed.copy.name}" was copied, as when a rotation is applied: '
            "undo that, or remove that sculpt"
        )
