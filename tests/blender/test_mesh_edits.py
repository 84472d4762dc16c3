# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones: a new bake keeps the user's edits to the baked meshes' materials and UVs."""

import bmesh
import bpy
import pytest

from judging import bake, delete, ops, refused, reopen, settings, steps_of, targets
from scenes import ripple, select, sheet


@pytest.fixture(autouse=True)
def quick(empty_file):
    bpy.context.scene.frame_end = 6
    settings().bake.bones, settings().bake.quality = 2, "FAST"


def material(name):
    return bpy.data.materials.get(name) or bpy.data.materials.new(name)


def paint(item, name, faces=()):
    """Adds a slot, and assigns those faces to it."""
    item.data.materials.append(material(name))
    for face in faces:
        item.data.polygons[face].material_index = len(item.data.materials) - 1


def shift(item, name, by):
    """Moves each corner of a UV map by another amount. The map is added if it is missing."""
    layer = item.data.uv_layers.get(name) or item.data.uv_layers.new(name=name)
    for index, corner in enumerate(layer.data):
        corner.uv.x += by * (1 + index / 100)


def materials(item):
    slots = [(slot.link, slot.material and slot.material.name) for slot in item.material_slots]
    return slots, [slots[face.material_index][1] for face in item.data.polygons if slots]


def uvs(item):
    return {
        layer.name: ([(*corner.uv, corner.pin_uv) for corner in layer.data], layer.active, layer.active_render)
        for layer in item.data.uv_layers
    }


def look(item):
    seams = {edge.key for edge in item.data.edges if edge.use_seam}
    return materials(item), list(uvs(item).items()), seams


def notes():
    return "\n".join(line for line in settings().bake.report.notes.splitlines() if "_Baked" in line)


def dressed(item=None):
    item = item or ripple()
    paint(item, "Cloth")
    paint(item, "Trim", range(8))
    shift(item, "Detail", 1)
    shift(item, "Dirt", 2)
    return item


def edit_everything(item):
    item.material_slots[0].material = material("Silk")
    item.material_slots[1].link = "OBJECT"
    item.material_slots[1].material = material("Gold")
    paint(item, "Patch", [3, 12])
    layers = item.data.uv_layers
    layers.remove(layers["Detail"])
    layers["Dirt"].name = "Grime"
    shift(item, "UVMap", 0.25)
    shift(item, "Lightmap", 3)
    item.data.attributes.new(".pn.UVMap", "BOOLEAN", "CORNER").data[5].value = True  # `pin_uv` is broken in 4.2
    item.data.edges[7].use_seam = True
    layers["Lightmap"].active = layers["Grime"].active_render = True


def test_edits_outlast_saving_renaming_and_several_bakes_also_on_a_target(tmp_path):
    source = dressed()
    targets(dressed(sheet("Coarse", cuts=4)))
    bake(source)
    names = "Sheet_Baked", "Coarse_Baked"
    for name in names:
        edit_everything(bpy.data.objects[name])
    wanted, as_modelled = [look(bpy.data.objects[name]) for name in names], look(source)
    assert wanted[0] != as_modelled
    bpy.data.objects["Sheet_Baked"].name = "Mine"
    objects = reopen(tmp_path)
    for bones in (3, 2):
        bake(objects["Sheet"], bones=bones)
        assert [look(objects[name]) for name in names] == wanted
        assert objects["Sheet_Baked"].data.materials[1].name == "Trim"
        assert not notes()
    assert look(objects["Sheet"]) == as_modelled

    settings().bake.targets = None
    bake(objects["Sheet"])
    assert 'You had edited "Coarse_Baked"' in notes()
    assert look(objects["Coarse_Baked_Edited"]) == wanted[1]


def test_the_sources_changes_reach_a_mesh_that_was_not_edited():
    source = dressed()
    targets(sheet("Coarse", cuts=4))
    bake(source)
    edit_everything(source)
    settings().bake.targets = None
    baked = bake(source)
    assert (materials(baked)[1], look(baked)[1:]) == (materials(source)[1], look(source)[1:])
    assert not notes()


def test_changes_to_different_things_are_both_kept():
    source = dressed()
    baked = bake(source)
    paint(baked, "Patch", [20])
    shift(baked, "Detail", 0.5)
    baked.data.uv_layers["UVMap"].name = "Base"
    detail = uvs(baked)["Detail"]
    bpy.data.materials["Trim"].name = "Hem"
    source.material_slots[0].material = material("Wool")
    paint(source, "Button", [30])
    shift(source, "UVMap", 0.1)
    source.data.uv_layers["Detail"].name = "Fine"
    baked = bake(source)
    assert materials(baked)[1] == [{20: "Patch", 30: "Button"}.get(n, "Hem" if n < 8 else "Wool") for n in range(64)]
    assert len(baked.material_slots) == 4
    assert uvs(baked) == {"Base": uvs(source)["UVMap"], "Fine": detail, "Dirt": uvs(source)["Dirt"]}
    assert not notes()


def test_removed_and_reordered_slots_follow_their_materials():
    source = dressed()
    paint(source, "Lining", [40])
    baked = bake(source)
    select(baked)
    baked.active_material_index = 2
    bpy.ops.object.material_slot_move(direction="UP")
    baked.active_material_index = 2
    bpy.ops.object.material_slot_remove()
    source.material_slots[2].material = material("Fur")
    slots, faces = materials(baked)
    assert slots == [("DATA", "Cloth"), ("DATA", "Lining")]
    assert materials(bake(source)) == ([slots[0], ("DATA", "Fur")], [name.replace("Lining", "Fur") for name in faces])


def test_where_both_changed_the_edit_stays_with_a_note_until_the_mesh_is_deleted():
    source = dressed()
    baked = bake(source)
    for item, name, by in ((baked, "Silk", 0.2), (source, "Wool", 0.4)):
        item.material_slots[0].material = material(name)
        shift(item, "UVMap", by)
    wanted = look(baked)
    baked = bake(source)
    assert look(baked) == wanted
    assert 'and its source had changes to the material slots and the UV map "UVMap"' in notes()
    delete(baked)
    assert look(bake(source)) == look(source)


def test_other_faces_keep_the_slots_and_names_and_the_old_mesh_stays_for_the_rest():
    source = dressed()
    edit_everything(baked := bake(source))
    before = look(baked)
    source.modifiers.new("Finer", "SUBSURF").levels = 1
    baked = bake(source)
    assert materials(baked) == (before[0][0], ["Gold"] * 32 + ["Silk"] * 224)
    assert list(uvs(baked)) == ["UVMap", "Grime"]
    assert 'the faces\' materials, the UV map "UVMap", the UV map "Lightmap" and the seams are lost' in notes()
    kept = bpy.data.objects["Sheet_Baked_Edited"]
    assert (look(kept), kept.visible_get(), kept.parent) == (before, False, None)

    source.modifiers["Finer"].show_viewport = False  # what is left of the edits suits any faces
    bake(source)
    assert not notes()


@pytest.mark.parametrize("change", ["reordered", "extruded", "vertex deleted"])
def test_faces_are_matched_only_while_their_vertices_keep_their_numbers(change):
    source = dressed()
    baked = bake(source)
    paint(baked, "Patch", [20])
    shift(baked, "UVMap", 0.25)

    def by_face(item):
        layer = item.data.uv_layers["UVMap"].data
        faces = zip(item.data.polygons, materials(item)[1], strict=True)
        return {tuple(f.vertices): (name, [tuple(layer[c].uv) for c in f.loop_indices]) for f, name in faces}

    edited, mesh = by_face(baked), bmesh.new()
    mesh.from_mesh(source.data)
    if change == "reordered":
        mesh.faces.sort(key=lambda face: 63 - face.index)
    elif change == "extruded":
        bmesh.ops.extrude_edge_only(mesh, edges=[next(edge for edge in mesh.edges if edge.is_boundary)])
    else:
        mesh.verts.remove(next(iter(mesh.verts)))
    mesh.to_mesh(source.data)
    assert by_face(bake(source)) == by_face(source) | ({} if change == "vertex deleted" else edited)
    assert ("are lost" in notes()) == bool(notes()) == (change != "reordered")


def test_a_baked_mesh_whose_own_faces_were_changed_is_kept_and_plays_no_more():
    source = dressed()
    baked = bake(source, detail_keys=1)
    shift(baked, "UVMap", 0.25)
    select(baked)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.quads_convert_to_tris()
    assert ops.bake() == {"FINISHED"}
    assert look(bpy.data.objects["Sheet_Baked"]) == look(source)
    kept = bpy.data.objects["Sheet_Baked_Edited"]
    assert (len(kept.data.polygons), kept.data.shape_keys, len(kept.modifiers)) == (128, None, 0)
    assert "are lost" in notes()


def test_the_users_uv_maps_come_first_where_blender_has_no_room_for_all():
    source = ripple()
    baked = bake(source)
    for number in range(7):
        shift(baked, f"Mine{number}", number + 1)
    wanted = uvs(baked)
    shift(source, "Late", 9)
    assert uvs(bake(source)) == wanted
    assert 'no room for "Late"' in notes()


def test_all_slots_and_uv_maps_can_be_removed():
    source = dressed()
    baked = bake(source)
    baked.data.materials.clear()
    while baked.data.uv_layers:
        baked.data.uv_layers.remove(baked.data.uv_layers[0])
    assert look(bake(source)) == (([], []), [], set())


def test_a_failed_or_cancelled_bake_leaves_the_edits():
    source = dressed()
    edit_everything(baked := bake(source))
    wanted = look(baked)
    refused(ops.bake, "no vertex group", pin_group="Missing")
    steps = steps_of("bake")
    next(progress for progress in steps if progress.stage == "Measuring")
    steps.close()
    assert look(baked) == wanted
    assert look(bake(source)) == wanted


def test_a_bake_of_the_first_release_keeps_what_differs_and_gains_what_it_lacks(objects):
    shift(objects["Flag_Baked"], "UVMap", 0.25)
    edited = uvs(objects["Flag_Baked"])["UVMap"]
    paint(objects["Flag"], "Cloth")
    shift(objects["Flag"], "Detail", 1)
    baked = bake(objects["Flag"], bones=2, quality="FAST")
    assert uvs(baked) == {"UVMap": edited, "Detail": uvs(objects["Flag"])["Detail"]}
    assert set(materials(baked)[1]) == {"Cloth"}
    assert notes().startswith('"Flag_Baked" differed from its source in the UV map "UVMap", and had no record')
    assert "Coarse" not in notes()


def test_a_bake_of_the_first_release_is_kept_if_its_source_has_other_faces(objects):
    before = look(objects["Flag_Baked"])
    objects["Flag"].modifiers.new("Finer", "SUBSURF").levels = 1
    bake(objects["Flag"], bones=2, quality="FAST")
    assert 'any edits to the UV map "UVMap" are lost' in notes()
    assert look(objects["Flag_Baked_Edited"]) == before
