# SPDX-License-Identifier: GPL-3.0-or-later
"""Evaluates an FBX animation curve. Blender's importers join its keyframes with lines, and stop at its ends."""

import numpy as np

from ..scene.matrices import Array
from .fbx_tree import Document, Node

# A keyframe's flags, from the FBX SDK's FbxAnimCurveDef. They describe the segment that follows it.
_CONSTANT, LINEAR, _CUBIC = 0x2, 0x4, 0x8
_CONSTANT_NEXT = 0x100
_TCB, _USER = 0x200, 0x400  # a tangent that is neither is automatic, and the file does not store its slope
_CLAMP, _TIME_INDEPENDENT, _NO_OVERSHOOT = 0x1000, 0x2000, 0x4000
_WEIGHTED_RIGHT, _WEIGHTED_NEXT_LEFT = 0x1000000, 0x2000000

_SAME_TIME = 1e-5  # seconds
_BISECTIONS = 24


class Curve:
    def __init__(self, node: Node, document: Document, ticks_per_second: int) -> None:
        seconds, values = node.numbers("KeyTime") / ticks_per_second, node.numbers("KeyValueFloat")
        count = min(len(seconds), len(values))
        self.seconds, kept = np.unique(seconds[:count], return_index=True)
        self._values = values[kept]
        self._before, self._after = (_extrapolation(node.child(f"{end}-Extrapolation")) for end in ("Pre", "Post"))

        flags = node.numbers("KeyAttrFlags", np.int64)
        if document.is_ascii and document.version >= 7200:  # it has each float's bits as an integer
            data = node.numbers("KeyAttrDataFloat", np.int64).astype(np.uint32).view(np.single)
        else:
            data = node.numbers("KeyAttrDataFloat", np.single)
        if not len(flags) or len(data) != 4 * len(flags):
            flags, data = np.array([LINEAR]), np.zeros(4, np.single)
        runs = np.searchsorted(np.cumsum(node.numbers("KeyAttrRefCount")), kept, "right").clip(max=len(flags) - 1)
        self._flags, self._data = flags[runs], data.reshape(-1, 4)[runs]

    @property
    def moves(self) -> bool:
        return bool(len(self._values) > 1 and np.ptp(self._values))

    def stays_at(self, value: float) -> bool:
        """Within the rounding of floats."""
        return not self._data[:, :2].any() and np.abs(self._values - value).max() <= 1e-6 * max(1, abs(value))

    def is_approximated(self, seconds: Array) -> bool:
        """Whether one of these times is inside a segment whose tangents have tension, continuity or bias."""
        biased = (self._data[:, 0] != 0) | np.r_[False, self._data[:-1, 1] != 0]
        computed = self._has(_CUBIC) & ~self._has(_USER) & (self._has(_TCB) | biased & ~self._has(_TIME_INDEPENDENT))
        if len(self.seconds) == 1 or not computed.any():
            return False
        inside = np.searchsorted(self.seconds, seconds - _SAME_TIME) == np.searchsorted(
            self.seconds, seconds + _SAME_TIME
        )
        beside = (computed[:-1] | computed[1:]) & self._has(_CUBIC)[:-1]
        return bool((beside[self._segments(seconds)] & inside).any())

    def at(self, seconds: Array) -> Array:
        if len(self.seconds) == 1:
            return np.full(len(seconds), self._values[0])
        first, last = self.seconds[[0, -1]]
        values = self._between_keyframes(seconds.clip(first, last))
        for (mode, most), side in ((self._before, -1), (self._after, 1)):
            beyond = side * (seconds - (first if side < 0 else last))
            if mode != "C" and (outside := beyond > _SAME_TIME).any():
                values[outside] = self._extrapolated(beyond[outside], side, mode, most)
        return values

    def _has(self, flag: int) -> Array:
        return self._flags & flag != 0

    def _segments(self, seconds: Array) -> Array:
        return (np.searchsorted(self.seconds, seconds + _SAME_TIME) - 1).clip(0, len(self.seconds) - 2)

    def _extrapolated(self, beyond: Array, side: int, mode: str, most: float) -> Array:
        """`beyond` is the time from the end on that side. The modes keep the slope, repeat, mirror or accumulate."""
        near, far = (0, -1) if side < 0 else (-1, 0)
        if mode == "K":
            return self._values[near] + side * beyond * self._slopes()[side > 0][near]
        period = np.ptp(self.seconds)
        cycles = np.minimum(beyond / period, most)
        whole = np.maximum(np.ceil(cycles - _SAME_TIME / period) - 1, 0)
        backwards = (whole % 2 == 0) & (mode == "M")
        into = side * (cycles - whole) * period
        values = self._between_keyframes(np.where(backwards, self.seconds[near] - into, self.seconds[far] + into))
        return values + (mode == "A") * (whole + 1) * (self._values[near] - self._values[far])

    def _between_keyframes(self, seconds: Array) -> Array:
        i = self._segments(seconds)
        duration = self.seconds[i + 1] - self.seconds[i]
        along = ((seconds - self.seconds[i]) / duration).clip(0, 1)
        start, end = self._values[i], self._values[i + 1]
        values = start + along * (end - start)
        if (cubic := self._has(_CUBIC)[i]).any():
            (leaving, arriving), (right, left) = (s[i] for s in self._slopes()), (w[i] for w in self._weights())
            place = _bezier_parameter(along, right, 1 - left)
            curved = _bezier(place, start, start + right * duration * leaving, end - left * duration * arriving, end)
            values = np.where(cubic, curved, values)
        stepped = np.where(self._has(_CONSTANT_NEXT)[i], along * duration, (along - 1) * duration + 2 * _SAME_TIME)
        return np.where(self._has(_CONSTANT)[i], np.where(stepped > _SAME_TIME, end, start), values)

    def _weights(self) -> tuple[Array, Array]:
        """The length of each segment's two handles, as parts of its duration. They are stored in ten-thousandths."""
        packed = np.ascontiguousarray(self._data[:-1, 2]).view(np.uint32)
        right = np.where(self._has(_WEIGHTED_RIGHT)[:-1], (packed & 0xFFFF) / 1e4, 1 / 3)
        return right, np.where(self._has(_WEIGHTED_NEXT_LEFT)[:-1], (packed >> 16) / 1e4, 1 / 3)

    def _slopes(self) -> tuple[Array, Array]:
        """The slopes at each segment's start and end."""
        chords = np.diff(self._values) / np.diff(self.seconds)
        cubic, automatic = self._has(_CUBIC), self._has(_CUBIC) & ~self._has(_USER)
        straight, computed = chords * ~self._has(_CONSTANT)[:-1], self._automatic_slopes(chords)
        leaving = np.where(automatic[:-1], computed[:-1], self._data[:-1, 0])
        arriving = np.where(automatic[1:], computed[1:], self._data[:-1, 1] * ~self._has(_TCB)[:-1])
        return np.where(cubic[:-1], leaving, straight), np.where(cubic[:-1], arriving, straight)

    def _automatic_slopes(self, chords: Array) -> Array:
        """For each keyframe, from its neighbours."""
        durations = np.diff(self.seconds)
        before, after = np.r_[chords[0], chords], np.r_[chords, chords[-1]]
        share = np.r_[0, durations] / (np.r_[0, durations] + np.r_[durations, 0])
        slopes = before + np.where(self._has(_TIME_INDEPENDENT), 1 - share, 0.5) * (after - before)
        slopes[self._has(_CLAMP) & (before * after == 0)] = 0
        right, left = (np.maximum(weights, 1e-4) for weights in self._weights())
        steepest = np.minimum(np.abs(np.r_[0, chords / left]), np.abs(np.r_[chords / right, 0])) * (before * after > 0)
        return np.where(self._has(_NO_OVERSHOOT), slopes.clip(-steepest, steepest), slopes)


def _extrapolation(node: Node) -> tuple[str, float]:
    """Its mode's letter, and how often the curve is repeated."""
    mode, count = node.value("Type", b"C"), int(node.value("Repetition", -1))
    letter = chr(mode) if isinstance(mode, int) else mode.decode()
    return letter if letter in ("K", "R", "M", "A") and (
        count or letter == "K"
    ) else "C", np.inf if count < 0 else count


def _bezier(t: Array, a: Array | float, b: Array, c: Array, d: Array | float) -> Array:
    s = 1 - t
    return s**3 * a + 3 * s * t * (s * b + t * c) + t**3 * d


def _bezier_parameter(along: Array, second: Array, third: Array) -> Array:
    """Where the Bézier curve with the control values 0, `second`, `third` and 1 reaches `along`."""
    if np.allclose(second, 1 / 3) and np.allclose(third, 2 / 3):
        return along
    t = np.full(len(along), 0.5)
    for step in 0.5 ** np.arange(2, 2 + _BISECTIONS):
        t += np.where(_bezier(t, 0, second, third, 1) < along, step, -step)
    return t
