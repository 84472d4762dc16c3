# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves a report as an HTML page."""

import tempfile
from pathlib import Path
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event

from ..scene.steps import Refusal
from .job import InstantOperator
from .properties import enum_property
from .settings import settings
from .stored_reports import PAGES

TOOLS = ("bake", "budget", "correctives")


class BONEWRIGHT_OT_save_page(InstantOperator):
    """Save the report as one web page that plays the source, the result and their gap"""

    bl_idname, bl_label = "bonewright.save_page", "Save Page"
    bl_options: ClassVar = set()

    tool: enum_property(
        "Tool", "The tool whose report is saved", items=[(name.upper(), name.title(), "") for name in TOOLS]
    )
    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE"})
    overwrite: BoolProperty(description="Replace a file that exists", options={"HIDDEN", "SKIP_SAVE"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default="*.html", options={"HIDDEN"})

    def draw(self, context: Context) -> None:
        """The file browser has nothing to ask."""

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.missing():
            return self.execute(context)
        self.filepath = f"{Path(bpy.data.filepath).stem or 'untitled'}_{self.tool.lower()}.html"
        self.overwrite = True  # the browser warns of that itself
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Lets the browser show, and warn of, the name that will be written."""
        typed = self.filepath
        self.filepath = bpy.path.ensure_ext(typed, ".html") if Path(typed).name else typed
        return bool(self.filepath != typed)

    def missing(self) -> bool:
        report = getattr(settings(), self.tool.lower()).report
        return not report.summary or report.page not in PAGES

    def act(self) -> None:
        if self.missing():
            raise Refusal("There is no page to save: run the tool, or measure again. A .blend file does not keep one")
        path = Path(bpy.path.abspath(self.filepath))
        if path.suffix.lower() != ".html" or not path.parent.is_dir():
            raise Refusal(f'"{self.filepath}" is not an .html file in a folder that exists')
        if path.exists() and not self.overwrite:
            raise Refusal(f'"{path}" exists: choose another name, or pass overwrite=True')
        report = getattr(settings(), self.tool.lower()).report
        with tempfile.TemporaryDirectory(prefix=".bonewright", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_text(PAGES[report.page].html(report.notes.splitlines()), encoding="utf-8")
            draft.replace(path)
        self.report({"INFO"}, f"Saved {path}")


CLASSES = (BONEWRIGHT_OT_save_page,)
