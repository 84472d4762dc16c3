# SPDX-License-Identifier: GPL-3.0-or-later
"""Warn Above: the result is kept, and its report says that the worst gap is too large."""

import pytest

from judging import bake, ops, part, refused, settings
from scenes import character, ripple, select


def assert_warns_once(report):
    assert report.above_limit
    assert report.notes.count("above the limit (Warn Above) of 0.001 mm") == 1
    assert report.notes.startswith("The worst gap is ")


def test_a_bake_and_measuring_it_again():
    report = settings().bake.report
    bake(ripple(), bones=2, fail_above_mm=0.001)
    assert_warns_once(report)
    ops.measure(fail_above_mm=1.01 * report.worst_mm)
    assert not report.above_limit
    assert "Warn Above" not in report.notes
    settings().bake.fail_above_mm = 0.001
    ops.measure()
    assert_warns_once(report)
    refused(lambda: ops.bake(max_gap_mm=5), r"\(Max Gap\) cannot go with a lower limit on the worst gap \(Warn Above\)")


@pytest.mark.parametrize(
    ("operator", "tool", "options"),
    [("budget", "budget", {"influences": 1}), ("build_correctives", "correctives", {"mixed_poses": 0})],
)
def test_the_tools_for_characters(operator, tool, options):
    select(character()[1])
    assert getattr(ops, operator)(fail_above_mm=0.001, **options) == {"FINISHED"}
    assert_warns_once(getattr(settings(), tool).report)


def test_a_gap_of_any_size_fits_its_column():
    texts = [part("ui.lengths").gap_text(3 * 10.0**power) for power in range(-6, 20)]
    assert max(map(len, texts)) <= len("0.0003 mm")
    assert {"3.00 mm", "30000 mm", "300 m", "300 km"} <= set(texts)
