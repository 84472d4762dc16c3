# SPDX-License-Identifier: GPL-3.0-or-later
"""Rigid pieces with a bone each. Their weights are known, so the solver has only to find the motion."""

import numpy as np

import bonewright

from .bake_options import BakeOptions
from .bake_pieces import Pieces
from .bake_source import SampledClip


def has_bone_for_each(pieces: Pieces | None, options: BakeOptions) -> bool:
    """Otherwise the solver places the bones, and pieces that move almost alike get one between them."""
    places_bones = options.max_gap_mm or options.chains or options.pin_group or options.detail_keys
    is_bound = options.rig or options.warm_start or options.keep_skeleton or options.keep_rest or options.rest != "auto"
    if pieces is None or places_bones or is_bound or options.target_meshes:
        return False
    return pieces.all_rigid and options.bones >= pieces.whole


def stays_as_on_first_frame(pieces: Pieces | None, options: BakeOptions) -> bool:
    """Whether rigid pieces go onto a rig. The library would bend them, to find a garment's rest pose."""
    if pieces is None or not options.rig or options.warm_start or options.keep_rest or options.rest != "auto":
        return False
    return not (pieces.deforming or options.chains) and pieces.bone_scale == "none" and options.bones >= pieces.whole


def rigid_skin(first: SampledClip) -> bonewright.Model:
    """A start with a root, and a bone at the centre of each piece, which is bound as it is on the first frame."""
    counts, positions = np.array(first.piece_counts), first.first_frame()
    centres = np.add.reduceat(positions.astype(np.double), np.cumsum(counts) - counts) / counts[:, None]
    nodes = [bonewright.Node(f"Piece_{number}", 0, tuple(centre)) for number, centre in enumerate(centres)]
    inverse_binds = np.tile(np.eye(4), (len(counts), 1, 1))
    inverse_binds[:, :3, 3] = -centres
    joints = np.repeat(np.arange(len(counts), dtype=np.uint32), counts)[:, None]
    skin = joints, np.ones(joints.shape, np.float32), np.arange(1, len(counts) + 1, dtype=np.uint32), inverse_binds
    mesh = bonewright.Mesh("Pieces", positions, None, first.faces, *skin)
    return bonewright.Model([bonewright.Node("Root", None), *nodes], [mesh])
