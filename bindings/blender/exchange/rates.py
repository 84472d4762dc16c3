# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses frame rates, so that a clip's keyframes and its end lie on frames."""

import math
from collections.abc import Sequence

import numpy as np

from ..scene.matrices import Array

USUAL_RATES = (24, 25, 30, 24 / 1.001, 30 / 1.001, 48, 50, 60, 60 / 1.001, 72, 90, 96, 100, 120)
DEFAULT_RATE = 30

_EXACTLY, _NEARLY = 0.001, 0.02  # in frames: the first tells 29.97 from 30, and the second allows for rounded times
_FLOAT_ERROR = 4e-7


def rate_under(seconds: Array, rates: Sequence[float]) -> float | None:
    """The first of these rates that has a frame at each of these times."""
    for tolerance in (_EXACTLY, _NEARLY):
        for rate in rates:
            frames = seconds * rate
            if (np.abs(frames - np.round(frames)) < tolerance + _FLOAT_ERROR * np.abs(frames)).all():
                return rate
    return None


def clip_rate(keyframes: Array, length: float, stated: float) -> float:
    """The rate at which to play a clip, whose keyframes are at these seconds from its start.

    It is the rate that the file states, unless the keyframes fill the frames of another. If the end lies between two
    frames, the rate is raised until it does not.
    """
    times = np.unique([0, length, *keyframes[(keyframes > 0) & (keyframes < length)]])
    filled = [rate for rate in USUAL_RATES if len(times) > length * rate / 2 + 1]
    if stated > 2 * max(USUAL_RATES):  # that is a clock's, unless it has as many keyframes
        stated = stated if len(times) > length * stated / 2 else rate_under(times, USUAL_RATES) or DEFAULT_RATE
    rate = rate_under(times, [stated, *filled]) or stated
    return rate if rate_under(np.array([length]), [rate]) else math.ceil(length * rate) / length
