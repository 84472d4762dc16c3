# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures Blender's scenes without the extension's code."""

import json
import re
import sys

import bpy
import numpy as np

from scenes import select

MODULE = "bl_ext.user_default.bonewright"
ops = bpy.ops.bonewright


def part(name):
    """One of the installed extension's modules."""
    return sys.modules[f"{MODULE}.{name}"]


def settings():
    return bpy.context.scene.bonewright


def scene_frames():
    return range(bpy.context.scene.frame_start, bpy.context.scene.frame_end + 1)


def positions(item):
    shown = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
    local = np.empty(3 * len(shown.data.vertices), np.float32)
    shown.data.vertices.foreach_get("co", local)
    world = np.array(shown.matrix_world, float)
    return (local.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3]) * bpy.context.scene.unit_settings.scale_length


def played(item, frames=None):
    """Frames x vertices x 3, in metres."""
    found = []
    for frame in scene_frames() if frames is None else frames:
        bpy.context.scene.frame_set(frame)
        found.append(positions(item))
    return np.array(found)


def shown(items, frames=None):
    """As `played`, for several objects, each with the meshes that it instances."""
    found = []
    for frame in scene_frames() if frames is None else frames:
        bpy.context.scene.frame_set(frame)
        parts = {item: [positions(item)] if item.type == "MESH" else [] for item in items}
        for instance in bpy.context.evaluated_depsgraph_get().object_instances:
            if instance.is_instance and instance.parent.original in parts and instance.object.type == "MESH":
                points = [instance.matrix_world @ vertex.co for vertex in instance.object.data.vertices]
                parts[instance.parent.original].append(np.reshape(points, (-1, 3)))
        found.append(np.concatenate([points for item in items for points in parts[item]]))
    return np.array(found)


def amounts(item, frames=None):
    """Frames x keys."""
    found = []
    for frame in scene_frames() if frames is None else frames:
        bpy.context.scene.frame_set(frame)
        shown = item.data.shape_keys.evaluated_get(bpy.context.evaluated_depsgraph_get())
        found.append([key.value for key in shown.key_blocks][1:])
    return np.array(found)


def keys_of(mesh):
    return list(mesh.data.shape_keys.key_blocks)[1:]


def moved(mesh):
    """For each vertex, whether any shape key moves it."""
    basis = np.array([point.co for point in mesh.data.shape_keys.key_blocks[0].data])
    return np.any([(np.array([p.co for p in shape.data]) != basis).any(axis=1) for shape in keys_of(mesh)], axis=0)


def smoothed(mesh, iterations=20, kind="SIMPLE"):
    """As `played`, with Corrective Smooth."""
    smooth = mesh.modifiers.new("Smooth", "CORRECTIVE_SMOOTH")
    smooth.iterations, smooth.smooth_type = iterations, kind
    frames = played(mesh)
    mesh.modifiers.remove(smooth)
    return frames


def gaps_mm(a, b):
    return 1000 * np.linalg.norm(a - b, axis=2)


def worst_and_typical(gaps):
    return float(gaps.max()), float(np.median(np.percentile(gaps, 95, axis=1)))


def assert_reported(report, gaps):
    np.testing.assert_allclose((report.worst_mm, report.typical_mm), worst_and_typical(gaps), rtol=1e-3, atol=1e-3)


def saved_page(tool, path):
    """The report and the preview that the page holds, after checking them against the panel."""
    assert ops.save_page(tool=tool, filepath=str(path), overwrite=True) == {"FINISHED"}
    data, preview = map(json.loads, re.findall(r'application/json">(.*?)</script>', path.read_text(encoding="utf-8")))
    page, panel = data["report"], getattr(settings(), tool.lower()).report
    assert data["z_up"]
    assert preview["normal_step"] > 0 or tool != "BAKE"
    assert preview["triangles"] > preview["vertices"] > 0
    np.testing.assert_allclose((page.get("moved") or page)["worst_mm"], panel.worst_mm, rtol=0, atol=1e-4)
    assert (page["worst_frame"], page["notes"]) == (panel.worst_frame, panel.notes.splitlines())
    return page


def reopen(folder):
    """Saves the file and opens it again. Returns its objects."""
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "saved.blend"))
    _ = bpy.context.layer_collection  # as in `new_file`
    return bpy.data.objects


def delete(item):
    """As the X key does, which leaves an object in the file while a property refers to it."""
    select(item)
    bpy.ops.object.delete()


def bake(source, rig=None, **options):
    """Returns the baked mesh."""
    source.hide_set(False)
    select(*([rig] if rig else []), source)
    ops.use_selected()
    assert ops.bake(**options) == {"FINISHED"}
    return bpy.data.objects[f"{source.name}_Baked"]


def targets(*items):
    settings().bake.targets = collection = bpy.data.collections.new("Targets")
    bpy.context.scene.collection.children.link(collection)
    for item in items:
        collection.objects.link(item)


def tick_to_simulate(source, rig, *names):
    values = settings().bake
    values.source, values.rig, values.use_actions = source, rig, True
    for action in values.actions:
        action.use = action.name in names


def played_in(item, rig, action):
    """As `played`, with that action alone."""
    rig.animation_data.use_nla = False
    play_action(rig, action)
    first, last = bpy.data.actions[action].frame_range
    return played(item, range(round(first), round(last) + 1))


def remove_curves(action, *words):
    """Those with any of the words in their path."""
    bags = [action] if bpy.app.version < (4, 4) else action.layers[0].strips[0].channelbags
    for bag in bags:
        for curve in [curve for curve in bag.fcurves if any(word in curve.data_path for word in words)]:
            bag.fcurves.remove(curve)


def steps_of(name):
    """What the button would run."""
    kind = getattr(bpy.types, f"BONEWRIGHT_OT_{name}")
    found = []
    original, kind.act = kind.act, lambda self: found.append(self.steps())
    try:
        getattr(ops, name)()
    finally:
        kind.act = original
    return found[0]


def play_action(rig, name):
    data = rig.animation_data
    data.action = bpy.data.actions[name]
    if bpy.app.version >= (4, 4):
        data.action_slot = data.action.slots[0]


def tick_actions(item, *names):
    """With no names, the timeline; or where that is not listed, the last action."""
    select(item)
    settings().all_actions = False
    for action in settings().actions:
        action.use = action.name.startswith(names) if names else action == settings().actions[-1]


def limit_total(mesh, influences=2):
    select(mesh)
    bpy.ops.object.duplicate()
    bpy.ops.object.vertex_group_limit_total(limit=influences)
    bpy.ops.object.vertex_group_normalize_all(lock_active=False)
    bpy.context.object.modifiers["Armature"].use_deform_preserve_volume = False
    return bpy.context.object


def weights(item):
    """For each vertex, its weight by bone."""
    bones, groups = item.find_armature().data.bones, item.vertex_groups
    named = ([(groups[g.group].name, g.weight) for g in vertex.groups] for vertex in item.data.vertices)
    return [{name: weight for name, weight in pairs if weight > 0 and name in bones} for pairs in named]


def curves(action):
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    return [c for layer in action.layers for strip in layer.strips for bag in strip.channelbags for c in bag.fcurves]


def _animation(block):
    data = block and block.animation_data
    if not data:
        return None
    tracks = [
        (t.name, t.mute, [(s.name, s.action.name, s.frame_start, s.frame_end) for s in t.strips])
        for t in data.nla_tracks
    ]
    return data.action and data.action.name, data.use_nla, data.use_tweak_mode, tracks, len(data.drivers)


def _object(item):
    found = {
        "state": (
            item.mode,
            item.hide_viewport,
            item.visible_get(),
            item.select_get(),
            item.parent and item.parent.name,
        ),
        "transform": np.round(item.matrix_basis, 5).tolist(),
        "modifiers": [(modifier.name, modifier.show_viewport) for modifier in item.modifiers],
        "groups": item.vertex_groups.keys(),
        "animation": _animation(item),
        "properties": sorted(name for name in item.keys() if name.startswith("bonewright")),  # noqa: SIM118
    }
    if item.type == "ARMATURE":
        found["bones"] = {bone.name: np.round(bone.matrix_basis, 4).tolist() for bone in item.pose.bones}
    if item.type == "MESH" and (keys := item.data.shape_keys):
        found["keys"] = keys.key_blocks.keys(), _animation(keys), item.show_only_shape_key, item.active_shape_key_index
    return found


def snapshot():
    """All that an error, a cancel or a removal must leave as it was."""
    layer = bpy.context.view_layer
    layer.update()
    kinds = ("meshes", "armatures", "scenes", "materials", "collections")
    return {
        "playhead": (bpy.context.scene.name, bpy.context.scene.frame_current, scene_frames()),
        "units": (
            bpy.context.scene.render.fps,
            bpy.context.scene.render.fps_base,
            bpy.context.scene.unit_settings.scale_length,
        ),
        "active": layer.objects.active and layer.objects.active.name,
        "data": {kind: getattr(bpy.data, kind).keys() for kind in kinds},
        "objects": {item.name: _object(item) for item in bpy.data.objects},
        "actions": {
            action.name: ([(c.data_path, len(c.keyframe_points)) for c in curves(action)], list(action.keys()))
            for action in bpy.data.actions
        },
    }


def assert_as_it_was(before):
    now = snapshot()
    for aspect, state in before.items():
        if isinstance(state, dict):
            assert now[aspect].keys() == state.keys()
            for name in state:
                assert now[aspect][name] == state[name], name
    assert now == before


def refused(operator, words, **options):
    """It names the cause, and leaves the scene as it was."""
    before = snapshot()
    with np.testing.assert_raises_regex(RuntimeError, words) as raised:
        operator(**options)
    assert "Traceback" not in str(raised.exception)
    assert_as_it_was(before)
