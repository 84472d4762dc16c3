# SPDX-License-Identifier: GPL-3.0-or-later
"""A Blender script as it was written for release 0.1.0. In an empty file it uses all three tools, and checks them."""

import math
from pathlib import Path

import bpy

ops, scene = bpy.ops.bonewright, bpy.context.scene
settings, objects = scene.bonewright, bpy.data.objects


def select(*chosen):
    bpy.context.view_layer.update()
    for item in scene.objects:
        item.select_set(item in chosen)
    bpy.context.view_layer.objects.active = chosen[-1]


def sheet(name, cuts, location):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cuts, y_subdivisions=cuts, size=0.6, location=location)
    bpy.context.object.name = name
    return bpy.context.object


def waving(item):
    wave = item.modifiers.new("Wave", "WAVE")
    wave.height, wave.width, wave.narrowness, wave.speed = 0.05, 0.3, 5, 0.02
    return item


scene.frame_end = 24
bpy.ops.import_scene.gltf(filepath=str(Path(__file__).parent / "inputs/body.glb"))
body = objects["Body"]
rig = body.find_armature()
rig.name = "Rig"

# Engine Budget, with helper bones
select(body)
settings.budget.remove_bones = "twist"
assert ops.budget(influences=2, helper_bones=2) == {"FINISHED"}
assert settings.budget.report.worst_mm < settings.budget.report.baseline_worst_mm
assert max(sum(group.weight > 0 for group in vertex.groups) for vertex in objects["Body_Budget2"].data.vertices) == 2

# Correctives
select(rig)
settings.correctives.smoothing_type = "LENGTH_WEIGHT"
settings.correctives.sample_every = math.radians(20)
assert ops.find_joints() == {"FINISHED"}
settings.correctives.joints["Head"].use = False
assert ops.build_correctives(max_keys=12, mixed_poses=50) == {"FINISHED"}
assert settings.correctives.report.typical_mm < settings.correctives.report.baseline_typical_mm
assert len(body.data.shape_keys.key_blocks) == 13

# Motion to Bones, into the character's rig
sash = waving(sheet("Sash", 6, (0, 0, 0.5)))
select(rig, sash)
assert ops.use_selected() == {"FINISHED"}
assert (settings.bake.source, settings.bake.rig) == (sash, rig)
assert ops.bake(bones=4, engine="UNREAL") == {"FINISHED"}
assert objects["Sash_Baked"].find_armature() == rig

# And on an armature of its own, with a target and a second clip
flag, coarse = waving(sheet("Flag", 8, (1, 0, 0))), sheet("Coarse", 4, (1, 0, 0))
targets = bpy.data.collections.new("Targets")
targets.objects.link(coarse)
select(flag)
ops.use_selected()
settings.bake.targets, settings.bake.bones, settings.bake.engine, settings.bake.quality = targets, 6, "GODOT", "BEST"
settings.device, settings.memory_limit = "CPU", 2
ops.list_clip()
settings.bake.clips[0].name, settings.bake.clips[0].frame_start, settings.bake.clips[0].frame_end = "Late", 10, 20
assert ops.bake(key_tolerance_mm=0.1) == {"FINISHED"}
assert len(objects["Flag_Bones"].data.bones) == 7
assert objects["Coarse_Baked"].find_armature() == objects["Flag_Bones"]
assert "Flag_Late" in bpy.data.actions
assert 0 < settings.bake.report.worst_mm < 10
