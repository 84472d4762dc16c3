# SPDX-License-Identifier: GPL-3.0-or-later
import zlib

import pytest

import installing

pytest.register_assert_rewrite("judging")
installing.install()

import bpy  # noqa: E402

from scenes import SHARED, new_file  # noqa: E402


@pytest.fixture(autouse=True)
def empty_file():
    new_file()
    bpy.context.scene.frame_end = 20


@pytest.fixture
def objects():
    """Opens the file that the first release left, and gives its objects."""
    bpy.ops.wm.open_mainfile(filepath=str(installing.ROOT / "tests/released/written/scene.blend"))
    _ = bpy.context.layer_collection  # as in `new_file`
    return bpy.data.objects


@pytest.fixture
def solves(monkeypatch):
    """The library's jobs, as the extension starts them."""
    import bonewright

    jobs = []

    def watched(start):
        def start_and_keep(*arguments, **options):
            jobs.append(start(*arguments, **options))
            return jobs[-1]

        return start_and_keep

    for name in ("start_bake", "start_correct"):
        monkeypatch.setattr(bonewright, name, watched(getattr(bonewright, name)))
    return jobs


def pytest_addoption(parser):
    parser.addoption("--half", action="store_true", help="run this Blender's half of the tests")


def is_in_this_half(item):
    """The name decides, so that a new test moves no other. A test that one Blender may skip is in both halves."""
    is_new = bpy.app.version >= (5, 0)
    return zlib.crc32(item.nodeid.encode()) % 2 == is_new or item.get_closest_marker("skipif") is not None


def pytest_collection_modifyitems(config, items):
    if config.getoption("half"):
        items[:] = filter(is_in_this_half, items)


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.is_dir():
        pytest.skip("../shared is absent")


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"Blender {bpy.app.version_string}")


def pytest_sessionfinish(session):
    session.config.add_cleanup(lambda: installing.leave(int(session.exitstatus)))
