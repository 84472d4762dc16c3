"""Motions whose right answer is known. Each returns positions (frames x vertices x 3) and triangles."""

import numpy as np

CUBE = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
CUBE_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


def triangulate(quads):
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def rotation(vector):
    """Matrices from rotation vectors, ... x 3."""
    vector = np.asarray(vector, float)
    angle = np.linalg.norm(vector, axis=-1)[..., None, None]
    cross = np.cross(np.eye(3), vector[..., None, :]) / np.maximum(angle, 1e-30)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def grid(columns, rows, closed=False):
    """Two coordinates from 0 to 1 for each vertex, and triangles."""
    u, v = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows, endpoint=not closed), indexing="ij")
    index = np.arange(columns * rows).reshape(columns, rows)
    if closed:
        index = np.hstack([index, index[:, :1]])
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1).reshape(-1, 4)
    return u.ravel(), v.ravel(), triangulate(quads)


def frames_of(position, frames):
    return np.array([np.stack(np.broadcast_arrays(*position(t)), axis=-1) for t in np.linspace(0, 1, frames)], "f4")


def join(*motions):
    starts = np.cumsum([0] + [positions.shape[1] for positions, _ in motions])
    triangles = [triangles + start for (_, triangles), start in zip(motions, starts, strict=False)]
    return np.concatenate([positions for positions, _ in motions], axis=1), np.concatenate(triangles)


def banner(columns=40, rows=24, frames=24):
    """A metre of cloth in the wind."""
    u, v, triangles = grid(columns, rows)

    def position(t):
        return u, 0.6 * v + 0.03 * u * np.sin(4 * u - 5 * t), 0.12 * u * np.sin(7 * u + 3 * v - 9 * t)

    return frames_of(position, frames), triangles


def wrinkled(columns=48, rows=24, frames=24):
    """The banner, with wrinkles that run across it and are too fine for a few bones."""
    u, v, _ = grid(columns, rows)
    positions, triangles = banner(columns, rows, frames)
    positions[..., 2] += 0.008 * u * np.sin(40 * u + 12 * v - 11 * np.linspace(0, 1, frames)[:, None])
    return positions, triangles


def vertex_normals(positions, triangles):
    """On every frame."""
    a, b, c = (positions[:, corner] for corner in triangles.T)
    normals = np.zeros_like(positions)
    for corner in triangles.T:
        np.add.at(normals, (slice(None), corner), np.cross(b - a, c - a))
    return normals / np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-30)


def mostly_still(frames=24):
    """A sheet of which only one corner, a twentieth of it, moves."""
    u, v, triangles = grid(90, 90)
    reach = np.maximum(0, 1 - np.hypot(u, v) / 0.25) ** 2
    return frames_of(lambda t: (u, v, 0.08 * reach * np.sin(40 * u + 25 * v * t - 9 * t) * t), frames), triangles


def rolled_strip(turns=1.5, frames=30):
    u, v, triangles = grid(120, 6)

    def position(t):
        bend = 2 * np.pi * turns * t + 1e-9
        return np.sin(bend * u) / bend, (1 - np.cos(bend * u)) / bend, 0.1 * v

    return frames_of(position, frames), triangles


def debris(pieces, frames=20, seed=0, size=0.1):
    """Cubes that touch in a block, and then fly apart, spinning."""
    random = np.random.default_rng(seed)
    side = int(np.ceil(pieces ** (1 / 3) - 1e-9))
    centres = size * np.stack(np.unravel_index(np.arange(pieces), (side,) * 3), axis=-1)
    speeds, spins = random.normal(size=(pieces, 3)), 3 * random.normal(size=(pieces, 3))
    positions = [
        (centres + t * speeds)[:, None] + size * CUBE @ rotation(t * spins).swapaxes(1, 2)
        for t in np.linspace(0, 1, frames)
    ]
    triangles = triangulate(CUBE_QUADS) + 8 * np.arange(pieces)[:, None, None]
    return np.array(positions, "f4").reshape(frames, -1, 3), triangles.reshape(-1, 3)


def scaling_debris(pieces, scale, frames=30, seed=0):
    """Cubes at any angle that fly apart, spinning. `scale` takes times, frames x 1 x 1, and random numbers,
    pieces x 3, and gives their sizes along their own edges."""
    random = np.random.default_rng(seed)
    centres, speeds, angles, spins = random.normal(size=(4, pieces, 3))
    times = np.linspace(0, 1, frames)[:, None, None]
    sizes = 0.2 * scale(times, random.random((pieces, 3)))
    axes = rotation(3 * times * spins) @ rotation(angles)
    positions = (centres + times * speeds)[:, :, None] + sizes[:, :, None] * CUBE @ axes.swapaxes(2, 3)
    triangles = triangulate(CUBE_QUADS) + 8 * np.arange(pieces)[:, None, None]
    return positions.reshape(frames, -1, 3).astype("f4"), triangles.reshape(-1, 3)


def skinned_tube(bones, blend=0.5, frames=30, seed=0, start_at_rest=True):
    """A metre-long chain of bones. Weights cross over `blend` of a bone's length at each joint."""
    random = np.random.default_rng(seed)
    u, v, triangles = grid(12 * bones, 16, closed=True)
    rest = np.stack([u, 0.05 * np.cos(2 * np.pi * v), 0.05 * np.sin(2 * np.pi * v)], axis=-1)
    past_joint = np.clip(0.5 + (u[:, None] * bones - np.arange(1, bones)) / max(blend, 1e-9), 0, 1)
    weights = -np.diff(past_joint, prepend=1, append=0, axis=1)

    rates, phases = random.uniform(3, 9, (bones, 3)), random.uniform(0, 6, (bones, 3))
    positions = np.zeros((frames, len(rest), 3))
    for frame, t in enumerate(np.linspace(0, 1, frames)):
        turns = 0.4 * (np.sin(rates * t + phases) - start_at_rest * np.sin(phases))
        axes, joint = np.eye(3), np.zeros(3)
        for bone in range(bones):
            axes = axes @ rotation(turns[bone])
            positions[frame] += weights[:, [bone]] * (joint + (rest - [bone / bones, 0, 0]) @ axes.T)
            joint = joint + axes[:, 0] / bones
    return positions.astype("f4"), triangles


def face():
    """The rest pose of a dome, the offsets of nine shapes that each push one patch of it, and triangles."""
    u, v, triangles = grid(40, 40)
    rest = np.stack([0.2 * u, 0.2 * v + 1.5, 0.05 * np.sin(np.pi * u) * np.sin(np.pi * v)], axis=1)
    random = np.random.default_rng(1)
    patches = [np.exp(-((u - x) ** 2 + (v - y) ** 2) / 0.03) for x, y in random.random((9, 2))]
    shapes = np.array([np.outer(patch, random.normal(0, 0.008, 3)) for patch in patches])
    return rest.astype("f4"), shapes.astype("f4"), triangles


def unwelded(positions, triangles):
    """Every triangle with vertices of its own."""
    return positions[:, triangles.ravel()], np.arange(triangles.size).reshape(-1, 3)


def subdivided(positions, triangles):
    """Every triangle as four."""
    sides = np.sort(triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
    edges, middle = np.unique(sides, axis=0, return_inverse=True)
    (a, b, c), (ab, bc, ca) = triangles.T, middle.reshape(-1, 3).T + positions.shape[1]
    fours = np.array([[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]).transpose(2, 0, 1).reshape(-1, 3)
    return np.concatenate([positions, positions[:, edges].mean(axis=2)], axis=1), fours


def hard_surface(parts, seed=0, shells=60, frames=30):
    """A tree of rigid parts that swing and overlap. Most have about `shells` loose cubes, and a quarter only a few."""
    random = np.random.default_rng(seed)
    time = np.linspace(0, 1, frames)[:, None]
    tree = [(np.tile(np.eye(3), (frames, 1, 1)), np.zeros((frames, 3)), np.zeros(3))]
    positions = []
    for _ in range(parts):
        above, shift, place = tree[random.integers(len(tree))]
        pivot = place + random.normal(0, 0.15, 3)
        axes = above @ rotation(random.uniform(0.03, 0.5) * np.sin(random.uniform(2, 9, 3) * time + random.random(3)))
        tree.append((axes, shift + (above - axes) @ pivot, pivot))
        count = random.integers(1, 4) if random.random() < 0.25 else random.integers(shells // 2, shells * 3 // 2)
        rest = pivot + random.normal(0, 0.08, (count, 1, 3)) + CUBE * random.uniform(0.005, 0.03, (count, 1, 3))
        positions.append(rest.reshape(-1, 3) @ axes.swapaxes(1, 2) + tree[-1][1][:, None])
    positions = np.concatenate(positions, axis=1).astype("f4")
    return positions, (triangulate(CUBE_QUADS) + np.arange(0, positions.shape[1], 8)[:, None, None]).reshape(-1, 3)
