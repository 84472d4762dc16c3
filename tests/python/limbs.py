"""An arm whose elbow collapses and whose wrist twists, for the tests of Correctives."""

from dataclasses import replace

import numpy as np

import deformers
import meshes
from bonewright import Channel, Clip, Mesh, Model, Node

NAMES = ["Shoulder", "Elbow", "Wrist", "Finger", "Tip"]
LENGTH = 0.2
SIDES = 10

_u, _v, TRIANGLES = meshes.grid(41, SIDES, closed=True)
_halves = np.split(TRIANGLES, 2)
QUADS = np.c_[_halves[0], _halves[1][:, 2]]
NORMALS = np.stack([np.cos(2 * np.pi * _v), 0 * _u, np.sin(2 * np.pi * _v)], axis=1)
REST = (0.05 * NORMALS + np.outer(_u, [0, 1, 0])).astype("f4")
_upper = np.clip(np.round(_u / LENGTH), 1, 4).astype(int)
_share = np.clip((_u - _upper * LENGTH) / 0.1 + 0.5, 0, 1)
JOINTS = np.c_[_upper - 1, _upper, 0 * _upper, 0 * _upper]
WEIGHTS = np.c_[1 - _share, _share, 0 * _u, 0 * _u].astype("f4")


def axis_angle(axis, degrees):
    half = np.radians(degrees)[..., None] / 2
    return np.concatenate([np.sin(half) * np.asarray(axis, float), np.cos(half)], axis=-1)


def flex(name="Flex", elbow=100, wrist=80, finger=40):
    """One second from rest: the elbow bends, the wrist twists, and the finger swings there and back."""
    times = np.arange(25) / 24
    turns = [([1, 0, 0], elbow * times), ([0, 1, 0], wrist * times**2), ([0, 0, 1], finger * np.sin(np.pi * times))]
    return Clip(name, [Channel(node, "rotation", times, axis_angle(*t)) for node, t in enumerate(turns, 1)])


def arm(clips=None, faces=TRIANGLES, **changes):
    nodes = [Node(name, i - 1, (0, LENGTH, 0)) if i else Node(name) for i, name in enumerate(NAMES)]
    binds = np.tile(np.eye(4), (len(NAMES), 1, 1))
    binds[:, 1, 3] = -LENGTH * np.arange(len(NAMES))
    mesh = Mesh("Arm", REST, NORMALS, faces, JOINTS, WEIGHTS, np.arange(len(NAMES)), binds)
    return Model(nodes, [replace(mesh, **changes)], [flex()] if clips is None else clips)


def piece(mesh, faces):
    """Those faces alone, and the old number of each of their vertices."""
    old, new = np.unique(faces, return_inverse=True)
    lists = {name: getattr(mesh, name)[old] for name in ("positions", "normals", "skin_joints", "skin_weights")}
    return replace(mesh, faces=new.reshape(np.shape(faces)), **lists), old


def frames_of(model, clip=0, **options):
    return np.array([model.play(clip, frame / 30, **options) for frame in range(31)])


def mushed(character, clip=0, iterations=20):
    return deformers.delta_mush(REST.astype(float), character.meshes[0].faces, frames_of(character, clip), iterations)


def gaps_mm(a, b):
    return 1000 * np.linalg.norm(a - b, axis=-1)
