"""A winged creature: thin membranes between long fingers, on bones that swing past 120 degrees."""

import numpy as np

from bonewright import Channel, Clip, Mesh, Model, Node
from deformers import product, unit
from limbs import axis_angle

ARM = [(0, 0, 0), (0.12, 0, 0), (0.4, 0, 0.06), (0.8, 0, 0)]  # the heads of the body, shoulder, elbow and wrist
FINGER_DEGREES = (0, 35, 75)  # in the wing's plane, from the arm's line towards the tail
FINGER_LENGTH = 0.9
THICKNESS = 0.002  # of the membrane; it is twenty times that over a bone
TIMES = np.arange(31) / 30


def skeleton():
    """Each bone's name, parent, head and tail. A finger has two bones."""
    wrist = np.array(ARM[3])
    bones = [("Body", -1, (0, 0, -0.1), (0, 0, 0.7)), ("Shoulder", 0, *ARM[1:3]), ("Elbow", 1, *ARM[2:4])]
    bones.append(("Wrist", 2, wrist, np.add(wrist, (0.05, 0, 0.02))))
    for number, angle in enumerate(np.radians(FINGER_DEGREES)):
        head, middle, tip = (
            wrist + FINGER_LENGTH * x * np.array([np.cos(angle), 0, np.sin(angle)]) for x in (0.06, 0.5, 1)
        )
        bones += [(f"Finger{number}", 3, head, middle), (f"Tip{number}", len(bones), middle, tip)]
    return bones


def outline_fan(bones, rows, columns):
    """A sheet of panels that spread from the wrist: between the fingers, then on to the flank and the shoulder."""
    ends = np.array([*(bone[3] for bone in bones[5::2]), (0, 0, 0.6), (0, 0, -0.05)], float)
    rim = np.array([np.interp(np.linspace(0, 4, 4 * columns + 1), range(5), axis) for axis in ends.T]).T
    points = ARM[3] + np.linspace(0.04, 1, rows)[:, None, None] * (rim - ARM[3])
    grid = np.arange(points.size // 3).reshape(rows, -1)
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1).reshape(-1, 4)
    border = np.r_[grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]]
    return points.reshape(-1, 3), quads, border


def distances_to(bones, points):
    heads, tails = (np.array([bone[end] for bone in bones], float) for end in (2, 3))
    along, offsets = tails - heads, points[:, None] - heads
    reach = (np.sum(offsets * along, -1) / np.sum(along**2, -1)).clip(0, 1)
    return np.linalg.norm(offsets - reach[..., None] * along, axis=-1)


def wing(bones, rows, columns, blend):
    """Both sides of the sheet, joined along its border."""
    points, quads, border = outline_fan(bones, rows, columns)
    distances, count = distances_to(bones, points), len(points)
    lift = np.outer(THICKNESS * (0.5 + 10 * np.exp(-((distances.min(axis=1) / 0.03) ** 2))), [0, 1, 0])
    edge = np.c_[border, border + count, np.roll(border, -1) + count, np.roll(border, -1)]
    quads = np.r_[quads, quads[:, ::-1] + count, edge]
    closeness = np.tile((distances + 0.01) ** (-3 / blend), (2, 1))
    joints = np.argsort(-closeness, axis=1)[:, :4]
    weights = np.take_along_axis(closeness, joints, axis=1)
    weights = np.where(weights > 0.02 * weights[:, :1], weights, 0)
    binds = np.tile(np.eye(4), (len(bones), 1, 1))
    binds[:, :3, 3] = [-np.array(bone[2]) for bone in bones]
    triangles = np.r_[quads[:, :3], quads[:, [0, 2, 3]]]
    skin = joints, weights / weights.sum(axis=1, keepdims=True)
    return Mesh("Wing", np.r_[points + lift, points - lift], None, triangles, *skin, np.arange(len(bones)), binds)


def clip(name, random, flap, fold, twist=0.0, curl=0.0):
    """The wing beats up and down by `flap` degrees, and closes by the fraction `fold`, each bone a little late."""
    closed = [-50, 135, -125, -10, -25, 20, -15, 55, -10]  # about Y, from the shoulder outwards
    channels = []
    for node, degrees in enumerate(closed, 1):
        lag, gain = 0.5 * min(node, 5) + random.uniform(-0.3, 0.3), random.uniform(0.7, 1.1)
        beat = np.sin(2 * np.pi * TIMES - lag)
        closing = fold * np.sin(np.pi * TIMES) ** random.uniform(1, 2)
        up = flap * beat * (1 if node == 1 else 0.35 * gain) - (curl * np.sin(np.pi * TIMES) if node > 2 else 0)
        turn = product(axis_angle([0, 0, 1], up), axis_angle([0, 1, 0], degrees * closing))
        channels.append(
            Channel(node, "rotation", TIMES, unit(product(turn, axis_angle([1, 0, 0], twist * gain * beat))))
        )
    return Clip(name, channels)


def creature(seed=1, rows=14, columns=5, blend=1.0):
    bones, random = skeleton(), np.random.default_rng(seed)
    nodes = [
        Node(name, parent, tuple(np.subtract(head, bones[parent][2] if parent >= 0 else 0.0)))
        for name, parent, head, _ in bones
    ]
    clips = [
        clip("Flap", random, 70, 0.3, twist=10),
        clip("Fold", random, 10, 1),
        clip("Glide", random, 12, 0.1, twist=5),
        clip("Dive", random, 45, 0.8, twist=25),
        clip("Brake", random, 125, 0.2, twist=35),
        clip("Wrap", random, 20, 0.45, curl=50),
        clip("Stretch", random, 30, -0.2, curl=-20),
    ]
    return Model(nodes, [wing(bones, rows, columns, blend)], clips)
