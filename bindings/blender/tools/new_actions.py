# SPDX-License-Identifier: GPL-3.0-or-later
"""Key New Actions: the stored drivers keyframe garments and helper bones in actions that were added or edited since."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import numpy as np

import bonewright

from ..scene import checks, records
from ..scene.character import build_model, model_scale, object_motion, read_body, read_poses, up_in_armature
from ..scene.clips import Clip, frame_slices
from ..scene.curves import curves_restored_on_failure, remove_bone_curves
from ..scene.detail_keys import bone_with_amounts
from ..scene.skeleton import skeleton_of
from ..scene.state import frames_per_second, preserved_scene
from ..scene.steps import Progress, Refusal, Steps, quoted_list, wait_for
from .bake_bones import SolvedModel, as_stored
from .bake_keyframes import keyframe_at_rest, keyframe_missing_scales, require_quaternions
from .driven_actions import keyable_clips, unkeyable_notes, write_clips
from .driver_conversion import table_for_model
from .fingerprints import OutdatedClips, mark_as_keyed, outdated_clips
from .results import RunSettings
from .stored_drivers import detail_key_names, require_unchanged_bones


@dataclass(frozen=True)
class KeyedActions:
    names: list[str]
    notes: list[str]


def bakes_with_drivers() -> list[records.Bake]:
    """Helper bones come first, since a garment may hang from one."""
    return [made for tool in ("budget", "bake") for made in records.all_bakes(tool) if made.has_driver]


def key_new_actions(run_settings: RunSettings) -> Steps[KeyedActions]:
    if not (bakes := bakes_with_drivers()):
        raise Refusal("No bones in this scene have a driver: bake a garment onto a rig, or fit helper bones")
    keyed: dict[records.Bake, list[Clip]] = {}
    notes = []
    with preserved_scene(), ExitStack() as stack:
        for made in bakes:
            outdated = outdated_clips(made, keyable_clips(made.rig))
            notes += _notes_on_kept_keys(made, outdated) + unkeyable_notes(made.rig)
            if clips := outdated.to_key:
                checks.require_posable(made.rig)
                require_quaternions(made)
                stack.enter_context(_undone_on_failure(made, clips))
                yield from _key(made, clips, run_settings)
                mark_as_keyed(made, clips)
                keyed[made] = clips
    for made, clips in keyed.items():
        _forget_simulations(made, clips)
        keyframe_missing_scales(made)
    names = dict.fromkeys(clip.name for clips in keyed.values() for clip in clips)
    return KeyedActions([*names], [*dict.fromkeys(notes)])


def _notes_on_kept_keys(made: records.Bake, outdated: OutdatedClips) -> list[str]:
    notes = []
    if solved := quoted_list([clip.name for clip in outdated.solved]):
        notes.append(f'{solved} changed after "{made.name}" was simulated: bake it again.')
    if edited := quoted_list([clip.name for clip in outdated.edited]):
        cure = "Delete them to get new ones."
        notes.append(f'In {edited} the keys for "{made.name}" were edited by hand, so they stay. {cure}')
    return notes


def _forget_simulations(made: records.Bake, clips: Sequence[Clip]) -> None:
    """A simulated action whose keyframes the user deleted now has the driver's."""
    driver, driven = made.driver, [clip.action for clip in clips]
    assert driver
    made.set_driver(replace(driver, solved=[action for action in driver.solved if action not in driven]))


def _key(made: records.Bake, clips: Sequence[Clip], run_settings: RunSettings) -> Steps[None]:
    rig, driver = made.rig, made.driver
    assert driver
    if not driver.keys_actions:
        for clip in clips:
            assert clip.channelbag
            remove_bone_curves(clip.channelbag, made.bones)
            keyframe_at_rest(made, clip.channelbag, dict.fromkeys(made.bones, False))
        return
    require_unchanged_bones(rig, driver)
    skeleton, scale = skeleton_of(rig), model_scale(rig)
    poses = yield from read_poses(rig, skeleton, clips)
    worlds, skinning_matrices = poses.worlds, poses.skinning_matrices
    own = [node for node, name in enumerate(skeleton.names) if name in made.bones]
    # The driven bones are put at rest under their parents, whatever keyframes they have now.
    for node in own:
        skinning_matrices[:, node] = skinning_matrices[:, skeleton.parents[node] or 0]
    skinning_matrices = object_motion(worlds, worlds[0])[:, None] @ skinning_matrices
    body = read_body(rig, skeleton, records.garments())  # its bones tell whether a clip loops
    shapes = {name: np.zeros_like(body[0].positions) for name in detail_key_names(driver)}
    body[0] = replace(body[0], shapes=shapes)  # any mesh that has the keys' names gets their amounts
    model = build_model(skeleton, scale, body, clips, skinning_matrices, with_shear=True, unkeyed=own)
    table = table_for_model(driver, model, scale, up_in_armature(worlds[0]))
    job = bonewright.start_drive(model, table, model, fps=frames_per_second(), **run_settings.keywords)
    driven = yield from wait_for(job, "Driving the bones", scene_is_free=False)

    solved_model = SolvedModel(driven, len(model.nodes), clips, scale)
    given = solved_model.given_bones(rig, skeleton, made.bones)
    if detail_bone := bone_with_amounts(made):
        given += solved_model.detail_bones(detail_bone, None, 0)
    bones = as_stored(rig, {bone.name: bone for bone in given})
    for index, (clip, rows) in enumerate(zip(clips, frame_slices(clips), strict=True)):
        yield Progress("Keying the actions", index / len(clips))
        write_clips(made, bones, [clip], [rows], driver.tolerance_mm / 1000 / scale)


@contextmanager
def _undone_on_failure(made: records.Bake, clips: Sequence[Clip]) -> Iterator[None]:
    bags, claimed = [clip.channelbag for clip in clips if clip.channelbag], made.actions
    before = {action: made.fingerprint(action) for action in claimed}
    try:
        with curves_restored_on_failure(bags, made.bones):
            yield
    except BaseException:
        for action in made.actions:
            if action in before:
                made.set_fingerprint(action, before[action])
            else:
                made.release(action)
        raise
