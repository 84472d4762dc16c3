# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a texture's tint. FBX stores it beside the texture, and Blender's nodes multiply the two."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, NodeSocket

from ..scene.matrices import Array
from ..scene.state import overridden
from ..scene.steps import quoted_list

_FBX_INPUTS = ("Base Color", "Alpha", "Emission Color", "Metallic", "Roughness")
_NOT_TINTS = (0, 0.8, 1)  # exporters leave these greys beside a texture
_SUFFIXES = {b"\x89PNG": ".png", b"\xff\xd8": ".jpg", b"RIFF": ".webp"}


class _Product(NamedTuple):
    """What reaches a shader's input, as a texture times a colour."""

    texture: NodeSocket | None
    factor: Array
    is_exact: bool = True


def link_tints() -> None:
    """After an FBX import, which leaves each tint unused on the input that the texture is linked to."""
    for material in bpy.data.materials:
        shader = _node(material, "BSDF_PRINCIPLED")
        base = shader and shader.inputs["Base Color"]
        if base and base.links and not any(np.allclose(base.default_value[:3], grey) for grey in _NOT_TINTS):
            mix = material.node_tree.nodes.new("ShaderNodeMix")
            mix.data_type, mix.blend_type = "RGBA", "MULTIPLY"
            amount, texture, tint = _in_use(mix.inputs)
            amount.default_value, tint.default_value = 1, base.default_value
            material.node_tree.links.new(base.links[0].from_socket, texture)
            material.node_tree.links.new(_in_use(mix.outputs)[0], base)


def has_computed_colour(material: Material) -> bool:
    """Whether its base colour is more than a texture, a tint and vertex colours, which is all that files can hold."""
    base = _base_colour(material)
    return bool(base) and not _traced(base).is_exact


@contextmanager
def fbx_materials(meshes: list[Mesh]) -> Iterator[list[str]]:
    """Gives the meshes copies of their materials that the FBX exporter can read. Yields notes on what is lost.

    It creates data-blocks, so use it within `temporary_data`.
    """
    copies, simplified = {}, []
    with ExitStack() as stack:
        for mesh in meshes:
            for slot, material in enumerate(mesh.materials):
                if material and material not in copies:
                    name, copy = material.name, material.copy()
                    copies[material] = copy
                    if not material.library:
                        stack.enter_context(overridden(material, name=f"{material.session_uid} original"))
                    stack.callback(setattr, copy, "name", f"{copy.session_uid} copy")
                    copy.name = name
                    simplified += [name] * (not _flatten(copy, mesh))
                mesh.materials[slot] = copies.get(material)
        images = {node.image for copy in copies.values() for node in _nodes(copy, "TEX_IMAGE") if node.image}
        for image in images:
            if image.packed_file and not image.filepath:  # the exporter embeds one image for each path
                stack.enter_context(overridden(image, filepath_raw=_file_name(image)))
        yield [
            f"FBX cannot hold all the textures and nodes of {quoted_list(simplified)}, so set those materials up again "
            "in the engine. It takes whole images on the first UV set, and a tint."
        ] * bool(simplified)


def _file_name(image: Image) -> str:
    start = image.packed_file.data[:4]
    suffix = next((suffix for magic, suffix in _SUFFIXES.items() if start.startswith(magic)), "")
    return f"//{bpy.path.clean_name(image.name)}{suffix}"


def _nodes(material: Material, kind: str) -> list[Any]:
    """Those of that kind whose output is used."""
    nodes = material.node_tree.nodes if material.node_tree else ()
    return [node for node in nodes if node.type == kind and any(output.is_linked for output in node.outputs)]


def _node(material: Material, kind: str) -> Any:
    return next(iter(_nodes(material, kind)), None)


def _in_use(sockets: Any) -> list[NodeSocket]:
    return [socket for socket in sockets if socket.enabled]


def _base_colour(material: Material) -> NodeSocket | None:
    shaders = (_node(material, kind) for kind in ("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "EMISSION"))
    return next((shader.inputs[0] for shader in shaders if shader), None)


def _flatten(material: Material, mesh: Mesh) -> bool:
    """Links each texture straight to the shader, and leaves its tint on that input. Returns whether that is all."""
    if (base := _base_colour(material)) is None:
        return not _nodes(material, "TEX_IMAGE")
    tree, images = material.node_tree, {node.image for node in _nodes(material, "TEX_IMAGE")}
    shader, products = base.node, {"Base Color": _traced(base)}
    if shader.type == "BSDF_PRINCIPLED":
        products = {name: _traced(shader.inputs[name]) for name in _FBX_INPUTS}
    else:
        shader = tree.nodes.new("ShaderNodeBsdfPrincipled")
        for output in (node for node in tree.nodes if node.type == "OUTPUT_MATERIAL"):
            tree.links.new(shader.outputs[0], output.inputs[0])
    for name, product in products.items():
        socket = shader.inputs[name]
        if product.is_exact or (product.texture and name in ("Base Color", "Alpha", "Emission Color")):
            socket.default_value = product.factor if socket.type == "RGBA" else product.factor[0]
            if product.texture:
                tree.links.new(product.texture, socket)

    bump = _node(material, "NORMAL_MAP")
    inputs = [*shader.inputs, *([bump.inputs["Color"]] if bump else [])]
    kept = [link.from_node for socket in inputs for link in socket.links if link.from_node.type == "TEX_IMAGE"]
    first_uvs = ("", *mesh.uv_layers.keys()[:1])
    unnamed = [node for node in kept if not node.inputs[0].links]  # these are on the rendered set
    return (
        all(product.is_exact for name, product in products.items() if name != "Alpha")
        and images == {node.image for node in kept}
        and all(_has_file(node.image) for node in kept if node.image)
        and not (unnamed and mesh.uv_layers and not mesh.uv_layers[0].active_render)
        and all(node.uv_map in first_uvs for node in _nodes(material, "UVMAP"))
    )


def _has_file(image: Image) -> bool:
    return bool(image.packed_file) or Path(bpy.path.abspath(image.filepath, library=image.library)).is_file()


def _traced(socket: NodeSocket) -> _Product:
    white = np.ones(4)
    if not socket.links:
        return _Product(None, np.resize(np.array(getattr(socket, "default_value", 1)), 4))
    output = socket.links[0].from_socket
    node, inputs = output.node, _in_use(output.node.inputs)
    if node.type == "TEX_IMAGE":
        return _Product(output, white)
    if node.type in ("VERTEX_COLOR", "ATTRIBUTE"):  # the mesh has those
        return _Product(None, white)
    if node.type in ("RGB", "VALUE"):
        return _Product(None, np.resize(np.array(output.default_value), 4))
    if node.type == "REROUTE":
        return _traced(inputs[0])
    if getattr(node, "blend_type", "") == "MULTIPLY" and not inputs[0].links:
        a, b, amount = _traced(inputs[1]), _traced(inputs[2]), inputs[0].default_value
        b = _Product(b.texture, 1 + amount * (b.factor - 1), b.is_exact and (amount == 1 or not b.texture))
    elif getattr(node, "operation", "") == "MULTIPLY":
        a, b = _traced(inputs[0]), _traced(inputs[1])
    else:
        textures = (_traced(linked).texture for linked in inputs if linked.links)
        return _Product(next(filter(None, textures), None), white, False)
    return _Product(
        a.texture or b.texture, a.factor * b.factor, a.is_exact and b.is_exact and not (a.texture and b.texture)
    )
