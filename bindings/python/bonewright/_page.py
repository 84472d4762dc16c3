"""A report as HTML."""

import ctypes
from typing import Any

from . import _abi
from ._library import Error, Owned, call, choice, encode, sized


class Page:
    """Holds the library's report, which has the preview."""

    def __init__(self, handle: Owned | None = None) -> None:
        self._handle = handle

    def __reduce__(self) -> tuple[Any, ...]:
        """A report can be pickled for its figures, but a handle cannot leave its process."""
        return Page, ()

    def __deepcopy__(self, _copied: object) -> "Page":
        return self

    def html(self, title: str, up: str, json: str | None) -> str:
        if self._handle is None:
            raise Error("a report that has been pickled has only its figures: call html() before that")
        options = sized(
            _abi.bw_page_options,
            up=choice("up", up, _abi.UPS),
            title=encode(title),
            json=None if json is None else encode(json),
        )
        pieces: list[bytes] = []

        def write(_user: object, piece: int, count: int) -> bool:
            pieces.append(ctypes.string_at(piece, count))
            return True

        call("bw_report_write_html", self._handle, options, _abi.bw_write_callback(write), None)
        return b"".join(pieces).decode()
