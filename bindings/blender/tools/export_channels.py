# SPDX-License-Identifier: GPL-3.0-or-later
"""Leaves out of an exported file the channels of chains' end nodes, and of garments that an engine drives."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from bpy.types import Object

from ..exchange.formats import GLTF, edited_glb
from ..scene import records
from ..scene.clips import Clip, bone_of
from ..scene.detail_keys import detail_keys_of
from ..scene.meshes import shape_keys
from ..scene.versions import Channelbag


def remove_driven_channels(rig: Object, clips: Sequence[Clip], path: Path) -> None:
    """Removes such a garment's channels from each clip that holds it at rest. Only a glTF file can do without them."""
    bakes = records.bakes_with_bones_in(rig)
    garments = [made for made in bakes if (driver := made.driver) and not driver.keys_actions]
    if path.suffix != GLTF or not garments:
        return
    bags = {clip.name: clip.channelbag for clip in clips}
    with edited_glb(path) as tree:
        for clip in tree["animations"]:
            bag = bags[clip["name"]]
            still = [made for made in garments if bag and _holds_still(bag, set(made.bones))]
            driven = {name for made in still for name in (*made.bones, *_with_only_detail_keys(made))}
            _remove_channels(tree, clip, driven)


def remove_end_channels(end_nodes: Collection[str], path: Path) -> None:
    if path.suffix == GLTF and end_nodes:
        with edited_glb(path) as tree:
            for clip in tree.get("animations", ()):
                _remove_channels(tree, clip, end_nodes)


def _remove_channels(tree: Any, clip: Any, nodes: Collection[str]) -> None:
    kept = [c for c in clip["channels"] if tree["nodes"][c["target"]["node"]]["name"] not in nodes]
    clip["samplers"] = [clip["samplers"][channel["sampler"]] for channel in kept]
    clip["channels"] = [channel | {"sampler": index} for index, channel in enumerate(kept)]


def _with_only_detail_keys(made: records.Bake) -> list[str]:
    """The names of such meshes. One channel has the amounts of all a mesh's shape keys."""
    return [mesh.name for mesh in made.meshes if 0 < len(detail_keys_of(mesh)) == len(shape_keys(mesh))]


def _holds_still(bag: Channelbag, bones: set[str]) -> bool:
    return all(len(curve.keyframe_points) <= 1 for curve in bag.curves if bone_of(curve) in bones)
