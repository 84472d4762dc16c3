"""FBX and USD files move as their own formats say, where Blender's importers would play them otherwise."""

import json
import re

import numpy as np
import pytest

import meshes
from blenders import NEWEST, OLDEST
from deformers import dual_quaternion_skin
from fbx_files import CONSTANT, CUBIC, Fbx, node, settings
from gltf_files import Gltf
from support import measure_file, run, save_cache

full = pytest.mark.full

_along, _around, TRIANGLES = meshes.grid(7, 6, closed=True)
REST = np.stack([0.1 * np.cos(2 * np.pi * _around), _along, 0.1 * np.sin(2 * np.pi * _around)], axis=1)
WEIGHTS = np.column_stack([1 - _along, _along])
ALONG = np.linspace(0, 1, 13)  # of a clip of half a second
TWISTS = 150 * ALONG
# A shape and its in-betweens, by the percentage at which each is reached.
SHAPES = {-40: REST * [0, 0, 0.5], 25: (_along > 0.5)[:, None] * [0.05, 0, 0], 100: REST * [1, 0, 1]}
PERCENTS = 180 * ALONG - 60


def about_y(degrees):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[c, 0, s, 0], [0, 1, 0, 0], [-s, 0, c, 0], [0, 0, 0, 1]])


def twisted(dual_share, rest=REST, degrees=TWISTS):
    frames, joints = [], np.tile([0, 1], (len(REST), 1))
    for points, angle in zip(np.broadcast_to(rest, (len(degrees), *REST.shape)), degrees, strict=True):
        linear = WEIGHTS[:, :1] * points + WEIGHTS[:, 1:] * (points @ about_y(angle)[:3, :3].T)
        dual = dual_quaternion_skin(points, joints, WEIGHTS, np.array([np.eye(4), about_y(angle)]))
        frames.append(linear + np.reshape(dual_share, (-1, 1)) * (dual - linear))
    return np.array(frames)


def swollen():
    """Straight from each shape to the next, and on past the outer ones."""
    knots, offsets = [-40, 0, 25, 100], [SHAPES[-40], 0 * REST, SHAPES[25], SHAPES[100]]
    segments = (np.searchsorted(knots, PERCENTS) - 1).clip(0, 2)
    return np.array(
        [
            REST + offsets[i] + (percent - knots[i]) / (knots[i + 1] - knots[i]) * (offsets[i + 1] - offsets[i])
            for percent, i in zip(PERCENTS, segments, strict=True)
        ]
    )


def limb_fbx(*skin_settings, time_mode=11, tip="Tip", **tip_settings):
    """Returns the file, its geometry and its two bones."""
    fbx = Fbx(time_mode)
    _, geometry = fbx.mesh("Limb", REST, TRIANGLES)
    bones = [fbx.add("Model", "Root", "LimbNode", settings(), to=0)]
    bones.append(fbx.add("Model", tip, "LimbNode", settings(Lcl_Translation=(0, 0.5, 0), **tip_settings), to=bones[0]))
    for bone in bones:
        fbx.add("NodeAttribute", "", "LimbNode", node("TypeFlags", "Skeleton"), to=bone)
    fbx.skin(geometry, bones, (0, 0.5), WEIGHTS, *skin_settings)
    return fbx, geometry, bones


def wrung_fbx(*skin_settings, shaped=False):
    fbx, geometry, bones = limb_fbx(*skin_settings)
    _, layer = fbx.take("Wring", 0, 0.5)
    fbx.curve(layer, bones[1], "Lcl Rotation", "Y", ALONG / 2, TWISTS)
    if shaped:
        fbx.curve(layer, fbx.shape(geometry, "Swell", SHAPES), "DeformPercent", "DeformPercent", ALONG / 2, PERCENTS)
    return fbx


def listed(rows):
    return "[" + ", ".join(str(tuple(row)) if np.ndim(row) else str(row) for row in np.asarray(rows).tolist()) + "]"


def limb_usd(path, *, dual=False, shaped=False, timing="timeCodesPerSecond = 24", codes=range(13), mirror=1):
    def samples(rows):
        return "{" + ", ".join(f"{code}: {listed(row)}" for code, row in zip(codes, rows, strict=True)) + "}"

    halves, two_each = np.radians(TWISTS) / 2, '(elementSize = 2\ninterpolation = "vertex")'
    binds = [f"(({mirror},0,0,0), (0,1,0,0), (0,0,1,0), (0,{height},0,1))" for height in (0, 0.5)]
    turns = [[(1, 0, 0, 0), (np.cos(half), 0, mirror * np.sin(half), 0)] for half in halves]
    shape = f"""uniform token[] skel:blendShapes = ["Swell"]\nrel skel:blendShapeTargets = </Limb/Body/Swell>
        def BlendShape "Swell" {{
            uniform vector3f[] offsets = {listed(SHAPES[100])}
            uniform vector3f[] inbetweens:Back = {listed(SHAPES[-40])} (weight = -0.4)
            uniform vector3f[] inbetweens:Early = {listed(SHAPES[25])} (weight = 0.25)
        }}"""
    path.write_text(f"""#usda 1.0
        (\nmetersPerUnit = 1\nupAxis = "Y"\n{timing}\nstartTimeCode = {codes[0]}\nendTimeCode = {codes[-1]}\n)
        def SkelRoot "Limb" {{
            def Skeleton "Bones" (prepend apiSchemas = ["SkelBindingAPI"]) {{
                uniform token[] joints = ["Root", "Root/Tip"]
                uniform matrix4d[] bindTransforms = [{binds[0]}, {binds[1]}]
                uniform matrix4d[] restTransforms = [{binds[0]}, ((1,0,0,0), (0,1,0,0), (0,0,1,0), (0,0.5,0,1))]
                rel skel:animationSource = </Limb/Bones/Motion>
                def SkelAnimation "Motion" {{
                    uniform token[] joints = ["Root", "Root/Tip"]
                    float3[] translations = [(0, 0, 0), (0, 0.5, 0)]
                    half3[] scales = [({mirror}, 1, 1), (1, 1, 1)]
                    quatf[] rotations.timeSamples = {samples(turns)}
                    uniform token[] blendShapes = ["Swell"]
                    float[] blendShapeWeights.timeSamples = {samples(PERCENTS[:, None] / 100)}
                }}
            }}
            def Mesh "Body" (prepend apiSchemas = ["SkelBindingAPI"]) {{
                point3f[] points = {listed(REST)}
                int[] faceVertexCounts = {listed([3] * len(TRIANGLES))}
                int[] faceVertexIndices = {listed(TRIANGLES.ravel())}
                rel skel:skeleton = </Limb/Bones>
                int[] primvars:skel:jointIndices = {listed([0, 1] * len(REST))} {two_each}
                float[] primvars:skel:jointWeights = {listed(WEIGHTS.ravel())} {two_each}
                {'uniform token primvars:skel:skinningMethod = "dualQuaternion"' * dual}
                {shape * shaped}
            }}
        }}\n""")
    return path


def solved(command, source, *options):
    """Returns the result's file, the report and the notes."""
    result, report = source.with_name("out.glb"), source.with_name("out.json")
    notes = run(command, source, "-o", result, "--report", report, "--force", *options).stderr
    return result, json.loads(report.read_text()), notes


def assert_plays_as(source, truth, *options, fps=24):
    """A bake's gaps from the source are its gaps from the true frames, and they are small. Returns the notes."""
    result, report, notes = solved("bake", source, "--bones", 14, *options)
    (clip,) = report["clips"]
    assert (clip["frames"], clip["fps"]) == (len(truth), pytest.approx(fps))
    measured = measure_file(save_cache(source.with_name("truth.npz"), truth, TRIANGLES, fps=fps), result)
    assert measured["clips"][0]["frame_worst_mm"] == pytest.approx(clip["frame_worst_mm"], abs=0.02)
    assert report["worst_mm"] < 10
    return [note for note in notes.splitlines() if "14 bones" not in note]


def character_gap_mm(source, truth, *options):
    result, report, notes = solved("budget", source, *options)
    truth_file = save_cache(source.with_name("truth.npz"), truth, TRIANGLES)
    return measure_file(truth_file, result)["worst_mm"], report, notes


def test_fbx_plays_dual_quaternions_blended_with_linear_skinning_over_in_betweens(blender, tmp_path):
    shares = _around.round(1)
    blend = (
        node("SkinningType", "Blend"),
        node("Indexes", np.arange(len(REST), dtype="i4")),
        node("BlendWeights", shares),
    )
    source = wrung_fbx(*blend, shaped=True).save(tmp_path / "limb.fbx")
    assert not assert_plays_as(source, twisted(shares, swollen()))


def test_ascii_fbx_plays_dual_quaternions_over_in_betweens(tmp_path):
    source = wrung_fbx(node("SkinningType", "DualQuaternion"), shaped=True).save(tmp_path / "limb.fbx", as_text=True)
    notes = assert_plays_as(source, twisted(1, swollen()), "--blender", NEWEST)
    assert all("--bone-scale" in note for note in notes)


def test_usd_plays_dual_quaternions_over_in_betweens(tmp_path):
    source = limb_usd(tmp_path / "limb.usda", dual=True, shaped=True)
    notes = assert_plays_as(source, twisted(1, swollen()), "--blender", NEWEST)
    assert all("--bone-scale" in note for note in notes)


def test_without_usds_modules_dual_quaternions_are_played_and_in_betweens_are_named(tmp_path):
    limb_usd(tmp_path / "limb.usda", dual=True)
    (shot := tmp_path / "shot.usda").write_text(
        "#usda 1.0\n(\nsubLayers = [@limb.usda@]\nmetersPerUnit = 1\nstartTimeCode = 0\nendTimeCode = 12\n)\n"
    )
    assert "dual quaternion" in assert_plays_as(shot, twisted(1), "--blender", OLDEST)[0]
    limb_usd(tmp_path / "limb.usda", shaped=True)
    assert "in-between shapes, which are not played" in solved("bake", shot, "--blender", OLDEST)[2]


@pytest.mark.parametrize("name", ["limb.fbx", "limb.usda"])
def test_a_characters_in_betweens_become_shape_keys_that_its_clips_play(tmp_path, name):
    source, blender = tmp_path / name, ("--blender", OLDEST if "fbx" in name else NEWEST)
    wrung_fbx(shaped=True).save(source) if "fbx" in name else limb_usd(source, shaped=True, mirror=-1)
    gap, _, notes = character_gap_mm(source, twisted(0, swollen()), *blender)
    assert gap < 0.05
    assert "In-between shapes became" in notes
    names = Gltf.load(tmp_path / "out.glb").json["meshes"][0]["extras"]["targetNames"]
    assert sorted(names) == ["Swell", "Swell_at_-40", "Swell_at_25"]

    _, report, notes = solved("bake", source, "--shapes", *blender)
    assert (report["shapes"], "In-between shapes were left out" in notes) == (["Swell"], True)


@pytest.mark.parametrize("name", ["limb.fbx", pytest.param("limb.usda", marks=full)])
def test_budget_fits_a_character_to_its_own_dual_quaternions(blender, tmp_path, name):
    source = tmp_path / name
    wrung_fbx(node("SkinningType", "DualQuaternion")).save(source) if "fbx" in name else limb_usd(source, dual=True)
    gap, report, notes = character_gap_mm(source, twisted(1))
    assert [(clip["frames"], clip["fps"]) for clip in report["clips"]] == [(13, 24)]
    linear_gap = 1000 * np.linalg.norm(twisted(1) - twisted(0), axis=2).max()
    assert float(re.search(r"([\d.]+) mm or more.*dual quaternion", notes)[1]) == pytest.approx(linear_gap, abs=0.1)
    assert report["worst_mm"] == pytest.approx(gap, abs=0.05)


@full
def test_a_usd_shape_keeps_a_long_name(tmp_path):
    source, name = limb_usd(tmp_path / "limb.usda", shaped=True), "Swell" * 14
    source.write_text(source.read_text().replace("Swell", name))
    assert character_gap_mm(source, twisted(0, swollen()), "--blender", NEWEST)[0] < 0.05
    assert solved("bake", source, "--shapes", "--blender", NEWEST)[1]["shapes"] == [name]


def with_joints(source, root, tip):
    source.write_text(source.read_text().replace('"Root", "Root/Tip"', f'"{root}", "{root}/{tip}"'))
    return source


LONG = "Bone" * 17


@pytest.mark.parametrize(("joints", "second"), [(("Root", "Root"), "Root.001"), ((LONG, f"{LONG}2"), f"{LONG}2")])
def test_usd_joints_keep_their_weights_and_their_names(tmp_path, joints, second):
    source = with_joints(limb_usd(tmp_path / "limb.usda"), *joints)
    assert character_gap_mm(source, twisted(0), "--blender", NEWEST)[0] < 0.05
    assert {joints[0], second} <= {node["name"] for node in Gltf.load(tmp_path / "out.glb").json["nodes"]}


def test_without_usds_modules_joints_of_one_name_and_cut_names_are_noted(tmp_path):
    for tip, words in (("Root", 'several joints named "Root"'), (LONG, f'cuts the names "{LONG}"')):
        source = with_joints(limb_usd(tmp_path / "limb.usda"), "Root", tip)
        assert words in solved("budget", source, "--blender", OLDEST)[2]


@pytest.mark.parametrize("blender", [OLDEST, NEWEST], ids=["4.2", "5"])
def test_a_usd_joint_turns_evenly_between_two_samples(tmp_path, blender):
    source = limb_usd(tmp_path / "limb.usda", timing="timeCodesPerSecond = 60")
    source.write_text(re.sub(r"(?<=, )([1-9]|1[01]): \[[^]]*\], ", "", source.read_text()))
    assert not assert_plays_as(source, twisted(0), "--blender", blender, fps=60)


def test_usd_joints_that_slide_and_turn_at_different_times_are_played_or_named(tmp_path):
    source = limb_usd(tmp_path / "limb.usda")
    slides = ", ".join(f"{code}: [({code / 12}, 0, 0), (0, 0.5, 0)]" for code in (0, 5, 12))
    text = re.sub(r"(?<=, )([1-9]|1[01]): \[[^]]*\], ", "", source.read_text())
    source.write_text(re.sub(r"translations = .*", f"translations.timeSamples = {{{slides}}}", text))
    assert not assert_plays_as(source, twisted(0) + ALONG[:, None, None] * [1, 0, 0], "--blender", NEWEST)
    assert "plays them late" in solved("bake", source, "--blender", OLDEST)[2]


def test_a_usd_files_animated_visibility_is_noted(blender, tmp_path):
    source, blink = limb_usd(tmp_path / "limb.usda"), 'token visibility.timeSamples = {0: "inherited", 6: "invisible"}'
    source.write_text(source.read_text().replace("point3f[] points", f"{blink}\npoint3f[] points"))
    assert "visib" in solved("bake", source)[2]


def test_a_usd_skin_is_in_its_skeletons_space(blender, tmp_path):
    limb_usd(tmp_path / "limb.usda")
    moved = 'double3 xformOp:translate = ({}, 0, 0)\nuniform token[] xformOpOrder = ["xformOp:translate"]\n'.format
    (shot := tmp_path / "shot.usda").write_text(
        "#usda 1.0\n(\nsubLayers = [@limb.usda@]\nmetersPerUnit = 1\nstartTimeCode = 0\nendTimeCode = 12\n)\n"
        f'over "Limb" {{\nover "Bones" {{\n{moved(1)}}}\nover "Body" {{\n{moved(5)}}}\n}}\n'
    )
    assert character_gap_mm(shot, twisted(0) + np.array([1, 0, 0]))[0] < 0.05


def test_a_usd_skeleton_that_is_not_played_is_named(tmp_path):
    assert (
        'No skeleton moves "Body"'
        in solved("budget", limb_usd(tmp_path / "limb.usda", mirror=-1), "--blender", OLDEST)[2]
    )


def test_fbx_keyframes_curve_step_repeat_and_turn_by_more_than_half(blender, tmp_path):
    fbx, _, (root, _) = limb_fbx()
    _, layer = fbx.take("Spin", 0, 0.5)
    fbx.curve(layer, root, "Lcl Rotation", "Y", (0, 0.5), (0, 360))
    fbx.curve(layer, root, "Lcl Translation", "X", (0, 0.5), (0, 0.25), flags=CUBIC, slopes=(0, 1))
    fbx.curve(layer, root, "Lcl Translation", "Y", (0, 0.25), (0, 1), flags=CONSTANT)
    mirrored = node("Post-Extrapolation", children=[node("Type", ord("M"))])
    fbx.curve(layer, root, "Lcl Translation", "Z", (0, 0.25), (0, 1), mirrored)
    moves = np.column_stack([(ALONG / 2) ** 2, ALONG >= 0.5, 1 - np.abs(2 * ALONG - 1)])
    truth = np.array([REST @ about_y(360 * along)[:3, :3].T for along in ALONG]) + moves[:, None]
    assert not assert_plays_as(fbx.save(tmp_path / "spin.fbx"), truth)


def test_a_joint_that_compensates_its_parents_scale_keeps_its_size(blender, tmp_path):
    fbx, _, (root, _) = limb_fbx(InheritType=2)
    _, layer = fbx.take("Grow", 0, 0.5)
    for axis in "XYZ":
        fbx.curve(layer, root, "Lcl Scaling", axis, (0, 0.5), (1, 1.2))
    growth = 0.2 * ALONG[:, None, None]
    truth = REST + growth * (WEIGHTS[:, :1] * REST + WEIGHTS[:, 1:] * [0, 0.5, 0])
    assert not assert_plays_as(fbx.save(tmp_path / "grow.fbx"), truth)


@pytest.mark.parametrize("as_text", [False, pytest.param(True, marks=full)])
def test_an_fbx_skin_follows_nodes_that_are_not_joints_of_one_skeleton(tmp_path, as_text):
    fbx = Fbx()
    _, geometry = fbx.mesh("Limb", REST, TRIANGLES)
    groups = [fbx.add("Model", name, "Null", settings(), to=0) for name in ("Hips", "Controls")]
    tip = fbx.add("Model", "Dummy", "Null", settings(Lcl_Translation=(0, 0.5, 0)), to=groups[1])
    fbx.skin(geometry, [fbx.add("Model", "Root", "LimbNode", settings(), to=groups[0]), tip], (0, 0.5), WEIGHTS)
    fbx.curve(fbx.take("Wring", 0, 0.5)[1], groups[1], "Lcl Rotation", "Y", ALONG / 2, TWISTS)
    source = fbx.save(tmp_path / "limb.fbx", as_text=as_text)
    assert not assert_plays_as(source, twisted(0), "--blender", NEWEST if as_text else OLDEST)


def test_what_is_not_played_of_an_fbx_take_is_named(blender, tmp_path):
    fbx, geometry, (root, tip) = limb_fbx(InheritType=2)
    take, layer = fbx.take("Mixed", 0, 0.5)
    fbx.curve(layer, root, "Lcl Scaling", "X", (0, 1), (1, 2))
    fbx.curve(layer, tip, "Lcl Rotation", "X", (0, 0.5), (0, 20), flags=0x208, slopes=(0.5, 0))
    fbx.curve(fbx.add("AnimationLayer", "Wave", "", to=take), tip, "Lcl Rotation", "Y", (0, 0.5), (0, 90))
    fbx.add("Deformer", "", "VertexCache", to=geometry)
    prop, _ = fbx.mesh("Prop", REST, TRIANGLES, tip)
    fbx.curve(layer, prop, "Lcl Translation", "X", (0, 0.5), (0, 1))
    fbx.curve(layer, prop, "Visibility", "Visibility", (0, 0.5), (1, 0))
    fbx.skin(fbx.mesh("Sleeve", REST, TRIANGLES)[1], (root, tip), (0, 0.7), WEIGHTS)
    notes = solved("bake", fbx.save(tmp_path / "mixed.fbx"))[2]
    assert '"Limb" were bound in different poses' in notes
    assert 'visibility of "Prop"' in notes
    assert '"Prop" only follows' in notes
    for words in (
        "first animation layer",
        "tension",
        "13 frames, but all 25",
        '"Tip" inherit scale',
        'a cache for "Limb"',
    ):
        assert words in notes


def clip_lengths(path):
    tree = Gltf.load(path).json
    ends = {
        clip["name"]: [tree["accessors"][s["input"]]["max"][0] for s in clip["samplers"]] for clip in tree["animations"]
    }
    return {name: max(of_clip) for name, of_clip in ends.items()}


def test_each_fbx_take_keeps_its_name_its_length_and_the_rate_of_its_keyframes(blender, tmp_path):
    fbx, _, (root, tip) = limb_fbx(time_mode=6, Lcl_Rotation=(0, 90, 0))
    names = [f"{'A long name; ' * 6}keyed at {fps}" for fps in (24, 60)]
    _, layer = fbx.take(names[0], 1, 1 + 13 / 24)
    fbx.curve(layer, tip, "Lcl Rotation", "Y", 1 + np.arange(13) / 24, TWISTS)  # it holds for the last frame
    _, layer = fbx.take(names[1], 0, 11 / 60)
    fbx.curve(layer, root, "Lcl Translation", "X", np.arange(13) / 60, ALONG**2)  # the last is beyond its end
    source, lengths = fbx.save(tmp_path / "takes.fbx"), dict(zip(names, (13 / 24, 11 / 60), strict=True))

    result, report, notes = solved("bake", source, "--bones", 7)
    assert f'after the end of "{names[1]}" are not played' in notes
    assert [(c["name"], c["frames"], c["fps"]) for c in report["clips"]] == [(names[0], 14, 24), (names[1], 12, 60)]
    assert clip_lengths(result) == pytest.approx(lengths)
    result = solved("budget", source)[0]
    assert clip_lengths(result) == pytest.approx(lengths)
    still = twisted(0, degrees=[90] * 12) + ALONG[:12, None, None] ** 2 * [1, 0, 0]  # the tip has the file's own pose
    truth = save_cache(tmp_path / "truth.npz", still, TRIANGLES, fps=60)
    assert measure_file(truth, result, "--clips", names[1])["worst_mm"] < 0.05


@pytest.mark.parametrize(
    ("blender", "timing", "codes", "fps"),
    [
        (OLDEST, "timeCodesPerSecond = 25", 7.5 + np.arange(13), 25),
        (OLDEST, "timeCodesPerSecond = 30", 1.25 * np.arange(13), 24),
        (NEWEST, "timeCodesPerSecond = 30", 1.25 * np.arange(13), 24),
        pytest.param(NEWEST, "timeCodesPerSecond = 6000", 100 * np.arange(13), 60, marks=full),
        pytest.param(OLDEST, "timeCodesPerSecond = 1\nframesPerSecond = 50", np.arange(13) / 50, 50, marks=full),
    ],
)
def test_a_usd_clip_keeps_its_length_and_rate(tmp_path, blender, timing, codes, fps):
    source = limb_usd(tmp_path / "limb.usda", timing=timing, codes=codes)
    assert not assert_plays_as(source, twisted(0), "--blender", blender, fps=fps)
