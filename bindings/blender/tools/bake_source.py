# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the motion that a bake is to reproduce."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Mesh, Modifier, Object

from ..scene.character import model_scale
from ..scene.clips import Clip, Recorder, on_first_frame, play
from ..scene.matrices import Array, array_of, inverse, scaling, transform_points
from ..scene.meshes import RestMesh, enabled_modifiers, evaluated, evaluated_copy, faces_of, read_rest_mesh, shape_keys
from ..scene.recorders import MeshRecorder, PoseRecorder
from ..scene.run_up import RunUp, plan_run_up, simulate
from ..scene.simulated_loop import simulate_loop
from ..scene.simulations import point_caches
from ..scene.skeleton import Skeleton
from ..scene.state import all_overridden, metres_per_unit, temporary_data
from ..scene.steps import Refusal, Steps
from .bake_options import BakeOptions, SourceClip

_LIVE_GENERATORS = ("SOLIDIFY", "SUBSURF")
_SHADING_ONLY = ("TRIANGULATE", "WEIGHTED_NORMAL", "COLLISION")  # they often follow those, and move no vertex
_DEFORMERS = (
    "ARMATURE",
    "CLOTH",
    "SOFT_BODY",
    "SURFACE_DEFORM",
    "MESH_DEFORM",
    "CORRECTIVE_SMOOTH",
    "HOOK",
    "COLLISION",
)
_FAR_FROM_ORIGIN = 100  # times the mesh's size: beyond it, keys counted from the origin would lose precision


@dataclass(frozen=True)
class SampledClip:
    """The source's vertices on each frame of a clip. The solver's space is the armature's, times `scale`."""

    frames: Array  # in the world, in metres, without the live modifiers
    final_frames: Array  # the same, with them
    faces: Sequence[Sequence[int]]
    rig_worlds: Array  # frames x 4 x 4, of the armature that has or will have the bones
    scale: float
    skinning_matrices: Array  # of the rig's bones, as `PoseRecorder` has them; empty without a rig
    looped: bool = False  # it was simulated as a loop, and ends as it starts
    object_motion: Array | None = None  # frames x 4 x 4: the armature's own, if the solver is to see that

    def within(self, rows: slice) -> "SampledClip":
        fields = ("frames", "final_frames", "rig_worlds", "skinning_matrices", "object_motion")
        return replace(self, **{name: values[rows] for name in fields if (values := getattr(self, name)) is not None})

    def into_solver(self) -> Array:
        """The matrix from world space to the solver's, on the first frame."""
        return scaling(self.scale) @ inverse(self.rig_worlds[0])

    def in_solver_space(self) -> Array:
        within = inverse(self.rig_worlds)
        within = within if self.object_motion is None else self.object_motion @ within
        into = scaling(self.scale) @ within @ scaling(1 / metres_per_unit())
        if np.allclose(into, np.eye(4), rtol=0, atol=1e-12):
            return self.frames
        moved = np.empty_like(self.frames)
        for frame, matrix in enumerate(into):
            moved[frame] = transform_points(matrix, self.frames[frame])
        return moved


def live_candidates(source: Object) -> list[Modifier]:
    """The modifiers at the end of the stack that can stay live below an Armature modifier."""
    tail: list[Modifier] = []
    for modifier in reversed(enabled_modifiers(source)):
        shades = modifier.type == "NODES" and modifier.node_group and "Smooth by Angle" in modifier.node_group.name
        if modifier.type not in _LIVE_GENERATORS + _SHADING_ONLY and not shades:
            break
        tail.insert(0, modifier)
    while tail and tail[0].type not in _LIVE_GENERATORS:
        del tail[0]
    return [modifier for modifier in tail if modifier.type != "COLLISION"]


def live_names(source: Object, *, keep_live: bool) -> list[str]:
    return [modifier.name for modifier in live_candidates(source)] if keep_live else []


def _without(source: Object, names: Sequence[str]) -> AbstractContextManager[None]:
    return all_overridden([source.modifiers[name] for name in names], show_viewport=False)


def read_frames(source: Object, clip: Clip, run_up: RunUp | None, stage: str, *recorders: Recorder) -> Steps[Array]:
    """The source's vertices on each frame, in the world and in metres. With a run-up it is simulated anew."""
    if run_up and run_up.loops:
        return (yield from simulate_loop(clip, run_up, source, *recorders))
    mesh = MeshRecorder([source], len(clip.frames))
    yield from simulate(clip, run_up, source, mesh, *recorders) if run_up else play([clip], stage, mesh, *recorders)
    return mesh.frames


def sample_clip(
    source_clip: SourceClip,
    rig: Object | None,
    skeleton: Skeleton | None,
    armature_matrix: Array | None,
    *,
    keep_live: bool,
) -> Steps[SampledClip]:
    """Plays a clip and stores its frames.

    `armature_matrix` is the world matrix that a new armature must have. With None it is at the origin, unless the mesh
    is far away.
    """
    source, clip = source_clip.source, source_clip.clip
    live = live_names(source, keep_live=keep_live)
    run_up = (yield from plan_run_up(clip)) if source_clip.eased else None
    poses = [PoseRecorder(rig, skeleton)] if rig and skeleton else []
    with _without(source, live):
        final = frames = yield from read_frames(source, clip, run_up, "Reading the source", *poses)
        faces = faces_of(evaluated(source).data)
    if not frames.shape[1]:
        raise Refusal(f'"{source.name}" has no vertices. If it is made of instances, realize them first')
    if live:
        final = yield from read_frames(source, clip, run_up, "Reading the final mesh")
    if not poses:
        return _without_rig(frames, final, faces, armature_matrix)
    looped = bool(run_up and run_up.loops)
    return SampledClip(frames, final, faces, poses[0].worlds, model_scale(rig), poses[0].skinning_matrices, looped)


def _without_rig(
    frames: Array, final: Array, faces: Sequence[Sequence[int]], armature_matrix: Array | None = None
) -> SampledClip:
    worlds = np.broadcast_to(
        _armature_matrix_near(frames[0]) if armature_matrix is None else armature_matrix, (len(frames), 4, 4)
    )
    return SampledClip(frames, final, faces, worlds, metres_per_unit(), np.empty(0))


def read_shapes(source: Object) -> SampledClip:
    """Samples the shape keys as a clip: the neutral, and then each shape key alone."""
    with temporary_data():
        faces = faces_of(_modelled(source).mesh)
    frames = shape_frames(source, source)
    return _without_rig(frames, frames, faces)


def shape_frames(source: Object, placed_like: Object) -> Array:
    with temporary_data():
        face = _modelled(source, with_shapes=True)
    local = np.array([face.positions, *(face.positions + offsets for offsets in face.shapes.values())])
    return transform_points(scaling(metres_per_unit()) @ array_of(placed_like.matrix_world), local).astype(np.float32)


def _modelled(source: Object, *, applied: bool = True, with_shapes: bool = False) -> RestMesh:
    """The source with only the modifiers that generate geometry. `applied` includes those that could stay live."""
    generators = [m for m in enabled_modifiers(source) if m.type in (*_LIVE_GENERATORS, "MIRROR")]
    generators = [m for m in generators if applied or m not in live_candidates(source)]
    return read_rest_mesh(source, generators, shape_keys(source) if with_shapes else ())


def modelled_shape(source: Object, sampled: SampledClip, clip: Clip, *, applied: bool) -> Array | None:
    """The modelled vertices in the solver's space, placed as the clip starts. None if other modifiers add any."""
    with on_first_frame(clip):
        into = sampled.into_solver() @ array_of(evaluated(source).matrix_world)
    with temporary_data():
        positions = _modelled(source, applied=applied).positions
    return transform_points(into, positions) if len(positions) == sampled.frames.shape[1] else None


def bind_copy(options: BakeOptions) -> tuple[Mesh, Array]:
    """A new mesh with the vertices that are solved, and the source's world matrix on the first frame."""
    source = options.source
    if options.shapes:
        return _modelled(source).mesh, array_of(source.matrix_world)
    with _without(source, live_names(source, keep_live=options.keep_live)), on_first_frame(options.clips[0]):
        return evaluated_copy(source), array_of(evaluated(source).matrix_world)


def target_mesh_copy(target_mesh: Object, options: BakeOptions) -> tuple[Mesh, Array]:
    """A new mesh and a world matrix for a target mesh, without the modifiers that deformed it until now."""
    applied = [modifier for modifier in enabled_modifiers(target_mesh) if modifier.type not in _DEFORMERS]
    with nullcontext() if options.shapes else on_first_frame(options.clips[0]):
        return read_rest_mesh(target_mesh, applied, ()).mesh, array_of(evaluated(target_mesh).matrix_world)


def _armature_matrix_near(positions: Array) -> Array:
    armature_matrix = np.eye(4)
    centre = positions.mean(axis=0, dtype=np.float64)
    if np.linalg.norm(centre) > _FAR_FROM_ORIGIN * np.linalg.norm(np.ptp(positions, axis=0)):
        armature_matrix[:3, 3] = (centre / metres_per_unit()).astype(np.float32)
    return armature_matrix


def is_simulated_live(source: Object) -> bool:
    return any(not cache.is_baked for cache in point_caches(source))


def cache_notes(source_clips: Sequence[SourceClip]) -> list[str]:
    played = [source_clip for source_clip in source_clips if not source_clip.eased]
    ends = {c.frame_end for p in played for c in point_caches(p.source) if c.frame_end < p.clip.frames[-1]}
    return [
        f"The simulation's cache ends on frame {end}, and the source stands still after it." for end in sorted(ends)
    ]
