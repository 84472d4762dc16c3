# SPDX-License-Identifier: GPL-3.0-or-later
"""Correctives whose target is another object."""

import struct

import bpy
import numpy as np
import pytest

from judging import (
    delete,
    gaps_mm,
    keys_of,
    ops,
    play_action,
    played,
    played_in,
    refused,
    reopen,
    saved_page,
    settings,
    smoothed,
    tick_actions,
)
from scenes import act, add_mesh, chain, character, duplicate, mirrored, mixamo, select, skin, tube


def aim_at(target, rig):
    select(rig)
    settings().correctives.target, settings().correctives.target_object = "OBJECT", target
    return settings().correctives.report


def film_mesh(body):
    """The same rig deforms it, better than the body."""
    film = duplicate(body, "Film")
    film.modifiers["Armature"].use_deform_preserve_volume = True
    film.modifiers.new("Smooth", "CORRECTIVE_SMOOTH").iterations = 10
    return film


def cache_of(body, frames, folder):
    """An object that plays these world positions from frame 1 on, out of a file."""
    header = struct.pack("<12siiffi", b"POINTCACHE2\0", 1, frames.shape[1], 0, 1, len(frames))
    (folder / "flesh.pc2").write_bytes(header + frames.astype("<f4").tobytes())
    cache = add_mesh("Cache", frames[0], [face.vertices[:] for face in body.data.polygons])
    reader = cache.modifiers.new("Cache", "MESH_CACHE")
    reader.cache_format, reader.filepath, reader.frame_start = "PC2", str(folder / "flesh.pc2"), 1
    return cache


def assert_close_to(reference, plain, corrected):
    assert gaps_mm(reference, corrected).mean() < 0.25 * gaps_mm(reference, plain).mean()


def test_a_mesh_on_the_same_rig_is_matched_in_every_action_and_is_neither_corrected_nor_exported(tmp_path):
    rig, body = character()
    act(rig, "Lean", phase=1)
    film = film_mesh(body)
    truth = {name: (played_in(film, rig, name), played_in(body, rig, name)) for name in ("Sway", "Lean")}
    for mesh in (body, film):
        mesh.modifiers.new("Finer", "SUBSURF")
    report = aim_at(film, rig)
    ops.find_joints()
    assert len(settings().correctives.joints) == 4
    ops.build_correctives()
    body.modifiers["Finer"].show_viewport = False
    corrected = {name: played_in(body, rig, name) for name in truth}
    for name, (reference, plain) in truth.items():
        assert_close_to(reference, plain, corrected[name])
    worst = max(gaps_mm(truth[name][0], frames).max() for name, frames in corrected.items())
    assert (report.worst_mm, report.smoothing) == (pytest.approx(worst, abs=0.02), 0)
    assert film.data.shape_keys is None
    assert film.modifiers["Finer"].show_viewport

    film.name, settings().correctives.target = "Hero_Film", "DELTA_MUSH"
    objects = reopen(tmp_path)
    ops.measure_correctives()
    page = saved_page("CORRECTIVES", tmp_path / "page.html")
    assert (page["target"], page["smoothing"], page["worst_mm"]) == ("clips", None, pytest.approx(worst, abs=0.02))
    ops.export(engine="GODOT", directory=str(tmp_path))
    assert [measured.mesh.name for measured in settings().export.report.meshes] == ["Body"]
    ops.build_correctives(mixed_poses=0)
    assert objects["Hero_Film"].data.shape_keys is None
    assert '"Hero_Film" got no keys' in settings().correctives.report.notes


@pytest.mark.parametrize("make", [mixamo, mirrored])
def test_a_cache_is_matched_in_the_world_whatever_the_transforms(make, tmp_path):
    rig, body = make()
    plain, reference = played(body), smoothed(body, 10)
    own_space = (reference / bpy.context.scene.unit_settings.scale_length - (1, 2, 3)) / 2
    cache = cache_of(body, own_space, tmp_path)
    cache.location, cache.scale = (1, 2, 3), (2, 2, 2)
    report = aim_at(cache, rig)
    ops.build_correctives()
    assert_close_to(reference, plain, played(body))
    assert report.worst_mm == pytest.approx(gaps_mm(reference, played(body)).max(), abs=0.02)


def test_a_cache_is_fitted_only_on_the_action_that_plays_and_refused_on_another(tmp_path):
    rig, body = character()
    plain, reference = played(body), smoothed(body, 10)
    act(rig, "Lean", amount=-0.7)
    report = aim_at(cache_of(body, reference, tmp_path), rig)
    refused(ops.build_correctives, '"Cache" does not move with "Body" in "Lean"')
    play_action(rig, "Sway")
    ops.build_correctives()
    assert 'only "Sway" was used' in report.notes
    assert_close_to(reference, plain, played(body))
    tick_actions(rig, "Lean")
    refused(ops.measure_correctives, '"Sway" is playing: tick it')


def test_a_film_rig_is_fitted_on_every_action_only_if_it_follows_the_character():
    rig, body = character()
    act(rig, "Lean", phase=1)
    film, film_rig = film_mesh(body), chain("FilmRig")
    film.parent = film.modifiers["Armature"].object = film_rig
    act(film_rig, "FilmLean", phase=1)
    report = aim_at(film, rig)
    ops.build_correctives()
    assert 'only "Lean" was used' in report.notes
    film_rig.animation_data_clear()
    for bone in film_rig.pose.bones:
        copy = bone.constraints.new("COPY_TRANSFORMS")
        copy.target, copy.subtarget = rig, bone.name
    ops.build_correctives()
    assert "was used" not in report.notes
    assert report.typical_mm < 0.25 * report.baseline_typical_mm


def test_a_simulation_is_run_for_each_action_on_every_frame():
    rig, body = character()
    act(rig, "Lean", amount=0.5, phase=1)
    flesh = duplicate(body, "Flesh")
    flesh.vertex_groups.new(name="Held").add(range(len(body.data.vertices)), 0.9, "REPLACE")
    cloth = flesh.modifiers.new("Cloth", "CLOTH")
    cloth.settings.vertex_group_mass, cloth.settings.quality = "Held", 2
    cloth.collision_settings.use_collision = False
    truth = {name: played_in(flesh, rig, name) for name in ("Sway", "Lean")}
    report = aim_at(flesh, rig)
    ops.build_correctives(every=2)
    flesh.hide_viewport = True
    worst = max(gaps_mm(frames, played_in(body, rig, name))[::2].max() for name, frames in truth.items())
    assert report.worst_mm == pytest.approx(worst, abs=0.05)


def test_the_mesh_that_it_stands_for_is_found_or_chosen_and_the_others_get_no_keys():
    rig, body = character()
    sleeve = skin(tube("Sleeve", (0, 0, 0.4), (0, 0, 1.1), (0.15, 0.15), rings=10), rig)
    aim_at(film_mesh(sleeve), rig)
    ops.build_correctives(engine="UNITY", influences=2)
    assert keys_of(sleeve)
    assert body.data.shape_keys is None
    ops.remove_correctives()
    lining = duplicate(sleeve, "Lining")
    refused(ops.build_correctives, 'as many vertices as each of "Lining", "Sleeve": choose one as Stands For')
    settings().correctives.target_mesh = lining
    ops.build_correctives()
    assert keys_of(lining)
    assert sleeve.data.shape_keys is None
    settings().correctives.target_mesh = body
    refused(ops.build_correctives, '"Film" has 120 vertices, but "Body" has 480')


def test_a_target_that_does_not_fit_is_refused(tmp_path):
    rig, body = character()
    reference = smoothed(body, 10)
    aim_at(None, rig)
    refused(ops.build_correctives, "choose an Object")
    aim_at(body, rig)
    refused(ops.build_correctives, '"Body" is the mesh to be corrected')
    aim_at(cache_of(body, reference[:12], tmp_path), rig)
    refused(ops.build_correctives, 'stands still on frame 13 of "Sway"')
    aim_at(cache_of(body, np.roll(reference, 100, axis=1), tmp_path), rig)
    refused(ops.build_correctives, 'does not lie on "Body"')

    cache = cache_of(body, reference, tmp_path)
    report = aim_at(cache, rig)
    refused(ops.build_correctives, "cannot go with smoothing", smoothing=5)
    cache.location.x = 1
    refused(ops.build_correctives, 'does not lie on "Body"')
    cache.location.x = 0.02
    ops.build_correctives()
    assert "cannot make up for a shift" in report.notes
    cache.hide_viewport = True
    refused(ops.measure_correctives, "is disabled in viewports")
    cache.hide_viewport = False
    cache.modifiers.new("Build", "BUILD").frame_duration = 5
    bpy.context.scene.frame_set(20)
    refused(ops.measure_correctives, "vertices")
    delete(cache)
    select(rig)
    refused(ops.measure_correctives, "has been deleted")
