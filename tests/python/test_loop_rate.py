"""A loop on a rig keeps to the keyframes' rate, up to the end of the rig's clip."""

import numpy as np
import pytest

import bonewright
from characters import NAMES, column, skirt


@pytest.mark.parametrize("frames", [25, 24, 23, 16])
@pytest.mark.parametrize("fps", [30, 60, 12, 29.97])
def test_every_keyframe_but_the_clips_end_is_on_the_rate(frames, fps):
    rig = column()
    positions, triangles = skirt(rig)
    problem = bonewright.Problem(positions[:frames], triangles, fps=24, name="Sway")
    problem.set_rig(rig)
    solved = bonewright.bake(problem, bones=4, quality="fast", loop=True, out_fps=fps)

    new = [channel for channel in solved.model.clips[0].channels if channel.target >= len(NAMES)]
    assert new
    for channel in new:
        assert channel.times == pytest.approx([*np.arange(np.ceil(fps)) / fps, 1], abs=1e-6)
        assert np.abs(channel.values[-1]) == pytest.approx(np.abs(channel.values[0]))
    if frames >= 24:  # the source loops by itself, and lacks at most its last frame
        assert solved.report.gaps.rms_mm < 1.15 * solved.report.unlooped.rms_mm
        # Making the last step equal to the first costs more where the steps are long.
        assert solved.report.gaps.worst_mm < (2 if fps < 24 else 1.5) * solved.report.unlooped.worst_mm
