"""Bulges on the arm of `limbs`, and a player for that arm's corrected files that owes nothing to the product."""

import numpy as np

from bonewright import Channel, Clip
from characters import to_gltf
from gltf_files import COMPONENTS, Gltf
from limbs import JOINTS, LENGTH, NORMALS, REST, WEIGHTS, arm, axis_angle

TIMES = np.arange(31) / 30


def bend(name, degrees, wrist=0):
    """A clip with a frame for each of these angles of the elbow, at 30 frames a second."""
    degrees = np.atleast_1d(degrees).astype(float)
    times, turns = np.arange(len(degrees)) / 30, {1: degrees, 2: wrist + 0 * degrees}
    return Clip(name, [Channel(node, "rotation", times, axis_angle([1, 0, 0], turns[node])) for node in turns])


def skinned(elbow, wrist=0, offsets=0):
    """The arm with its joints bent by these degrees. `offsets` are added before skinning."""
    points = np.c_[REST + offsets, np.ones(len(REST))]
    matrices, matrix = [], np.eye(4)
    for joint, angle in enumerate(np.radians([0, elbow, wrist, 0, 0])):
        turn, head = np.eye(4), np.array([0, joint * LENGTH, 0])
        turn[1:3, 1:3] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        turn[:3, 3] = head - turn[:3, :3] @ head
        matrices.append(matrix := matrix @ turn)
    return np.einsum("vi,viab,vb->va", WEIGHTS, np.array(matrices)[JOINTS], points)[:, :3]


def bulge(height=0.02, centre=0.125):
    """Offsets that raise one side of the arm, and are exactly zero further than 0.1 from the centre."""
    along = np.clip(1 - ((REST[:, 1] - centre) / 0.1) ** 2, 0, 1) ** 2
    return height * (along * np.clip(NORMALS[:, 2], 0, 1))[:, None] * NORMALS


def simulated(degrees, wrist=0):
    """A frame for each angle of the elbow, with a biceps that is 20 mm high at 100 degrees."""
    return np.array([skinned(angle, wrist, bulge() * (angle / 100) ** 2) for angle in degrees], "f4")


def armoured():
    """A glTF file with the arm as the mesh Body, and a wider one as Armour."""
    gltf = to_gltf(arm())
    (primitive,) = gltf.json["meshes"][0]["primitives"]
    attributes = primitive["attributes"] | {"POSITION": gltf.accessor(REST + 0.01 * NORMALS)}
    mesh = gltf.add("meshes", primitives=[primitive | {"attributes": attributes}])
    gltf.json["scenes"][0]["nodes"].append(gltf.add("nodes", name="Armour", mesh=mesh, skin=0))
    return gltf


def _dense(gltf, index):
    accessor = gltf.json["accessors"][index]
    if "sparse" not in accessor:
        return gltf.read(index)
    sparse, values = accessor["sparse"], np.zeros((accessor["count"], 3))

    def numbers(part, kind, count):
        start = gltf.json["bufferViews"][part["bufferView"]].get("byteOffset", 0) + part.get("byteOffset", 0)
        return np.frombuffer(gltf.buffer, kind, count, start)

    kind = next(name for name, code in COMPONENTS.items() if code == sparse["indices"]["componentType"])
    rows = numbers(sparse["indices"], kind, sparse["count"])
    values[rows] = numbers(sparse["values"], "f4", 3 * len(rows)).reshape(-1, 3)
    return values


def shapes_in(path, mesh=0):
    """Shape keys x vertices x 3."""
    gltf = Gltf.load(path)
    targets = gltf.json["meshes"][mesh]["primitives"][0].get("targets", [])
    return np.array([_dense(gltf, target["POSITION"]) for target in targets])


def offsets_in(path, clip, frames):
    """What the file's first mesh gains from its shape keys on a clip's frames: frames x vertices x 3."""
    gltf = Gltf.load(path)
    (animation,) = (animation for animation in gltf.json["animations"] if animation["name"] == clip)
    channel = next(channel for channel in animation["channels"] if channel["target"]["path"] == "weights")
    sampler = animation["samplers"][channel["sampler"]]
    times = gltf.read(sampler["input"]).ravel()
    keyed = gltf.read(sampler["output"]).reshape(len(times), -1)
    amounts = np.array([np.interp(np.arange(frames) / 30, times, column) for column in keyed.T])
    return np.einsum("kf,kva->fva", amounts, shapes_in(path))


def played(path, clip, degrees, wrist=0):
    """A clip that `bend` made of these angles, as the corrected file plays it."""
    offsets = offsets_in(path, clip, len(degrees))
    return np.array([skinned(angle, wrist, own) for angle, own in zip(degrees, offsets, strict=True)])
