# SPDX-License-Identifier: GPL-3.0-or-later
"""In FBX any node can carry a skin. Blender's importers play only the joints of one skeleton, in one bind pose."""

from collections.abc import Iterator

import numpy as np

from ..scene.matrices import Array, transform_points
from ..scene.steps import quoted_list
from .fbx_tree import Document, Node

BONES = (b"LimbNode", b"Limb")

_LEAST_MISPLACED = 1e-3  # of a mesh's size


def join_skeletons(document: Document) -> None:
    """Makes a joint of each node that carries a skin, and of those above that keep a skin's joints apart."""
    for skin in document.objects("Deformer", b"Skin"):
        carriers = [_carrier(document, cluster, node) for cluster, node in _clusters(document, skin)]
        chains = [_with_ancestors(document, node) for node in carriers]
        holders = {_above_top_joint(chain) for chain in chains}
        for node in (node for chain in chains for node in chain) if len(holders) > 1 else ():
            if node.values[2] in (b"Null", b"Root"):
                _make_joint(document, node)


def bind_pose_notes(document: Document) -> list[str]:
    """On the meshes whose joints were not all bound in the pose that Blender takes for the skeleton's."""
    skins = [
        (mesh, skin)
        for mesh in document.objects("Geometry", b"Mesh")
        for skin in document.sources(mesh, "Deformer", b"Skin")
    ]
    binds = {
        node: _matrix(cluster, "TransformLink") for _, skin in skins for cluster, node in _clusters(document, skin)
    }
    names = []
    for mesh, skin in skins:
        used = [(cluster, node) for cluster, node in _clusters(document, skin) if cluster.numbers("Weights").any()]
        points = mesh.numbers("Vertices").reshape(-1, 3)
        if used and len(points):
            ends = np.array([points.min(axis=0), points.max(axis=0)])
            placed = np.array([transform_points(binds[node] @ _matrix(c, "Transform"), ends) for c, node in used])
            if np.ptp(placed, axis=0).max() > _LEAST_MISPLACED * np.linalg.norm(placed[0, 1] - placed[0, 0]):
                names += [document.name_of(model) for model in document.targets(mesh, "Model")]
    return [
        f"The joints of {quoted_list(names)} were bound in different poses, and Blender has only one, so it may be "
        "misplaced. Bind it again, or export it as Alembic."
    ] * bool(names)


def _matrix(cluster: Node, kind: str) -> Array:
    numbers = cluster.numbers(kind)
    return numbers.reshape(4, 4).T if len(numbers) == 16 else np.eye(4)


def _clusters(document: Document, skin: Node) -> Iterator[tuple[Node, Node]]:
    for cluster in document.sources(skin, "Deformer", b"Cluster"):
        for node in document.sources(cluster, "Model")[:1]:
            yield cluster, node


def _carrier(document: Document, cluster: Node, node: Node) -> Node:
    """The node as a joint. A mesh or the like stays what it is, and gets a joint below it."""
    if node.values[2] in (b"Null", b"Root", *BONES):
        if node.values[2] not in BONES or not document.sources(node, "NodeAttribute"):
            _make_joint(document, node)
    else:
        document.disconnect(node, cluster)
        parent, name = node, f"{document.name_of(node)}_joint"
        node = next((child for child in document.sources(parent, "Model") if document.name_of(child) == name), node)
        if node is parent:
            node = document.add("Model", name, b"Model", b"Null", Node("Properties70"))
            document.connect(node, parent)
            _make_joint(document, node)
        document.connect(node, cluster)
    return node


def _make_joint(document: Document, node: Node) -> None:
    node.values[2] = BONES[0]
    for attribute in document.sources(node, "NodeAttribute"):
        document.disconnect(attribute, node)
    document.connect(
        document.add("NodeAttribute", "", b"NodeAttribute", BONES[0], Node("TypeFlags", [b"Skeleton"], "S")), node
    )


def _with_ancestors(document: Document, node: Node) -> list[Node]:
    chain = [node]
    while (parents := document.targets(chain[-1], "Model")) and parents[0] not in chain:
        chain.append(parents[0])
    return chain


def _above_top_joint(chain: list[Node]) -> Node | None:
    top = max(index for index, node in enumerate(chain) if node.values[2] in BONES)
    return chain[top + 1] if top + 1 < len(chain) else None
