# SPDX-License-Identifier: GPL-3.0-or-later
"""What a bake on a character does in the actions that were not simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import bpy

import bonewright

from ..scene import records
from ..scene.clips import Clip, frame_slices
from ..scene.simulations import simulation_modifiers
from ..scene.sources import Source
from ..scene.state import metres_per_unit
from ..scene.steps import quoted_list
from .bake_bones import NewBone
from .bake_keyframes import keyframe_at_rest, scaled_bones
from .bake_meshes import baked_name
from .bake_options import BakeOptions
from .bake_problem import BakeInput
from .driven_actions import keyable_clips, other_clips, unkeyable_notes, write_clips
from .fingerprints import mark_as_keyed
from .keyframe_destination import KeyframeDestination
from .stored_drivers import stored_driver

_GRAVITY = 9.81  # metres per second squared


def finish_other_actions(
    made: records.Bake,
    options: BakeOptions,
    bake_input: BakeInput,
    solved: bonewright.Solved,
    bones: Mapping[str, NewBone],
    destination: KeyframeDestination,
) -> records.GarmentFigures | None:
    """Keyframes the bones there, by the driver or at rest, and stores the driver."""
    simulated, scale = made.actions, bake_input.sampled_clips[0].scale
    if (report := solved.report.garment) and options.other_clips == "follow":
        _write_driven(made, options, bake_input.driven_clips, bones, options.tolerance(scale))
    keyed, scaled = made.actions, scaled_bones(bones)
    for clip in other_clips(options, destination) if bones else ():
        if clip.channelbag and clip.action not in keyed:
            keyframe_at_rest(made, clip.channelbag, scaled)
    if report is None:
        return None

    driver = replace(
        stored_driver(baked_name(options.source.name), solved.model, bones, scale),
        keys_actions=options.other_clips == "follow",
        tolerance_mm=1000 * options.tolerance(1),
        solved=[] if report.springs else simulated,  # springs move the bones in those too
        layered=[bag.action for bag in (*destination.above, *destination.combined)],
        figures=records.GarmentFigures(report.expected_rms_mm, report.inside_pct, report.simulate_next),
    )
    made.set_driver(driver)
    read = [*simulated, *(clip.action for clip in bake_input.driven_clips)]
    mark_as_keyed(made, [clip for clip in keyable_clips(made.rig) if clip.action in read], bake_input.motions)
    return driver.figures


def _write_driven(
    made: records.Bake, options: BakeOptions, driven: Sequence[Clip], bones: Mapping[str, NewBone], tolerance: float
) -> None:
    """Their frames follow the simulated ones in the bones' motion."""
    current = [clip.channelbag for clip in keyable_clips(made.rig)]  # one may have been deleted during the solve
    for clip, rows in zip(driven, frame_slices([*options.clips, *driven])[len(options.clips) :], strict=True):
        if clip.channelbag in current:
            write_clips(made, bones, [clip], [rows], tolerance)


def garment_notes(options: BakeOptions, bake_input: BakeInput) -> list[str]:
    notes, clips = [], zip(options.clips, bake_input.sampled_clips, strict=True)
    if loops := [clip.name for clip, sampled in clips if sampled.looped]:
        notes.append(f"Simulated as {'loops' if len(loops) > 1 else 'a loop'}: {quoted_list(loops, len(loops))}.")
    if options.rig and options.fits_driver:
        notes += unkeyable_notes(options.rig) + _gravity_notes(options.source)
    return notes


def _gravity_notes(source: Source) -> list[str]:
    """Blender's gravity is 9.81 units whatever the unit, so in a scene in centimetres cloth falls very slowly."""
    scene, unit = bpy.context.scene, metres_per_unit()
    gravity = scene.gravity.length * unit
    if unit == 1 or not any(map(simulation_modifiers, source.objects)) or _GRAVITY / 2 < gravity < _GRAVITY * 2:
        return []
    return [
        f"At this Unit Scale the scene's gravity is {gravity:.3g} m/s\u00b2, and the driver assumes {_GRAVITY}. For a "
        "closer fit, set that in the Scene properties and bake again."
    ]
