"""A small character with a known skin, as a model and as a glTF file."""

import json

import numpy as np

import meshes
from bonewright import Channel, Clip, Mesh, Model, Node
from gltf_files import Gltf
from support import run

NAMES = ["Root", "Hips", "Spine", "Spine_Twist", "Chest", "Head"]
HEIGHTS = np.array([0, 0.2, 0.4, 0.6, 0.8, 1.0])
TIMES = np.arange(25) / 24

_u, _v, TRIANGLES = meshes.grid(41, 12, closed=True)
REST = np.stack([0.1 * np.cos(2 * np.pi * _v), 0.1 + 1.1 * _u, 0.1 * np.sin(2 * np.pi * _v)], axis=1)
_bells = np.exp(-(((REST[:, [1]] - HEIGHTS[1:] - 0.1) / 0.2) ** 2))
JOINTS = np.argsort(-_bells, axis=1)[:, :4] + 1
WEIGHTS = np.take_along_axis(_bells, JOINTS - 1, axis=1)
WEIGHTS /= WEIGHTS.sum(axis=1, keepdims=True)
INVERSE_BINDS = np.tile(np.eye(4), (len(NAMES), 1, 1))
INVERSE_BINDS[:, 1, 3] = -HEIGHTS


def swaying(name, seed):
    """A loop of one second."""
    phases = np.random.default_rng(seed).uniform(0, 6, (len(NAMES), 3))
    turns = 0.12 * np.sin(2 * np.pi * TIMES[:, None, None] + phases)
    keys = np.dstack([turns, np.ones(turns.shape[:2])])
    keys /= np.linalg.norm(keys, axis=2, keepdims=True)
    return Clip(name, [Channel(node, "rotation", TIMES, keys[:, node]) for node in range(1, len(NAMES))])


def column(clips=None, shapes=(), scale=1):
    """With `scale`, its root is that large and its bones that much shorter, as in many exported rigs."""
    steps = np.diff(HEIGHTS, prepend=0) / scale
    nodes = [
        Node(name, i - 1, (0, steps[i], 0)) if i else Node(name, scale=(scale,) * 3) for i, name in enumerate(NAMES)
    ]
    binds = np.diag([1 / scale] * 3 + [1]) @ INVERSE_BINDS
    body = Mesh("Body", REST, None, TRIANGLES, JOINTS, WEIGHTS, np.arange(len(NAMES)), binds, shapes)
    return Model(nodes, [body], [swaying("Sway", 1), swaying("Other", 2)] if clips is None else clips)


def skirt(model, pinned_to=(("Spine", 1),), swing=0.03, clip="Sway"):
    """Positions and triangles. Its first 24 vertices are a ring that follows those bones; the rest swing as well."""
    u, v, triangles = meshes.grid(16, 24, closed=True)
    radius = 0.12 + 0.1 * u
    rest = np.stack([radius * np.cos(2 * np.pi * v), 0.5 - 0.35 * u, radius * np.sin(2 * np.pi * v), 1 + 0 * u], axis=1)
    frames = []
    for time in TIMES:
        carried = model.pose(clip, time) @ np.linalg.inv(model.pose(None))
        blend = sum(weight * carried[NAMES.index(name)] for name, weight in pinned_to)
        wave = swing * u * np.sin(2 * np.pi * (time + 2 * v) - 3 * u)
        frames.append(((rest + wave[:, None] * rest * [5, 0, 5, 0]) @ blend.T)[:, :3])
    return np.array(frames, "f4"), triangles


def to_gltf(model):
    """With what tools lose: extras, a 64-bit number, an unknown extension, empty values."""
    gltf, mesh = Gltf(), model.meshes[0]
    for index, node in enumerate(model.nodes):
        children = [i for i, other in enumerate(model.nodes) if other.parent == index]
        gltf.add(
            "nodes",
            name=node.name,
            translation=node.translation,
            scale=node.scale,
            **({"children": children} if children else {}),
        )
    attributes = {
        "POSITION": gltf.accessor(mesh.positions),
        "JOINTS_0": gltf.accessor(mesh.skin_joints, "uint8"),
        "WEIGHTS_0": gltf.accessor(mesh.skin_weights),
    }
    gltf.add("materials", name="Skin", extras={}, extensions={"VENDOR_shine": {"levels": []}})
    gltf.add(
        "meshes",
        primitives=[
            {"attributes": attributes, "indices": gltf.accessor(np.ravel(mesh.faces), "uint16"), "material": 0}
        ],
    )
    gltf.add(
        "skins",
        joints=mesh.joints.tolist(),
        inverseBindMatrices=gltf.accessor(mesh.inverse_binds.swapaxes(1, 2)),
        extras={"id": 2**63 - 1},
    )
    gltf.add("scenes", nodes=[0, gltf.add("nodes", name="Body", mesh=0, skin=0)])
    for clip in model.clips:
        gltf.clip(clip.name, *[(c.target, c.property, c.times, c.values, "LINEAR") for c in clip.channels])
    return gltf


def assert_only_added_to(before, after, path="file"):
    """Every list begins as it did, every object has what it had, and every value is the same."""
    if isinstance(before, dict):
        for key, value in before.items():
            assert_only_added_to(value, after[key], f"{path}.{key}")
    elif isinstance(before, list):
        assert len(after) >= len(before), path
        for index, value in enumerate(before):
            assert_only_added_to(value, after[index], f"{path}[{index}]")
    else:
        assert after == before or path == "file.buffers[0].byteLength", path


def budget_file(source, output, *options):
    run("budget", source, "-o", output, "--report", output.with_suffix(".json"), "--force", *options)
    return json.loads(output.with_suffix(".json").read_text())
