# SPDX-License-Identifier: GPL-3.0-or-later
"""Brings a file of any kind into an empty Blender, with its clips on the timeline."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import bpy

from ..scene.clips import Clip, scene_frames
from ..scene.state import metres_per_unit, set_mode
from ..scene.steps import Refusal, quoted_list
from ..scene.versions import known_options
from . import fbx_import, usd_fallback, usd_skins
from .alembic import read_header
from .attributes import put_rendered_uvs_first
from .deformers import widen_sliders
from .fbx_skeletons import bind_pose_notes, join_skeletons
from .fbx_takes import blinking, ignoring_parent_scale, resample_takes, stated_rate
from .fbx_tree import Document, is_ascii
from .formats import import_file
from .imported_clips import clips_of_ascii_fbx, clips_of_fbx
from .materials import link_tints
from .names import Aliases
from .usd import read_stage

_FASTEST = 32767  # frames a second: the most that a scene takes
_LAST_FRAME = 1_000_000  # of a scene, about


class UnsupportedBlender(Exception):
    """This version or build of Blender cannot read the file, though another may."""


@dataclass
class Opened:
    name: str
    clips: list[Clip]  # none if nothing in it is animated
    unit: float = 1  # the file's own, in metres; the scene is already to scale
    unit_hint: str = ""  # for a user who names no unit
    is_blend: bool = False
    notes: list[str] = field(default_factory=list)
    rates: dict[str, float] = field(default_factory=dict)  # of the clips whose rate may differ from the scene's
    aliases: Aliases = field(default_factory=Aliases)  # for names in the scene


def open_file(path: Path, scratch: Path, job: str) -> Opened:
    """`scratch` is a folder that lasts while the scene is played."""
    suffix = path.suffix.lower()
    if suffix == ".fbx":
        opened = _open_fbx(path, scratch, one_rate=job == "character")
    elif suffix in (".abc", ".blend"):
        opened = _open_alembic(path) if suffix == ".abc" else _open_blend(path)
    else:
        opened = _open_usd(path, scratch, only_motion=job == "motion")
    if not opened.is_blend:
        for mesh in bpy.data.meshes:
            widen_sliders(mesh)
    opened.clips = [Clip(clip.name or opened.name, clip.frames) for clip in opened.clips]
    bpy.context.view_layer.update()
    return opened


def set_fps(fps: float) -> None:
    if not 0.01 <= fps <= _FASTEST:
        raise Refusal(f"its frame rate is {fps:g}, and Blender takes 0.01 to {_FASTEST}")
    render = bpy.context.scene.render
    render.fps = max(1, round(fps))
    render.fps_base = render.fps / fps


@contextmanager
def _reading(advice: str = "") -> Iterator[None]:
    """Reports any exception from an importer as a fault of the file."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        lines = str(error).strip().splitlines() or [type(error).__name__]
        cause = next((line for line in reversed(lines) if "Error" in line), lines[-1])  # it may be a traceback
        raise Refusal(f"Blender cannot read it: {cause.removeprefix('Error: ')}{advice}") from None


def _timeline(start: float, frames: float) -> list[Clip]:
    if not abs(start) + frames <= _LAST_FRAME:
        raise Refusal(f"it claims {frames:.0f} frames from {start:.0f} on, and Blender plays up to {_LAST_FRAME}")
    return [Clip("", range(round(start), round(start) + round(frames)))] if frames > 1 else []


def _open_alembic(path: Path) -> Opened:
    if not bpy.app.build_options.alembic:
        raise UnsupportedBlender("was built without Alembic")
    header = read_header(path)
    with _reading():
        bpy.ops.wm.alembic_import(filepath=str(path), as_background_job=False, validate_meshes=True)
    opened = Opened(path.stem, [], notes=_always_shown(header.blinking))
    if header.from_maya:
        opened.unit_hint = (
            f"{path.name} is from Maya, which writes centimetres, but is read as metres without --units cm."
        )
    if timing := header.timing:
        set_fps(timing.fps)
        opened.clips = _timeline(start := timing.start * timing.fps, timing.frames)
        for cache in bpy.data.cache_files:
            cache.frame_offset = round(start) - start
    return opened


def _open_usd(path: Path, scratch: Path, *, only_motion: bool) -> Opened:
    if not bpy.app.build_options.usd:
        raise UnsupportedBlender("was built without USD")
    with _reading():
        stage = read_stage(path, scratch)
        opened = Opened(path.stem, _timeline(0, stage.frames.stop), stage.unit, notes=_missing(path, stage.missing))
        if baked := bool(only_motion and stage.opened and opened.clips):
            usd_skins.bake_skins(stage)
        joint_names = usd_skins.name_joints_apart(stage) if stage.opened and not baked else {}
        bpy.ops.wm.usd_import(
            filepath=str(stage.path),
            support_scene_instancing=False,
            import_skeletons=not baked,
            import_blendshapes=not baked,
            **known_options(bpy.ops.wm.usd_import, apply_unit_conversion_scale=False),
        )
        if not stage.opened:
            opened.notes += usd_fallback.guess_skins(stage, path.name)
            opened.notes += [] if only_motion else usd_fallback.cut_name_notes(stage)
        elif not baked:
            usd_skins.complete_skins(stage, joint_names, opened.aliases)
    for mesh in bpy.data.meshes:  # they come in the order of their names
        put_rendered_uvs_first(mesh)
    opened.notes += _always_shown(stage.blinking)
    if {"invisible", "timeSamples"} <= stage.words:  # without USD's Python modules, no more is known
        opened.notes.append(f"{path.name} has invisible objects. If that is animated, they are shown on every frame.")
    bpy.context.scene.unit_settings.scale_length = stage.unit
    opened.rates[opened.name] = stage.fps
    set_fps(stage.fps)
    return opened


def _always_shown(names: list[str]) -> list[str]:
    return [f"Bones cannot hide a mesh, so the animated visibility of {quoted_list(names)} is ignored."] * bool(names)


def _missing(path: Path, files: list[str]) -> list[str]:
    words = f"{path.name} refers to files that are missing ({quoted_list(files)})"
    return [f"{words}: what they hold is absent or stands still."] * bool(files)


def _open_fbx(path: Path, scratch: Path, *, one_rate: bool) -> Opened:
    """Blender imports a copy, in which all that it would misread has been put in terms that it knows."""
    if is_ascii(path) and bpy.app.version < (5, 0):
        raise UnsupportedBlender(f"is Blender {bpy.app.version_string}, and ASCII FBX takes 5.0")
    with _reading():
        document = Document(path)
        opened = Opened(path.stem, [], fbx_import.unit_of(document))
        if document.version < 7000:
            opened.clips = _import_fbx(path)
            opened.notes.append(
                f"{path.name} is FBX 6, whose dual quaternion skins, in-between shapes and curved keyframes are played "
                "as linear ones. If it has any, export it as FBX 2011 or later."
            )
            return opened
        fps = stated_rate(document)
        opened.notes += _always_shown(blinking(document)) + bind_pose_notes(document)
        join_skeletons(document)
        takes = resample_takes(document, opened.notes, one_rate=one_rate)
        fbx_import.shorten_names(document, opened.aliases)
        fbx_import.find_images_from(document, path.parent)
        deformers = fbx_import.take_out_deformers(document, opened.aliases, opened.notes)
        document.save(scratch / "source.fbx")
        clips = {clip.name: clip.frames for clip in _import_fbx(scratch / "source.fbx")}
        opened.notes += fbx_import.unplayed_notes(document, takes.values())
        fbx_import.add_deformers(deformers)
    unscaled = ignoring_parent_scale(document, list(takes.values()))
    for bone in (bone for armature in bpy.data.armatures for bone in armature.bones if bone.name in unscaled):
        bone.inherit_scale = "NONE"
    link_tints()
    opened.clips = [Clip(take.name, clips[name]) for name, take in takes.items() if name in clips]
    opened.rates = {take.name: take.fps for take in takes.values()}
    set_fps(opened.rates[opened.clips[0].name] if opened.clips else fps)
    return opened


def _import_fbx(path: Path) -> list[Clip]:
    if is_ascii(path):
        bpy.ops.wm.fbx_import(filepath=str(path), anim_offset=0)
        return clips_of_ascii_fbx()
    import_file(path)
    return clips_of_fbx()


def _open_blend(path: Path) -> Opened:
    with _reading("; one that Blender 5 saved takes 4.5 or later" if bpy.app.version < (4, 5) else ""):
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    set_mode("OBJECT")
    opened = Opened(path.stem, [Clip("", scene_frames())], metres_per_unit(), is_blend=True)
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    if bpy.app.autoexec_fail:
        opened.notes.append(
            f"{path.name} has scripts or Python drivers, which were not run: what they move may stand still."
        )
    modifiers = [modifier for item in bpy.context.scene.objects for modifier in item.modifiers]
    caches = [modifier for modifier in modifiers if modifier.type == "MESH_CACHE" and modifier.show_viewport]
    files = [bpy.path.abspath(user.filepath) for user in (*bpy.data.libraries, *caches)]
    files += [bpy.path.abspath(cache.filepath, library=cache.library) for cache in bpy.data.cache_files if cache.users]
    opened.notes += _missing(path, sorted({file for file in files if not Path(file).exists()}))
    return opened


def check_images(path: Path, *, outside_files: bool) -> list[str]:
    """Returns notes. Images outside the file's folder are removed, so that it cannot copy the user's pictures."""
    folder = path.parent.resolve()
    loose = [image for image in bpy.data.images if image.filepath and not image.packed_file]
    places = {image: Path(bpy.path.abspath(image.filepath, library=image.library)).resolve() for image in loose}
    outside = [image for image, place in places.items() if not (outside_files or place.is_relative_to(folder))]
    found = [str(places[image]) for image in outside if places[image].is_file()]
    absent = sorted({place.name for image, place in places.items() if image.source == "FILE" and not place.is_file()})
    bpy.data.batch_remove(outside)
    notes = [f"Textures of {path.name} are missing ({quoted_list(absent)})."] * bool(absent)
    return notes + [
        f"Textures outside the folder of {path.name} were left out ({quoted_list(found)}); --outside-files allows them."
    ] * bool(found)
