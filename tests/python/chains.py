"""What the tests of chains and springs share."""

from dataclasses import replace

import numpy as np

from bonewright import Channel, Clip, Model


def joints_of(model, chain, clip=None, seconds=0):
    """Where its bones' heads and its end node are."""
    return model.pose(clip, seconds)[[*chain.nodes, chain.end_node], :3, 3]


def assert_only_rotate(model, chains):
    """In every clip that moves them at all, each bone has a rotation and nothing else, and no end node has anything."""
    bones = {node for chain in chains for node in chain.nodes}
    nodes = bones | {chain.end_node for chain in chains}
    for clip in model.clips:
        keyed = sorted((c.target, c.property) for c in clip.channels if c.property != "amounts" and c.target in nodes)
        assert keyed in ([], [(node, "rotation") for node in sorted(bones)]), clip.name


def half_and_half(model, first, second, seconds):
    """The last mesh in an engine's blend of two clips: of each node's own translation and rotation."""
    frame = {}
    for clip in (c for c in model.clips if c.name in (first, second)):
        for channel in (c for c in clip.channels if c.property in ("translation", "rotation")):
            frame.setdefault((channel.target, channel.property), []).append(
                channel.values[np.abs(channel.times - seconds).argmin()]
            )
    channels = []
    for (node, kind), (a, *others) in frame.items():
        b = others[0] if others else np.array(getattr(model.nodes[node], kind))
        mean = a + b * np.sign(a @ b) if kind == "rotation" else (a + b) / 2
        channels.append(Channel(node, kind, [0], [mean / np.linalg.norm(mean) if kind == "rotation" else mean]))
    return Model(model.nodes, [replace(model.meshes[-1], shapes=())], [Clip("Blend", channels)]).play(0, 0)
