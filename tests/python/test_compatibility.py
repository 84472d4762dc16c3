"""The promise that a program built on the last release goes on working."""

import ctypes
import mmap
import re

import pytest

import abi
import bonewright
import limbs
import meshes
from bonewright import _abi
from bonewright._library import Owned, call, get, library
from shipped import output_of
from support import ROOT

HEADER = abi.present_header()


def changed(pattern, replacement):
    header, count = re.subn(pattern, replacement, HEADER)
    assert count > 0
    return header


def test_the_soname_has_the_version_of_the_abi():
    assert "soname: [libbonewright.so.1]" in output_of("readelf", "-d", ROOT / "build/lib/libbonewright.so")


def test_the_header_keeps_the_stored_abi():
    assert abi.breaks(HEADER) == ""


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"\} bw_key_options;", "double added; } bw_key_options;"),
        (r"BW_API void bw_job_destroy", "BW_API void bw_added(void);\nBW_API void bw_job_destroy"),
        (r"BW_FAILED = 6", "BW_FAILED = 6, BW_ADDED = 7"),
    ],
)
def test_an_addition_is_no_break(pattern, replacement):
    assert abi.breaks(changed(pattern, replacement)) == ""


@pytest.mark.parametrize(
    ("pattern", "replacement", "named"),
    [
        (r"float smoothness;", "double smoothness;", "smoothness"),
        (r"size_t every;", "size_t inserted; size_t every;", "every"),
        (r"(uint32_t threads;)(.*\n.*)(bw_device device;)", r"\3\2\1", "threads"),
        (r"\} bw_vectors;", "double added; } bw_vectors;", "bw_vectors"),
        (r"BW_API void bw_job_destroy.*", "", "bw_job_destroy"),
        (r"bw_job_cancel\(", "bw_job_cancel(int added, ", "bw_job_cancel"),
        (r"BW_FAILED = 6", "BW_FAILED = 60", "BW_FAILED"),
    ],
)
def test_a_break_is_named(pattern, replacement, named):
    assert named in abi.breaks(changed(pattern, replacement))


@pytest.fixture
def cut_short():
    """Makes a struct of an older size that ends where memory does, so that touching a later field would crash."""
    pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    end = ctypes.addressof(ctypes.c_char.from_buffer(pages, mmap.PAGESIZE))
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(end), mmap.PAGESIZE, 0) == 0

    def each_older_size(kind):
        for size in (getattr(kind, name).offset for name, _ in kind._fields_[2:]):
            struct = kind.from_address(end - size)
            struct.struct_size = size
            yield struct

    yield each_older_size
    pages.close()


BANNER = bonewright.Problem(*meshes.banner(6, 4, 4))
ARM = limbs.arm([limbs.flex(elbow=30, wrist=0, finger=0)])
CALLS = {
    "solve": lambda options: ("bw_bake", BANNER._handle, options, None, None),
    "key": lambda options: ("bw_bake", BANNER._handle, None, options, None),
    "run": lambda options: ("bw_bake", BANNER._handle, None, None, options),
    "budget": lambda options: ("bw_budget", ARM._handle, options, None),
    "correct": lambda options: ("bw_correct", ARM._handle, options, None),
}


def report_of(*arguments):
    model, report = Owned("model"), Owned("report")
    call(*arguments, model.out, report.out)
    return report


@pytest.mark.parametrize("name", CALLS)
def test_older_and_shorter_options_get_the_defaults_for_the_rest(name, cut_short):
    usual = get(_abi.bw_gaps, "bw_report_get_gaps", report_of(*CALLS[name](None))).rms_mm
    for options in cut_short(getattr(_abi, f"bw_{name}_options")):
        getattr(library(), f"bw_default_{name}_options")(options, options.struct_size)
        assert get(_abi.bw_gaps, "bw_report_get_gaps", report_of(*CALLS[name](options))).rms_mm == usual


def test_an_older_and_shorter_output_is_filled_only_as_far_as_it_goes(cut_short):
    report = report_of(*CALLS["solve"](None))
    for gaps in cut_short(_abi.bw_gaps):
        call("bw_report_get_gaps", report, gaps)
        assert gaps.worst_mm == get(_abi.bw_gaps, "bw_report_get_gaps", report).worst_mm > 0
