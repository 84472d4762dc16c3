# SPDX-License-Identifier: GPL-3.0-or-later
"""Scenes to test on, built as a user would."""

import math
from pathlib import Path

import addon_utils
import bpy
import numpy as np
from mathutils import Matrix, Vector

SHARED = Path(__file__).resolve().parent.parent.parent.parent / "shared"


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True)
    _ = bpy.context.layer_collection  # see `refresh_context` in the extension


def select(*objects):
    """The last is active."""
    bpy.context.view_layer.update()
    for item in bpy.context.view_layer.objects:
        item.select_set(item in objects)
    bpy.context.view_layer.objects.active = objects[-1]


def add_object(name, data):
    item = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(item)
    return item


def add_mesh(name, positions, faces):
    data = bpy.data.meshes.new(name)
    data.from_pydata(np.asarray(positions).tolist(), [], np.asarray(faces).tolist())
    return add_object(name, data)


def sheet(name="Sheet", cuts=16):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cuts, y_subdivisions=cuts, size=1)
    bpy.context.object.name = name
    return bpy.context.object


def waving(item=None):
    item = item or sheet()
    wave = item.modifiers.new("Wave", "WAVE")
    wave.height, wave.width, wave.narrowness, wave.speed = 0.08, 0.5, 3, 0.03
    return item


def ripple(name="Sheet"):
    """The smallest source that still needs several bones."""
    return waving(sheet(name, cuts=8))


def pinned_cloth():
    item = sheet(cuts=8)
    item.vertex_groups.new(name="Pin").add(range(9), 1, "REPLACE")
    item.modifiers.new("Cloth", "CLOTH").settings.vertex_group_mass = "Pin"
    return item


def key(owner, name, values):
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def tube(name, start, end, radii, rings=24, around=12):
    start, end = np.array(start, float), np.array(end, float)
    axis = (end - start) / np.linalg.norm(end - start)
    u = np.cross(axis, (0, 1, 0)) / np.linalg.norm(np.cross(axis, (0, 1, 0)))
    circle = [math.cos(a) * u + math.sin(a) * np.cross(axis, u) for a in np.arange(around) * math.tau / around]
    along = np.linspace(0, 1, rings)
    positions = [start + t * (end - start) + np.interp(t, (0, 1), radii) * out for t in along for out in circle]
    corners = [(r * around + i, r * around + (i + 1) % around) for r in range(rings - 1) for i in range(around)]
    return add_mesh(name, positions, [(a, b, b + around, a + around) for a, b in corners])


def skin(mesh, rig, names=None):
    """By distance to the bones, so that several carry each vertex."""
    bpy.context.view_layer.update()
    bones = [bone for bone in rig.data.bones if bone.use_deform and (names is None or bone.name in names)]
    points = np.array([vertex.co for vertex in mesh.data.vertices])
    distances = []
    for bone in bones:
        head, tail = (np.array(rig.matrix_world @ end) for end in (bone.head_local, bone.tail_local))
        along = np.clip((points - head) @ (tail - head) / np.sum((tail - head) ** 2), 0, 1)
        distances.append(np.linalg.norm(points - head - np.outer(along, tail - head), axis=1))
    groups = [mesh.vertex_groups.new(name=bone.name) for bone in bones]
    for vertex, row in enumerate(np.transpose(distances) ** -4):
        best = np.argsort(-row)[:4]
        best = best[row[best] > 0.003 * row[best].sum()]
        for bone in best:
            groups[bone].add([vertex], row[bone] / row[best].sum(), "REPLACE")
    mesh.modifiers.new("Armature", "ARMATURE").object = rig
    mesh.parent, mesh.matrix_parent_inverse = rig, rig.matrix_world.inverted()
    return mesh


CHAIN = ("Hips", "Spine", "Spine_twist", "Chest", "Neck")


def chain(name="Rig", world=None, names=CHAIN):
    """It stands 1.5 m tall in the world, whatever its own transform."""
    rig = add_object(name, bpy.data.armatures.new(name))
    rig.matrix_world = world = world or Matrix()
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    parent = None
    for index, bone_name in enumerate(names):
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail = (
            world.inverted() @ Matrix.Translation((0, 0, 0.3 * i)).translation for i in (index, index + 1)
        )
        bone.roll, bone.parent, parent = 0.3 * index, parent, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def act(rig, name, bones=None, amount=0.7, phase=0.0):
    """A new active action on frames 1 to 20, in which the bones bend and twist."""
    rig.animation_data_create().action = None
    for index, bone_name in enumerate(bones or rig.pose.bones.keys()):
        bone = rig.pose.bones[bone_name]
        bone.rotation_mode = "XYZ"
        swing = amount * (1 if index else 0.3)
        turns = {
            f: [swing * math.sin(0.3 * (f - 1) * rate + phase * rate) for rate in (1, -0.6, 0.45 + 0.1 * index)]
            for f in (1, 5, 10, 15, 20)
        }
        key(bone, "rotation_euler", turns)
    action = rig.animation_data.action
    action.name, action.use_fake_user = name, True
    return action


def push_down(rig, start=1, **settings):
    """Into a strip on the one track."""
    data = rig.animation_data
    track = data.nla_tracks[0] if data.nla_tracks else data.nla_tracks.new()
    strip = track.strips.new(data.action.name, start, data.action)
    for name, value in settings.items():
        setattr(strip, name, value)
    data.action = None
    return strip


def character(world=None):
    rig = chain(world=world)
    body = skin(tube("Body", (0, 0, 0), (0, 0, 1.5), (0.12, 0.1), rings=40), rig)
    act(rig, "Sway")
    return rig, body


def arm(world=None):
    """Three bones at rest, with no action. The elbow, where "Lower" begins, is at a height of 0.6 m."""
    rig = chain(world=world, names=("Shoulder", "Upper", "Lower"))
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    return rig, skin(tube("Arm", (0, 0, 0), (0, 0, 0.9), (0.06, 0.05), rings=37), rig)


def sculpt_bulge(copy, mesh, height=0.6):
    """Pushes one side of a posed copy out by 20 mm, where `mesh` is at that height at rest."""
    for vertex, rest, normal in zip(copy.data.vertices, mesh.data.vertices, normals_of(copy), strict=True):
        distance = (rest.co - Vector((0.055, 0, height))).length / 0.09
        vertex.co += 0.02 * max(0, 1 - distance**2) ** 2 * normal
    copy.data.update()


def normals_of(item):
    return [vertex.normal.copy() for vertex in item.data.vertices]


def duplicate(item, name):
    copy = item.copy()
    copy.data, copy.name = item.data.copy(), name
    bpy.context.scene.collection.objects.link(copy)
    return copy


def uneven():
    return character(Matrix.Rotation(0.5, 4, "Z") @ Matrix.Diagonal((1.5, 0.8, 1, 1)))


def mirrored():
    """In a scene whose unit is not the metre."""
    bpy.context.scene.unit_settings.scale_length = 0.5
    return character(Matrix.Diagonal((-1, 1, 1, 1)))


def mixamo():
    """At scale 0.01, turned by 90 degrees, with two strips, and root motion on both its object and its hips."""
    rig, body = character(Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4))
    key(rig.pose.bones["Hips"], "location", {1: (0, 0, 0), 20: (30, 5, 0)})
    key(rig, "location", {1: (0, 0, 0), 20: (0, 0.8, 0)})
    push_down(rig, 1, scale=0.5)
    act(rig, "Lean", phase=1)
    key(rig, "location", {1: (0, 0.8, 0), 20: (0.5, 1.2, 0)})
    push_down(rig, 11)
    bpy.context.scene.frame_end = 28
    return rig, body


def rigify(bendy=False):
    """Generated, with a leg and a trunk; it walks by its root, in a strip that starts late."""
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.objects.remove(bpy.data.objects["metarig"])
    for bone in rig.data.bones:
        bone.bbone_segments = bone.bbone_segments if bendy else 1
    names = [name for name in rig.data.bones.keys() if name.startswith(("DEF-spine", "DEF-thigh.L", "DEF-shin.L"))]  # noqa: SIM118
    body = skin(tube("Body", (0.1, 0, 0.1), (0.04, 0, 1.6), (0.07, 0.14), rings=48), rig, names)
    rig.pose.bones["thigh_parent.L"]["IK_FK"] = 1.0
    act(rig, "Walk", ["torso", "chest", "thigh_fk.L", "shin_fk.L"], amount=0.6)
    key(rig.pose.bones["root"], "location", {1: (0, 0, 0), 20: (0, -1, 0)})
    push_down(rig, 5)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 5, 24
    return rig, body


def skirt(rig, name="Skirt", top=0.55, phase=0.0):
    """Its waist follows the body, and its hem swings."""
    garment = tube(name, (0, 0, top), (0, 0, top - 0.45), (0.16, 0.3), rings=10, around=20)
    rest = np.array([vertex.co for vertex in garment.data.vertices])
    hang = np.clip((top - 0.05 - rest[:, 2:]) / 0.4, 0, 1) ** 2
    garment.shape_key_add(name="Basis")
    for index, name in enumerate(("Swing", "Flare")):
        angle = np.arctan2(rest[:, 1:2], rest[:, :1]) * (index + 1) + phase
        shape = garment.shape_key_add(name=name, from_mix=False)
        offsets = 0.1 * hang * np.hstack([np.cos(angle), np.sin(2 * angle), 0.3 * np.sin(angle)])
        shape.data.foreach_set("co", (rest + offsets).ravel())
        key(shape, "value", {frame: (frame // 6 + index) % 2 for frame in range(0, 31, 6)})
    return skin(garment, rig, [_waist(rig, top)])


def cloth_skirt(rig, name="Skirt", top=1.1, kind="CLOTH"):
    """It is simulated, and hangs from its first ring of 12 vertices."""
    garment = tube(name, (0, 0, top), (0, 0, top - 0.45), (0.16, 0.3), rings=7, around=12)
    skin(garment, rig, [_waist(rig, top)])
    garment.vertex_groups.new(name="Pin").add(range(12), 1, "REPLACE")
    simulation = garment.modifiers.new("Simulation", kind).settings
    if kind == "CLOTH":
        simulation.vertex_group_mass, simulation.air_damping = "Pin", 3
    else:
        simulation.vertex_group_goal, simulation.goal_default, simulation.goal_min = "Pin", 1, 0.6
    return garment


def _waist(rig, height):
    bones = [bone for bone in rig.data.bones if bone.use_deform and "_0" not in bone.name]
    middles = {bone: rig.matrix_world @ bone.head_local.lerp(bone.tail_local, 0.5) for bone in bones}
    return min(bones, key=lambda bone: (middles[bone] - Vector((0, 0, height))).length).name


def imported(name):
    """A character of ../shared/data, as its armature and its meshes."""
    bpy.context.scene.render.fps = 30
    bpy.ops.import_scene.gltf(filepath=str(SHARED / "data/characters" / name))
    rig = next(item for item in bpy.context.scene.objects if item.type == "ARMATURE")
    return rig, [item for item in bpy.context.scene.objects if item.type == "MESH" and item.find_armature() == rig]


BRICK = (0.2, 0.1, 0.1)


def brick(name, location=(0, 0, 0), data=None):
    if data is None:
        corners = (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * BRICK
        data = bpy.data.meshes.new(name)
        faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
        data.from_pydata(corners.tolist(), [], faces)
    item = add_object(name, data)
    item.location = location
    return item


def bricks(columns, rows):
    """A wall that stands on the ground. The bricks touch, and their names are in their order."""
    places = [((c - columns / 2 + r % 2 / 2) * BRICK[0], 0, (r + 0.5) * BRICK[2]) for r, c in np.ndindex(rows, columns)]
    return [brick(f"Brick.{number:04}", place) for number, place in enumerate(places)]


def keyed_wall(columns=6, rows=4):
    """Each brick flies off in its own way."""
    pieces, random, last = bricks(columns, rows), np.random.default_rng(1), bpy.context.scene.frame_end
    for item in pieces:
        start = int(random.integers(1, last // 2))
        key(item, "location", {start: item.location.copy(), last: item.location + Vector(random.normal(size=3))})
        key(item, "rotation_euler", {start: (0, 0, 0), last: 2 * random.normal(size=3)})
    return pieces


def falling_wall(columns=6, rows=4):
    """Rigid bodies with no cache, which a keyed ram knocks over. Returns the bricks, the floor and the ram."""
    pieces, floor, ram = bricks(columns, rows), brick("Floor", (0, 0, -0.5)), brick("Ram")
    floor.scale, ram.scale = (200, 400, 10), (columns / 2, 3, rows / 2)
    key(ram, "location", {1: (0, -0.4, rows * 0.06), 12: (0, 0.6, rows * 0.06)})
    bpy.ops.rigidbody.world_add()
    world = bpy.context.scene.rigidbody_world
    world.collection = bpy.data.collections.new("RigidBodyWorld")
    for item in (*pieces, floor, ram):
        world.collection.objects.link(item)
    bpy.context.view_layer.update()
    for item in (*pieces, floor, ram):
        item.rigid_body.collision_shape = "BOX"
    floor.rigid_body.type, ram.rigid_body.kinematic = "PASSIVE", True
    return pieces, floor, ram


def node_tree(item):
    """Gives the object an empty tree of geometry nodes. Returns a function that adds a node, and the output."""
    tree = item.modifiers.new("Nodes", "NODES").node_group = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def node(kind, inputs=None, **properties):
        added = tree.nodes.new(kind)
        for name, value in properties.items():
            setattr(added, name, value)
        for name, values in (inputs or {}).items():
            for value in values if isinstance(values, list) else [values]:
                if isinstance(value, bpy.types.NodeSocket):
                    tree.links.new(value, added.inputs[name])
                else:
                    added.inputs[name].default_value = value
        return next((socket for socket in added.outputs if socket.enabled), None)

    return node, lambda geometry: node("NodeGroupOutput", {0: geometry})


def tumbling(node, geometry, count):
    """Instances of the geometry in a row of at most 30 m, each turning and rising at its own speed."""
    seconds, index = node("GeometryNodeInputSceneTime"), node("GeometryNodeInputIndex")
    speed = node(
        "ShaderNodeMath", {0: node("ShaderNodeMath", {0: index}, operation="SINE"), 1: seconds}, operation="MULTIPLY"
    )
    turn = node("ShaderNodeVectorMath", {0: (1, 2, 3), "Scale": speed}, operation="SCALE")
    points = node("GeometryNodeMeshLine", {"Count": count, "Offset": (min(0.3, 30 / count), 0, 0)})
    points = node("GeometryNodeSetPosition", {"Geometry": points, "Offset": turn})
    return node("GeometryNodeInstanceOnPoints", {"Points": points, "Instance": geometry, "Rotation": turn})


def debris(count=20):
    item = add_object("Debris", bpy.data.meshes.new("Debris"))
    node, output = node_tree(item)
    output(tumbling(node, node("GeometryNodeMeshCube", {"Size": BRICK}), count))
    return item
