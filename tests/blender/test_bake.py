# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones, into a new armature."""

import struct

import bpy
import numpy as np
import pytest

from judging import (
    assert_as_it_was,
    assert_reported,
    bake,
    curves,
    gaps_mm,
    ops,
    played,
    refused,
    settings,
    snapshot,
    weights,
)
from scenes import add_object, key, new_file, pinned_cloth, select, sheet, waving


def soft_body():
    item = sheet(cuts=8)
    item.vertex_groups.new(name="Goal").add(range(9), 1, "REPLACE")
    item.modifiers.new("Soft", "SOFT_BODY").settings.vertex_group_goal = "Goal"
    return item


def alembic(folder):
    waving()
    bpy.ops.wm.alembic_export(filepath=str(folder / "a.abc"), start=1, end=20, as_background_job=False)
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.wm.alembic_import(filepath=str(folder / "a.abc"), as_background_job=False)
    return next(item for item in bpy.data.objects if item.type == "MESH")


def mesh_cache(folder):
    item = waving()
    frames = played(item, range(21)).astype("<f4")
    header = struct.pack("<12siiffi", b"POINTCACHE2\0", 1, frames.shape[1], 0, 1, len(frames))
    (folder / "a.pc2").write_bytes(header + frames.tobytes())
    item.modifiers.clear()
    cache = item.modifiers.new("Cache", "MESH_CACHE")
    cache.cache_format, cache.filepath = "PC2", str(folder / "a.pc2")
    return item


def shape_keys():
    item = sheet()
    item.shape_key_add()
    shape = item.shape_key_add()
    for point in shape.data:
        point.co.z = 0.3 * point.co.x**2
    key(shape, "value", {1: 0, 20: 1})
    return item


def twist():
    item = sheet()
    key(item.modifiers.new("Twist", "SIMPLE_DEFORM"), "angle", {1: 0, 20: 2})
    return item


def lattice():
    item, cage = sheet(), add_object("Cage", bpy.data.lattices.new("Cage"))
    cage.data.points_u = 3
    cage.data.points[1].co_deform.z += 0.5
    key(cage, "location", {1: (-0.5, 0, 0), 20: (0.5, 0, 0)})
    item.modifiers.new("Lattice", "LATTICE").object = cage
    return item


def with_nodes(item):
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    item.modifiers.new("Nodes", "NODES").node_group = tree
    return tree, tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")


def simulation_nodes():
    item = sheet()
    tree, start, end = with_nodes(item)
    kinds = ("SimulationInput", "SimulationOutput", "SetPosition", "InputPosition")
    first, last, move, place = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    first.pair_with_output(last)
    nudge = tree.nodes.new("ShaderNodeVectorMath")
    nudge.operation, nudge.inputs[1].default_value = "CROSS_PRODUCT", (0.02, 0.01, 0)
    tree.links.new(start.outputs[0], first.inputs["Geometry"])
    tree.links.new(first.outputs["Geometry"], move.inputs["Geometry"])
    tree.links.new(place.outputs[0], nudge.inputs[0])
    tree.links.new(nudge.outputs[0], move.inputs["Offset"])
    tree.links.new(move.outputs[0], last.inputs["Geometry"])
    tree.links.new(last.outputs["Geometry"], end.inputs[0])
    return item


@pytest.mark.parametrize(
    "make", [pinned_cloth, soft_body, alembic, mesh_cache, shape_keys, waving, twist, lattice, simulation_nodes]
)
def test_each_kind_of_source_is_baked_and_measured_as_blender_plays_it(make, tmp_path):
    source = make(tmp_path) if make in (alembic, mesh_cache) else make()
    baked = bake(source)
    frames, report = played(source), settings().bake.report
    gaps = gaps_mm(frames, played(baked))
    assert_reported(report, gaps)
    assert gaps[report.worst_frame - 1, report.worst_vertex] == pytest.approx(gaps.max(), abs=1e-3)
    assert 0 < report.worst_mm < 0.15 * gaps_mm(frames, frames[:1]).max()
    assert baked.parent.name == f"{source.name}_Bones"
    assert [modifier.type for modifier in baked.modifiers] == ["ARMATURE"]
    assert not baked.data.shape_keys


@pytest.mark.parametrize("make", [waving, twist, pinned_cloth])
def test_blender_plays_the_solvers_own_model_within_a_micrometre(make, solves):
    baked = bake(make())
    model = solves[0].result().model
    assert gaps_mm(played(baked), np.array([model.play(0, frame / 24) for frame in range(20)])).max() < 0.001


@pytest.mark.parametrize("make", [pinned_cloth, simulation_nodes])
def test_an_unbaked_simulation_is_stepped_from_its_first_frame(make):
    truth = played(make())[11:]
    new_file()
    baked = bake(make(), frame_start=12, frame_end=20, every=4)
    assert_reported(settings().bake.report, gaps_mm(truth, played(baked, range(12, 21))))


def test_every_nth_frame_is_keyed_linearly_and_all_are_measured():
    source, options = waving(), settings().bake
    options.use_scene_range, options.frame_start, options.frame_end, options.every = False, -2, 15, 5
    baked = bake(source)
    for curve in curves(baked.parent.animation_data.action):
        assert [point.co.x for point in curve.keyframe_points] == [-2, 3, 8, 13, 15]
        assert {point.interpolation for point in curve.keyframe_points} == {"LINEAR"}
        assert not curve.data_path.endswith("scale")
    assert_reported(options.report, gaps_mm(played(source, range(-2, 16)), played(baked, range(-2, 16))))


def test_the_engine_sets_bones_per_vertex_and_a_typed_number_makes_it_custom():
    options = settings().bake
    for engine, influences in {"UNREAL": 8, "GODOT": 4, "RIGID": 1, "ROBLOX": 4, "UNITY": 4}.items():
        options.engine = engine
        assert (options.engine, options.influences) == (engine, influences)
    options.influences = 2
    assert options.engine == "CUSTOM"
    source = waving()
    assert max(map(len, weights(bake(source)))) == 2
    stored = 255 * np.array([weight for row in weights(bake(source, engine="UNREAL")) for weight in row.values()])
    assert stored == pytest.approx(stored.round(), abs=1e-3)


def test_more_bones_and_more_iterations_come_closer():
    source, gaps = waving(), []
    for bones, iterations in ((4, 1), (4, 30), (12, 30)):
        baked = bake(source, bones=bones, iterations=iterations)
        assert sum(bone.use_deform for bone in baked.parent.data.bones) == bones
        gaps.append(np.square(gaps_mm(played(source), played(baked))).mean())
    assert gaps[0] > gaps[1] > gaps[2]


def test_the_copy_keeps_uvs_materials_attributes_and_groups():
    source = pinned_cloth()
    source.data.materials.append(bpy.data.materials.new("Silk"))
    source.data.materials.append(None)
    source.material_slots[1].link, source.material_slots[1].material = "OBJECT", bpy.data.materials.new("Lace")
    source.data.polygons[3].material_index = 1
    source.data.attributes.new("Wear", "FLOAT", "POINT").data[5].value = 0.25
    baked = bake(source)
    assert [slot.material.name for slot in baked.material_slots] == ["Silk", "Lace"]
    assert baked.data.polygons[3].material_index == 1
    assert baked.data.attributes["Wear"].data[5].value == 0.25
    assert [d.uv[:] for d in baked.data.uv_layers[0].data] == [d.uv[:] for d in source.data.uv_layers[0].data]
    assert baked.vertex_groups["Pin"].weight(0) == 1


@pytest.mark.parametrize(("choice", "vertices", "stack"), [("APPLY", 578, []), ("LIVE", 81, ["SUBSURF", "SOLIDIFY"])])
def test_subdivision_and_solidify_are_applied_or_kept_live(choice, vertices, stack):
    source = pinned_cloth()
    source.modifiers.new("Smooth", "SUBSURF").levels = 1
    source.modifiers.new("Thick", "SOLIDIFY").thickness = 0.03
    baked = bake(source, modifiers=choice)
    assert len(baked.data.vertices) == vertices
    assert [modifier.type for modifier in baked.modifiers] == ["ARMATURE", *stack]
    assert all(modifier.show_viewport for modifier in source.modifiers)
    assert_reported(settings().bake.report, gaps_mm(played(source), played(baked)))
    assert settings().bake.report.worst_mm < 25


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (2, 0.5, 1)])
@pytest.mark.parametrize(("unit", "away"), [(1, 0), (0.01, 0), (1, 900)])
def test_units_transforms_and_parents_are_honoured(scale, unit, away):
    bpy.context.scene.unit_settings.scale_length = unit
    source, parent = waving(), add_object("Parent", None)
    source.parent, source.scale, source.rotation_euler, parent.scale = parent, scale, (0.4, 0.2, 1), (1, 1.5, 1)
    key(parent, "location", {1: (away, 0, 0), 20: (away + 1, 2, 0)})
    baked = bake(source)
    gaps = gaps_mm(played(source), played(baked))
    assert settings().bake.report.worst_mm == pytest.approx(gaps.max(), abs=0.1 if away else 1e-3)
    assert gaps.max() < 20 * unit
    assert baked.matrix_world.is_negative == source.matrix_world.is_negative


def test_measure_again_sees_an_edit():
    source = waving()
    baked = bake(source)
    baked.data.vertices[7].co.z += 0.5
    ops.measure()
    assert settings().bake.report.worst_vertex == 7
    assert_reported(settings().bake.report, gaps_mm(played(source), played(baked)))
    bpy.data.objects.remove(source)
    refused(ops.measure, "has been deleted")


def test_remove_bake_finds_its_work_after_renaming_unparenting_and_saving(tmp_path):
    select(waving())
    before = snapshot()
    baked = bake(bpy.context.object)
    rig, spare = baked.parent, baked.copy()
    baked.name, baked.parent, rig.name, rig.data.bones[3].name = "Cape", None, "Skeleton", "Hem"
    spare.data = baked.data.copy()
    spare.name = spare.data.name = "Spare"
    bpy.context.scene.collection.objects.link(spare)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    ops.remove_bake()
    bpy.data.batch_remove([bpy.data.objects["Spare"], bpy.data.meshes["Spare"]])  # the user's copy was left alone
    select(bpy.data.objects["Sheet"])
    assert_as_it_was(before)
    assert not settings().bake.report.summary
    refused(ops.remove_bake, "no bake")


def test_baking_again_replaces_the_bake():
    source = waving()
    bake(source, bones=4)
    baked = bake(source, bones=6)
    assert bpy.data.objects.keys() == ["Sheet", "Sheet_Baked", "Sheet_Bones"]
    assert bpy.data.actions.keys() == ["Sheet_Bake"]
    select(baked, baked.parent)
    ops.use_selected()
    assert (settings().bake.source, settings().bake.rig) == (source, None)


def test_a_changing_vertex_count_is_refused():
    source = waving()
    source.modifiers.new("Build", "BUILD").frame_duration = 20
    bpy.context.scene.frame_set(7)
    ops.use_selected()
    bpy.ops.object.mode_set(mode="EDIT")
    refused(ops.bake, r'"Sheet" has 0 vertices on frame 1 and \d+ on frame 2')


@pytest.mark.parametrize("how", ["excluded", "disabled", "collection"])
def test_a_source_that_blender_does_not_evaluate_is_refused(how):
    source = waving()
    ops.use_selected()
    home = bpy.data.collections.new("Home")
    bpy.context.scene.collection.children.link(home)
    source.users_collection[0].objects.unlink(source)
    home.objects.link(source)
    bpy.context.view_layer.layer_collection.children["Home"].exclude = how == "excluded"
    source.hide_viewport, home.hide_viewport = how == "disabled", how == "collection"
    refused(ops.bake, '"Sheet" is excluded' if how == "excluded" else '"Sheet" is disabled')


def test_a_job_over_the_memory_limit_is_refused_with_the_amount():
    waving(sheet(cuts=200))
    ops.use_selected()
    refused(ops.bake, r'"Sheet" would need [\d.]+ GB of memory, and the limit is 3 GB: shorten', frame_end=9000)


def test_what_is_missing_is_named():
    refused(ops.bake, "press Use Selected")
    refused(ops.use_selected, "Select the animated mesh")
    waving()
    ops.use_selected()
    refused(ops.bake, "at least two frames", frame_start=9, frame_end=3)
