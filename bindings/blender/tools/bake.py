# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Action, Object
from mathutils import Matrix

from ..scene import checks, meshes, records
from ..scene.clips import frame_slices
from ..scene.curves import rename_bones
from ..scene.matrices import array_of, inverse
from ..scene.sources import Source
from ..scene.state import delete, preserved_scene, select_only, set_mode, temporary_data
from ..scene.steps import Steps, quoted_list, wait_for
from .bake_bones import NewBone, SolvedModel, add_bones
from .bake_detail import detail_bone_name, lost_detail_notes, with_kept_detail
from .bake_driver import finish_other_actions, garment_notes
from .bake_keyframes import count_keyframes, keyframe_missing_scales, new_action, play_new_action, write_keyframes
from .bake_loops import loop_notes, within_found_loops
from .bake_measure import measure, with_solver_report
from .bake_meshes import BakedMeshes, baked_name, link_into_bake
from .bake_options import BakeOptions, check, check_against, earlier_bakes, record_of
from .bake_pieces import find_pieces, piece_notes, with_bones_for
from .bake_problem import BakeInput, read, start_solve
from .bake_removal import remove_bones_and_record, require_unused, undone_on_failure
from .bake_replacement import transfer_to_new_bake
from .bake_source import source_notes
from .bone_collections import add_collections
from .keyframe_destination import OWN_TRACK_NOTE, ActionSpan, KeyframeDestination
from .mesh_edits import mark_as_copied
from .results import Asset, ToolResult


def bake(options: BakeOptions) -> Steps[ToolResult]:
    """Bakes the source. Earlier bakes of its objects are removed only after the new one has been built and measured."""
    replaced = earlier_bakes(options.source)
    earlier = next(iter(replaced), None)
    kept = earlier if options.keep_skeleton else None
    options = given = with_kept_detail(options, earlier)
    with preserved_scene():
        _check(options, replaced)
        bake_input = yield from read(options, array_of(kept.rig.matrix_world) if kept else None)
        pieces = find_pieces(options, bake_input.sampled_clips)
        options = asked = with_bones_for(pieces, options)
        job, notes = start_solve(options, bake_input, kept, _own_bones(options, earlier), pieces)
    solved = yield from wait_for(job)

    with preserved_scene():
        _check(options, replaced)  # the user may have edited the scene during the solve
        options, bake_input = within_found_loops(asked, bake_input, solved.report)
        destination = options.keyframe_destination()
        first_new = len(bake_input.given.nodes) if bake_input.given else 1
        clips = [*options.clips, *bake_input.driven_clips]
        solved_model = SolvedModel(
            solved.model, first_new, clips, bake_input.sampled_clips[0].scale, solved.report.chains
        )
        bones = solved_model.kept_bones(kept) if kept else _bones(options, bake_input, solved_model, earlier)
        bones += _detail_bones(options, bake_input, solved_model, earlier, bones)
        with _new_bake(options, bake_input) as made:
            added = add_bones(made, bones)
            actions = _add_clips(made, options, bake_input, added, destination)
            baked_meshes = BakedMeshes(made, asked, bake_input, solved.model, solved_model, added)
            result = yield from _add_and_measure(made, baked_meshes, bake_input, options, actions)
    set_mode("OBJECT")
    notes += loop_notes(options, solved.report) + lost_detail_notes(options, earlier, made)
    mark_as_copied(made.meshes)
    notes += piece_notes(pieces, given, asked, result.gaps.worst_mm) + _unbaked_notes(replaced, options.source)
    for old in replaced:
        notes += transfer_to_new_bake(old, made, asked)
        delete(remove_bones_and_record(old))
    _commit(made, options.source, added, actions)
    keyframe_missing_scales(made)
    if options.rig:
        named = {bone.name: bone for bone in added.values()}
        result = replace(result, garment=finish_other_actions(made, options, bake_input, solved, named, destination))

    if options.key_tolerance_mm:
        result = replace(result, summary=f"{result.summary}, {count_keyframes(made, made.clips)}")
    if solved.report.max_gap_met and not solved.report.unlooped and result.gaps.worst_mm > options.max_gap_mm:
        notes.append("As Blender plays it, Max Gap is not met: uneven scale or a live modifier widens the gap.")
    notes += source_notes(options.source_clips) + [OWN_TRACK_NOTE] * destination.new_track
    notes += garment_notes(options, bake_input)
    notes += checks.bendy_bone_notes(made.rig, solved_model.skin(bake_input.own_mesh, added).used_bones)
    result = replace(result, asset=Asset.of(solved.report, sum(bone.deforms for bone in bones)))
    target_names = [target_mesh.name for target_mesh in options.target_meshes]
    return with_solver_report(result, solved.report, target_names, notes, bones_asked=not (pieces and given.auto_bones))


def _check(options: BakeOptions, replaced: Sequence[records.Bake]) -> None:
    check(options)
    for earlier in replaced:
        check_against(options, earlier)
        require_unused(earlier)


def _add_and_measure(
    made: records.Bake,
    baked_meshes: BakedMeshes,
    bake_input: BakeInput,
    options: BakeOptions,
    actions: Mapping[Action, str],
) -> Steps[ToolResult]:
    references = [sampled.final_frames for sampled in bake_input.sampled_clips]
    if not baked_meshes.are_many:
        baked_meshes.add()
        return (yield from measure(made, made.clips, references, options.run_settings, actions))
    with baked_meshes.as_one() as stand_in:
        result = yield from measure(made, made.clips, references, options.run_settings, actions, stand_in)
    return replace(result, meshes=baked_meshes.add())


def _unbaked_notes(replaced: Sequence[records.Bake], source: Source) -> list[str]:
    left = {item for earlier in replaced for item in earlier.sources}.difference(source.objects)
    names = sorted(item.name for item in left if checks.is_in_scene(item))
    return [f"The earlier bake also had {quoted_list(names)}, which this one lacks."] * bool(names)


def _own_bones(options: BakeOptions, earlier: records.Bake | None) -> list[str] | None:
    """The names of the rig's bones that this bake replaces. For a new armature it is None: all its bones are new."""
    if options.rig is None:
        return None
    return earlier.bones if earlier and earlier.rig == options.rig else []


def _taken_names(options: BakeOptions, earlier: records.Bake | None) -> set[str]:
    return set(options.rig.data.bones.keys()).difference(_own_bones(options, earlier) or ()) if options.rig else set()


def _bones(
    options: BakeOptions, bake_input: BakeInput, solved_model: SolvedModel, earlier: records.Bake | None
) -> list[NewBone]:
    own, skeleton, taken = _own_bones(options, earlier), bake_input.skeleton, _taken_names(options, earlier)
    if options.warm_start and skeleton:
        given = solved_model.given_bones(options.warm_start.rig, skeleton, skeleton.names if own is None else own)
        if own is None:
            given[0] = _with_object_motion(given[0], bake_input)
        prefix = solved_model.free_prefix(
            options.prefix or options.source.name, taken.union(bone.name for bone in given)
        )
        return given + solved_model.new_bones(prefix)
    prefix = solved_model.free_prefix(options.prefix or options.source.name, taken)
    root = None if options.rig else solved_model.root(prefix)
    return [*([root] if root else []), *solved_model.new_bones(prefix, root)]


def _detail_bones(
    options: BakeOptions,
    bake_input: BakeInput,
    solved_model: SolvedModel,
    earlier: records.Bake | None,
    others: Sequence[NewBone],
) -> list[NewBone]:
    """The bone for the detail keys' amounts, if there are any. It hangs from the root."""
    taken = _taken_names(options, earlier)
    prefix = solved_model.free_prefix(options.prefix or options.source.name, taken)
    continued = earlier if options.keep_skeleton or options.warm_start else None
    name = detail_bone_name(prefix, taken.union(bone.name for bone in others), continued)
    root = bake_input.skeleton.names[0] if bake_input.skeleton else others[0].name
    return solved_model.detail_bones(name, root, bake_input.own_mesh)


def _with_object_motion(root: NewBone, bake_input: BakeInput) -> NewBone:
    """Moves the animation of the warm start's armature object into the root bone, since the new object is static."""
    worlds = np.concatenate([sampled.rig_worlds for sampled in bake_input.sampled_clips])
    if np.allclose(worlds, worlds[0], rtol=0, atol=1e-7):
        return root
    keyed = {curve: np.ones(len(worlds), bool) for curve in root.keyed}
    return replace(root, motion=inverse(worlds[0]) @ worlds @ root.motion, keyed=keyed)


@contextmanager
def _new_bake(options: BakeOptions, bake_input: BakeInput) -> Iterator[records.Bake]:
    """Creates a bake's record, on the rig or on a new armature. If the block fails, all that it built is removed."""
    with temporary_data(keep_on_success=True):
        rig = options.rig
        if rig is None:
            name = _rig_name(options.source)
            rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
            rig.matrix_world, rig.show_in_front = Matrix(bake_input.sampled_clips[0].rig_worlds[0].tolist()), True
        first = options.source.objects[0]
        made = records.Bake.create(rig, source=first, own_rig=options.rig is None)
        with undone_on_failure(made):
            if options.source.has_several:
                made.record["collection"] = collection = bpy.data.collections.new(baked_name(options.source.name))
                bpy.context.scene.collection.children.link(collection)
            if options.rig is None:
                link_into_bake(made, rig, first)
            yield made


def _add_clips(
    made: records.Bake,
    options: BakeOptions,
    bake_input: BakeInput,
    bones: Mapping[str, NewBone],
    destination: KeyframeDestination,
) -> dict[Action, str]:
    """Writes every clip's keyframes. Returns the actions that it created, with their final names."""
    named, clips = {}, []
    for index, (source_clip, rows) in enumerate(zip(options.source_clips, frame_slices(options.clips), strict=True)):
        clip, bag = source_clip.clip, None
        spans = destination.spans if index == 0 else []
        if options.rig and clip.channelbag:
            spans = [ActionSpan.whole(clip.channelbag, clip.frames)]
        if bones and not spans:
            name = f"{options.source.name}_{clip.name if index or options.shapes else 'Bake'}"
            name = name.replace(f"{options.source.name}_" * 2, f"{options.source.name}_")  # an earlier bake's action
            bag = new_action(made, name)
            named[bag.action], spans = name, [ActionSpan(bag, clip.frames, cyclic=source_clip.found_loop)]
        if bones:
            write_keyframes(made, bones, spans, clip.frames, rows, options.tolerance(bake_input.sampled_clips[0].scale))
        if bag and index == 0:
            play_new_action(made, bag, destination)
        clips.append(record_of(options, source_clip, bag))
    made.set_clips(clips)
    if options.shapes:
        _mark_shapes(next(iter(named)), *options.source.objects)
    return named


def _mark_shapes(action: Action, source: Object) -> None:
    for frame, key in enumerate(meshes.shape_keys(source), 1):
        action.pose_markers.new(key.name).frame = frame


def _commit(made: records.Bake, source: Source, bones: Mapping[str, NewBone], actions: Mapping[Action, str]) -> None:
    _give_final_names(made, source, bones, actions)
    made.record["names"] = {bone.name: True for bone in bones.values()}
    add_collections(made, source.name)
    select_only([*made.copies, made.rig], made.mesh)
    made.hide_originals()


def _give_final_names(
    made: records.Bake, source: Source, bones: Mapping[str, NewBone], actions: Mapping[Action, str]
) -> None:
    """Renames the new bones, objects and actions, now that the earlier bake no longer has those names."""
    rename_bones(made.rig, {name: bone.name for name, bone in bones.items() if name != bone.name}, made.actions)
    joined = made.mesh if made.is_joined else None
    for original, copy in [*made.source_meshes, *made.target_meshes]:
        assert original
        assert copy
        name = baked_name(source.name if copy == joined else original.name)
        for block in (copy, copy.data):
            if block.name != name:
                block.name = name
    if made.collection:
        made.collection.name = baked_name(source.name)
    if made.record["own_rig"]:
        made.rig.name = made.rig.data.name = _rig_name(source)
    for action, name in actions.items():
        action.name, action.use_fake_user = name, len(made.clips) > 1


def _rig_name(source: Source) -> str:
    return f"{source.name}_Bones"
