# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulates a looping action so that the cloth loops too.

Cloth seldom repeats exactly. The end of the recording is therefore cross-faded into the end of the run-up, which is the
same part of the action one round earlier, and which leads into the first frame.
"""

import numpy as np
from bpy.types import Depsgraph

from . import records
from .clips import Clip, Recorder
from .matrices import Array, inverse, rescaled, rigid, smoothstep, transform_points
from .recorders import MeshRecorder, PoseRecorder
from .run_up import RunUp, simulate
from .skeleton import skeleton_of
from .sources import Source
from .state import frames_per_second, metres_per_unit
from .steps import Steps

_BLEND_SECONDS = 0.5  # as the library blends the loops that a driver keyframes
_SAMPLED_VERTICES = 200
_ANCHORED_SHARE = 0.03  # of the vertices: about one pinned row


def simulate_loop(clip: Clip, run_up: RunUp, source: Source, *recorders: Recorder) -> Steps[Array]:
    """Returns the source's frames, in the world and in metres. The recorders get the clip's frames too."""
    rig, length = clip.armatures[0], len(clip.frames) - 1
    blend = max(1, min(round(_BLEND_SECONDS * frames_per_second()), length // 2))
    mesh = MeshRecorder(source.objects, blend + length + 1, instancers=source.instancers)
    poses = PoseRecorder(rig, skeleton_of(rig, without=records.baked_bones(rig)))

    def after_run_up(graph: Depsgraph, where: str) -> None:
        if graph.scene.frame_current in clip.frames:
            for record in recorders:
                record(graph, where)

    yield from simulate(clip, run_up, source, mesh, poses, after_run_up, lead=blend)
    frames = mesh.frames
    bones = rigid(rescaled(poses.worlds[:, None] @ poses.skinning_matrices, metres_per_unit()))
    anchor = bones[:, _anchor_bone(frames, bones)]
    for earlier, weight in enumerate(smoothstep(np.linspace(0, 1, blend + 1))):
        later = earlier + length
        carried = transform_points(anchor[later] @ inverse(anchor[earlier]), frames[earlier])  # by any root motion
        frames[later] += weight * (carried - frames[later])
    return frames[blend:]


def _anchor_bone(frames: Array, bones: Array) -> int:
    """The bone that the mesh hangs from: the one in whose space a part of it moves least.

    `bones` is frames x bones x 4 x 4.
    """
    sample = frames[:, :: max(1, frames.shape[1] // _SAMPLED_VERTICES)]
    within = np.einsum("fbji,fbvj->fbvi", bones[..., :3, :3], sample[:, None] - bones[:, :, None, :3, 3])
    variances = within.var(axis=0).sum(axis=2)
    return int(np.quantile(variances, _ANCHORED_SHARE, axis=1).argmin())
