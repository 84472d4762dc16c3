"""What `make demo` leaves. `make test` runs it first."""

import json

from support import EXAMPLE, EXAMPLE_RMS_MM, ROOT, bake_file

BUILD = ROOT / "build"


def test_the_demo_bakes_as_the_full_build_does(tmp_path):
    report = bake_file(EXAMPLE, tmp_path / "skirt_walk.glb", "--bones", 16, "--engine", "unity", "--device", "cpu")
    demo = json.loads((BUILD / "skirt_walk.json").read_text())
    assert demo["simd"] == report["simd"]
    assert demo["rms_mm"] < EXAMPLE_RMS_MM
    if report["simd"] != "neon":  # there, optimised code fuses operations outside the kernels too
        assert (BUILD / "skirt_walk.glb").read_bytes() == (tmp_path / "skirt_walk.glb").read_bytes()


def test_the_demo_writes_its_page():
    assert "skirt_walk.npz → skirt_walk.glb" in (BUILD / "skirt_walk.html").read_text()
