# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulate Actions: the run-up, the user's caches, and the actions that were not simulated."""

import itertools
import json
import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from judging import (
    assert_as_it_was,
    curves,
    gaps_mm,
    ops,
    part,
    play_action,
    played,
    played_in,
    refused,
    settings,
    snapshot,
    steps_of,
    tick_to_simulate,
)
from scenes import act, add_object, chain, character, cloth_skirt, imported, key, mixamo, push_down, select


def loop(rig, name, travel=0.0, away=0.0):
    """A new active action on frames 1 to 25, which rocks the hips and ends as it starts, `travel` further on."""
    rig.animation_data.action = None
    hips = rig.pose.bones["Hips"]
    key(hips, "rotation_euler", {1 + i: (0.3 * math.cos(i * math.tau / 24), 0, 0) for i in range(25)})
    key(hips, "location", {1 + i: (away + travel * i / 24, 0, 0) for i in range(25)})
    rig.animation_data.action.name, rig.animation_data.action.use_fake_user = name, True


def simulated(garment, rig, *names, **options):
    tick_to_simulate(garment, rig, *names)
    assert ops.bake(**{"bones": 12, "quality": "FAST"} | options) == {"FINISHED"}
    return bpy.data.objects[f"{garment.name}_Baked"]


def rms_mm(a, b):
    return 1000 * np.sqrt(np.square(a - b).sum(axis=2).mean())


def looped_by_hand(garment, rig, name):
    """The fifth loop of a plain simulation on the timeline."""
    strip = push_down(rig, repeat=5)
    assert strip.action.name == name
    frames = played(garment, range(1, 122))[-25:]
    rig.animation_data.nla_tracks.remove(rig.animation_data.nla_tracks[0])
    return frames


def test_a_loop_is_run_up_until_the_cloth_loops():
    rig, _ = character()
    garment = cloth_skirt(rig)
    loop(rig, "Rock")
    cold = played(garment, range(1, 26))
    steady = looped_by_hand(garment, rig, "Rock")
    baked = played_in(simulated(garment, rig, "Rock"), rig, "Rock")
    assert rms_mm(baked, steady) < 0.25 * rms_mm(cold, steady)


@pytest.mark.parametrize(("travel", "away"), [(1.5, 0), (0, 12)])
def test_root_motion_does_not_fling_the_cloth(travel, away):
    rig, _ = character()
    garment = cloth_skirt(rig)
    loop(rig, "Run", travel, away)
    baked = played_in(simulated(garment, rig, "Run"), rig, "Run")
    from_waist = baked - baked[:, :12].mean(axis=1, keepdims=True)
    assert rms_mm(from_waist[:1], from_waist[-1:]) < 15


@pytest.mark.parametrize("travel", [0, 1.5])
def test_only_a_looping_action_is_closed_though_its_cloth_does_not_repeat(travel):
    rig, _ = character()
    garment = cloth_skirt(rig)
    loop(rig, "Rock", travel)
    bpy.ops.object.effector_add(type="WIND", rotation=(math.pi / 2, 0, 0))
    key(bpy.context.object.field, "strength", {1: 0, 25: 3000})
    baked = simulated(garment, rig, "Rock", "Sway")
    assert 'Simulated as a loop: "Rock".' in settings().bake.report.notes
    worst_mm = settings().bake.report.worst_mm
    ops.measure()
    assert settings().bake.report.worst_mm == pytest.approx(worst_mm, rel=0.01)

    def seam_mm(name):
        frames = played_in(baked, rig, name)
        from_waist = frames - frames[:, :12].mean(axis=1, keepdims=True)
        return gaps_mm(from_waist[:1], from_waist[-1:]).max()

    assert seam_mm("Rock") < 2
    assert seam_mm("Sway") > 50


def test_a_garment_repeats_with_an_action_that_has_cycles_modifiers():
    rig, _ = character()
    garment = cloth_skirt(rig)
    for name in ("Driven", "Solved"):
        loop(rig, name)
        for curve in curves(bpy.data.actions[name]):
            curve.modifiers.new("CYCLES")
    baked = simulated(garment, rig, "Solved")
    for name in ("Driven", "Solved"):
        assert gaps_mm(played_in(baked, rig, name)[:24], played(baked, range(25, 49))).max() < 2


def test_the_pose_that_another_action_left_behind_changes_nothing():
    rig, _ = character()
    garment = cloth_skirt(rig)
    loop(rig, "Rock")
    clean = played_in(simulated(garment, rig, "Rock"), rig, "Rock")
    played_in(rig.children[0], rig, "Sway")
    play_action(rig, "Rock")  # it animates only the hips
    left_behind = rig.pose.bones["Spine"].matrix_basis.copy()
    baked = simulated(garment, rig, "Rock")
    assert rig.pose.bones["Spine"].matrix_basis == left_behind != Matrix()
    for bone in rig.pose.bones:
        bone.matrix_basis = Matrix()
    assert gaps_mm(played_in(baked, rig, "Rock"), clean).max() < 0.1


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="actions have no slots before Blender 4.4")
def test_an_action_for_two_characters_gets_keys_in_the_rigs_own_slot():
    rig, _ = character()
    enemy = chain("Enemy")
    rig.animation_data.action = duel = act(enemy, "Duel", phase=2)
    rig.animation_data.action_slot = duel.slots.new("OBJECT", rig.name)
    key(rig.pose.bones["Hips"], "rotation_euler", {1: (0, 0, 0), 20: (0.2, 0, 0)})
    enemy.animation_data.action = None
    play_action(rig, "Sway")
    simulated(cloth_skirt(rig), rig, "Sway")
    bags = duel.layers[0].strips[0].channelbags
    assert [bag.slot.name_display for bag in bags if "Skirt_001" in bag.groups] == ["Rig"]


def test_a_note_says_when_the_unit_scale_has_weakened_gravity():
    bpy.context.scene.unit_settings.scale_length = 0.1
    rig, _ = character()
    garment = cloth_skirt(rig)
    simulated(garment, rig, "Sway")
    assert "gravity is 0.981" in settings().bake.report.notes
    bpy.context.scene.gravity.z = -98.1
    simulated(garment, rig, "Sway")
    assert "gravity" not in settings().bake.report.notes


def test_a_bake_whose_simulated_action_was_deleted_is_not_measured():
    rig, _ = character()
    act(rig, "Lean", phase=1)
    simulated(cloth_skirt(rig), rig, "Sway", "Lean")
    bpy.data.actions.remove(bpy.data.actions["Sway"])
    refused(ops.measure, "was simulated in has been deleted")


def test_the_cloth_starts_from_the_rest_pose_and_has_settled_by_the_first_frame():
    rig, _ = character()
    garment = cloth_skirt(rig)
    rig.animation_data.action = None
    key(rig.pose.bones["Hips"], "rotation_euler", {1: (0.8, 0, 0), 10: (0.8, 0, 0), 20: (0, 0, 0)})
    rig.animation_data.action.name = "Rise"
    cold = played(garment)
    baked = played_in(simulated(garment, rig, "Rise"), rig, "Rise")
    assert rms_mm(baked[:1], baked[8:9]) < 0.2 * rms_mm(cold[:1], cold[8:9])


@pytest.mark.parametrize("kind", ["CLOTH", "SOFT_BODY"])
def test_a_baked_cache_is_neither_used_nor_lost_and_removal_leaves_nothing(kind):
    rig, _ = mixamo()
    garment = cloth_skirt(rig, kind=kind)
    act(rig, "Bow", phase=2)
    rig.animation_data.action = None
    cache = garment.modifiers["Simulation"].point_cache
    cache.frame_start, cache.frame_end = 3, 28
    with bpy.context.temp_override(point_cache=cache):
        bpy.ops.ptcache.bake(bake=True)
    cached = played(garment)
    select(rig, garment)
    before = snapshot()

    simulated(garment, rig, "Sway", "Lean")
    report = settings().bake.report
    assert report.rows.keys()[:2] == ["Lean", "Sway"]
    figures = report.worst_mm, report.typical_mm, report.inside_pct
    assert report.typical_mm < 50
    ops.measure()
    assert (report.worst_mm, report.typical_mm, report.inside_pct) == pytest.approx(figures, rel=0.01)

    ops.remove_bake()
    select(rig, garment)
    assert_as_it_was(before)
    cache = garment.modifiers["Simulation"].point_cache
    assert (cache.is_baked, cache.frame_start, cache.frame_end, len(cache.point_caches)) == (True, 3, 28, 1)
    assert np.array_equal(played(garment), cached)


def test_a_mesh_that_follows_a_simulated_proxy_gets_the_run_up_too():
    rig, _ = character()
    proxy, garment = cloth_skirt(rig, "Proxy"), cloth_skirt(rig)
    garment.modifiers.clear()
    select(garment)
    garment.modifiers.new("Follow", "SURFACE_DEFORM").target = proxy
    proxy.modifiers.new("Triangles", "TRIANGULATE")
    bpy.ops.object.surfacedeform_bind(modifier="Follow")
    loop(rig, "Rock")
    followed = played_in(simulated(garment, rig, "Rock"), rig, "Rock")
    assert rms_mm(followed, played_in(simulated(proxy, rig, "Rock"), rig, "Rock")) < 10


def test_a_cancel_in_any_stage_leaves_the_scene_as_it_was():
    rig, _ = character()
    garment = cloth_skirt(rig)
    act(rig, "Lean", phase=1)
    tick_to_simulate(garment, rig, "Sway")
    before = snapshot()
    for stage in ("Running the simulation up", 'Simulating "Sway"', "Reading the actions", "Solving", "Measuring"):
        steps = steps_of("bake")
        assert stage in (progress.stage for progress in steps)
        next(steps)
        steps.close()
        assert_as_it_was(before)
        assert len(garment.modifiers["Simulation"].point_cache.point_caches) == 1
        assert not bpy.context.scene.use_custom_simulation_range


@pytest.mark.parametrize("world", [Matrix(), Matrix.Rotation(1, 4, (1, 2, 0)) @ Matrix.Scale(0.01, 4)])
def test_an_action_that_was_not_simulated_moves_like_its_simulation(world):
    rig, _ = character(world)
    garment = cloth_skirt(rig)
    act(rig, "Lean", phase=1, amount=0.5)
    act(rig, "Bow", phase=2, amount=0.5)
    act(rig, "Unseen", phase=1.5, amount=0.5)
    truth = played_in(simulated(garment, rig, "Unseen"), rig, "Unseen")
    at_rest = played_in(simulated(garment, rig, "Sway", "Lean", "Bow", other_clips="REST"), rig, "Unseen")
    driven = played_in(simulated(garment, rig, "Sway", "Lean", "Bow"), rig, "Unseen")
    assert rms_mm(driven, truth) < 0.5 * rms_mm(at_rest, truth)
    assert settings().bake.report.expected_rms_mm > 0


def test_the_suggested_actions_can_be_ticked():
    rig, _ = character()
    act(rig, "Wild", amount=2, phase=1)
    simulated(cloth_skirt(rig), rig, "Sway")
    assert settings().bake.report.simulate_next.keys() == ["Wild"]
    ops.tick_suggested()
    assert all(action.use for action in settings().bake.actions)


def test_an_action_that_ends_between_two_frames_is_not_lengthened():
    rig, _ = character()
    actions = [bpy.data.actions["Sway"]]
    rig.pose.bones["Hips"].keyframe_insert("rotation_euler", frame=20.5)
    actions.append(act(rig, "Lean", phase=1))
    rig.pose.bones["Hips"].keyframe_insert("rotation_euler", frame=20.5)
    simulated(cloth_skirt(rig), rig, "Sway")
    assert [tuple(action.frame_range) for action in actions] == [(1, 20.5)] * 2


def collider_on(rig, bone, place, scale):
    """An empty in a collection of its own, placed in the world with the rig at rest."""
    item = add_object("Collider", None)
    item.parent, item.parent_type, item.parent_bone = rig, "BONE", bone
    tail = rig.data.bones[bone].matrix_local @ Matrix.Translation((0, rig.data.bones[bone].length, 0))
    item.matrix_parent_inverse, item.location, item.scale = (rig.matrix_world @ tail).inverted(), place, scale
    settings().bake.colliders = bpy.data.collections.new("Colliders")
    settings().bake.colliders.objects.link(item)
    return item


def test_colliders_from_an_object_and_from_a_file_reach_the_driver_alike(solves, tmp_path):
    rig, _ = character(Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4))
    garment = cloth_skirt(rig)
    collider_on(rig, "Spine", (0.01, 0.02, 0.5), (0.1, 0.1, 0.3))
    file = tmp_path / "capsules.json"
    file.write_text(json.dumps([{"bone": "Spine", "ends": [[0.01, y, -0.02] for y in (0.3, 0.7)], "radii": [0.1] * 2}]))
    simulated(garment, rig, "Sway", collider_file=str(file))
    colliders = solves[0].result().report.garment.colliders
    assert [collider.bone for collider in colliders] == ["Spine", "Spine"]
    for collider in colliders:  # the armature's Y is the world's Z
        assert np.ravel(collider.ends) == pytest.approx([0.01, 0.3, -0.02, 0.01, 0.7, -0.02], abs=1e-5)
        assert collider.radii == pytest.approx((0.1, 0.1))


def test_what_cannot_be_simulated_is_refused(tmp_path):
    rig, _ = character()
    garment = cloth_skirt(rig)
    tick_to_simulate(garment, rig)
    refused(ops.bake, 'No action of "Rig" is ticked')
    tick_to_simulate(garment, rig, "Sway")
    refused(ops.bake, "Start cannot go with Simulate Actions", frame_start=5)
    refused(ops.bake, "Collider File cannot go with Other Actions: Rest", other_clips="REST", collider_file="any")
    file = tmp_path / "capsules.json"
    refused(ops.bake, "cannot be read", collider_file=str(file))
    capsule = {"bone": "Tail", "ends": [[0, 0, 0], [0, 1, 0]], "radii": [0.1, 0.1]}
    for content, words in (([capsule], "no such bone"), ([{}], 'needs "bone"'), ({"version": 2, "colliders": []}, "2")):
        file.write_text(json.dumps(content))
        refused(ops.bake, words, collider_file=str(file))
    collider_on(rig, "Spine", (0, 0, 0.5), (0.1, 0.1, 0.3)).parent = None
    refused(ops.bake, '"Collider" has no bone of "Rig" as its parent')
    bpy.data.actions["Sway"].name = "Other"
    refused(ops.bake, 'no action "Sway" any more')
    settings().bake.rig = None
    refused(ops.bake, "Simulate Actions cannot go with an empty Add to Rig", use_actions=True)


def test_the_active_one_of_several_caches_on_disk_is_kept(tmp_path):
    rig, _ = character()
    garment = cloth_skirt(rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    simulation = garment.modifiers["Simulation"]
    with bpy.context.temp_override(point_cache=simulation.point_cache):
        bpy.ops.ptcache.add()
    cache = simulation.point_cache
    cache.name, cache.frame_end, cache.use_disk_cache = "Mine", 20, True
    with bpy.context.temp_override(point_cache=cache):
        bpy.ops.ptcache.bake(bake=True)
    cached, files = played(garment), {path: path.read_bytes() for path in tmp_path.rglob("*.bphys")}
    assert len(files) == 20
    simulated(garment, rig, "Sway")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.bphys")} == files
    assert (simulation.point_cache.name, simulation.point_cache.is_baked) == ("Mine", True)
    assert np.array_equal(played(garment), cached)


def test_a_simulation_zone_is_run_up_anew_for_each_action():
    rig, _ = character()
    garment = cloth_skirt(rig)
    garment.modifiers.remove(garment.modifiers["Simulation"])
    tree = garment.modifiers.new("Sink", "NODES").node_group = bpy.data.node_groups.new("Sink", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("GeometryNodeSimulationInput", "GeometryNodeSetPosition", "GeometryNodeSimulationOutput")
    nodes = [tree.nodes.new(kind) for kind in ("NodeGroupInput", *kinds, "NodeGroupOutput")]
    nodes[1].pair_with_output(nodes[3])
    nodes[2].inputs["Offset"].default_value = (0, 0, -0.001)
    for before, after in itertools.pairwise(nodes):
        tree.links.new(before.outputs["Geometry"], after.inputs["Geometry"])
    act(rig, "Lean", phase=1)
    baked = simulated(garment, rig, "Sway", "Lean")
    for name in ("Sway", "Lean"):  # it sinks from the rest pose, by a millimetre on each of the run-up's 62 frames
        assert played_in(baked, rig, name)[0, :12, 2] == pytest.approx(1.1 - 0.062, abs=0.002)


@pytest.mark.shared
def test_the_mannequins_loops_are_recognised():
    rig, _ = imported("mannequin.glb")
    plan, run = part("scene.run_up").plan_run_up, part("scene.steps").run_to_end
    loops = {clip.name for clip in part("scene.clips").action_clips(rig) if run(plan(clip)).loops}
    assert {action.name for action in bpy.data.actions if "_Loop" in action.name} <= loops
    assert not [name for name in loops if name.startswith(("Sitting_Enter", "Jump_Start", "Punch_Cross", "Death"))]
