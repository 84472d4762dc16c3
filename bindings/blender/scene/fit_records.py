# SPDX-License-Identifier: GPL-3.0-or-later
"""The records of Engine Budget's fits: which objects are copies that a fit made.

They are a custom property of the scene. One on the copies would pass to the user's duplicates of those.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import bpy
from bpy.types import Object

from . import records
from .checks import is_in_scene
from .skins import rig_of

VERSION = 1  # The first release had no such record: only the helper bones of a fit had one, as a `records.Bake`.

_FITS = "bonewright_fits"
_DUPLICATE = "duplicate"  # in the record of the helper bones on a duplicate that the user made of a fit's armature


@dataclass(frozen=True)
class Fit:
    key: str  # also that of its helper bones
    originals: Mapping[Object, Object | None]  # for each fitted copy, the mesh that it was made from
    rig: Object | None  # the copy of the armature, if the fit needed one
    original_rig: Object | None
    bones: int  # how many the copy of the armature was given

    @property
    def objects(self) -> list[Object]:
        """Also those that were deleted from the scene, but that the record keeps in the file."""
        return [*self.originals, *filter(None, [self.rig])]

    @property
    def name(self) -> str:
        return str(next(filter(is_in_scene, self.objects)).name)

    @property
    def helpers(self) -> records.Bake | None:
        return made if self.rig and (made := records.Bake(self.rig, self.key)).exists else None


def all_fits() -> list[Fit]:
    """Those with any object in the scene."""
    stored = _stored_fits()
    keys = {fit.key for fit in stored}
    others = [m for m in records.all_bakes("budget") if m.key not in keys and _DUPLICATE not in m.record]
    return [fit for fit in (*map(_of_helpers, others), *stored) if any(map(is_in_scene, fit.objects))]


def add_fit(fit: Fit) -> None:
    """Also forgets the fits that the user has deleted by hand, whose objects would stay in the file."""
    scene = bpy.context.scene
    for old in _stored_fits():
        if not any(item.users_scene for item in old.objects):
            forget_fit(old)
    if _FITS not in scene:
        scene[_FITS] = {}
    meshes = records.numbered({"copy": copy, "original": original} for copy, original in fit.originals.items())
    rigs = {"rig": fit.rig, "original_rig": fit.original_rig, "bones": fit.bones}
    scene[_FITS][fit.key] = {"version": VERSION, "meshes": meshes, **rigs}


def forget_fit(fit: Fit) -> None:
    scene = bpy.context.scene
    if fit.key not in scene.get(_FITS, ()):
        return
    for made in records.all_bakes("budget"):
        if made.key == fit.key and made.rig != fit.rig:
            made.record[_DUPLICATE] = True
    del scene[_FITS][fit.key]
    if not scene[_FITS]:
        del scene[_FITS]


def _stored_fits() -> list[Fit]:
    scene, found = bpy.context.scene, []
    for key, stored in scene.get(_FITS, {}).items():
        record = records.checked(scene, stored, VERSION)
        originals = {entry["copy"]: entry["original"] for entry in record["meshes"].values() if entry["copy"]}
        found.append(Fit(key, originals, record["rig"], record["original_rig"], record["bones"]))
    return found


def _of_helpers(made: records.Bake) -> Fit:
    """A fit of the first release, or one that was appended from another file."""
    original_rig = rig_of(made.source)
    bones = len(original_rig.data.bones) + len(made.bones) if original_rig else len(made.rig.data.bones)
    return Fit(made.key, dict.fromkeys(made.meshes, made.source), made.rig, original_rig, bones)
