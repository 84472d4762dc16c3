# SPDX-License-Identifier: GPL-3.0-or-later
"""Brings a file of any kind into an empty Blender, with its clips on the timeline."""

import importlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import bpy

from ..scene.clips import Clip, scene_frames
from ..scene.state import metres_per_unit, set_mode
from ..scene.steps import Refusal, quoted_list
from ..scene.versions import known_options
from .alembic import read_header
from .formats import import_file
from .imported_clips import clips_of_ascii_fbx, clips_of_fbx
from .usd import read_stage

_FASTEST = 32767  # frames a second: the most that a scene takes
_LAST_FRAME = 1_000_000  # of a scene, about
_ASCII_FBX = b"FBXHeaderExtension:"
_ASCII_FBX_UNIT = re.compile(rb'"UnitScaleFactor".*, *([0-9.eE+-]+)')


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


def open_file(path: Path, scratch: Path) -> Opened:
    """`scratch` is a folder that lasts while the scene is played."""
    opener = {".abc": _open_alembic, ".fbx": _open_fbx, ".blend": _open_blend}.get(path.suffix.lower())
    opened = opener(path) if opener else _open_usd(path, scratch)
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
    opened = Opened(path.stem, [])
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


def _open_usd(path: Path, scratch: Path) -> Opened:
    if not bpy.app.build_options.usd:
        raise UnsupportedBlender("was built without USD")
    with _reading():
        stage = read_stage(path, scratch)
        options = known_options(bpy.ops.wm.usd_import, apply_unit_conversion_scale=False)
        bpy.ops.wm.usd_import(filepath=str(stage.path if stage else path), support_scene_instancing=False, **options)
    scene = bpy.context.scene
    first, last = stage.frames if stage else (scene.frame_start, scene.frame_end)
    opened = Opened(path.stem, _timeline(first, last - first + 1))
    if stage is None:
        opened.notes.append(
            f"This Blender cannot tell the unit and rate of {path.name}: they are metres and 24 frames a second, "
            "unless --units and --fps give others."
        )
        return opened
    opened.notes += _missing(path, stage.missing)
    opened.unit = scene.unit_settings.scale_length = stage.unit
    if not opened.unit > 0:
        raise Refusal(f"its metersPerUnit is {opened.unit}")
    set_fps(stage.fps)
    return opened


def _missing(path: Path, files: list[str]) -> list[str]:
    words = f"{path.name} refers to files that are missing ({quoted_list(files)})"
    return [f"{words}: what they hold is absent or stands still."] * bool(files)


def _is_ascii_fbx(path: Path) -> bool:
    with path.open("rb") as file:
        return _ASCII_FBX in file.read(4096)


def _open_fbx(path: Path) -> Opened:
    if not _is_ascii_fbx(path):
        with _reading():
            import_file(path)
        return Opened(path.stem, clips_of_fbx())
    if bpy.app.version < (5, 0):
        raise UnsupportedBlender(f"is Blender {bpy.app.version_string}, and ASCII FBX takes 5.0")
    if b"}" not in path.read_bytes().partition(b"\nConnections:")[2]:  # the importer would take what there is
        raise Refusal("it is cut off")
    with _reading():
        bpy.ops.wm.fbx_import(filepath=str(path), anim_offset=0)
    return Opened(path.stem, clips_of_ascii_fbx())


def fbx_unit(path: Path) -> float:
    """The file's unit in metres. The importers apply it, and do not say what it was."""
    if _is_ascii_fbx(path):
        stated = _ASCII_FBX_UNIT.search(path.read_bytes())
        return (float(stated[1]) if stated else 1) / 100
    import_fbx, parse_fbx = (importlib.import_module(f"io_scene_fbx.{name}") for name in ("import_fbx", "parse_fbx"))
    settings = import_fbx.elem_find_first(parse_fbx.parse(str(path))[0], b"GlobalSettings")
    properties = import_fbx.elem_find_first(settings, b"Properties70")
    return float(import_fbx.elem_props_get_number(properties, b"UnitScaleFactor", 1)) / 100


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


def drop_outside_images(path: Path) -> list[str]:
    """Removes images outside the file's folder, so that an untrusted file cannot copy the user's pictures."""
    folder = path.parent.resolve()
    loose = [image for image in bpy.data.images if image.filepath and not image.packed_file]
    places = {image: Path(bpy.path.abspath(image.filepath, library=image.library)).resolve() for image in loose}
    outside = [image for image, place in places.items() if not place.is_relative_to(folder)]
    found = [str(places[image]) for image in outside if places[image].is_file()]
    bpy.data.batch_remove(outside)
    return [
        f"Textures outside the folder of {path.name} were left out ({quoted_list(found)}); --outside-files allows them."
    ] * bool(found)
