# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a little of a USD file without USD's Python modules, which the `bpy` module of 4.2 lacks."""

import re
import struct
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..scene.matrices import Array

SETTINGS = ("metersPerUnit", "timeCodesPerSecond", "framesPerSecond", "startTimeCode", "endTimeCode")
_CRATE = b"PXR-USDC"
_LAYER_NAME = re.compile(r"\.(usd[acz]?|abc)$", re.IGNORECASE)
_TEXT_OR_COMMENT = re.compile(rb'"""(?:.|\n)*?"""|"(?:[^"\\\n]|\\.)*"|@[^@\n]*@|#[^\n]*')
_Z_UP = re.compile(rb"""^[^#\n]*\bupAxis\s*=\s*["']Z""", re.MULTILINE)
_TIME_CODE = re.compile(rb"[{,]\s*(-?\d+(?:\.\d*)?(?:e[-+]?\d+)?)\s*:")
_FIRST_PRIM = re.compile(rb"^\s*(def|over|class)\s", re.MULTILINE)


@dataclass(frozen=True)
class Layers:
    settings: dict[str, Any]  # of the root layer
    words: set[str]  # the quoted values and the names that bear on skins in it, and in the layers that it refers to
    missing: list[str]
    samples: Array  # the root layer's time codes, if it is text


def read_layers(path: Path) -> Layers:
    settings: list[dict[str, Any]] = []
    all_words: set[str] = set()
    files, missing = [path.resolve()], []
    for file in files:  # it grows as it is walked
        is_package = zipfile.is_zipfile(file)
        for data in _packaged_layers(file) if is_package else [file.read_bytes()]:
            own, words = _read_crate(data) if data.startswith(_CRATE) else _read_text(data)
            settings.append(own)
            all_words |= words
            for name in () if is_package else sorted(filter(_LAYER_NAME.search, words)):
                if not (found := (file.parent / name).resolve()).is_file():
                    missing.append(name)
                elif found not in files and found.suffix != ".abc":
                    files.append(found)
    return Layers(settings[0], all_words, missing, settings[0].pop("samples", np.empty(0)))


def _packaged_layers(path: Path) -> list[bytes]:
    with zipfile.ZipFile(path) as package:
        return [package.read(name) for name in package.namelist() if _LAYER_NAME.search(name)]


def _read_text(text: bytes) -> tuple[dict[str, Any], set[str]]:
    quoted = [found for found in _TEXT_OR_COMMENT.findall(text) if not found.startswith(b"#")]
    bare = _TEXT_OR_COMMENT.sub(b"", text)
    header = _FIRST_PRIM.split(bare, maxsplit=1)[0].decode(errors="replace")
    settings: dict[str, Any] = {
        name: float(found[1]) for name in SETTINGS if (found := re.search(rf"\b{name}\s*=\s*([-+.\de]+)", header))
    }
    settings["upAxis"] = "Z" if _Z_UP.search(text) else "Y"
    settings["samples"] = np.unique(np.array(_TIME_CODE.findall(bare), float))
    words = {
        *(word[1:-1] for word in quoted),
        *re.findall(rb"inbetweens:\w+|primvars:skel:\w+|SkelAnimation|timeSamples", bare),
    }
    return settings, {word.decode(errors="replace") for word in words}


def _read_crate(data: bytes) -> tuple[dict[str, Any], set[str]]:
    """The binary format, since its version 0.4. Its table of contents leads to a list of words, and one of fields."""

    def number(place: int) -> int:
        return int(struct.unpack_from("<Q", data, place)[0])

    def block(place: int) -> bytes:
        return _lz4_decompressed(data[place + 9 : place + 8 + number(place)])

    contents = number(16)
    sections = dict(struct.unpack_from("<16sQ", data, contents + 8 + 32 * i) for i in range(number(contents)))
    tokens_at, fields_at = (sections[name.ljust(16, b"\0")] for name in (b"TOKENS", b"FIELDS"))
    words = block(tokens_at + 16).decode(errors="replace").split("\0")
    names = _integers(block(fields_at + 8), number(fields_at))
    values = np.frombuffer(block(fields_at + 16 + number(fields_at + 8)), "<u8").tolist()
    settings: dict[str, Any] = {}
    for name, value in zip(names, values, strict=True):
        is_inline, payload = value >> 62 & 1, value & (1 << 48) - 1
        if words[name] == "upAxis":
            settings["upAxis"] = words[payload]
        elif words[name] in SETTINGS:  # a double, which is in the field itself if a float can hold it
            found = (
                struct.unpack_from("<f", struct.pack("<Q", payload))
                if is_inline
                else struct.unpack_from("<d", data, payload)
            )
            settings[words[name]] = found[0]
    return settings, set(words)


def _integers(data: bytes, count: int) -> list[int]:
    """Differences of 1, 2 or 4 bytes, as two bits say for each; or of none, for the commonest, which comes first."""
    found, total, place = [], 0, 4 + (count + 3) // 4
    for index in range(count):
        size = (0, 1, 2, 4)[data[4 + index // 4] >> 2 * (index % 4) & 3]
        total += int.from_bytes(data[place : place + size] if size else data[:4], "little", signed=True)
        place += size
        found.append(total)
    return found


def _lz4_decompressed(block: bytes) -> bytes:
    out, place = bytearray(), 0

    def length(start: int) -> int:
        nonlocal place
        total, more = start, start == 15
        while more:
            total, more = total + block[place], block[place] == 255
            place += 1
        return total

    while place < len(block):
        token = block[place]
        place += 1
        literals = length(token >> 4)
        out += block[place : place + literals]
        back = int.from_bytes(block[place + literals : place + literals + 2], "little")
        place += literals + 2
        if back:
            matched = length(token & 15) + 4
            pattern = out[len(out) - back : len(out) - back + matched]
            out += (pattern * (matched // back + 1))[:matched]
    return bytes(out)
