"""Add to Rig tells a source in the wrong unit, or with the wrong axis up, from one that is only large or far out."""

import numpy as np
import pytest

import bonewright
from characters import to_gltf
from garments import GARMENTS, figure, turned_twice, worn, z_up
from support import SHARED, needs_shared, refusal, run, save_cache

WALKING, TRAVELLING, STANDING, IN_CENTIMETRES = figure(), figure("travel"), figure("still"), figure(scale=100)
QUICK = {"bones": 1, "iterations": 1, "quality": "fast", "threads": 1}


def verdict(rig, positions, triangles):
    """The code of the refusal or the note about the placement, if any, and the options that it names."""
    problem = bonewright.Problem(positions, triangles, fps=12, name="Move")
    problem.set_rig(rig)
    try:
        messages = bonewright.bake(problem, **QUICK).report.note_details
    except bonewright.InputError as error:
        messages = [error.message]
    for message in messages:
        if message.code.endswith("_rig"):
            return message.code, {(a.name, a.value) for a in message.arguments if a.type == "option"}
    return None, set()


@pytest.mark.parametrize("name", GARMENTS)
def test_a_garment_as_it_should_be_is_taken_with_no_note(name):
    for rig, pinned, scale in ((WALKING, True, 1), (TRAVELLING, False, 1), (IN_CENTIMETRES, True, 100)):
        assert verdict(rig, *worn(name, rig, pinned=pinned, scale=scale))[0] is None
    doubted = "source_may_be_off_rig" if name == "flag on a pole" else None  # it neither touches nor follows anything
    assert verdict(STANDING, *worn(name, STANDING, pinned=False))[0] == doubted


@pytest.mark.parametrize("name", GARMENTS)
@pytest.mark.parametrize("pinned", [True, False])
def test_another_unit_is_refused_and_named(name, pinned):
    positions, triangles = worn(name, WALKING, pinned=pinned)
    for spoilt, cure in (
        (100 * positions, {("units", "cm")}),
        (z_up(1000 * positions), {("units", "mm"), ("up", "z")}),
        (positions / 0.0254, {("units", "in")}),
    ):
        code, named = verdict(WALKING, spoilt, triangles)
        assert code == "source_off_rig"
        # With nothing to pin it, a flag at two fifths of its size seems to be worn, so inches pass for centimetres.
        assert cure <= named or (name, pinned, cure) == ("flag on a pole", False, {("units", "in")})


@pytest.mark.parametrize("name", GARMENTS)
def test_another_up_axis_is_refused_if_pinned_and_never_taken_silently(name):
    for turn, up in ((z_up, "z"), (turned_twice, "y")):
        positions, triangles = worn(name, WALKING, pinned=True)
        assert verdict(WALKING, turn(positions), triangles) == ("source_off_rig", {("up", up)})
    positions, triangles = worn(name, WALKING, pinned=False)
    assert verdict(WALKING, z_up(positions), triangles)[0] is not None


@pytest.mark.parametrize("name", ["wide gown", "hat", "spat"])
@pytest.mark.parametrize("units_per_centimetre", [0.01, 10, 1 / 2.54])
def test_on_a_rig_in_centimetres_any_other_unit_is_refused(name, units_per_centimetre):
    positions, triangles = worn(name, IN_CENTIMETRES, pinned=True, scale=100)
    assert verdict(IN_CENTIMETRES, units_per_centimetre * positions, triangles) == ("source_off_rig", {("units", "")})


def test_a_stray_vertex_or_a_collapsed_first_frame_hides_nothing():
    positions, triangles = worn("skirt", WALKING, pinned=False)
    positions[:, 100] += 1e4
    positions[0] = positions[0, 0]
    assert verdict(WALKING, positions, triangles)[0] is None
    assert ("units", "cm") in verdict(WALKING, 100 * positions, triangles)[1]


def test_a_source_that_is_only_far_away_gets_a_note():
    positions, triangles = worn("cape", WALKING, pinned=False)
    assert verdict(WALKING, positions + np.float32([50, 0, 0]), triangles)[0] == "source_far_from_rig"


def test_the_program_names_the_flag_and_takes_the_garment_with_it(tmp_path):
    positions, triangles = worn("wide gown", STANDING, pinned=False)
    cache = save_cache(tmp_path / "gown.npz", 100 * positions, triangles, fps=12)
    rig = to_gltf(STANDING).save(tmp_path / "rig.glb")
    assert "(--units cm)" in refusal(cache, "--rig", rig)
    assert "rig" not in run("bake", cache, "--rig", rig, "--units", "cm", "-o", tmp_path / "out.glb").stderr


@needs_shared
@pytest.mark.full
@pytest.mark.parametrize("garment", ["skirt", "cape"])
def test_the_wardrobe_is_taken_as_it_is_and_refused_on_its_side(tmp_path, garment):
    caches = sorted((SHARED / "data/wardrobe" / garment).glob("*.npz"))
    assert caches
    for cache in caches:
        options = "--rig", SHARED / "data/characters/mannequin.glb", "--clips", cache.stem, "--bones", 1
        done = run("bake", cache, *options, "-o", tmp_path / "worn.glb", "--force", "--iterations", 1)
        assert "the rig" not in done.stderr
        saved = np.load(cache)
        assert "--up z" in refusal(
            save_cache(tmp_path / "z.npz", z_up(saved["positions"]), saved["triangles"]), *options
        )
