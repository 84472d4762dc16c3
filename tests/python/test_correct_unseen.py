"""Correctives in clips that they were not fitted on."""

import numpy as np
import pytest

import bonewright
import deformers
from limbs import frames_of, gaps_mm
from support import needs_shared
from test_correct_files import CHARACTERS, correct_file, gaps_against_delta_mush
from wings import creature

SETTINGS = pytest.mark.parametrize("options", [{}, {"engine": "unity"}], ids=["defaults", "unity"])


def worst_gaps_left(character, corrected):
    """For each clip, the worst gap with the correctives as a fraction of plain skinning's."""
    mesh, left = character.meshes[0], {}
    for clip in character.clips:
        plain = frames_of(character, clip.name)
        target = deformers.delta_mush(
            mesh.positions.astype(float), np.reshape(mesh.faces, (-1, 3)), plain, corrected.report.smoothing
        )
        left[clip.name] = gaps_mm(frames_of(corrected.model, clip.name), target).max() / gaps_mm(plain, target).max()
    return left


@SETTINGS
@pytest.mark.parametrize("seed", [1, 2])
def test_a_wing_is_corrected_in_its_fitted_clips_and_is_no_worse_in_the_others(seed, options):
    character = creature(seed)
    corrected = bonewright.correct(character, clips=["Flap", "Fold"], **options)
    assert corrected.report.gaps.worst_mm <= 0.55 * corrected.report.baseline.worst_mm
    assert max(worst_gaps_left(character, corrected).values()) <= 1


def test_without_validation_poses_the_wing_would_be_worse():
    character = creature()
    unchecked = bonewright.correct(character, clips=["Flap", "Fold"], mixed_poses=0)
    assert max(worst_gaps_left(character, unchecked).values()) > 1.05


def test_clips_that_are_not_fitted_play_no_part_in_the_fit():
    character = creature()
    alone = bonewright.Model(character.nodes, character.meshes, character.clips[:2])
    among_others = bonewright.correct(character, clips=["Flap", "Fold"])
    assert np.array_equal(frames_of(bonewright.correct(alone).model), frames_of(among_others.model))


@pytest.mark.full
@needs_shared
@pytest.mark.parametrize("flags", [[], ["--engine", "unity"]], ids=["defaults", "unity"])
def test_a_human_is_no_worse_in_unseen_clips(tmp_path, flags):
    source, output = CHARACTERS / "human.glb", tmp_path / "out.glb"
    report = correct_file(source, output, "--clips", "Angry,Backflip,Bow", *flags)
    for clip in ("Confused", "Crawl", "Dance Charleston"):
        before, after = (gaps_against_delta_mush(source, f, [clip], report["smoothing"]) for f in (source, output))
        assert after.max() <= before.max()
        assert np.mean(after**2) < 0.5 * np.mean(before**2)
