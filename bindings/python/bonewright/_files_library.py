"""Calls the library of file formats. It is loaded when a file is first read or saved."""

import ctypes
import functools
import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from . import _files_abi
from ._library import InputError, Owned, decode, exception_for, library, load, message_of, sized

FilePath: TypeAlias = str | os.PathLike[str]

_SECONDS_BETWEEN_POLLS = 0.05

# The library's messages have the program's flags. These are those that are not a keyword of the same name.
_PYTHON_WORDS = {
    "--force": "force=True",
    "--shapes": "shapes=True",
    "--outside-files": "outside_files=True",
    "--weld": "weld=True",
    "--object": "objects=",
    "--rig": "set_rig",
    "--sculpt": "sculpts=True",
    "--units cm": 'units="cm"',
    "--deformer dual-quaternion": 'deformer="dual_quaternion"',
}
_KEYWORDS = ("blender", "clips", "drivers", "fps", "frames", "merge", "mesh", "rest", "units")
_FLAG = re.compile(rf"(?<![^ (])(?:{'|'.join(_PYTHON_WORDS)}|--(?:{'|'.join(_KEYWORDS)}))(?![\w-]|\.\w)")


class FileWarning(UserWarning):
    """Advice from reading or saving a file, such as a frame rate that was assumed, or what a result has lost."""


@functools.cache
def files_library() -> ctypes.CDLL:
    library()  # first, so that both have the one at BONEWRIGHT_LIBRARY
    return load("bonewright_files", _files_abi.SIGNATURES)


def new_handle(kind: str, *keeps: object) -> Owned:
    handle = Owned(kind, files_library)
    handle.keeps.extend(keeps)
    return handle


def checked_path(path: FilePath) -> Path:
    """In full, since frames are read later, when the working folder may be another."""
    name = os.fsdecode(path)
    if not name or "\0" in name:
        raise InputError(f"{name!r} is no file's name")
    return Path(name).absolute()


def encode_path(path: FilePath | None) -> bytes | None:
    return None if path is None else os.fsencode(checked_path(path))


def encode_paths(paths: FilePath | Iterable[FilePath]) -> "ctypes.Array[ctypes.c_char_p]":
    listed = [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)
    return (ctypes.c_char_p * len(listed))(*map(encode_path, listed))


def in_python_words(text: str) -> str:
    text = re.sub(r"--frames (\d+):(\d*)", lambda found: f"frames=({found[1]}, {found[2] or None})", text)
    return _FLAG.sub(lambda flag: _PYTHON_WORDS.get(flag[0], f"{flag[0][2:]}="), text)


def call(function: str, *arguments: Any) -> None:
    """Calls a function of files.h, passing the bw_file_error itself, and raises an exception if it fails."""
    error = _files_abi.bw_file_error()
    if not (status := getattr(files_library(), function)(*arguments, error)):
        return
    text = decode(error.message)
    if cause := message_of(error.cause):  # the file's name comes before its text
        shift = len(text) - len(cause.text)
        arguments = tuple(replace(a, start=a.start + shift, end=a.end + shift) for a in cause.arguments)
        cause = replace(cause, text=text, arguments=arguments)
    raise exception_for(status, in_python_words(text), cause)


def info(kind: str, handle: Owned) -> Any:
    found = sized(getattr(_files_abi, f"bw_{kind}_info"))
    call(f"bw_{kind}_get_info", handle, found)
    return found


@dataclass(frozen=True)
class FileAccess:
    """The options of any call that reads or writes."""

    blender: FilePath | None = None
    outside_files: bool = False

    def call(self, function: str, *arguments: Any, made: Owned | None = None) -> None:
        """Calls a function whose last arguments are these options and any new handle. Its notes become warnings."""
        notes: list[bytes] = []
        cancelled = threading.Event()
        is_python = Path(sys.executable or "").name.startswith("python")  # an application may have embedded this one
        options = sized(
            _files_abi.bw_file_options,
            blender=None if self.blender is None else os.fsencode(self.blender),
            python=os.fsencode(sys.executable) if is_python else None,
            note=_files_abi.bw_note_callback(lambda _, note: notes.append(note)),
            poll=_files_abi.bw_poll_callback(lambda _: not cancelled.is_set()),
            outside_files=bool(self.outside_files),
        )
        try:
            _interruptibly(lambda: call(function, *arguments, options, *([made.out] if made else [])), cancelled)
        finally:
            for note in notes:
                warnings.warn(in_python_words(decode(note)), FileWarning, _callers_level())


def _interruptibly(work: Callable[[], None], cancelled: threading.Event) -> None:
    """Ctrl-C reaches only the main thread, and only while that runs Python. So it waits while another does the work."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    with ThreadPoolExecutor(1) as thread:
        try:
            running = thread.submit(work)
            while not wait([running], _SECONDS_BETWEEN_POLLS).done:  # Windows has no Ctrl-C in an endless wait
                pass
        finally:
            cancelled.set()
    return running.result()


def _callers_level() -> int:
    """The `stacklevel` of the first caller outside this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
