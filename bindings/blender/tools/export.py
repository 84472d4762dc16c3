# SPDX-License-Identifier: GPL-3.0-or-later
"""Export: writes a character for an engine, imports it again, and measures what is left."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from bpy.types import Object

import bonewright

from ..exchange.cast import Cast, props_on, read_cast
from ..exchange.formats import DESTINATIONS, Destination
from ..exchange.replay import RuntimeDriver, replay
from ..exchange.stage import write_cast
from ..scene import checks, records
from ..scene.clips import Clip, chosen_clips, frame_count
from ..scene.matrices import is_uneven
from ..scene.recorders import MeshRecorder
from ..scene.skins import armature_modifiers, meshes_on
from ..scene.state import frames_per_second, kept_scene, scratch_data
from ..scene.steps import Refusal, Steps, listed
from .corrective_keys import switched
from .outcome import Machine, Outcome, counted, figures_of, gaps_between


@dataclass(frozen=True)
class ExportOptions:
    rig: Object
    engine: str  # a key of DESTINATIONS
    path: Path
    overwrite: bool
    clips: Sequence[str] | None  # None for all
    machine: Machine


def exported_meshes(rig: Object) -> list[Object]:
    """Those that can be seen, but for the sources of bakes."""
    sources = [item for bake in records.all_bakes() for item in bake.originals]
    return [mesh for mesh in (*meshes_on(rig), *props_on(rig)) if mesh.visible_get() and mesh not in sources]


def export(options: ExportOptions, driven: Sequence[str] = (), driver: RuntimeDriver | None = None) -> Steps[Outcome]:
    """The file appears whole or not at all. The shape keys in `driven` get no animation: `driver` sets them."""
    rig, path, destination = options.rig, options.path, DESTINATIONS[options.engine]
    with kept_scene(), scratch_data():
        meshes, clips = _check(options)
        source = MeshRecorder(meshes, frame_count(clips))
        with switched(rig, True):
            cast = yield from read_cast(rig, meshes, clips, destination, source, unkeyed=set(driven))
        for mesh, piece, count in zip(meshes, cast.pieces, source.counts, strict=True):
            if len(piece.rest.positions) != count:
                raise Refusal(f'The modifiers of "{mesh.name}" make other vertices at rest than posed: apply them')

        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".bonewright", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            yield from write_cast(cast, draft)
            played, origins = yield from replay(cast, draft, driver)
            gaps = gaps_between(source.frames.take(origins, axis=1), played, clips, options.machine)
            _require_free(options)
            draft.replace(path)
        notes = _notes(options, destination, cast, meshes)

    each = np.zeros(sum(source.counts), np.float32)
    np.maximum.at(each, origins, gaps.vertex_worst_mm)
    figures = replace(figures_of(gaps, clips), vertex_worst_mm=each)
    counts = list(zip(meshes, source.counts, strict=True))
    return Outcome(f"{path.name}, with {counted(len(clips), 'clip')}", figures, counts, notes=notes)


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
    options.machine.require_room(meshes, clips, 3)
    return meshes, clips


def _notes(options: ExportOptions, destination: Destination, cast: Cast, meshes: Sequence[Object]) -> list[str]:
    influences = max(int(piece.skin.influences.max()) for piece in cast.pieces)
    settings = destination.import_settings.format(
        influences=influences, fps=frames_per_second(), root=cast.skeleton.names[0]
    )
    notes = [f"Import settings in {destination.label}: {settings}"]
    limit = bonewright.engines()[options.engine].influences
    if over := [piece.name for piece in cast.pieces if piece.skin.influences.max() > limit]:
        notes.append(
            f"{destination.label} plays {limit} bones per vertex by default. Use Engine Budget on {listed(over)}."
        )
    if volume := [m.name for m in meshes if any(a.use_deform_preserve_volume for a in armature_modifiers(m))]:
        notes.append(f"Engines do not play Preserve Volume, which is on for {listed(volume)}.")
    if is_uneven(cast.carries):
        notes.append("Some bones stretch. A file cannot hold the shear that this gives their children.")
    used = sorted({name for piece in cast.pieces for name in piece.skin.used_bones})
    return notes + checks.bendy_bone_notes(options.rig, used)
