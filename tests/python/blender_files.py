"""Run in Blender's Python.

`make FOLDER` and `paint FOLDER` save scenes in each format. `look FILE.fbx` prints what Blender finds.
"""

import json
import os
import sys
from pathlib import Path

import bpy
import numpy as np

FRAMES = range(5, 17)


def empty_scene(fps=30, fps_base=1):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = fps, fps_base
    scene.frame_start, scene.frame_end = FRAMES[0], FRAMES[-1]
    return scene


def save_truth(path, objects, frames):
    """In metres, with Y up."""
    scene, played = bpy.context.scene, []
    for frame in frames:
        scene.frame_set(frame)
        shown = [item.evaluated_get(bpy.context.evaluated_depsgraph_get()) for item in objects]
        played.append([(item.matrix_world @ vertex.co)[:] for item in shown for vertex in item.data.vertices])
    positions = np.array(played)[..., [0, 2, 1]] * [1, 1, -1] * scene.unit_settings.scale_length
    np.savez(path, positions=positions, triangles=np.zeros((0, 3)), fps=scene.render.fps / scene.render.fps_base)


def cloth_scene(folder):
    """A waving sheet with a texture, and a mirrored crate that flies."""
    scene = empty_scene()
    bpy.ops.mesh.primitive_cube_add(size=0.2)
    crate = bpy.context.object
    crate.name, crate.scale = "Crate", (-1, 1, 1)
    for frame in (FRAMES[0], FRAMES[-1]):
        crate.location = crate.rotation_euler = (frame / 10, 0.5, frame / 20)
        crate.keyframe_insert("location", frame=frame)
        crate.keyframe_insert("rotation_euler", frame=frame)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=6, y_subdivisions=4, size=1)
    sheet = bpy.context.object
    sheet.name = "Sheet"
    sheet.data.shade_smooth()
    sheet.modifiers.new("Wave", "WAVE").speed = 0.05
    save_truth(folder / "cloth.npz", [crate, sheet], FRAMES)
    bpy.ops.wm.alembic_export(filepath=str(folder / "cloth.abc"), as_background_job=False)
    bpy.ops.wm.usd_export(filepath=str(folder / "cloth.usdc"), export_animation=True)

    image = bpy.data.images.new("Weave", 2, 2)
    image.filepath_raw, image.file_format = str(folder.parent / "weave.png"), "PNG"
    image.save()
    sheet.data.materials.append(material := bpy.data.materials.new("Linen"))
    material.use_nodes = True
    nodes = material.node_tree.nodes
    (texture := nodes.new("ShaderNodeTexImage")).image = image
    material.node_tree.links.new(texture.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(folder / 'ran')!r}, 'w')")
    script.use_module = True
    crate.driver_add("delta_location", 2).driver.expression = f"open({str(folder / 'ran')!r}, 'w').write('')"
    scene.unit_settings.scale_length = 0.5
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "cloth.blend"))
    (folder / "ran").unlink(missing_ok=True)


def character_scene(folder):
    """A bar of quads on three bones, with two clips at 29.97 frames a second."""
    empty_scene(30, 1.001)
    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.object
    bpy.ops.armature.select_all(action="SELECT")
    bpy.ops.armature.subdivide(number_cuts=2)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.mesh.primitive_uv_sphere_add(
        segments=6, ring_count=8, radius=0.5, location=(0, 0, 0.5), scale=(0.3, 0.3, 1)
    )
    bar = bpy.context.object
    bar.name, bar.parent = "Bar", rig
    bar.modifiers.new("Armature", "ARMATURE").object = rig
    for bone in rig.data.bones:
        group = bar.vertex_groups.new(name=bone.name)
        for vertex in bar.data.vertices:
            group.add([vertex.index], np.exp(-10 * (vertex.co.z + 0.5 - bone.head_local.z) ** 2), "REPLACE")
    bar.shape_key_add()
    for point in bar.shape_key_add(name="Swell").data:
        point.co.x *= 2
    bar.data.shape_keys.key_blocks["Swell"].value = 0
    for axis, name in enumerate(("Bow", "Twist")):
        rig.animation_data_create().action = None
        for frame in (FRAMES[0], FRAMES[-1]):
            for bone in rig.pose.bones:
                bone.rotation_quaternion = np.array([1, 0, 0, 0]) + np.eye(4)[1 + axis] * frame / 50
                bone.keyframe_insert("rotation_quaternion", frame=frame)
        rig.animation_data.action.name, rig.animation_data.action.use_fake_user = name, True
        save_truth(folder / f"{name}.npz", [bar], FRAMES)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "bar.blend"))
    bpy.ops.export_scene.fbx(filepath=str(folder / "bar.fbx"), add_leaf_bones=False, bake_anim_simplify_factor=0)
    bpy.ops.wm.usd_export(filepath=str(folder / "bar.usda"), export_animation=True)
    bar.modifiers.clear()
    bar.parent = None
    bpy.ops.export_scene.fbx(filepath=str(folder / "unskinned.fbx"), add_leaf_bones=False)


def untidy_scene(folder):
    """A cube that slides, beside what cannot be baked."""
    scene = empty_scene()
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    for frame in (FRAMES[0], FRAMES[-1]):
        cube.location.x = frame
        cube.keyframe_insert("location", frame=frame)
    save_truth(folder / "slide.npz", [cube], FRAMES)
    bpy.ops.wm.alembic_export(filepath=str(folder / "blurred.abc"), as_background_job=False, xsamples=2, gsamples=2)
    for frame, hidden in ((5, False), (8, True), (11, False)):
        cube.hide_render = hidden
        cube.keyframe_insert("hide_render", frame=frame)
    bpy.ops.wm.alembic_export(filepath=str(folder / "blinking.abc"), as_background_job=False)
    cube.modifiers.new("Cache", "MESH_CACHE").filepath = "//gone.pc2"
    bpy.ops.object.text_add()
    scene.collection.objects.link(disabled := bpy.data.objects.new("Disabled", cube.data))
    disabled.hide_viewport = True
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "untidy.blend"))


def tinted_material(folder):
    """Its texture is on the second UV set."""
    image = bpy.data.images.new("Weave", 2, 2)
    image.filepath_raw, image.file_format = str(folder / "weave.png"), "PNG"
    image.save()
    material = bpy.data.materials.new("Tinted")
    material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    uvs, texture, mix = (nodes.new(f"ShaderNode{kind}") for kind in ("UVMap", "TexImage", "Mix"))
    uvs.uv_map, texture.image, mix.data_type, mix.blend_type = "Second", image, "RGBA", "MULTIPLY"
    base = nodes["Principled BSDF"].inputs["Base Color"]
    mix.inputs[0].default_value, mix.inputs[7].default_value = 1, (1, 0.25, 0.5, 1)
    base.default_value = mix.inputs[7].default_value
    links.new(uvs.outputs[0], texture.inputs[0])
    links.new(texture.outputs[0], mix.inputs[6])
    links.new(mix.outputs[2], base)
    return material, lambda: links.new(texture.outputs[0], base)


def painted_scene(folder):
    """A curled sheet on a bone, with two UV sets, two sets of colours and two materials. Its lower half is flat."""
    empty_scene()
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=4, y_subdivisions=4, size=1)
    item, mesh = bpy.context.object, bpy.context.object.data
    item.name, item.parent = "Painted", rig
    item.modifiers.new("Armature", "ARMATURE").object = rig
    item.vertex_groups.new(name="Bone").add(range(25), 1, "REPLACE")
    for frame in (FRAMES[0], FRAMES[-1]):
        rig.pose.bones[0].location.x = frame / 10
        rig.pose.bones[0].keyframe_insert("location", frame=frame)
    for vertex in mesh.vertices:
        vertex.co.z = vertex.co.x**2
    for face in mesh.polygons:
        face.use_smooth, face.material_index = face.center.y > 0, face.center.x > 0
    uvs = np.array([corner.vector for corner in mesh.uv_layers[0].uv])
    mesh.uv_layers.new(name="Second").uv.foreach_set("vector", (uvs[:, ::-1] / 2).ravel())
    for name, values in (("Paint", uvs), ("Shade", 1 - uvs)):
        colours = np.c_[values, np.ones_like(values)]
        mesh.color_attributes.new(name, "BYTE_COLOR", "CORNER").data.foreach_set("color", colours.ravel())
    mesh.color_attributes.render_color_index = mesh.color_attributes.active_color_index = 0
    mesh.attributes.new("_WEAR", "FLOAT", "CORNER").data.foreach_set("value", uvs[:, 0].copy())
    mesh.attributes.new("tension", "FLOAT", "POINT")
    tinted, link_straight = tinted_material(folder)
    for material in (tinted, bpy.data.materials.new("Plain")):
        mesh.materials.append(material)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "painted.blend"))
    link_straight()
    bpy.ops.export_scene.fbx(filepath=str(folder / "painted.fbx"), add_leaf_bones=False)
    bpy.ops.wm.usd_export(filepath=str(folder / "painted.usdc"), export_animation=True)
    bpy.ops.wm.alembic_export(
        filepath=str(folder / "painted.abc"), as_background_job=False, vcolors=True, face_sets=True
    )


def gltf_to_usd(source, file):
    empty_scene(24)
    bpy.ops.import_scene.gltf(filepath=source, disable_bone_shape=True)
    bpy.ops.wm.usd_export(filepath=file)


def is_flat(mesh, face):
    return all(mesh.corner_normals[corner].vector.dot(face.normal) > 0.9999 for corner in face.loop_indices)


def look(file):
    empty_scene()
    bpy.ops.import_scene.fbx(filepath=file)
    found = {
        item.name: {
            "vertices": len(item.data.vertices),
            "faces": [list(face.vertices) for face in item.data.polygons],
            "uvs": [corner.vector[:] for layer in item.data.uv_layers for corner in layer.uv],
            "colours": [corner.color[:] for layer in item.data.color_attributes for corner in layer.data],
            "flat": [is_flat(item.data, face) for face in item.data.polygons],
            "materials": [material.name for material in item.data.materials],
            "keys": len(item.data.shape_keys.key_blocks) - 1 if item.data.shape_keys else 0,
        }
        for item in bpy.data.objects
        if item.type == "MESH"
    }
    print("\n" + json.dumps(found | {"fps": bpy.context.scene.render.fps}), flush=True)


if sys.argv[1] == "make":
    cloth_scene(Path(sys.argv[2]))
    character_scene(Path(sys.argv[2]))
    untidy_scene(Path(sys.argv[2]))
elif sys.argv[1] == "paint":
    painted_scene(Path(sys.argv[2]))
elif sys.argv[1] == "usd":
    gltf_to_usd(*sys.argv[2:4])
elif sys.argv[1] == "obj_to_gltf":
    empty_scene()
    bpy.ops.wm.obj_import(filepath=sys.argv[2])
    bpy.ops.export_scene.gltf(filepath=str(Path(sys.argv[2]).with_suffix(".glb")))
else:
    look(sys.argv[2])
os._exit(0)
