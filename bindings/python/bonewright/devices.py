"""What this computer can solve on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _abi
from ._library import InputError, decode, get
from .options import RunOptions, option_structs

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Device:
    device: str  # "cpu" or "cuda", as the option of that name takes it
    name: str  # empty where no card was found
    memory: int  # a card's, in bytes
    usable: bool
    reason: str  # why not


def devices(**run: Unpack[RunOptions]) -> list[Device]:
    """The CPU, then each NVIDIA card, or one entry that says why none was found. Each card takes about a second."""
    structs = option_structs("run", run)
    found: list[Device] = []
    while True:
        try:
            d = get(_abi.bw_device_info, "bw_get_device", len(found), structs.run)
        except InputError:
            if not found:
                raise
            return found
        found.append(Device(_abi.DEVICES[d.device], decode(d.name), d.memory, bool(d.usable), decode(d.reason)))
