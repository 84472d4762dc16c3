# SPDX-License-Identifier: GPL-3.0-or-later
"""Export for Unity: the FBX, its driver table, and the package that plays that."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bpy.types import Object

from ..exchange.formats import FBX
from ..scene.steps import Steps
from .driven_export import export_driven, has_drivers
from .export import ExportOptions, numbered_names
from .export_table import TABLE_SUFFIX
from .results import RunSettings, ToolResult

_PACKAGE = Path(__file__).parents[1] / "unity"  # in the extension's zip
_COMPONENT = "Runtime/CharacterDriver.cs"  # which the first release's package lacks


def export_for_unity(
    rig: Object, folder: Path, name: str, clips: Sequence[str] | None, run_settings: RunSettings
) -> Steps[ToolResult]:
    """Writes the FBX, and the driver table if there is one. A name that is taken gets a number."""
    stems = numbered_names(name)
    stem = next(s for s in stems if not any((folder / f"{s}{suffix}").exists() for suffix in (FBX, TABLE_SUFFIX)))
    options = ExportOptions(rig, "unity", folder / f"{stem}{FBX}", False, clips, run_settings)
    result = yield from export_driven(options)
    if not has_drivers(rig):
        return result
    use = f'Add Bonewright > Character Driver to the character, with "{stem}{TABLE_SUFFIX}" as its Table.'
    return replace(result, notes=[*result.notes, use, _install_package(folder)])


def _install_package(folder: Path) -> str:
    """Copies the Unity package unless the project has it, since two copies do not compile. Returns a note."""
    name = json.loads((_PACKAGE / "package.json").read_text(encoding="utf-8"))["name"]
    roots = (above for above in (folder.resolve(), *folder.resolve().parents))
    project = next((root for root in roots if (root / "Assets").is_dir() and (root / "ProjectSettings").is_dir()), None)
    package_folder = (project / "Packages" if project else folder) / name
    if package_folder.exists() and not (package_folder / _COMPONENT).exists():
        return f'The Unity package in "{package_folder}" has no Character Driver: delete it, and export again.'
    if package_folder.exists() or (project and _project_has(project, name)):
        return "The Unity package was there already."
    shutil.copytree(_PACKAGE, package_folder)
    if project:
        return f'The Unity package is now in the project, as "Packages/{name}".'
    return f'Move the folder "{name}" into the Packages folder of your Unity project, unless it has it.'


def _project_has(project: Path, name: str) -> bool:
    listings = [*project.glob("Packages/manifest.json"), *project.glob("Packages/*/package.json")]
    listings += project.glob("Assets/**/package.json")
    return any(f'"{name}"' in path.read_text(encoding="utf-8", errors="replace") for path in listings)
