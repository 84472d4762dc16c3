# SPDX-License-Identifier: GPL-3.0-or-later
"""Engine Budget: Remove Fit."""

import bpy
import numpy as np
import pytest

from judging import assert_as_it_was, bake, delete, ops, part, played, refused, reopen, snapshot
from scenes import add_object, character, duplicate, select, skin, skirt, tube


def fit(mesh, **options):
    """Returns the copy of the mesh, and its armature."""
    known = set(bpy.data.objects)
    select(mesh)
    ops.budget(influences=2, **options)
    (copy,) = (item for item in bpy.data.objects if item not in known and item.type == "MESH")
    return copy, copy.find_armature()


def test_each_of_several_fits_is_removed_after_renaming_and_reopening(tmp_path):
    _, body = character()
    select(body)
    before = snapshot()
    for name, options in (("Plain", {}), ("Fewer", {"remove_bones": "twist"}), ("Other", {})):
        copy, rig = fit(body, **options)
        copy.name = name
        if options:
            rig.name = "Skeleton"
    objects = reopen(tmp_path)
    refused(ops.remove_budget, r'several fits \("Plain", "Fewer", "Other"\)')
    refused(ops.remove_budget, 'no fit with the key "gone"', fit="gone")
    select(objects["Skeleton"])
    ops.remove_budget()
    assert objects.keys() == ["Body", "Other", "Plain", "Rig"]
    select(objects["Other"])
    ops.remove_budget(fit=part("scene.fit_records").all_fits()[0].key)  # as its button does
    assert objects.keys() == ["Body", "Other", "Rig"]
    bpy.ops.object.mode_set(mode="EDIT")
    ops.remove_budget()
    select(objects["Body"])
    assert_as_it_was(before)
    assert "bonewright_fits" not in bpy.context.scene
    refused(ops.remove_budget, "no fit in this scene")


@pytest.mark.parametrize("options", [{}, {"remove_bones": "twist"}, {"helper_bones": 1}], ids=str)
def test_the_users_duplicates_stay(options):
    _, body = character()
    copy, rig = fit(body, **options)
    known = set(bpy.data.objects.keys())
    select(rig, copy)
    bpy.ops.object.duplicate()
    linked = add_object("Linked", copy.data)
    mine = set(bpy.data.objects.keys()) - known
    ops.remove_budget()
    assert set(bpy.data.objects.keys()) == mine | {"Body", "Rig"}
    assert len(linked.data.vertices) == len(body.data.vertices)
    refused(ops.remove_budget, "no fit in this scene")


def test_what_hangs_on_the_copies_goes_over_to_the_originals():
    rig, body = character()
    copy, twin = fit(body, remove_bones="twist")
    collar, hat, badge = (
        skin(tube("Collar", (0, 0, 1), (0, 0, 1.4), (0.15, 0.15), rings=4), twin),
        *(tube(name, (0, 0, 0), (0, 0, 0.1), (0.1, 0.1), rings=2) for name in ("Hat", "Badge")),
    )
    hat.parent, hat.parent_type, hat.parent_bone, badge.parent = twin, "BONE", "Neck", copy
    before = [played(item) for item in (collar, hat, badge)]
    ops.remove_budget()
    assert (collar.find_armature(), hat.parent, badge.parent) == (rig, rig, body)
    for item, frames in zip((collar, hat, badge), before, strict=True):
        assert np.allclose(played(item), frames, atol=1e-6)


def test_a_fit_is_not_removed_while_the_users_work_needs_it():
    _, body = character()
    copy, twin = fit(body, helper_bones=1)

    def stays(words):
        select(copy)
        refused(ops.remove_budget, words)

    mine = duplicate(copy, "Mine")
    stays('"Mine" hangs on "Helper_001"')
    bpy.data.objects.remove(mine)
    add_object("Camera", None).constraints.new("TRACK_TO").target = twin
    stays('A constraint of "Camera" follows "Rig_Budget2"')
    bpy.data.objects.remove(bpy.data.objects["Camera"])
    second, _ = fit(copy)
    stays('"Body_Budget2_Budget2" was fitted from a copy')
    delete(second)
    garment = skirt(twin)
    bake(garment, twin, bones=2, other_clips="REST", frame_end=5)
    stays('"Skirt_Baked" was baked onto "Rig_Budget2"')
    ops.remove_bake()
    select(twin)
    bpy.ops.object.mode_set(mode="EDIT")
    twin.data.edit_bones.new("Tail").tail.z = 1
    bpy.ops.object.mode_set(mode="OBJECT")
    stays('added bones to "Rig_Budget2"')
    delete(body)
    stays('The original of "Body_Budget2" has been deleted')


def test_what_is_left_of_a_fit_that_was_partly_deleted_is_removed():
    _, body = character()
    delete(fit(body, remove_bones="twist")[0])
    ops.remove_budget()
    assert (bpy.data.objects.keys(), bpy.data.meshes.keys()) == (["Body", "Rig"], ["Body"])
