"""A walking figure, and things that it wears or carries. Lengths are metres, with Y up."""

import numpy as np

import meshes
from bonewright import Channel, Clip, Mesh, Model, Node

TIMES = np.arange(13) / 12

# Each bone's parent, the two ends of its tube of skin, and that tube's radius.
BONES = {
    "Hips": (None, (0, 0.9, 0), (0, 1.15, 0), 0.16),
    "Chest": ("Hips", (0, 1.15, 0), (0, 1.5, 0), 0.16),
    "Head": ("Chest", (0, 1.5, 0), (0, 1.8, 0), 0.09),
    "Arm": ("Chest", (0.2, 1.45, 0), (0.4, 0.85, 0), 0.04),
    "LeftLeg": ("Hips", (0.08, 0.9, 0), (0.1, 0, 0), 0.06),
    "RightLeg": ("Hips", (-0.08, 0.9, 0), (-0.1, 0, 0), 0.06),
}


def figure(motion="walk", scale=1):
    """`motion` is "still", "walk" on the spot, or "travel". Its one clip is called Move."""
    u, v, tube = meshes.grid(8, 10, closed=True)
    names, nodes, positions, channels = list(BONES), [], [], []
    binds = np.tile(np.eye(4), (len(names), 1, 1))
    for index, (name, (parent, start, end, radius)) in enumerate(BONES.items()):
        offset = scale * np.subtract(start, BONES[parent][1] if parent else 0)
        nodes.append(Node(name, names.index(parent) if parent else -1, tuple(offset)))
        binds[index, :3, 3] = -scale * np.array(start)
        angle = 2 * np.pi * v * np.sign(start[1] - end[1])
        ring = radius * np.c_[np.cos(angle), 0 * u, -np.sin(angle)]
        positions.append(scale * (start + np.outer(u, np.subtract(end, start)) + ring))
        swing = (0.12 if index > 2 else 0.03, 0.04, 0.02)
        turns = (motion != "still") * np.sin(2 * np.pi * TIMES[:, None] + [np.pi * index, index, 2 * index]) * swing
        keys = np.c_[turns, np.sqrt(1 - np.sum(turns**2, axis=1))]
        channels.append(Channel(index, "rotation", TIMES, keys))
    if motion == "travel":
        channels.append(Channel(0, "translation", [0, 1], scale * np.array([[2, 0.9, 1], [2, 0.9, 2.4]])))
    joints = np.repeat(np.arange(len(names)), len(u))[:, None] * [1, 0, 0, 0]
    faces = np.concatenate([tube + len(u) * index for index in range(len(names))])
    weights = np.tile([1.0, 0, 0, 0], (len(joints), 1))
    body = Mesh("Body", np.concatenate(positions), None, faces, joints, weights, np.arange(len(names)), binds)
    return Model(nodes, [body], [Clip("Move", channels)])


def _cone(top, bottom, centre=(0, 0), train=0):
    """From one (height, radius) to another. A train goes on along the floor, behind."""
    u, v, triangles = meshes.grid(12, 16, closed=True)
    down = np.minimum(2 * u, 1) if train else u
    height, radius = (np.interp(down, [0, 1], ends) for ends in zip(top, bottom, strict=True))
    cos, sin = np.cos(2 * np.pi * v), np.sin(2 * np.pi * v)
    behind = train * np.maximum(2 * u - 1, 0) * np.clip(0.3 - sin, 0, 1)
    return np.c_[centre[0] + radius * cos, height, centre[1] + radius * sin - behind], u, triangles


def _sheet(path, across):
    u, v, triangles = meshes.grid(16, 10)
    along = [np.interp(u, np.linspace(0, 1, len(path)), axis) for axis in np.transpose(path)]
    return np.transpose(along) + np.outer(v - 0.5, across), u, triangles


# Each one's bone, and its rest positions, how far each vertex is from the attached edge, and its triangles.
GARMENTS = {
    "skirt": ("Hips", _cone((1, 0.175), (0.5, 0.35))),
    "wide gown": ("Hips", _cone((1, 0.175), (0.02, 1.3))),
    "train": ("Hips", _cone((1, 0.175), (0.02, 0.45), train=2)),
    "long train": ("Hips", _cone((1, 0.175), (0.02, 0.45), train=7)),
    "flat train": ("Hips", _sheet([(0, 1, -0.18), (0, 0.02, -0.4), (0, 0.02, -1.2), (0, 0.02, -2)], (0.5, 0, 0))),
    "cape": ("Chest", _sheet([(0, 1.48, -0.18), (0, 0.4, -0.45)], (0.6, 0, 0))),
    "flying cape": ("Chest", _sheet([(0, 1.48, -0.18), (0, 1.3, -1.8)], (0.6, 0, 0))),
    "veil": ("Head", _sheet([(0, 1.78, -0.1), (0, 0.02, -0.7), (0, 0.02, -2.5), (0, 0.02, -4)], (0.4, 0, 0))),
    "hat": ("Head", _cone((1.76, 0.1), (1.72, 0.3))),
    "glove": ("Arm", _cone((0.93, 0.06), (0.78, 0.06), centre=(0.385, 0))),
    "earring": ("Head", _cone((1.62, 0.004), (1.58, 0.01), centre=(0.1, 0))),
    "spat": ("LeftLeg", _cone((0.2, 0.07), (0.01, 0.1), centre=(0.1, 0))),
    "flag on a pole": ("Arm", _sheet([(0.45, 2.6, 0), (0.45, 2.5, -1.2)], (0, 0.7, 0))),
}


def worn(name, rig, *, pinned, scale=1):
    """Positions and triangles. If it is not pinned, even its attached edge slides about."""
    bone, (rest, free, triangles) = GARMENTS[name]
    sway = 0.04 * min(1, np.ptp(rest, axis=0).max()) * (free + (0 if pinned else 0.25))
    frames = []
    for time in TIMES:
        carried = (rig.pose("Move", time) @ np.linalg.inv(rig.pose(None)))[list(BONES).index(bone)]
        wave = np.sin(2 * np.pi * time * np.array([1, 2, 1]) + 5 * free[:, None] + 3 * rest[:, [2, 0, 1]])
        frames.append(scale * (rest + sway[:, None] * wave) @ carried[:3, :3].T + carried[:3, 3])
    return np.array(frames, "f4"), triangles


def z_up(positions):
    return positions[..., [0, 2, 1]] * np.float32([1, -1, 1])


def turned_twice(positions):
    """What becomes of a source with Y up that is said to have Z up."""
    return positions[..., [0, 2, 1]] * np.float32([1, 1, -1])
