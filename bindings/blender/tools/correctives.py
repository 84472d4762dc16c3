# SPDX-License-Identifier: GPL-3.0-or-later
"""Correctives: finding the joints, and building the shape keys."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object

import bonewright

from ..scene import checks, drivers
from ..scene.character import Character, into_model, played_by_library, problem_of
from ..scene.corrective_records import (
    DELTA_MUSH,
    OBJECT,
    SCULPTS,
    CorrectiveRecord,
    Reference,
    correctives_on,
    target_objects_of,
)
from ..scene.matrices import Array, is_uneven
from ..scene.skins import meshes_on
from ..scene.state import preserved_scene
from ..scene.steps import Refusal, Steps, quoted_list, wait_for
from .corrective_measure import DUAL_QUATERNION, measure_scene
from .corrective_scene import CorrectiveScene
from .corrective_shape_keys import CorrectiveSet, Offsets, remove_correctives, replacing_correctives, with_short_names
from .corrective_skins import find_kept_out, joined_flags, vertex_slices, with_preserve_volume
from .object_target import ObjectTarget
from .results import KeyFigures, RunSettings, ToolResult

TARGET_KINDS = {OBJECT: "clips", SCULPTS: "sculpts"}  # as the library names them


@dataclass(frozen=True)
class CorrectiveOptions:
    rig: Object
    clips: Sequence[str] | None  # None for all
    skip_joints: Sequence[str]
    every: int  # Blender skips the frames, so the library is not given this
    keywords: Mapping[str, Any]  # for the library, with at least `engine`
    run_settings: RunSettings
    target: str = DELTA_MUSH
    target_object: Object | None = None
    target_mesh: Object | None = None  # with None it is found by its vertex count
    skip_group: str = ""
    skip_meshes: Sequence[str] = ()


@dataclass(frozen=True)
class _Inputs:
    """What is read from the scene for a solve."""

    scene: CorrectiveScene
    reference: Reference
    character: Character
    spaces: dict[Object, Array]  # from each skin's own into the model's
    keywords: Any


def find_joints(options: CorrectiveOptions) -> Steps[list[bonewright.Joint]]:
    inputs = yield from _read(replace(options, skip_joints=()))
    job = bonewright.start_find_joints(inputs.character.model, **inputs.keywords)
    joints = yield from wait_for(job, "Finding joints")
    return [joint for joint in joints if joint.name in inputs.character.skeleton.names[1:]]


def build(options: CorrectiveOptions) -> Steps[ToolResult]:
    rig, inputs = options.rig, (yield from _read(options))
    character = inputs.character
    corrected = yield from wait_for(bonewright.start_correct(character.model, amounts="driven", **inputs.keywords))
    if not corrected.drivers.keys:
        cure = "tick more joints or actions"
        if options.target == SCULPTS:
            cure = "sculpt around a joint that is bent and ticked"
        raise Refusal(f'No joint of "{rig.name}" needs a key: {cure}, or lower Skip Below')

    with preserved_scene():
        scene = _checked_scene(options, inputs.reference)  # the user may have edited it during the solve
        counts = [len(mesh.data.vertices) for mesh in scene.skins]
        if scene.skins != inputs.scene.skins or counts != [len(mesh.positions) for mesh in character.meshes]:
            raise Refusal(f'The meshes of "{rig.name}" were edited during the solve: build again')
        correctives = _corrective_set(inputs, corrected)
        with replacing_correctives(rig, correctives):
            result = yield from measure_scene(scene, correctives.record, options.run_settings)
    notes = [*result.notes, *_earlier_target_notes(options), *corrected.report.note_details]
    return replace(result, notes=notes, page=result.page and result.page.after(corrected.report))


def measure(rig: Object, clips: Sequence[str] | None, every: int, run_settings: RunSettings) -> Steps[ToolResult]:
    """Measures against the reference that the shape keys were built for."""
    record = _require_built(rig)
    with preserved_scene():
        scene = CorrectiveScene.checked(rig, record.reference, clips, every, run_settings)
        return (yield from measure_scene(scene, record, run_settings))


def remove(rig: Object) -> None:
    _require_built(rig)
    checks.require_editable(rig)
    with preserved_scene():
        remove_correctives(rig)


def toggle(rig: Object) -> None:
    _require_built(rig)
    drivers.set_switch(rig, not rig.get(drivers.SWITCH))


def _require_built(rig: Object) -> CorrectiveRecord:
    if (record := correctives_on(rig)) is None:
        raise Refusal(f'"{rig.name}" has no correctives: build them first')
    return record


def _checked_scene(options: CorrectiveOptions, reference: Reference) -> CorrectiveScene:
    return CorrectiveScene.checked(options.rig, reference, options.clips, options.every, options.run_settings)


def _read(options: CorrectiveOptions) -> Steps[_Inputs]:
    rig, keywords = options.rig, dict(options.keywords)
    if options.target in TARGET_KINDS:
        keywords["target_kind"] = TARGET_KINDS[options.target]
    elif options.target == DUAL_QUATERNION:
        keywords = {name: value for name, value in keywords.items() if not name.startswith("smoothing")}
        keywords["deformer"] = DUAL_QUATERNION
    bonewright.check_options("correct", target=options.target in TARGET_KINDS, **keywords)
    with preserved_scene():
        scene, reference = _checked_for_solve(options)
        spaces = {mesh: into_model(mesh, rig) for mesh in scene.skins}
        skipped, dual_quaternions = joined_flags(scene.skins, reference.kept_out), with_preserve_volume(scene.skins)
        plain = scene.recorder()
        character = yield from scene.read(*[plain] * bool(scene.target))
        if scene.target:
            given = yield from scene.target.read(plain.frames)
            for mesh, vertices in vertex_slices(scene.skins).items():
                skipped[vertices] |= mesh not in given.meshes
            frames = given.frames
            if not dual_quaternions:  # so that no key is spent on what only Blender plays, such as bendy bones
                frames += played_by_library(character, scene.clips) - plain.frames
            keywords["target"] = problem_of(frames, scene.clips)
    if skipped.all():
        raise Refusal(f'All that keys could move on "{rig.name}" is kept out: change the settings under Keep Out')
    names = character.skeleton.names
    keywords |= options.run_settings.keywords | {
        "skip_joints": [names[0], *(name for name in options.skip_joints if name in names)],
        "skip_vertices": np.flatnonzero(skipped),
        "skinning": "dual_quaternion" if dual_quaternions else "linear",
        "twist_axis": "y",
        "fps": character.fps,
    }
    return _Inputs(scene, reference, character, spaces, keywords)


def _checked_for_solve(options: CorrectiveOptions) -> tuple[CorrectiveScene, Reference]:
    reference = Reference(options.target, target_object=options.target_object, target_mesh=options.target_mesh)
    scene, engine = _checked_scene(options, reference), options.keywords["engine"]
    if options.target == DUAL_QUATERNION and (names := with_preserve_volume(scene.skins)):
        raise Refusal(
            f"Preserve Volume is on already for {quoted_list(names)}: switch it off in the Armature modifier, so that "
            "the shape keys can stand in for it"
        )
    if engine != "custom" and (names := with_preserve_volume(scene.skins)):
        raise Refusal(
            f"{engine.title()} does not play Preserve Volume, which is on for {quoted_list(names)}: switch it off in "
            "the Armature modifier, or set Engine to Custom"
        )
    return scene, replace(
        reference,
        smoothing_type=options.keywords.get("smoothing_type", reference.smoothing_type),
        target_mesh=scene.target.mesh if isinstance(scene.target, ObjectTarget) else None,
        kept_out=find_kept_out(options.rig, scene.skins, options.skip_group, options.skip_meshes),
    )


def _corrective_set(inputs: _Inputs, corrected: bonewright.Corrected) -> CorrectiveSet:
    rig, character, shapes = inputs.scene.rig, inputs.character, {}
    for (mesh, into), before, after in zip(
        inputs.spaces.items(), character.meshes, corrected.model.meshes, strict=True
    ):
        back = np.linalg.inv(into[:3, :3]).T
        if added := after.shapes[len(before.shapes) :]:
            shapes[mesh] = {shape.name: Offsets(np.asarray(shape.vertices), shape.offsets @ back) for shape in added}
    joints = [corrected.drivers.joints[joint] for joint in sorted({key.joint for key in corrected.drivers.keys})]
    proxies = {j.bone: j.parent for j in joints if _needs_proxy_bone(rig, character, j.bone, j.parent)}
    fields = json.loads(corrected.report.json)
    record = CorrectiveRecord(
        table=corrected.drivers.json,
        reference=replace(inputs.reference, smoothing=corrected.report.smoothing or 0),
        cost={name: fields[name] for name in KeyFigures.FIELDS},
        target_objects=list(filter(None, dict.fromkeys([*target_objects_of(rig), inputs.reference.target_object]))),
    )
    return with_short_names(CorrectiveSet(record, shapes, proxies))


def _needs_proxy_bone(rig: Object, character: Character, name: str, parent: str) -> bool:
    """Whether a driver on the bone itself would read a different rotation than the engine will."""
    bone = rig.data.bones[name]
    if bone.parent is None:
        return parent in rig.data.bones
    stretched = is_uneven(character.skinning_matrices[:, character.skeleton.names.index(parent)])
    return bone.parent.name != parent or not bone.use_inherit_rotation or stretched


def _earlier_target_notes(options: CorrectiveOptions) -> list[str]:
    earlier = set(target_objects_of(options.rig)) - {options.target_object}
    names = [mesh.name for mesh in meshes_on(options.rig) if mesh in earlier]
    return [
        f"As the target of an earlier build, {quoted_list(names)} got no keys, and will not be exported. Remove "
        "Correctives makes it part of the character again."
    ] * bool(names)
