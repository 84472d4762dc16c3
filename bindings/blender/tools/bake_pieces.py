# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds how a source's pieces move, and from that how many bones they need, and whether those must scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

import bonewright

from ..scene.matrices import Array
from .bake_options import BakeOptions
from .bake_source import SampledClip
from .results import plural

_SAMPLED_VERTICES = 128  # of each piece
_TOLERANCE = 2e-5, 1e-6  # of a piece's size, and of its distance from the origin, by which floats are rounded
_MOST_FOR_DEFORMING = 256  # bones for all such pieces together, as for Max Gap
_LEAST_FOR_DEFORMING = 4  # bones for each
_IMPORTANCE_OF_WHOLE = 1000
VISIBLE_GAP_MM = 0.5


class Motion(IntEnum):
    """The simplest transform that follows a piece. Those that scale are named as the choices of Bone Scale."""

    RIGID, UNIFORM, AXES, DEFORMING = range(4)


@dataclass(frozen=True)
class Pieces:
    whole: int  # that one bone can carry
    deforming: int
    bone_scale: str  # that the whole ones need
    all_rigid: bool  # each object's own mesh and each instance is, as a whole
    is_deformed: Array  # for each vertex

    def bones(self, for_one_deforming: int) -> int:
        shared = min(self.deforming * for_one_deforming, max(_MOST_FOR_DEFORMING, for_one_deforming))
        return self.whole + max(shared, self.deforming * _LEAST_FOR_DEFORMING)


def find_pieces(options: BakeOptions, sampled_clips: Sequence[SampledClip]) -> Pieces | None:
    """None if the source is one piece. A piece of rigid shells, such as realized instances, counts as those."""
    if not options.source.may_have_pieces:
        return None
    clips, counts = [sampled.frames for sampled in sampled_clips], sampled_clips[0].piece_counts
    piece_of = np.repeat(np.arange(len(counts)), counts)
    motions = _motions(clips, np.arange(len(piece_of)), piece_of)
    all_rigid = bool((motions == Motion.RIGID).all())
    is_deformed = motions[piece_of] == Motion.DEFORMING
    if (deforming := np.flatnonzero(is_deformed)).size:
        shells = _shells(len(piece_of), sampled_clips[0].faces)[deforming]
        firsts, shell_of, sizes = np.unique(shells, return_inverse=True, return_counts=True)
        of_shells = _motions(clips, deforming, shell_of)
        # Any three points move by some affine transform, and so do four in a volume.
        bends = (of_shells == Motion.DEFORMING) | (sizes < 3) | ((of_shells == Motion.AXES) & (sizes <= 4))
        stays = np.isin(np.arange(len(counts)), piece_of[firsts[bends]])
        is_deformed = stays[piece_of]
        motions = np.concatenate([motions[stays | (motions != Motion.DEFORMING)], of_shells[~stays[piece_of[firsts]]]])
    if len(motions) == 1:
        return None
    whole = motions[motions != Motion.DEFORMING]
    scale = Motion(whole.max(initial=Motion.RIGID))
    bone_scale = "none" if scale == Motion.RIGID else scale.name.lower()
    return Pieces(len(whole), len(motions) - len(whole), bone_scale, all_rigid, is_deformed)


def with_bones_for(pieces: Pieces | None, options: BakeOptions) -> BakeOptions:
    """The options with what Auto leaves open filled in."""
    if pieces is None:
        return options
    if options.auto_bones:
        needed = pieces.bones(_LEAST_FOR_DEFORMING if options.max_gap_mm else options.bones)
        needed = max(needed + bool(options.pin_group), options.bones if options.max_gap_mm else 0)
        options = replace(options, bones=min(needed, int(bonewright.option_table("bake")["bones"].most)))
    if options.auto_scale and options.bone_scale == "none" and options.engine != "roblox":
        keeps_axes = options.keep_skeleton and pieces.bone_scale == "axes"
        options = replace(options, bone_scale="uniform" if keeps_axes else pieces.bone_scale)
    return options


def importance_of(pieces: Pieces | None, options: BakeOptions) -> Array | None:
    """For each vertex, if some pieces deform: they must not take the bones that were meant for the others."""
    if pieces and options.auto_bones and pieces.whole and pieces.deforming:
        return np.where(pieces.is_deformed, 1, _IMPORTANCE_OF_WHOLE)
    return None


def piece_notes(pieces: Pieces | None, asked: BakeOptions, solved: BakeOptions, worst_mm: float) -> list[str]:
    """`solved` are the options that the solver got."""
    if pieces is None:
        return []
    notes = []
    if solved.bone_scale != asked.bone_scale:
        notes.append(f"Some pieces change their size, so this has Bone Scale: {solved.bone_scale.title()}.")
    if worst_mm <= max(VISIBLE_GAP_MM, solved.max_gap_mm) or solved.warm_start or solved.keep_skeleton:
        return notes
    if solved.bones < pieces.whole + pieces.deforming:
        cure = "bake them in several parts" if asked.auto_bones else "set Bones to Auto"
        shared = f"{plural(pieces.whole + pieces.deforming, 'piece')} share {plural(solved.bones, 'bone')}"
        notes.append(f"{shared}. To give each piece its own, {cure}.")
    elif asked.auto_bones and pieces.deforming:
        some = f"{plural(pieces.deforming, 'piece')} {'deforms' if pieces.deforming == 1 else 'deform'}"
        notes.append(f"{some}. For a closer fit, set Max Gap, or set Bones above {solved.bones}.")
    elif solved.bone_scale == pieces.bone_scale == "axes":
        notes.append("Bones cannot shear, as a piece does that turns under a parent with uneven scale.")
    return notes


def _motions(clips: Sequence[Array], vertices: Array, part_of: Array) -> Array:
    """Each part's `Motion`, by a least-squares affine fit on every frame. `part_of` numbers them without gaps."""
    order, sizes = np.argsort(part_of, kind="stable"), np.bincount(part_of)
    kept = sizes.clip(max=_SAMPLED_VERTICES)
    starts, part = np.cumsum(kept) - kept, np.repeat(np.arange(len(kept)), kept)
    within = (np.arange(len(part)) - starts[part]) * sizes[part] // kept[part]
    sample = vertices[order[(np.cumsum(sizes) - sizes)[part] + within]]
    frames = [frame for clip in clips for frame in clip]

    def centred(frame: Array) -> tuple[Array, Array, Array]:
        """The points about their part's centre, and each part's radius and distance from the origin."""
        points = frame[sample].astype(np.double)
        centres = np.add.reduceat(points, starts) / kept[:, None]
        points -= centres[part]
        return points, np.sqrt(np.maximum.reduceat(_squared(points), starts)), np.sqrt(_squared(centres))

    # Each part is compared with itself at its largest, since it may grow from nothing.
    rest, radii, furthest = centred(frames[0])
    for frame in frames[1:]:
        points, its_radii, distances = centred(frame)
        larger = its_radii > 1.01 * radii
        rest[larger[part]], radii[larger] = points[larger[part]], its_radii[larger]
        furthest = np.maximum(furthest, distances)
    tolerance = _TOLERANCE[0] * radii + _TOLERANCE[1] * furthest
    moments = np.add.reduceat(rest[:, :, None] * rest[:, None], starts)
    to_linear = np.einsum("pi,pij->pj", rest, np.linalg.pinv(moments, 1e-7, hermitian=True)[part])
    # Stretch is judged by the distances from the centre and from the first point.
    rest_lengths = np.sqrt(_squared(rest))
    total = np.add.reduceat(rest_lengths, starts).clip(1e-30)

    errors = np.zeros((3, len(kept)))  # if it is taken as rigid, as scaling uniformly, and as affine
    for frame in frames:
        points = centred(frame)[0]
        linear = np.add.reduceat(points[:, :, None] * to_linear[:, None], starts)
        affine = np.sqrt(_squared(points - np.einsum("pij,pj->pi", linear[part], rest)))
        lengths = np.sqrt(_squared(points))
        sides, rest_sides = (np.sqrt(_squared(p - p[starts[part]])) for p in (points, rest))
        for row, factor in enumerate((1, (np.add.reduceat(lengths, starts) / total)[part])):
            stretch = np.maximum(np.abs(lengths - factor * rest_lengths), np.abs(sides - factor * rest_sides))
            errors[row] = np.maximum(errors[row], np.maximum.reduceat(np.maximum(stretch, affine), starts))
        errors[2] = np.maximum(errors[2], np.maximum.reduceat(affine, starts))
    return np.argmax([*(errors <= tolerance), np.ones(len(kept), bool)], axis=0)


def _squared(vectors: Array) -> Array:
    return np.einsum("pi,pi->p", vectors, vectors)


def _shells(vertices: int, faces: Sequence[Sequence[int]]) -> Array:
    """For each vertex, the lowest one that faces connect it to."""
    if isinstance(faces, np.ndarray):
        ends = np.repeat(faces[:, 0], faces.shape[1]), faces.ravel()
    else:
        ends = np.array([f[0] for f in faces for _ in f], int), np.array([v for f in faces for v in f], int)
    roots = np.arange(vertices)
    while not np.array_equal(a := roots[ends[0]], b := roots[ends[1]]):
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(above := roots[roots], roots):
            roots = above
    return roots
