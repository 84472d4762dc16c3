# SPDX-License-Identifier: GPL-3.0-or-later
"""The clips that a bake made to loop, and the frames that it kept of them."""

from dataclasses import replace

import bonewright

from ..scene.steps import quoted_list
from .bake_options import BakeOptions
from .bake_problem import BakeInput


def within_found_loops(
    options: BakeOptions, bake_input: BakeInput, report: bonewright.Report
) -> tuple[BakeOptions, BakeInput]:
    """Both with only the frames that the solver kept. The clips keep the scene's frame numbers."""
    if not options.find_loop_seconds:
        return options, bake_input
    source_clips, sampled_clips = [], []
    for source_clip, sampled, kept in zip(options.source_clips, bake_input.sampled_clips, report.clips, strict=True):
        rows = slice(kept.first_frame, kept.first_frame + kept.frames)
        clip = replace(source_clip.clip, frames=source_clip.clip.frames[rows])
        source_clips.append(replace(source_clip, clip=clip, found_loop=kept.looped))
        sampled_clips.append(sampled.within(rows))
    return replace(options, source_clips=source_clips), replace(bake_input, sampled_clips=sampled_clips)


def loop_notes(options: BakeOptions, report: bonewright.Report) -> list[str]:
    """`options` have the frames that were kept."""
    looped = [clip for clip, solved in zip(options.clips, report.clips, strict=True) if solved.looped]
    if options.find_loop_seconds:
        several = len(options.clips) > 1
        return [
            "The loop" + f' of "{clip.name}"' * several + f" is frames {clip.frames[0]} to {clip.frames[-1]}."
            for clip in looped
        ]
    if options.loop_clips and looped:
        return [f"Made to loop: {quoted_list([clip.name for clip in looped], len(looped))}."]
    return []
