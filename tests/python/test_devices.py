"""Choosing a device, as users do. The CUDA backend runs here on the tests' emulated card."""

import json
import re
import subprocess

import numpy as np
import pytest

import bonewright
import meshes
from shipped import assert_only_the_c_runtime_is_linked
from support import EXAMPLE, EXAMPLE_RMS_MM, ROOT, SHARED, bake_file, judge, measure_file, needs_shared, run

MODULE = ROOT / "build/lib/libbonewright_cuda.so"
EMULATED = ROOT / "build/tests/cuda/libbonewright_emulated.so"
ON_EMULATED = ("--device", "cuda", "--cuda-module", EMULATED)

needs_module = pytest.mark.skipif(not MODULE.exists(), reason="the CUDA toolkit is absent")
needs_emulator = pytest.mark.skipif(not EMULATED.exists(), reason="the emulated card was not built")


@pytest.fixture(scope="module")
def problem():
    cache = np.load(EXAMPLE)
    return bonewright.Problem(cache["positions"][::8], cache["triangles"])


def test_the_cpu_comes_first_and_a_card_or_a_reason_follows():
    cpu, card, *_ = bonewright.devices(threads=3, simd="")
    assert (cpu.device, cpu.usable, cpu.reason) == ("cpu", True, "")
    assert cpu.name.startswith("3 threads")
    assert card.device == "cuda"
    assert card.usable != bool(card.reason)
    assert card.reason in run("devices").stdout.splitlines()[1]
    with pytest.raises(bonewright.InputError, match="threads"):
        bonewright.devices(threads=5000)


@pytest.mark.parametrize(
    ("module", "reason"),
    [
        (ROOT / "build/absent é.so", "is not installed: there is no .*absent é.so"),
        (EXAMPLE, "cannot be loaded: .*skirt_walk.npz"),
        (ROOT / "build/lib/libbonewright.so", "has no function bw_cuda_get_table"),
    ],
)
def test_a_file_that_is_no_module_is_named(module, reason, problem, tmp_path):
    assert re.search(reason, bonewright.devices(cuda_module=module)[1].reason)
    with pytest.raises(bonewright.DeviceError, match=reason):
        bonewright.bake(problem, device="cuda", cuda_module=module)
    failed = run("bake", EXAMPLE, "-o", tmp_path / "out.glb", "--device", "cuda", "--cuda-module", module, status=1)
    assert re.search(reason, failed.stderr)
    assert not list(tmp_path.iterdir())


def test_a_module_of_another_release_is_refused(tmp_path):
    source = """struct table { unsigned version; const char* release; } other = {1, "0.0.1"};
        void* bw_cuda_get_table(void) { return &other; }"""
    module = tmp_path / "other.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", module], input=source, text=True, check=True)
    assert "is of release 0.0.1" in bonewright.devices(cuda_module=module)[1].reason


def test_auto_says_why_a_large_job_ran_on_the_cpu_and_nothing_of_a_small_one(problem, tmp_path):
    absent = tmp_path / "absent.so"
    assert bonewright.bake(problem, cuda_module=absent).report.notes == []
    frame = np.random.default_rng(1).random((100_000, 3), np.float32)
    large = bonewright.Problem(np.broadcast_to(frame, (400, *frame.shape)), [])
    report = bonewright.bake(large, bones=1, influences=12, quality="fast", threads=1, cuda_module=absent).report
    assert report.notes[-1].startswith("This ran on the CPU, as no GPU can be used: the CUDA module is not installed")
    assert json.loads(report.json)["device"] == "cpu"


def test_a_budget_says_that_it_used_no_gpu(problem):
    report = bonewright.budget(bonewright.bake(problem, bones=4).model, influences=2, device="cuda").report
    assert "This ran on the CPU" in report.notes[-1]


@needs_emulator
def test_each_card_is_listed_with_what_it_lacks(monkeypatch):
    monkeypatch.setenv("BW_EMULATE_CARDS", "2")
    monkeypatch.setenv("BW_EMULATE_CAPABILITY", "61")
    assert run("devices", "--cuda-module", EMULATED).stdout.splitlines()[1:] == [
        "cuda  Emulated card 0, 8.0 GB; cannot be used: the card's CUDA compute capability is 6.1, and 7.5 is needed",
        "cuda  Emulated card 1, 8.0 GB",
    ]
    assert bonewright.devices(cuda_module=EMULATED)[2] == bonewright.Device(
        "cuda", "Emulated card 1", 8 << 30, True, ""
    )


@needs_emulator
def test_the_program_bakes_and_measures_on_a_card(tmp_path):
    report = bake_file(EXAMPLE, tmp_path / "out.glb", *ON_EMULATED)
    assert (report["device"], report["gpu"]["name"]) == ("cuda", "Emulated card 0")
    assert report["rms_mm"] < EXAMPLE_RMS_MM
    assert report["gpu"]["frames_factorised"] > 100
    assert report["gpu"]["frames_fallen_back"] == 0
    assert report["gpu"]["host_seconds"] > 0
    again = measure_file(EXAMPLE, tmp_path / "out.glb", *ON_EMULATED)
    assert (again["rms_mm"], again["gpu"]["name"]) == (report["rms_mm"], "Emulated card 0")


@needs_shared
@needs_emulator
def test_an_outside_judge_agrees_with_a_cards_report(tmp_path):
    report = bake_file(EXAMPLE, tmp_path / "out.glb", "--every", 3, "--quality", "fast", *ON_EMULATED)
    score = judge().score_cache(EXAMPLE, tmp_path / "out.glb")
    for figure in ("worst_mm", "typical_mm", "rms_mm", "facet_deg", "shading_deg", "rest_stretch"):
        assert report[figure] == pytest.approx(score[figure], abs=0.01), figure


@needs_shared
@needs_emulator
@pytest.mark.parametrize("most_vertices", [3200, pytest.param(10**9, marks=pytest.mark.full)], ids=["small", "all"])
def test_a_card_meets_the_accuracy_thresholds(most_vertices, monkeypatch, tmp_path):
    cases = [case for case in json.loads((SHARED / "baselines.json").read_text()) if case["vertices"] <= most_vertices]
    listed = tmp_path / "baselines.json"
    listed.write_text(json.dumps([case | {"file": str(SHARED / case["file"])} for case in cases]))
    monkeypatch.setenv("BONEWRIGHT_TEST_MODULE", str(EMULATED))
    monkeypatch.setenv("BONEWRIGHT_TEST_BASELINES", str(listed))
    done = subprocess.run([ROOT / "build/bin/bonewright_tests", "[baselines]"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("from its clusters") == len(cases) >= 3


@needs_emulator
def test_a_bake_that_cusolver_fails_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("BW_EMULATE_INDEFINITE", "1")
    report = bake_file(EXAMPLE, tmp_path / "out.glb", "--quality", "fast", *ON_EMULATED)
    assert report["gpu"]["frames_factorised"] == 0
    assert report["gpu"]["frames_fallen_back"] > 100
    assert "gpu_not_factorised" in [note["code"] for note in report["note_details"]]


@needs_emulator
@pytest.mark.parametrize("oddity", ["parked piece", "very smooth", "brief event"])
def test_the_checks_on_the_cpu_accept_a_sound_card_on_an_odd_source(oddity):
    positions, triangles = meshes.banner(40, 30, 40)
    options = {"bones": 4, "quality": "fast"}
    if oddity == "parked piece":
        prop, faces = meshes.debris(40, 40, 1)
        positions, triangles = meshes.join((positions, triangles), (prop - np.float32([0, 10_000, 0]), faces))
    elif oddity == "very smooth":
        positions, triangles = meshes.banner(8, 4, 11)
        options = {"bones": 6, "smoothness": 100, "influences": 7, "engine": "unity"}
    else:
        positions = positions[[20 * (frame == 7) for frame in range(40)]]
    baked = bonewright.bake(bonewright.Problem(positions, triangles), device="cuda", cuda_module=EMULATED, **options)
    assert json.loads(baked.report.json)["device"] == "cuda"


@needs_emulator
def test_a_card_writes_the_same_file_with_little_free_memory(monkeypatch, tmp_path):
    bake_file(EXAMPLE, tmp_path / "out.glb", "--detail-keys", 2, *ON_EMULATED)
    roomy = (tmp_path / "out.glb").read_bytes()
    monkeypatch.setenv("BW_EMULATE_MEGABYTES", "8")
    bake_file(EXAMPLE, tmp_path / "out.glb", "--detail-keys", 2, "--force", "--threads", 1, *ON_EMULATED)
    assert (tmp_path / "out.glb").read_bytes() == roomy


@needs_module
@needs_emulator
@pytest.mark.full
def test_the_check_of_a_card_runs_and_ends_with_its_table(tmp_path):
    subprocess.run([ROOT / "scripts/gpu-check.sh"], check=True)
    command = [ROOT / "build/gpu-check/run", "--module", EMULATED, "--tiny", "--baselines", tmp_path / "none.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    statuses = {
        check["name"]: check["status"] for check in json.loads((tmp_path / "gpu-check.json").read_text())["checks"]
    }
    assert done.returncode == 77, done.stdout + done.stderr
    assert [name for name, status in statuses.items() if status != "skipped"] == ["steps", "solves", "benchmark"]
    assert re.search(r"^\| Placing bones( \| [0-9.]+){3} \|$", done.stdout, re.MULTILINE)


def assert_no_spills_at_four_bones_per_vertex(report_of_nvcc):
    report = report_of_nvcc.read_text()
    kernels = re.findall(r"entry function '(\w+)' for '(\w+)'.*?(\d+) bytes spill stores", report, re.DOTALL)
    assert any("SolveWeightsILi8E" in name for name, _, _ in kernels)
    for_more = re.compile("SolveWeightsILi1[26]E")
    assert [(name, card) for name, card, spilled in kernels if spilled != "0" and not for_more.search(name)] == []


@needs_module
def test_no_kernel_spills_registers():
    assert_no_spills_at_four_bones_per_vertex(ROOT / "build/src/cuda/kernels.txt")


@needs_module
def test_the_module_loads_without_nvidias_libraries_and_exports_one_function():
    assert_only_the_c_runtime_is_linked([MODULE])
    exports = subprocess.check_output(["nm", "--defined-only", "--dynamic", MODULE], text=True)
    assert exports.split()[2::3] == ["bw_cuda_get_table"]
    assert "module" not in bonewright.devices()[1].reason


@needs_emulator
@pytest.mark.parametrize("wish", ["max gap", "pins and a target", "kept bones", "kept weights", "locked vertices"])
def test_a_card_honours_the_artists_wishes_as_the_cpu_does(wish):
    positions, triangles = meshes.banner(16, 10, 8)
    problem, options = bonewright.Problem(positions, triangles), {}
    if wish == "max gap":
        options = {"max_gap_mm": 12}
    elif wish == "pins and a target":
        problem.set_pins(np.arange(10))
        problem.add_target("Copy", positions[0], triangles)
        options = {"bones": 5}
    else:
        start = bonewright.bake(problem, bones=4, influences=2).model
        keep = wish.removeprefix("kept ") if wish.startswith("kept") else None
        problem.set_start(start, keep=keep, locked_vertices=[] if keep else np.arange(80))

    cpu = bonewright.bake(problem, device="cpu", **options).report
    card = bonewright.bake(problem, device="cuda", cuda_module=EMULATED, **options).report
    assert json.loads(card.json)["device"] == "cuda"
    assert card.max_gap_met == cpu.max_gap_met
    assert card.pinned_mm == pytest.approx(cpu.pinned_mm, abs=0.01)
    for on_card, on_cpu in zip([card.gaps, *card.targets], [cpu.gaps, *cpu.targets], strict=True):
        assert on_card.rms_mm < 1.25 * on_cpu.rms_mm
