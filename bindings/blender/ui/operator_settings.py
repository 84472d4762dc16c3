# SPDX-License-Identifier: GPL-3.0-or-later
"""The values that one call of an operator works with."""

from collections.abc import Mapping
from typing import Any, Literal

from ..scene.steps import Refusal
from .corrective_options import follows_engine
from .options import CUSTOM, ENGINES, MORE_OPTIONS
from .properties import library_value


class OperatorSettings:
    """Each attribute is what a script passed to the operator, and otherwise the scene's setting."""

    def __init__(self, operator: Any, settings: Any) -> None:
        self._given, self._settings = operator.properties, settings
        self._unused: Mapping[str, str] = {}

    def was_given(self, name: str) -> bool:
        return name in self._given.bl_rna.properties and self._given.is_property_set(name)

    def __getattr__(self, name: str) -> Any:
        if name in self._unused:
            return _default(self._settings, name)
        return getattr(self._given if self.was_given(name) else self._settings, name)

    def ignore(self, unused: Mapping[str, str]) -> None:
        """Gives these settings their defaults. If a script passed another value, it is refused with that message."""
        for name, message in unused.items():
            if self.was_given(name) and getattr(self._given, name) != _default(self._settings, name):
                raise Refusal(message)
        self._unused = unused

    def number_or_auto(self, name: str, *, by_engine: bool = False) -> int | Literal["auto"]:
        """Arguments act as they would if they were set in the panel: a number ends Auto, and an engine may start it."""
        switch = f"auto_{name}"
        automatic = getattr(self, switch)
        if self.was_given(switch):
            if automatic and self.was_given(name):
                raise Refusal(f"{name} cannot go with {switch}: drop one of them")
        elif self.was_given(name):
            automatic = False
        elif by_engine and self.engine != self._settings.engine and follows_engine(self._settings, name):
            automatic = self.engine != CUSTOM
        return "auto" if automatic else int(getattr(self, name))

    def engine_and_influences(self) -> tuple[str, int]:
        engine = self.engine.lower()
        if self.was_given("engine") and engine != "custom":
            return engine, self.influences if self.was_given("influences") else ENGINES[engine].influences
        return engine if self.influences == ENGINES[engine].influences else "custom", self.influences


def more_keywords(tool: str, values: Any) -> dict[str, Any]:
    """The tool's More Options that differ from their defaults, as keywords for the library."""
    changed = [row for row in MORE_OPTIONS[tool] if not has_default(values, row.name)]
    return {row.name: library_value(row, getattr(values, row.name)) for row in changed}


def has_default(values: Any, name: str) -> bool:
    return bool(getattr(values, name) == _default(values, name))


def _default(settings: Any, name: str) -> Any:
    return getattr(settings.bl_rna.properties[name], "default", None)
