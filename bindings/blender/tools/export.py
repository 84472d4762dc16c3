# SPDX-License-Identifier: GPL-3.0-or-later
"""Export: writes a character for an engine, imports it again, and measures what is left."""

import itertools
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from bpy.types import Object

import bonewright

from ..exchange.character import ExportCharacter, bone_parented_meshes, read_for_export
from ..exchange.export_normals import write_solved_normals
from ..exchange.formats import DESTINATIONS, GLTF, Destination
from ..exchange.reimport import RuntimeDriver, reimport_and_play
from ..exchange.writing import write_character
from ..scene import checks, records
from ..scene.clips import Clip, chosen_clips, frame_count, lengthened_notes
from ..scene.corrective_records import target_objects_of
from ..scene.matrices import is_uneven
from ..scene.recorders import MeshRecorder
from ..scene.skins import armature_modifiers, meshes_on
from ..scene.state import frames_per_second, preserved_scene, temporary_data
from ..scene.steps import Refusal, Steps, quoted_list
from .corrective_shape_keys import correctives_enabled
from .export_chains import add_spring_bones, with_end_nodes
from .export_channels import remove_driven_channels, remove_end_channels
from .export_table import TABLE_SUFFIX, has_bone_drivers, table_for_file
from .fingerprints import outdated_notes
from .results import RunSettings, ToolResult, gaps_between, plural, summarize

_MANY_MESHES = 20


@dataclass(frozen=True)
class ExportOptions:
    rig: Object
    engine: str  # a key of DESTINATIONS
    path: Path
    overwrite: bool
    clips: Sequence[str] | None  # None for all
    run_settings: RunSettings
    always_table: bool = False  # otherwise a driver table is written only for garments and helper bones


def exported_meshes(rig: Object) -> list[Object]:
    """The rig's visible meshes, without the sources of bakes and the targets of correctives."""
    sources = {*(item for bake in records.all_bakes() for item in bake.originals), *target_objects_of(rig)}
    return [
        mesh for mesh in (*meshes_on(rig), *bone_parented_meshes(rig)) if mesh.visible_get() and mesh not in sources
    ]


def export(
    options: ExportOptions, driven: Sequence[str] = (), driver: RuntimeDriver | None = None
) -> Steps[ToolResult]:
    """Writes the whole file or none. The shape keys in `driven` get no keyframes: `driver` sets them for measuring."""
    rig, path, destination = options.rig, options.path, DESTINATIONS[options.engine]
    with preserved_scene(), temporary_data():
        meshes, clips = _check(options)
        source = MeshRecorder(meshes, frame_count(clips))
        with correctives_enabled(rig, True):
            character = yield from read_for_export(rig, meshes, clips, destination, source, unkeyed=set(driven))
        character = replace(with_end_nodes(character, rig), poses=_poses(clips))
        for mesh, export_mesh, count in zip(meshes, character.meshes, source.counts, strict=True):
            if len(export_mesh.rest.positions) != count:
                raise Refusal(f'The modifiers of "{mesh.name}" make other vertices at rest than posed: apply them')

        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".bonewright", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            losses = yield from write_character(character, draft)
            if write_solved_normals(meshes, character, draft):
                losses += _detail_key_notes(options.engine)
            played, origins = yield from reimport_and_play(character, draft, driver)
            gaps = gaps_between(source.frames.take(origins, axis=1), played, clips, options.run_settings)
            _require_free(options)
            remove_end_channels(character.end_nodes, draft)
            if options.always_table or has_bone_drivers(rig):
                remove_driven_channels(rig, clips, draft)
                losses += _write_table(options, meshes, character, draft)
            draft.replace(path)
        notes = _notes(options, destination, character, meshes) + losses + lengthened_notes(clips)
        notes += outdated_notes(rig, clips)

    each = np.zeros(sum(source.counts), np.float32)
    np.maximum.at(each, origins, gaps.vertex_worst_mm)
    summary = replace(summarize(gaps, clips), vertex_worst_mm=each)
    counts = list(zip(meshes, source.counts, strict=True))
    return ToolResult(f"{path.name}, with {plural(len(clips), 'clip')}", summary, counts, notes=notes)


def numbered_names(name: str) -> Iterator[str]:
    """The name, and then those to try if it is taken."""
    return (name if number == 1 else f"{name}_{number}" for number in itertools.count(1))


def _write_table(
    options: ExportOptions, meshes: Sequence[Object], character: ExportCharacter, draft: Path
) -> list[str]:
    """Writes the table beside the draft, and its springs into that. Returns notes.

    The table's name may be taken by that of an export in the other format: it then gets a number.
    """
    table, notes = table_for_file(options.rig, meshes, character, draft)
    notes += add_spring_bones(table, character, draft)
    paths = (options.path.with_name(stem + TABLE_SUFFIX) for stem in numbered_names(options.path.stem))
    path = next(path for path in paths if options.overwrite or not path.exists())
    draft.with_name(path.name).write_text(table.json, encoding="utf-8")
    draft.with_name(path.name).replace(path)
    return [f'The drivers are in "{path.name}".', *notes]


def _poses(clips: Sequence[Clip]) -> dict[str, list[str]]:
    """The shapes' names in each clip that From Shape Keys made, which its pose markers have."""
    actions = {clip.name: clip.channelbag.action for clip in clips if clip.channelbag}
    markers = {name: action.pose_markers for name, action in actions.items() if records.was_made(action)}
    return {
        name: [m.name for m in sorted(own, key=lambda m: m.frame) if m.frame] for name, own in markers.items() if own
    }


def _require_free(options: ExportOptions) -> None:
    if options.path.exists() and not options.overwrite:
        raise Refusal(f'"{options.path}" exists: choose another name, or tick Overwrite')


def _check(options: ExportOptions) -> tuple[list[Object], list[Clip]]:
    _require_free(options)
    checks.require_posable(options.rig)
    meshes = exported_meshes(options.rig)
    if not meshes:
        raise Refusal(f'"{options.rig.name}" has no mesh that can be seen: show those that are to be exported')
    clips = chosen_clips(options.rig, options.clips)
    options.run_settings.require_memory_for(meshes, clips, 3)
    return meshes, clips


def _detail_key_notes(engine: str) -> list[str]:
    return {
        "unity": ["For the detail keys' lighting, set Normals and Blend Shape Normals to Import."],
        "unreal": ["For the detail keys' lighting, import the file's normals, and do not recompute them."],
        "roblox": ["Roblox plays no shape keys, so the detail keys will do nothing there."],
    }.get(engine, [])


def _notes(
    options: ExportOptions, destination: Destination, character: ExportCharacter, meshes: Sequence[Object]
) -> list[str]:
    influences = max(int(export_mesh.skin.influences.max()) for export_mesh in character.meshes)
    settings = destination.import_settings.format(
        influences=influences, fps=frames_per_second(), root=character.skeleton.names[0]
    )
    notes = [f"Import settings in {destination.label}: {settings}"]
    for made in records.bakes_on(options.rig):
        if (count := len(set(made.copies).intersection(meshes))) > _MANY_MESHES:
            notes.append(f'An engine draws the {count} meshes of "{made.name}" one by one. For one, bake with Join.')
    limit = bonewright.engines()[options.engine].influences
    if over := [export_mesh.name for export_mesh in character.meshes if export_mesh.skin.influences.max() > limit]:
        notes.append(
            f"{destination.label} plays {limit} bones per vertex by default. Use Engine Budget on {quoted_list(over)}."
        )
    if options.path.suffix == GLTF and influences > (most := bonewright.engines()["unity"].influences):
        notes.append(f"Unity's glTF importers play only {most} bones per vertex. For Unity, export FBX instead.")
    if volume := [m.name for m in meshes if any(a.use_deform_preserve_volume for a in armature_modifiers(m))]:
        notes.append(f"Engines do not play Preserve Volume, which is on for {quoted_list(volume)}.")
    bones = zip(character.skeleton.names, character.skeleton.parents, strict=True)
    parents = sorted({parent for name, parent in bones if parent is not None and name not in character.end_nodes})
    if is_uneven(character.skinning_matrices[:, parents]):
        notes.append("Some bones stretch. A file cannot hold the shear that this gives their children.")
    used = sorted({name for export_mesh in character.meshes for name in export_mesh.skin.used_bones})
    return notes + checks.bendy_bone_notes(options.rig, used)
