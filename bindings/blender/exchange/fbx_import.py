# SPDX-License-Identifier: GPL-3.0-or-later
"""Prepares a copy of an FBX file for Blender's importers, and afterwards adds what they leave out."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import bpy
import numpy as np

from ..scene.matrices import Array
from ..scene.skins import armature_modifiers
from ..scene.steps import Refusal, quoted_list
from .deformers import drive_in_betweens, use_dual_quaternions
from .fbx_skeletons import BONES
from .fbx_takes import Take
from .fbx_tree import Document, Node
from .names import Aliases, made_unique

_ROOM_FOR_TAKE = len("|Take9999")  # an importer names an action after its object and its take


@dataclass
class Deformers:
    """Of one mesh."""

    is_dual: bool = False
    dual_shares: Array | None = None  # for each vertex, if it is blended with linear blend skinning
    in_betweens: dict[str, dict[float, str]] = field(default_factory=dict)  # for a shape, their names by its value


def unit_of(document: Document) -> float:
    """In metres. The importers apply it, and do not say what it was."""
    stated = (p.values[-1] for p in document.root.descendants() if p.values[:1] == [b"UnitScaleFactor"])
    centimetres = float(next(iter(document.root.child("GlobalSettings").setting(b"UnitScaleFactor") or stated), 1))
    if not centimetres > 0:
        raise Refusal(f"its UnitScaleFactor is {centimetres:g}")
    return centimetres / 100


def shorten_names(document: Document, aliases: Aliases) -> None:
    """Afterwards Blender keeps each name as it is, and each mesh can be found by its own."""
    models = document.objects("Model")
    bones = [model for model in models if model.values[2] in BONES]
    others = sorted((m for m in models if m.values[2] not in BONES), key=lambda m: m.values[2] != b"Mesh")
    for model, name in zip(others, made_unique([document.name_of(model) for model in others]), strict=True):
        document.rename(model, aliases.short(name, _ROOM_FOR_TAKE))
    for node in (*bones, *document.objects("Geometry", b"Shape"), *document.objects("Deformer", b"BlendShapeChannel")):
        document.rename(node, aliases.short(document.name_of(node)))


def find_images_from(document: Document, folder: Path) -> None:
    """Gives each image its whole path, since the copy is not in the file's folder."""
    for node in (*document.objects("Texture"), *document.objects("Video")):
        paths = [os.fsdecode(node.value(kind, b"")) for kind in ("RelativeFilename", "FileName", "Filename")]
        places = [folder / path.replace("\\", "/") for path in paths if path]
        places[1:1] = [folder / place.name for place in places]
        if places:
            found = os.fsencode(next((place for place in places if os.path.isfile(place)), places[0]))
            node.put("RelativeFilename", "S", found if document.is_ascii else b"")  # as each importer takes it
            node.put("FileName" if node.kind == "Texture" else "Filename", "S", found)


def take_out_deformers(document: Document, aliases: Aliases, notes: list[str]) -> dict[str, Deformers]:
    """Returns them by the names of the meshes. Each in-between becomes a shape of its own."""
    found: dict[str, Deformers] = {}
    cached = []
    for geometry in document.objects("Geometry", b"Mesh"):
        deformers, names = Deformers(), [document.name_of(model) for model in document.targets(geometry, "Model")]
        for skin in document.sources(geometry, "Deformer", b"Skin")[:1]:
            deformers.is_dual = skin.value("SkinningType") in (b"DualQuaternion", b"Blend")
            if skin.value("SkinningType") == b"Blend":
                deformers.dual_shares = _dual_shares(skin, len(geometry.numbers("Vertices")) // 3)
        blends = document.sources(geometry, "Deformer", b"BlendShape")
        channels = [(b, channel) for b in blends for channel in document.sources(b, "Deformer", b"BlendShapeChannel")]
        shapes = [_shapes_by_value(document, channel) for _, channel in channels]
        labels = [document.name_of(own[max(own)]) if own else "" for own in shapes]
        main_names = made_unique([label or document.name_of(c) for label, (_, c) in zip(labels, channels, strict=True)])
        for (blend, channel), own, name in zip(channels, shapes, main_names, strict=True):
            percent = next(iter(channel.setting(b"DeformPercent")), channel.value("DeformPercent", 0))
            channel.put("DeformPercent", "D", float(percent))  # an importer reads only this, and takes 100 for none
            if own and list(own) != [1]:
                deformers.in_betweens[aliases.short(name)] = _split_channel(
                    document, blend, channel, own, name, aliases
                )
            elif own:
                document.rename(own[1], aliases.short(name))
        found |= dict.fromkeys(names, deformers)
        cached += names * bool(document.sources(geometry, "Deformer", b"VertexCache"))
    if cached:
        notes.append(
            f"The file refers to a cache for {quoted_list(cached)}, which is not played. To bake that, name the cache "
            "as the source, and this file with --mesh."
        )
    return found


def add_deformers(deformers: dict[str, Deformers]) -> None:
    driven = set()  # objects may share a mesh
    for item in bpy.context.scene.objects:
        if item.type != "MESH" or not (own := deformers.get(item.name)):
            continue
        if own.is_dual:
            use_dual_quaternions(item, own.dual_shares)
        for name, in_betweens in own.in_betweens.items() if item.data not in driven else ():
            keys = item.data.shape_keys.key_blocks
            drive_in_betweens(keys[name], {value: keys[its_name] for value, its_name in in_betweens.items()})
        driven.add(item.data)


def unplayed_notes(document: Document, takes: Iterable[Take]) -> list[str]:
    """After the import."""
    curves = [(node, curve) for take in takes for (node, _), own in take.curves.items() for curve in own.values()]
    moving = {document.name_of(node) for node, curve in curves if node.values[2] == b"Mesh" and curve.moves}
    meshes = [item for item in bpy.context.scene.objects if item.type == "MESH"]
    rigs = {mesh.name: [modifier.object for modifier in armature_modifiers(mesh)] for mesh in meshes}
    joints = {bone.name for armature in bpy.data.armatures for bone in armature.bones}
    played = {name: {bone.name for rig in own[:1] for bone in rig.data.bones} for name, own in rigs.items()}
    kinds = (
        (
            [mesh.name for mesh in meshes if mesh.name in moving and not rigs[mesh.name] and not mesh.animation_data],
            "Blender does not play a mesh's own motion under a bone, so {} only follows that bone.",
        ),
        (
            [mesh.name for mesh in meshes if joints.intersection(mesh.vertex_groups.keys()) - played[mesh.name]],
            "Blender cannot make one skeleton of the joints of {}, so it does not play them all.",
        ),
    )
    return [f"{words.format(quoted_list(names))} Export it as Alembic instead." for names, words in kinds if names]


def _dual_shares(skin: Node, count: int) -> Array:
    shares, weights = np.zeros(count), skin.numbers("BlendWeights")
    vertices = skin.numbers("Indexes", int)[: len(weights)] if skin.child("Indexes").values else np.arange(len(weights))
    known = (vertices >= 0) & (vertices < count)
    shares[vertices[known]] = weights[: len(vertices)][known]
    return shares


def _shapes_by_value(document: Document, channel: Node) -> dict[float, Node]:
    """A channel's shapes, by its value at which each is reached."""
    shapes, percents = document.sources(channel, "Geometry", b"Shape"), channel.numbers("FullWeights")
    if len(shapes) == 1 and (len(percents) != 1 or len(shapes[0].numbers("Indexes")) == 1 or not percents[0]):
        return {1: shapes[0]}  # Blender's exporter stores a weight for each vertex there
    if len(percents) < len(shapes):
        percents = np.linspace(0, 100, len(shapes) + 1)[1:]
    return {float(percent) / 100: shape for percent, shape in zip(percents, shapes, strict=False) if percent}


def _split_channel(
    document: Document, blend: Node, channel: Node, shapes: dict[float, Node], name: str, aliases: Aliases
) -> dict[float, str]:
    """Leaves the channel the shape that it has at 100%, and gives each other shape a channel. Returns their names."""
    moved = {value: shape.numbers("Indexes", int) for value, shape in shapes.items()}
    vertices = np.unique(np.concatenate(list(moved.values())))
    offsets = {value: np.zeros((len(vertices), 3)) for value in (0, *shapes)}
    for value, shape in shapes.items():
        offsets[value][np.searchsorted(vertices, moved[value])] = shape.numbers("Vertices").reshape(-1, 3)
    knots = sorted(offsets)
    above = min(int(np.searchsorted(knots, 1)), len(knots) - 1)
    low, high = knots[above - 1], knots[above]
    full = offsets[low] + (1 - low) / (high - low) * (offsets[high] - offsets[low])

    def add_shape(to: Node, its_name: str, its_offsets: Array) -> None:
        shape = document.add("Geometry", its_name, b"Geometry", b"Shape")
        shape.put("Indexes", "i", vertices)
        shape.put("Vertices", "d", its_offsets)
        to.put("FullWeights", "d", np.array([100.0]))
        document.connect(shape, to)

    document.remove(list(shapes.values()))
    add_shape(channel, aliases.short(name), full)
    names = {value: aliases.short(f"{name}_at_{100 * value:g}") for value in shapes if value != 1 and len(shapes) > 1}
    for value, its_name in names.items():
        own = document.add(
            "Deformer", its_name, b"SubDeformer", b"BlendShapeChannel", Node("DeformPercent", [0.0], "D")
        )
        document.connect(own, blend)
        add_shape(own, its_name, offsets[value] - value * full)
    return names
