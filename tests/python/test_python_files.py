"""Python opens and saves files, and gives the same bytes as the program."""

import gc
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import bonewright
import characters
import limbs
import meshes
import muscles
from blenders import OLDEST
from bonewright import bake, budget, correct, drive, load_model, load_problem, load_target, measure
from bonewright._files_library import in_python_words
from cache_files import maya_files, mdd_bytes, obj_text, pc2_bytes, ply_bytes, save_files
from gltf_files import Gltf
from manual import python_by_heading
from shipped import output_of
from support import ROOT, distances_mm, measure_file, run, save_cache

pytestmark = pytest.mark.filterwarnings("ignore::bonewright.FileWarning")

FRAMES, FACES = meshes.banner(8, 5, 10)
UVS = np.random.default_rng(0).random((FACES.size, 2))  # every corner is on a seam


def two_objects(frame):
    second = obj_text(frame + np.float32([2, 0, 0]), FACES + len(frame))
    return f"o Left\nusemtl Red\n{obj_text(frame, FACES)}o Right\nusemtl Blue\n{second}"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = shutil.copytree(ROOT / "tests/released/inputs", tmp_path_factory.mktemp("files") / "inputs")
    save_files(folder / "seams", {f"s_{i}.obj": obj_text(frame, FACES, UVS) for i, frame in enumerate(FRAMES)})
    save_files(folder / "pair", {f"p_{i}.obj": two_objects(frame) for i, frame in enumerate(FRAMES)})
    save_files(folder / "scan", {f"s_{i}.ply": ply_bytes(frame, FACES) for i, frame in enumerate(FRAMES)})
    caches = {"points.pc2": pc2_bytes(FRAMES), "points.mdd": mdd_bytes(FRAMES, np.arange(10) / 24)}
    save_files(folder, caches | maya_files({"shape": FRAMES}))
    save_cache(folder / "calm.npz", FRAMES[::-1] * 0.9, FACES)
    save_cache(folder / "windy.npz", FRAMES, FACES)
    bends = np.linspace(0, 100, 11)
    characters.to_gltf(limbs.arm([muscles.bend("Curl", bends)])).save(folder / "arm.glb")
    characters.to_gltf(limbs.arm([muscles.bend("Curl", 90)])).save(folder / "posed.glb")
    save_cache(folder / "flesh.npz", muscles.simulated(bends), limbs.TRIANGLES, fps=30)
    save_files(folder, {"bulge.obj": obj_text(muscles.skinned(90, 0, muscles.bulge()), limbs.QUADS)})
    run("bake", folder / "seams", "--bones", 3, "-o", folder / "seams.glb")
    run("bake", folder / "pair", "--bones", 4, "--merge", "-o", folder / "merged.glb")
    run("correct", folder / "body.glb", "--clips", "Sway", "--max-keys", 6, "-o", folder / "corrected.glb")
    return folder


@pytest.fixture(autouse=True)
def _among_the_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    monkeypatch.setenv("BONEWRIGHT_BLENDER", str(OLDEST))


def baked(*paths, **options):
    return lambda: bake(load_problem(paths, **options), bones=3)


def with_target_mesh():
    problem = load_problem("flag.npz", rest="lining.obj")
    problem.add_target_file("lining.obj", bones=2)
    return bake(problem, bones=3, rest="keep")


def on_rig(**options):
    problem = load_problem("skirt.npz")
    problem.set_rig(load_model("body.glb"), clips=["Sway"], bones=["Hips", "Spine"])
    return bake(problem, bones=4, **options)


def from_start(keep, **options):
    problem = load_problem("seams", **options)
    problem.set_start(load_model("seams.glb"), keep=keep)
    return bake(problem)


def to_target(character, path, **options):
    model = load_model(character, units=options.get("units"))
    return correct(model, target=load_target(path, model, **options), max_keys=4)


def driven():
    corrected = load_model("corrected.glb")
    return drive(corrected, corrected.drivers, load_model("body.glb"), clips=["Other"])


SAME_AS_THE_PROGRAM = {
    "bake flag.npz --bones 3": baked("flag.npz"),
    "bake flag.npz --bones 3 --frames 2:9 --units cm --up z": baked("flag.npz", frames=(2, 9), units="cm", up="z"),
    "bake flag.npz --bones 3 --clip-start 3 --fps 12 --clips Wind": baked(
        "flag.npz", clip_start=3, fps=12, clips="Wind"
    ),
    "bake calm.npz windy.npz --bones 3": baked("calm.npz", "windy.npz"),
    "bake face.npz --bones 3 --shapes": baked("face.npz", shapes=True),
    "bake body.glb --bones 3 --object Body --clips Sway": baked("body.glb", objects="Body", clips=["Sway"]),
    "bake seams --bones 3": baked("seams"),
    "bake scan/s_#.ply --bones 3": baked("scan/s_#.ply"),
    "bake pair --bones 3 --merge": baked("pair", merge=True),
    "bake pair --bones 3 --object R*": baked("pair", objects=["R*"]),
    "bake points.pc2 --bones 3 --mesh seams/s_0.obj": baked("points.pc2", mesh="seams/s_0.obj"),
    "bake points.mdd --bones 3 --mesh seams/s_0.obj": baked("points.mdd", mesh=Path("seams/s_0.obj")),
    "bake cache.xml --bones 3 --mesh seams/s_0.obj": baked("cache.xml", mesh="seams/s_0.obj"),
    "bake flag.npz --bones 3 --rest lining.obj --target lining.obj --target-bones 2": with_target_mesh,
    "bake skirt.npz --bones 4 --rig body.glb --clips Sway --rig-bones Hips,Spine": on_rig,
    "bake seams --start seams.glb --keep bones": lambda: from_start("bones"),
    "bake seams --onto seams.glb --clips Again": lambda: from_start("weights", clips="Again"),
    "budget body.glb --influences 2 --helper-bones 1": lambda: budget(
        load_model("body.glb"), influences=2, helper_bones=1
    ),
    "budget body.glb --units cm --engine unreal": lambda: budget(load_model("body.glb", units="cm"), engine="unreal"),
    "correct body.glb --max-keys 6": lambda: correct(load_model("body.glb"), max_keys=6),
    "correct arm.glb --max-keys 4 --target flesh.npz --units cm": lambda: to_target("arm.glb", "flesh.npz", units="cm"),
    "correct posed.glb --max-keys 4 --sculpt bulge.obj": lambda: to_target("posed.glb", "bulge.obj", sculpts=True),
    "drive corrected.glb body.glb --clips Other": driven,
}


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("command", SAME_AS_THE_PROGRAM)
def test_a_saved_result_is_the_programs_byte_for_byte(command, tmp_path):
    for folder in ("program", "python"):
        (tmp_path / folder).mkdir()
    run(*shlex.split(command), "-o", tmp_path / "program/out.glb")
    SAME_AS_THE_PROGRAM[command]().save(tmp_path / "python/out.glb")
    assert files_in(tmp_path / "python") == files_in(tmp_path / "program")


@pytest.mark.parametrize(("source", "result"), [("seams", "seams.glb"), ("pair", "merged.glb")])
def test_a_file_is_measured_as_the_program_does_though_its_vertices_were_split_or_sorted(source, result):
    problem = load_problem(source)
    names, expected = problem.clip_names, measure_file(Path(source), Path(result))["rms_mm"]
    assert measure(problem, load_model(result)).gaps.rms_mm == pytest.approx(expected, rel=1e-4)
    assert problem.clip_names == names


def test_a_welded_model_goes_with_arrays():
    assert len(load_model("seams.glb").meshes[0].positions) > FRAMES.shape[1]
    welded = load_model("seams.glb", weld=True)
    assert measure(bonewright.Problem(FRAMES, name=""), welded).gaps.worst_mm < 100


def test_shape_keys_on_a_welded_model_move_every_copy_at_a_seam(tmp_path):
    corrected = correct(load_model("seams.glb", weld=True), max_keys=2)
    corrected.save(tmp_path / "out.glb")
    originals = Gltf.load(tmp_path / "out.glb").attribute("_ID").ravel().astype(int)
    expected = corrected.model.play(0, 0.2)
    assert distances_mm(expected, load_model("seams.glb", weld=True).play(0, 0.2)).max() > 0.1
    assert distances_mm(load_model(tmp_path / "out.glb").play(0, 0.2), expected[originals]).max() < 0.001


def test_a_changed_model_must_have_been_welded_to_go_with_its_source():
    with pytest.raises(bonewright.InputError, match="weld=True"):
        load_problem("seams").set_start(budget(load_model("seams.glb"), influences=2).model)
    assert measure(load_problem("seams"), budget(load_model("seams.glb", weld=True), influences=2).model).bones == 3


def test_forked_processes_may_share_a_problem():
    script = """if True:
        import bonewright as b, multiprocessing
        problem, model = b.load_problem("points.pc2", mesh="seams/s_0.obj", fps=30), b.load_model("seams.glb")
        def gaps(_): return {b.measure(problem, model, threads=1).gaps.rms_mm for _ in range(100)}
        print(len(set().union(*multiprocessing.get_context("fork").Pool(2).map(gaps, range(2)))))
    """
    assert output_of(sys.executable, "-c", script, env={"PYTHONPATH": str(ROOT / "bindings/python")}) == "1\n"


def test_a_clip_with_only_its_files_name_goes_with_the_rigs_only_clip():
    problem = load_problem("flesh.npz")
    problem.set_rig(load_model("arm.glb"))
    assert problem.clip_names == ["Curl"]
    problem = load_problem("skirt.npz")
    problem.set_rig(load_model("body.glb"))  # which has two
    with pytest.raises(bonewright.InputError, match="Sway"):
        bake(problem)


def assert_file_plays_as(model, path):
    model.save(path)
    saved = load_model(path)
    for clip in model.clips:
        assert distances_mm(saved.play(clip.name, 0.3), model.play(clip.name, 0.3)).max() < 0.001
    return saved


def test_results_of_arrays_are_saved(tmp_path):
    problem = bonewright.Problem(FRAMES, FACES)
    problem.add_target("Lining", FRAMES[0], FACES)
    assert len(assert_file_plays_as(bake(problem, bones=3).model, tmp_path / "flag.glb").meshes) == 2
    corrected = correct(limbs.arm(), max_keys=4)
    assert assert_file_plays_as(corrected.model, tmp_path / "arm.glb").drivers.json == corrected.drivers.json


def test_a_hosts_own_model_is_saved_with_its_nodes_in_any_order_and_its_unskinned_meshes(tmp_path):
    nodes = [bonewright.Node("Hand", 1, (0, 1, 0)), bonewright.Node("Arm"), bonewright.Node("Ball", -1, (2, 0, 0))]
    unskinned = (None, meshes.CUBE_QUADS, np.zeros((8, 0), int), np.zeros((8, 0)))
    cubes = [bonewright.Mesh(f"Cube{i}", meshes.CUBE, *unskinned, [i], [np.eye(4)]) for i in (0, 2)]
    swing = bonewright.Channel(1, "rotation", [0, 1], [[0, 0, 0, 1], [0, 0, 0.6, 0.8]])
    assert_file_plays_as(bonewright.Model(nodes, cubes, [bonewright.Clip("Swing", [swing])]), tmp_path / "own.glb")


def test_jobs_follow_each_other_with_no_file_between_them(tmp_path):
    second = load_problem("skirt.npz", clips="Sway")
    second.set_rig(on_rig().model)
    lighter = budget(bake(second, bones=3).model, influences=2, helper_bones=1)
    corrected = correct(lighter.model, max_keys=4)
    saved = assert_file_plays_as(corrected.model, tmp_path / "all.glb")
    assert (len(saved.meshes), len(saved.drivers.garments), len(saved.drivers.helpers)) == (3, 2, 1)
    assert Gltf.load(tmp_path / "all.glb").json["materials"] == Gltf.load(Path("body.glb")).json["materials"]

    # The clips that were not driven again keep their keyframes.
    with_idle = drive(corrected.model, corrected.drivers, characters.column([characters.swaying("Idle", 3)]))
    saved = assert_file_plays_as(with_idle, tmp_path / "driven.glb")
    assert distances_mm(saved.play("Sway", 0.3), corrected.model.play("Sway", 0.3)).max() < 0.001
    with pytest.raises(bonewright.InputError, match="save the driven character"):
        budget(with_idle, influences=1).save(tmp_path / "late.glb")


def test_a_result_needs_neither_its_files_nor_the_working_folder(tmp_path, monkeypatch):
    on_rig().save(tmp_path / "expected.glb")
    monkeypatch.chdir(folder := shutil.copytree(".", tmp_path / "copy"))
    problem = load_problem("skirt.npz")
    problem.set_rig(load_model("body.glb"), clips=["Sway"], bones=["Hips", "Spine"])
    monkeypatch.chdir(tmp_path)
    dressed = bake(problem, bones=4)
    del problem
    gc.collect()
    assert not [link for link in Path("/proc/self/fd").iterdir() if link.resolve().is_relative_to(folder)]
    shutil.rmtree(folder)
    dressed.save("out.glb")
    assert Path("out.glb").read_bytes() == Path("expected.glb").read_bytes()


def test_jobs_may_share_a_problem():
    problem = load_problem("flag.npz")
    jobs = [bonewright.start_bake(problem, bones=3) for _ in range(6)]
    assert len({job.result().report.gaps.rms_mm for job in jobs}) == 1


def test_no_file_is_replaced_without_force_and_an_input_never(tmp_path):
    body = shutil.copy("body.glb", tmp_path)
    lighter = budget(load_model(body), influences=2)
    for result, name in ((lighter, "out.glb"), (lighter.report, "out.json"), (lighter.report, "out.html")):
        (file := tmp_path / name).write_text("mine")
        with pytest.raises(bonewright.InputError, match="exists; add force=True"):
            result.save(file)
        assert file.read_text() == "mine"
        result.save(file, force=True)
        assert file.read_bytes().startswith((b"glTF", b"{", b"<!"))
    with pytest.raises(bonewright.InputError, match="needs a file of its own"):
        lighter.save(body, force=True)
    assert Path(body).read_bytes() == Path("body.glb").read_bytes()
    target = shutil.copy("arm.glb", tmp_path)
    with pytest.raises(bonewright.InputError, match="needs a file of its own"):
        to_target("arm.glb", target).save(target, force=True)


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda: load_problem("absent.npz"), "absent.npz: there is no such file"),
        (lambda: load_problem(""), "is no file's name"),
        (lambda: load_model("seams"), "it is a folder"),
        (lambda: load_problem([]), "no file is named"),
        (lambda: load_problem("points.pc2"), "belong to with mesh="),
        (lambda: load_problem("lining.obj"), "it has no animation"),
        (lambda: load_problem("pair", objects="Top"), 'objects= "Top" names none'),
        (lambda: load_problem("flag.npz", frames=(5, 2)), "frames= ends before"),
        (lambda: load_problem("flag.npz", frames=(0, 500)), "frame 500 was asked for"),
        (lambda: load_problem("flag.npz", frames=(1, 5), clip_start=2), "frames cannot go with clip_start"),
        (lambda: load_problem("face.npz", frames=(1, 5), shapes=True), "frames cannot go with shapes"),
        (lambda: load_problem("flag.npz", units="feet"), "one of m, cm, mm, in"),
        (lambda: load_problem("flag.npz", fps=0), "fps is 0"),
        (lambda: load_problem("pair", merge=True).set_start(load_model("merged.glb")), "set_start.*merg"),
        (lambda: load_model("flag.npz"), "this kind of file has no bones"),
        (lambda: load_model("body.glb", drivers="corrected.drivers.json"), "of another character"),
        (lambda: load_model("body.glb").save("out.obj"), r"must be a \.glb"),
        (lambda: load_model("body.glb").save("absent/out.glb"), "does not exist"),
        (lambda: load_model("body.glb").save("out.vrm"), "was a VRM"),
        (lambda: correct(load_model("arm.glb", units="cm"), target=load_problem("flesh.npz")), "use load_target"),
        (lambda: drive(body := load_model("body.glb"), body.drivers, body), "no driver table"),
    ],
)
def test_bad_input_is_refused_in_pythons_words(action, words):
    before = set(Path().iterdir())
    with pytest.raises(bonewright.InputError, match=words):
        action()
    assert set(Path().iterdir()) == before


def test_the_librarys_own_error_keeps_its_code_behind_the_files_name():
    with pytest.raises(bonewright.InputError, match=r"flag\.npz: the frame rate \(Problem's fps\) is 1e") as refused:
        load_problem("flag.npz", fps=1e9)
    assert (refused.value.code, refused.value.message.value("value")) == ("bad_frame_rate", 1e9)


def test_a_frame_that_cannot_be_read_fails_the_job_with_its_files_name(tmp_path):
    folder = shutil.copytree("seams", tmp_path / "seams")
    whole = (folder / "s_4.obj").read_text()
    (folder / "s_4.obj").write_text(whole.replace("v ", "v x", 1))
    problem = load_problem(folder)
    with pytest.raises(bonewright.InputError, match=r"s_4\.obj: line 1"):
        bake(problem)
    (folder / "s_4.obj").write_text(whole)
    assert bake(problem, bones=3).report.bones == 3


def test_notes_are_warnings_at_the_callers_line():
    with pytest.warns(bonewright.FileWarning, match="no frame rate, so 30 is used; fps= sets") as warned:
        load_problem("seams")
    assert warned[0].filename == __file__


def test_python_has_a_word_for_each_flag_in_the_readers_messages():
    sources = [*ROOT.glob("src/io/**/*.cpp"), *ROOT.glob("bindings/blender/exchange/*.py")]
    lines = [line for path in sources for line in path.read_text().splitlines() if '"--background"' not in line]
    texts = [text.replace("\\", "") for line in lines for text in line.split('"')[1::2] if "`" not in text]
    assert sum("--" in text for text in texts) > 20
    assert [text for text in map(in_python_words, texts) if re.search("--[a-z]", text)] == []
    assert in_python_words("/shots/--fps/a --fps.obj") == "/shots/--fps/a --fps.obj"


def test_fbx_is_written_and_read_through_blender(tmp_path):
    lighter = budget(load_model("body.glb"), influences=2, fps=24)
    lighter.save(tmp_path / "hero.fbx")
    report = measure(load_problem(tmp_path / "hero.fbx"), lighter.model)
    assert [clip.frames for clip in report.clips] == [25, 25]
    assert report.gaps.worst_mm < 0.05


def test_ctrl_c_ends_blender(tmp_path):
    script = f"#!/bin/sh\necho $$ >{tmp_path}/id; mv {tmp_path}/id {tmp_path}/started; exec sleep 600\n"
    (stuck := save_files(tmp_path, {"blender": script, "cloth.abc": "Ogawa"})).chmod(0o755)

    def interrupt():
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        load_problem(tmp_path / "cloth.abc", blender=stuck)
    signal.signal(signal.SIGINT, before)
    assert not Path("/proc", (tmp_path / "started").read_text().strip()).exists()


def test_a_script_with_no_files_needs_only_the_solvers_library(tmp_path):
    alone = shutil.copy(ROOT / "build/lib/libbonewright.so.1", tmp_path)
    script = "import bonewright as b, meshes; b.budget(b.bake(b.Problem(*meshes.banner(8, 5, 6))).model, influences=2)"
    paths = os.pathsep.join(map(str, [ROOT / "bindings/python", ROOT / "tests/python"]))
    subprocess.run([sys.executable, "-c", script], env={"BONEWRIGHT_LIBRARY": alone, "PYTHONPATH": paths}, check=True)


def test_the_manuals_scripts_run(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "copy", ignore=shutil.ignore_patterns("flag.glb")))
    for name, clip in (
        ("hero.glb", characters.swaying("Walk_Loop", 1)),
        ("more_clips.glb", characters.swaying("Run", 2)),
    ):
        characters.to_gltf(characters.column([clip])).save(Path(name))
    for script in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-files.md").read_text(), re.DOTALL):
        exec(script, {"bonewright": bonewright})
    assert load_model("hero_phone.glb").meshes[0].skin_weights[:, 2:].max() == 0
    assert [clip.name for clip in load_model("dressed_all_clips.glb").clips] == ["Walk_Loop", "Run"]


def test_the_recipe_bakes_a_folder_and_goes_on_after_a_bad_file(tmp_path, monkeypatch, capsys):
    (recipe,) = python_by_heading("docs/recipes.md")["A folder of assets"]
    assert len([line for line in recipe.splitlines() if line]) <= 10
    shutil.copytree("seams", tmp_path / "caches/seams")
    shutil.copy("flag.npz", tmp_path / "caches")
    (tmp_path / "caches/broken.npz").write_text("PK")
    monkeypatch.chdir(tmp_path)
    exec(recipe, {})
    assert {path.name for path in Path("baked").glob("*.glb")} == {"flag.glb", "seams.glb"}
    assert "broken.npz: " in capsys.readouterr().out
    assert measure_file(Path("caches/flag.npz"), Path("baked/flag.glb"))["worst_mm"] <= 5
