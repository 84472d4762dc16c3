# SPDX-License-Identifier: GPL-3.0-or-later
"""Many objects, a collection or instances on one armature, against what Blender shows of the sources."""

from unittest.mock import MagicMock

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from judging import (
    assert_as_it_was,
    delete,
    gaps_mm,
    ops,
    part,
    refused,
    reopen,
    settings,
    shown,
    snapshot,
    steps_of,
    weights,
)
from scenes import (
    BRICK,
    add_object,
    brick,
    bricks,
    character,
    debris,
    falling_wall,
    key,
    keyed_wall,
    node_tree,
    ripple,
    select,
    skirt,
    tumbling,
)

EXACT_MM = 0.05


def bake_all(*selected, **options):
    """Returns the baked meshes, in the order of their names."""
    select(*selected)
    ops.use_selected()
    assert ops.bake(**options) == {"FINISHED"}
    return baked_meshes()


def baked_meshes():
    return [item for item in bpy.data.objects if item.type == "MESH" and item.name.endswith("_Baked")]


def assert_exact(source_frames, baked):
    assert np.ptp(source_frames, axis=0).max() > 0.1
    assert gaps_mm(source_frames, shown(baked)).max() < EXACT_MM
    assert settings().bake.report.worst_mm < EXACT_MM


def collect(name, *items, parent=None):
    collection = bpy.data.collections.new(name)
    (parent or bpy.context.scene.collection).children.link(collection)
    for item in items:
        bpy.context.scene.collection.objects.unlink(item)
        collection.objects.link(item)
    return collection


def test_a_falling_wall_is_baked_exactly_and_still_falls_as_it_did():
    pieces, floor, _ = falling_wall()
    others = add_object("Lamp", bpy.data.lights.new("Lamp", "SUN")), add_object("Empty", None)
    bpy.context.scene.frame_start = 5
    source = shown([*pieces, floor], range(1, 21))[4:]
    bpy.context.scene.frame_set(1)
    select(*others, floor, *pieces)
    before = snapshot()

    baked = bake_all(*others, floor, *pieces)
    assert [mesh.name for mesh in baked] == [f"{item.name}_Baked" for item in (*pieces, floor)]
    assert_exact(source, baked)
    assert len({mesh.find_armature() for mesh in baked}) == 1
    assert len({bone for mesh in baked for vertex in weights(mesh) for bone in vertex}) == len(baked)
    assert not any(item.visible_get() for item in pieces)
    assert not any(mesh.rigid_body for mesh in baked)
    assert np.array_equal(shown([*pieces, floor], range(1, 21))[4:], source)
    ops.measure()
    assert settings().bake.report.worst_mm < EXACT_MM

    bpy.context.scene.frame_set(1)
    ops.bake(join=True)
    ops.remove_bake()
    select(*others, floor, *pieces)
    assert_as_it_was(before)


def test_a_copy_is_no_rigid_body_even_if_its_source_lies_in_the_worlds_collection():
    pieces = falling_wall(2, 1)[0]
    bpy.context.scene.collection.children.link(bpy.context.scene.rigidbody_world.collection)
    bpy.context.scene.rigidbody_world.point_cache.frame_end = 15
    assert bake_all(pieces[0])[0].rigid_body is None
    assert "cache ends on frame 15" in settings().bake.report.notes


@pytest.mark.parametrize("engine", ["UNITY", "ROBLOX"])
def test_bricks_that_touch_and_move_together_each_get_a_bone_that_follows(engine):
    pieces, carrier = bricks(4, 4), add_object("Carrier", None)
    pieces.append(brick("Brick.Twin", pieces[5].location))
    for item in pieces:
        item.parent = carrier
    key(carrier, "rotation_euler", {1: (0, 0, 0), 20: (1, 2, 3)})
    baked = bake_all(*pieces, engine=engine)
    assert_exact(shown(pieces), baked)
    assert settings().bake.report.bones == len(pieces)
    key(pieces[5], "location", {1: pieces[5].location.copy(), 20: (0, 3, 0)})
    ops.add_clip()
    assert_exact(shown(pieces), baked)


def test_hundreds_of_pieces_each_get_a_bone_and_the_report_finds_the_worst():
    bpy.context.scene.frame_end = 6
    pieces = keyed_wall(21, 10)
    source = shown(pieces)
    assert_exact(source, bake_all(*pieces))
    assert settings().bake.report.bones == len(pieces)

    ops.bake(bones=10)
    report, gaps = settings().bake.report, gaps_mm(source, shown(baked_meshes()))
    assert "210 pieces share 10 bones" in report.notes
    assert report.worst_mm == pytest.approx(gaps.max(), abs=0.01)
    ops.jump_to_worst(tool="BAKE")
    assert bpy.context.object == baked_meshes()[gaps.max(axis=0).argmax() // 8]


def odd_pieces():
    """Linked duplicates, mirrored and unevenly scaled, one of them a child, with their own materials and UVs."""
    pieces = keyed_wall(4, 1)
    stone, glass = (bpy.data.materials.new(name) for name in ("Stone", "Glass"))
    pieces[0].data.materials.append(stone)
    pieces[1].data = pieces[0].data
    pieces[1].material_slots[0].link, pieces[1].material_slots[0].material = "OBJECT", glass
    pieces[1].scale, pieces[2].scale, pieces[3].parent = (-1, 2, 0.5), (1, 3, 1), pieces[0]
    pieces[1].data.shade_smooth()
    pieces[1].data.normals_split_custom_set_from_vertices(
        [(v.co * 9 + v.co.zxy).normalized() for v in pieces[1].data.vertices]
    )
    for number, item in enumerate((pieces[0], *pieces[2:])):
        item.data.uv_layers.new(name=f"Map{number}").data.foreach_set("uv", np.arange(48) / 48 + number)
    return pieces


def looks(items):
    """For each face its material, and its corners' UVs in the order of their vertices. Also those corners' normals."""
    faces, normals = [], []
    for item in items:
        into = item.matrix_world.to_3x3().inverted().transposed()
        for face in item.data.polygons:
            material = item.material_slots[face.material_index].material if item.material_slots else None
            corners = sorted(face.loop_indices, key=lambda corner, data=item.data: data.loops[corner].vertex_index)
            faces.append((material, [item.data.uv_layers[0].data[corner].uv[:] for corner in corners]))
            normals += [(into @ item.data.corner_normals[corner].vector).normalized() for corner in corners]
    return faces, np.array(normals)


@pytest.mark.parametrize("join", [False, True])
def test_each_piece_keeps_its_materials_uvs_and_normals_whatever_its_transform(join):
    pieces = odd_pieces()
    source = shown(pieces)
    bpy.context.scene.frame_set(1)
    faces, normals = looks(pieces)
    baked = bake_all(*pieces, join=join)
    assert [mesh.name for mesh in baked] == (["Brick_Baked"] if join else [f"{p.name}_Baked" for p in pieces])
    assert_exact(source, baked)
    assert looks(baked)[0] == faces
    np.testing.assert_allclose(looks(baked)[1], normals, atol=0.01)
    assert pieces[1].data == pieces[0].data


@pytest.mark.parametrize(
    ("first", "last", "kind"),
    [((1, 1, 1), (2, 2, 2), "Uniform"), ((0, 0, 0), (1, 1, 1), "Uniform"), ((1, 1, 1), (2, 0.5, 1), "Axes")],
)
def test_keyed_scale_gives_bones_that_scale(first, last, kind):
    pieces = keyed_wall(3, 2)
    key(pieces[2], "scale", {1: first, 20: last})
    assert_exact(shown(pieces), bake_all(*pieces))
    assert f"Bone Scale: {kind}" in settings().bake.report.notes
    ops.bake(bone_scale="NONE")
    assert settings().bake.report.worst_mm > 1


def test_a_piece_that_deforms_gets_several_bones_and_the_rigid_ones_stay_exact():
    pieces, flag = keyed_wall(), ripple()
    key(flag, "location", {1: (0, 1, 0), 20: (1, 1, 1)})
    source = shown([*pieces, flag])
    baked = bake_all(*pieces, flag)
    gaps = gaps_mm(source, shown(baked))
    assert gaps[:, : 8 * len(pieces)].max() < EXACT_MM
    assert gaps.max() < 15
    assert settings().bake.report.bones == len(pieces) + 16


def test_a_collection_is_taken_with_its_children_as_it_is_at_each_bake():
    pieces = keyed_wall(3, 2)
    wall = collect("Wall", *pieces[:2], add_object("Camera", bpy.data.cameras.new("Camera")))
    collect("Top", *pieces[2:5], parent=wall)
    collect("Spare", brick("Whole"), parent=wall)
    layer = bpy.context.view_layer.layer_collection.children["Wall"]
    layer.children["Spare"].exclude = True
    pieces[1].hide_set(True)
    bpy.context.view_layer.active_layer_collection = layer
    ops.use_selected()
    ops.bake()
    assert_exact(shown(pieces[:5]), baked_meshes())
    assert 'disabled in viewports: "Whole"' in settings().bake.report.notes

    wall.objects.link(pieces[5])
    ops.use_selected(collection="Wall")
    ops.bake(join=True)
    assert_exact(shown(pieces), [bpy.data.objects["Wall_Baked"]])
    ops.remove_bake()
    assert [item.hide_get() for item in pieces] == [False, True, False, False, False, False]
    assert (baked_meshes(), bpy.data.collections.keys()) == ([], ["Spare", "Top", "Wall"])
    refused(ops.use_selected, 'no collection "Roof"', collection="Roof")


def nested_debris():
    """Its own mesh, and instances of instances of a collection, which has a mirrored brick."""
    item, parts = brick("Debris"), bpy.data.collections.new("Parts")
    for piece in bricks(2, 1):
        bpy.context.scene.collection.objects.unlink(piece)
        parts.objects.link(piece)
    parts.objects[0].scale.x = -1
    parts.objects[0].data.materials.append(bpy.data.materials.new("Stone"))
    node, output = node_tree(item)
    instances = tumbling(node, tumbling(node, node("GeometryNodeCollectionInfo", {"Collection": parts}), 3), 4)
    output(node("GeometryNodeJoinGeometry", {0: [node("NodeGroupInput"), instances]}))
    return item


def test_nested_instances_are_baked_with_the_objects_own_mesh_and_measured_while_it_is_hidden():
    item = nested_debris()
    source = shown([item])
    assert source.shape[1] == 8 * 25
    (baked,) = bake_all(item)
    assert_exact(source, [baked])
    assert sum(baked.data.materials[face.material_index] is not None for face in baked.data.polygons) == 6 * 12
    ops.measure()
    ops.bake()
    assert_exact(source, baked_meshes())
    assert item.hide_get()


def test_realized_instances_collection_instances_and_text_are_pieces_too():
    item = add_object("Realized", bpy.data.meshes.new("Realized"))
    node, output = node_tree(item)
    output(node("GeometryNodeRealizeInstances", {0: tumbling(node, node("GeometryNodeMeshCube", {"Size": BRICK}), 20)}))
    empty, text = add_object("Empty", None), add_object("Text", bpy.data.curves.new("Text", "FONT"))
    empty.instance_type, empty.instance_collection, text.data.body = (
        "COLLECTION",
        collect("Parts", *keyed_wall(2, 1)),
        "I",
    )
    for moving in (empty, text):
        key(moving, "location", {1: (0, 0, 1), 20: (len(moving.name), 0, 2)})
    assert_exact(shown([empty, item, text]), bake_all(empty, item, text))


def test_an_instance_is_followed_by_its_id_when_their_order_changes():
    item = add_object("Debris", bpy.data.meshes.new("Debris"))
    node, output = node_tree(item)
    instances = tumbling(node, node("GeometryNodeMeshCube", {"Size": BRICK}), 5)
    instances = node("GeometryNodeSetID", {0: instances, "ID": node("GeometryNodeInputIndex")})
    shuffled = node("GeometryNodeSortElements", {0: instances}, domain="INSTANCE")
    weight = node(
        "ShaderNodeMath",
        {0: node("GeometryNodeInputIndex"), 1: node("GeometryNodeInputSceneTime")},
        operation="MULTIPLY",
    )
    weight = node(
        "ShaderNodeMath", {0: node("ShaderNodeMath", {0: weight, 1: 9}, operation="MULTIPLY")}, operation="SINE"
    )
    shuffled.id_data.links.new(weight, shuffled.node.inputs["Sort Weight"])
    last = output(instances) or next(n for n in shuffled.id_data.nodes if n.type == "GROUP_OUTPUT")
    source = shown([item])
    shuffled.id_data.links.new(shuffled, last.inputs[0])
    assert gaps_mm(source, shown([item])).max() > 100
    assert_exact(source, bake_all(item))


def test_a_changing_count_is_refused_with_the_object_and_the_frame():
    item, pieces = debris(5), keyed_wall(2, 1)
    count = next(n for n in item.modifiers[0].node_group.nodes if "Count" in n.inputs).inputs["Count"]
    key(count, "default_value", {6: 5, 7: 6})
    bpy.context.scene.frame_set(1)
    select(item, *pieces)
    ops.use_selected()
    refused(ops.bake, '"Debris" has 5 instances on frame 1 and 6 on frame 7')
    key(pieces[1].modifiers.new("Triangulate", "TRIANGULATE"), "show_viewport", {1: False, 3: True})
    bpy.context.scene.frame_set(1)
    refused(ops.bake, '"Brick.0001" has 6 faces on frame 1 and 12 on frame 3')


def test_baking_again_replaces_every_bake_that_shares_a_piece():
    pieces = keyed_wall(3, 2)
    source = shown(pieces)
    bake_all(*pieces[:2])
    bake_all(*pieces[2:5])
    pieces[1].hide_set(False)
    pieces[2].hide_set(False)
    bake_all(pieces[1], pieces[2], pieces[5])
    assert [item.hide_get() for item in pieces] == [False, True, True, False, False, True]
    assert 'also had "Brick.0000", "Brick.0003", "Brick.0004"' in settings().bake.report.notes
    assert len(bpy.data.armatures) == 1

    everything = [item for item in bpy.context.scene.objects if item.visible_get()]  # with the bake and its armature
    assert_exact(source, bake_all(*everything))
    names = bpy.data.objects.keys(), bpy.data.collections.keys(), bpy.data.armatures[0].bones.keys()
    assert_exact(source, bake_all(baked_meshes()[3], keep_skeleton=True))
    assert (bpy.data.objects.keys(), bpy.data.collections.keys(), bpy.data.armatures[0].bones.keys()) == names
    settings().bake.start = baked_meshes()[1]
    ops.bake(keep="WEIGHTS")
    assert_exact(source, baked_meshes())


def test_renamed_and_deleted_pieces_do_not_stop_a_bake_from_being_removed(tmp_path):
    pieces = keyed_wall(3, 2)
    baked = bake_all(*pieces)
    pieces[0].name, baked[1].name = "Zebra", "Mine"
    objects = reopen(tmp_path)
    ops.measure()
    assert settings().bake.report.worst_mm < EXACT_MM
    objects["Brick.0002"].hide_set(False)
    delete(objects["Brick.0002"])
    refused(ops.measure, '"Brick.0002", has been deleted')
    bpy.data.objects.remove(objects["Zebra"])
    bpy.data.objects.remove(objects["Brick.0000_Baked"])
    ops.remove_bake()
    assert sorted(item.name for item in bpy.context.scene.objects if item.visible_get()) == [
        f"Brick.000{n}" for n in (1, 3, 4, 5)
    ]
    ops.bake()
    assert len(baked_meshes()) == 4


@pytest.mark.parametrize("join", [False, True])
def test_another_fall_is_added_as_a_clip(join):
    pieces = keyed_wall(3, 2)
    pieces[1].animation_data_clear()
    pieces[2].animation_data_clear()
    baked = bake_all(*pieces, join=join)
    key(pieces[2], "location", {1: pieces[2].location.copy(), 20: (0, 3, 0)})
    source = shown(pieces)
    pieces[0].name = "Zebra"
    ops.add_clip()
    assert_exact(source, baked)
    assert len(bpy.data.armatures[0].bones) == 7


@pytest.mark.parametrize("engine", ["GODOT", "UNITY"])
def test_the_exported_pieces_play_as_their_sources(engine, tmp_path):
    pieces = odd_pieces()
    source = shown(pieces)
    bake_all(*pieces)
    ops.export(engine=engine, directory=str(tmp_path))
    assert settings().export.report.worst_mm < EXACT_MM
    bpy.data.batch_remove(list(bpy.data.objects))
    (file,) = tmp_path.iterdir()
    part("exchange.formats").import_file(file)
    first = round(bpy.data.objects["Brick.0000_Baked"].find_armature().animation_data.action.frame_range[0])
    last = shown(baked_meshes(), [first + 19])[0]
    assert 1000 * np.linalg.norm(source[-1][:, None] - last, axis=2).min(axis=1).max() < EXACT_MM


def test_an_export_of_more_bones_than_a_piece_has_vertices_is_exact_and_suggests_join(tmp_path):
    bpy.context.scene.frame_end = 6
    bake_all(*keyed_wall(6, 5))
    ops.export(engine="GODOT", directory=str(tmp_path))
    assert settings().export.report.worst_mm < EXACT_MM
    assert "draws the 30 meshes" in settings().export.report.notes


def test_a_cancel_at_any_stage_and_an_undo_leave_the_scene_as_it_was():
    select(nested_debris(), *keyed_wall(2, 1))
    ops.use_selected()
    before = snapshot()
    for stage in ("Reading the source", "Solving", "Measuring"):
        steps = steps_of("bake")
        while next(steps).stage != stage:
            pass
        steps.close()
        assert_as_it_was(before)
    bpy.ops.ed.undo_push()
    ops.bake("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert_as_it_was(before)


def test_a_garment_of_several_objects_goes_onto_a_rig_with_its_pins_and_detail_keys():
    rig, _ = character(Matrix.Translation((1, 0, 0)))
    parts = skirt(rig, "Skirt_Lower"), skirt(rig, "Skirt_Upper", top=1.1, phase=1)
    parts[1].vertex_groups.new(name="Waist").add(range(20), 1, "REPLACE")
    source = shown(parts)
    select(rig, *parts)
    before = snapshot()
    baked = bake_all(rig, *parts, bones=6, pin_group="Waist")
    plain = gaps_mm(source, shown(baked))
    assert [mesh.find_armature() for mesh in baked] == [rig, rig]
    assert plain[:, 200:220].max() < EXACT_MM

    ops.bake(bones=6, detail_keys=3)
    gaps = gaps_mm(source, shown(baked_meshes()))
    assert all(gaps[:, rows].mean() < 0.5 * plain[:, rows].mean() for rows in (slice(200), slice(200, None)))
    assert settings().bake.report.worst_mm == pytest.approx(gaps.max(), abs=0.01)
    ops.remove_bake()
    select(rig, *parts)
    assert_as_it_was(before)


def test_rigid_pieces_are_exact_on_a_moving_rig_too():
    rig, pieces = character()[0], keyed_wall()
    baked = bake_all(rig, *pieces)
    assert {mesh.find_armature() for mesh in baked} == {rig}
    assert_exact(shown(pieces), baked)


def test_what_cannot_go_with_several_objects_is_refused_by_name():
    pieces = keyed_wall(2, 1)
    pieces[0].modifiers.new("Thick", "SOLIDIFY")
    source = shown(pieces)
    baked = bake_all(*pieces, modifiers="LIVE")
    assert [mesh.modifiers.keys() for mesh in baked] == [["Armature", "Thick"], ["Armature"]]
    assert_exact(source, baked)
    refused(ops.bake, "Keep Live cannot go with Join", modifiers="LIVE", join=True)
    refused(ops.bake, "Shape Keys to Bones cannot go with a Source of several objects", shapes=True)
    refused(ops.bake, "bones cannot go with auto_bones", bones=3, auto_bones=True)


def test_typing_a_number_of_bones_ends_auto_only_where_the_panel_shows_that():
    values = settings().bake
    values.source, values.bones = ripple(), 3
    bake_all(*keyed_wall(3, 2))
    assert values.report.bones == 6
    values.bones = 4
    ops.bake()
    assert values.report.bones == 4


def test_the_panel_offers_join_and_auto_only_for_several_pieces():
    def drawn():
        layout = MagicMock()
        layout.column.return_value = layout.row.return_value = layout.split.return_value = layout
        layout.panel.return_value = MagicMock(), None  # its sections are closed
        part("ui.bake_panel").BakePanel().draw(layout)
        return {call.args[1] for call in layout.prop.call_args_list}

    pieces = bricks(2, 1)
    select(pieces[0])
    ops.use_selected()
    for_one = drawn()
    select(*pieces)
    ops.use_selected()
    assert for_one ^ drawn() == {"bones", "auto_bones", "join"}
    settings().bake.collection = collect("Wall", pieces[0])
    assert for_one ^ drawn() == {"source", "collection"}


def test_a_record_of_version_3_is_measured_and_replaced_by_a_bake_of_more_objects():
    pieces = keyed_wall(2, 1)
    (record,) = bake_all(pieces[0])[0].parent["bonewright_bakes"].values()
    del record["more_sources"], record["joined"], record["clips"]["0"]["more_sources"]
    record["version"] = 3
    ops.measure()
    assert_exact(shown(pieces), bake_all(*baked_meshes(), pieces[1]))
    assert len(bpy.data.armatures) == 1
