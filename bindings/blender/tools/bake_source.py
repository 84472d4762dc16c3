# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the motion that a bake is to reproduce."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Modifier, Object

from ..scene.character import model_scale
from ..scene.clips import Clip, Recorder, channelbags_on, on_first_frame, play
from ..scene.joining import is_mirrored
from ..scene.matrices import Array, array_of, inverse, scaling, transform_points
from ..scene.meshes import (
    RestMesh,
    copy_of_shown,
    enabled_modifiers,
    evaluated,
    faces_of,
    joined_faces,
    read_rest_mesh,
    shape_keys,
)
from ..scene.recorders import MeshRecorder, PoseRecorder
from ..scene.run_up import RunUp, plan_run_up, simulate
from ..scene.simulated_loop import simulate_loop
from ..scene.simulations import point_caches, rigid_body_cache
from ..scene.skeleton import Skeleton
from ..scene.sources import OWN_MESH, Source, instances_shown, only_shades, read_pieces
from ..scene.state import all_overridden, metres_per_unit, temporary_data
from ..scene.steps import Refusal, Steps, quoted_list
from ..scene.versions import data_paths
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
    piece_counts: Sequence[int]  # the vertices of each piece that has any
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

    def first_frame(self) -> Array:
        """In the solver's space."""
        return self.within(slice(1)).in_solver_space()[0]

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


def live_candidates(item: Object) -> list[Modifier]:
    """The modifiers at the end of the stack that can stay live below an Armature modifier."""
    tail: list[Modifier] = []
    for modifier in reversed(enabled_modifiers(item)):
        if modifier.type not in _LIVE_GENERATORS + _SHADING_ONLY and not only_shades(modifier):
            break
        tail.insert(0, modifier)
    while tail and tail[0].type not in _LIVE_GENERATORS:
        del tail[0]
    return [modifier for modifier in tail if modifier.type != "COLLISION"]


def live_names(item: Object, *, keep_live: bool) -> list[str]:
    return [modifier.name for modifier in live_candidates(item)] if keep_live else []


def _live_modifiers(source: Source, *, keep_live: bool) -> list[Modifier]:
    return [modifier for item in source.objects for modifier in live_candidates(item)] if keep_live else []


def _without(modifiers: Sequence[Modifier]) -> AbstractContextManager[None]:
    return all_overridden(modifiers, show_viewport=False)


class _FaceRecorder:
    """Stores the source's faces on the first frame, wound as they will be in the baked meshes."""

    def __init__(self, source: Source, *, join: bool) -> None:
        self._source, self._join = source, join
        self.faces: Any = None
        self.piece_counts: list[int] = []

    def __call__(self, graph: Depsgraph, where: str) -> None:
        if self.faces is not None:
            return

        def read(shown: Object, matrix: Any, _is_instance: bool) -> tuple[int, Any, bool]:
            return len(shown.data.vertices), faces_of(shown.data), is_mirrored(array_of(matrix))

        parts = []
        for pieces in read_pieces(self._source.objects, self._source.instancers, graph, read):
            is_joined = self._join or list(pieces) != [OWN_MESH]
            for vertices, faces, mirrored in pieces.values():
                if vertices:
                    parts.append([list(face[::-1]) for face in faces] if mirrored and is_joined else faces)
                    self.piece_counts.append(vertices)
        self.faces = joined_faces(parts, self.piece_counts) if parts else []


def read_frames(source: Source, clip: Clip, run_up: RunUp | None, stage: str, *recorders: Recorder) -> Steps[Array]:
    """The source's vertices on each frame, in the world and in metres. With a run-up it is simulated anew."""
    with instances_shown(source):
        if run_up and run_up.loops:
            return (yield from simulate_loop(clip, run_up, source, *recorders))
        mesh = MeshRecorder(source.objects, len(clip.frames), instancers=source.instancers)
        yield from simulate(clip, run_up, source, mesh, *recorders) if run_up else play([clip], stage, mesh, *recorders)
    return mesh.frames


def sample_clip(
    source_clip: SourceClip,
    rig: Object | None,
    skeleton: Skeleton | None,
    armature_matrix: Array | None,
    *,
    keep_live: bool,
    join: bool,
) -> Steps[SampledClip]:
    """Plays a clip and stores its frames.

    `armature_matrix` is the world matrix that a new armature must have. With None it is at the origin, unless the mesh
    is far away.
    """
    source, clip = source_clip.source, source_clip.clip
    live, faces = _live_modifiers(source, keep_live=keep_live), _FaceRecorder(source, join=join)
    run_up = (yield from plan_run_up(clip)) if source_clip.eased else None
    poses = [PoseRecorder(rig, skeleton)] if rig and skeleton else []
    with _without(live):
        final = frames = yield from read_frames(source, clip, run_up, "Reading the source", faces, *poses)
    if not frames.shape[1]:
        raise Refusal(f'"{source.name}" has no vertices, and no instances of a mesh: choose another source')
    if live:
        final = yield from read_frames(source, clip, run_up, "Reading the final mesh")
    geometry = frames, final, faces.faces, faces.piece_counts
    if not poses:
        return SampledClip(*geometry, _static_worlds(frames, armature_matrix), metres_per_unit(), np.empty(0))
    looped = bool(run_up and run_up.loops)
    return SampledClip(*geometry, poses[0].worlds, model_scale(rig), poses[0].skinning_matrices, looped)


def _static_worlds(frames: Array, armature_matrix: Array | None = None) -> Array:
    matrix = _armature_matrix_near(frames[0]) if armature_matrix is None else armature_matrix
    return np.broadcast_to(matrix, (len(frames), 4, 4))


def read_shapes(item: Object) -> SampledClip:
    """Samples the shape keys as a clip: the neutral, and then each shape key alone."""
    with temporary_data():
        faces = faces_of(_modelled(item).mesh)
    frames = shape_frames(item, item)
    return SampledClip(frames, frames, faces, [frames.shape[1]], _static_worlds(frames), metres_per_unit(), np.empty(0))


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


def modelled_shape(source: Source, sampled: SampledClip, clip: Clip, *, applied: bool) -> Array | None:
    """The modelled vertices in the solver's space, placed as the clip starts. None if other modifiers add any."""
    objects = [item for item in source.objects if item.type == "MESH"]
    with on_first_frame(clip):
        matrices = [sampled.into_solver() @ array_of(evaluated(item).matrix_world) for item in objects]
    with temporary_data():
        parts = [_modelled(item, applied=applied).positions for item in objects]
    if [len(part) for part in parts if len(part)] != list(sampled.piece_counts):
        return None
    return np.concatenate([transform_points(matrix, part) for matrix, part in zip(matrices, parts, strict=True)])


@dataclass(frozen=True)
class PieceCopy:
    owner: Object
    mesh: Mesh  # a new data-block
    world: Array  # on the first frame
    is_instance: bool


def piece_copies(options: BakeOptions) -> list[PieceCopy]:
    """A new mesh for each piece that has vertices. Together they have those that are solved."""
    source = options.source
    if options.shapes:
        return [PieceCopy(item, _modelled(item).mesh, array_of(item.matrix_world), False) for item in source.objects]

    def copy(shown: Object, matrix: Any, is_instance: bool) -> tuple[Mesh, Array, bool] | None:
        if not shown.data.vertices:
            return None
        return copy_of_shown(shown, None if is_instance else graph), array_of(matrix), is_instance

    live = _live_modifiers(source, keep_live=options.keep_live)
    with _without(live), instances_shown(source), on_first_frame(options.clips[0]):
        graph = bpy.context.evaluated_depsgraph_get()
        found = zip(source.objects, read_pieces(source.objects, source.instancers, graph, copy), strict=True)
    return [PieceCopy(item, *fields) for item, pieces in found for fields in pieces.values() if fields]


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


def is_simulated_live(item: Object) -> bool:
    return any(not cache.is_baked for cache in point_caches(item))


def source_notes(source_clips: Sequence[SourceClip]) -> list[str]:
    """What the source shows, or lacks, that the user may not expect of the bake."""
    played = [source_clip for source_clip in source_clips if not source_clip.eased]
    ends = {c.frame_end for p in played for c in _caches_of(p.source) if c.frame_end < p.clip.frames[-1]}
    notes = [f"The simulation's cache ends on frame {e}, and the source stands still after it." for e in sorted(ends)]
    objects = dict.fromkeys(item for source_clip in source_clips for item in source_clip.source.objects)
    if names := [item.name for item in objects if {"hide_viewport", "hide_render"} & data_paths(channelbags_on(item))]:
        notes.append(f"Bones cannot carry the keyed visibility of {quoted_list(names)}: key the scale to 0 instead.")
    drawn = ("OBJECT", "COLLECTION")
    if names := [item.name for item in objects if any(p.settings.render_type in drawn for p in item.particle_systems)]:
        notes.append(f"The particles of {quoted_list(names)} are left out. A Particle Instance modifier can be baked.")
    return notes


def _caches_of(source: Source) -> list[Any]:
    caches = [cache for item in source.objects for cache in point_caches(item)]
    return [*caches, of_world] if (of_world := rigid_body_cache(source.objects)) else caches
